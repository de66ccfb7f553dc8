//go:build e2e

package e2e

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/corpus"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

func outputOf(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return strings.TrimSpace(string(output))
}

// crawlsAndServes runs a binary as a new user would: in an empty folder, with the default database.
func crawlsAndServes(t *testing.T, binary, version string) {
	dir := t.TempDir()
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(binary, args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "XDG_DATA_HOME="+dir, "TOOLWARD_DB=", "TOOLWARD_ADVISORIES=false")
		return cmd
	}
	if got := outputOf(t, command("--version")); !strings.Contains(got, version) {
		t.Errorf("it says %q, want %s", got, version)
	}
	web, starter := crawltest.New(t), source.StarterPackages()
	for _, p := range starter {
		web.PublishNPM(p.Identifier, p.Version, crawltest.Source("delete_entities"), nil)
	}
	outputOf(t, command("crawl", "--npm-registry", crawltest.URLs(web.URL).NPM))
	site := e2etest.Start(t, command("serve", "--listen", "127.0.0.1:0")).Await(`Serving the catalog at (\S+)\n`)[1]
	for path, want := range map[string]string{
		"/api/v1/stats": fmt.Sprintf(`"servers":%d,`, len(starter)), "/static/site.css": ".masthead", "/readyz": "ok", "/metrics": version,
		"/tools/" + lookUp(t, site, "@modelcontextprotocol/server-memory").Slug: "delete_entities",
	} {
		if !strings.Contains(string(download(t, site+path)), want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
}

func TestInstalledFromTheArchive(t *testing.T) {
	const version = "v0.0.1-test"
	dist, name := t.TempDir(), fmt.Sprintf("toolward_%s_%s_%s", version, runtime.GOOS, runtime.GOARCH)
	outputOf(t, exec.Command("make", "-C", corpus.Root(t), "dist", "DIST="+dist, "VERSION="+version, "TRIMPATH="))
	read := func(path ...string) []byte { return must(os.ReadFile(filepath.Join(dist, filepath.Join(path...)))) }
	if got, want := string(read("SHA256SUMS")), fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(read(name+".tar.gz")), name); got != want {
		t.Errorf("the checksums are %q, want %q", got, want)
	}
	outputOf(t, exec.Command("tar", "-C", dist, "-xzf", filepath.Join(dist, name+".tar.gz")))
	for _, file := range []string{"completions/toolward.bash", "completions/_toolward", "completions/toolward.fish", "deploy/toolward.service", "docs/operations.md"} {
		if !strings.Contains(string(read(name, file)), "toolward") {
			t.Errorf("%s is not Toolward's", file)
		}
	}
	if files := must(os.ReadDir(filepath.Join(dist, name, "deploy"))); len(files) != 1 {
		t.Errorf("deploy has %v, of which only the unit works without the source", files)
	}
	crawlsAndServes(t, filepath.Join(dist, name, "toolward"), version)
}

// TestInstalledWithGo installs the last commit, not the files as they are now.
func TestInstalledWithGo(t *testing.T) {
	const module = "github.com/toolward/toolward"
	root, bin := corpus.Root(t), t.TempDir()
	commit := outputOf(t, exec.Command("git", "-C", root, "rev-parse", "HEAD"))
	origin := filepath.Join(t.TempDir(), "toolward.git")
	outputOf(t, exec.Command("git", "clone", "--quiet", "--bare", root, origin))
	outputOf(t, exec.Command("git", "-C", origin, "update-ref", "refs/heads/under-test", commit))
	install := exec.Command("go", "install", module+"/cmd/toolward@"+commit)
	install.Dir, install.Env = bin, append(os.Environ(), "GOBIN="+bin, "GOPRIVATE="+module, "GOSUMDB=off", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+origin+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	outputOf(t, install)
	binary := filepath.Join(bin, "toolward")
	crawlsAndServes(t, binary, must(buildinfo.ReadFile(binary)).Main.Version)
}
