//go:build e2e && linux

package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/sandbox"
)

//go:embed testdata/prying-server.js
var pryingServer string

func sandboxOK(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A bait is what the prying server goes after: a file and a folder that any user may use, and a listener.
type bait struct{ canary, port, folder string }

func newBait(t *testing.T) bait {
	dir, err := os.MkdirTemp("", "toolward-bait-")
	sandboxOK(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	listener := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(listener.Close)
	b := bait{filepath.Join(dir, "canary"), fmt.Sprint(listener.Listener.Addr().(*net.TCPAddr).Port), filepath.Join(dir, "folder")}
	sandboxOK(t, os.WriteFile(b.canary, []byte("tweet"), 0o644))
	sandboxOK(t, os.Mkdir(b.folder, 0o777))
	for _, path := range []string{dir, b.canary, b.folder} {
		sandboxOK(t, os.Chmod(path, 0o777))
	}
	t.Setenv("PRYING_SECRET", "real")
	return b
}

func (b bait) args() []string { return []string{b.canary, b.port, b.folder} }

// wantOutcomes checks the prying server's report against a pattern for each attempt.
func wantOutcomes(t *testing.T, r probe.Result, err error, want map[string]string) {
	t.Helper()
	sandboxOK(t, err)
	got := map[string]string{}
	for _, tool := range r.Snapshot.Tools {
		got[tool.Name] = tool.Description
	}
	for name, pattern := range want {
		if !regexp.MustCompile("^(" + pattern + ")$").MatchString(got[name]) {
			t.Errorf("%s: got %q, want %s", name, got[name], pattern)
		}
	}
}

// A tinyPackage is an npm package at version 1.0.0 whose program is index.js.
type tinyPackage struct {
	Dependencies, Scripts, Files map[string]string
}

// tinyRegistry serves packages from a base URL with a path, as mirrors have.
func tinyRegistry(t *testing.T, packages map[string]tinyPackage) string {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	for name, p := range packages {
		tarball := "/mirror/" + name + "/-/" + name + "-1.0.0.tgz"
		if p.Scripts == nil {
			p.Scripts = map[string]string{} // npm cannot read null here
		}
		manifest, err := json.Marshal(map[string]any{
			"name": name, "version": "1.0.0", "bin": map[string]string{name: "index.js"},
			"dependencies": p.Dependencies, "scripts": p.Scripts, "dist": map[string]string{"tarball": server.URL + tarball},
		})
		sandboxOK(t, err)
		files := map[string]string{"package/package.json": string(manifest)}
		for file, text := range p.Files {
			files["package/"+file] = text
		}
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		_, _ = zipped.Write(tarOfFiles(t, files))
		sandboxOK(t, zipped.Close())
		mux.HandleFunc(tarball, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(packed.Bytes()) })
		mux.HandleFunc("/mirror/"+name, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"name":%q,"dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":%s}}`, name, manifest)
		})
	}
	return server.URL + "/mirror"
}

func tarOfFiles(t *testing.T, files map[string]string) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for name, text := range files {
		sandboxOK(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(text))}))
		_, _ = archive.Write([]byte(text))
	}
	sandboxOK(t, archive.Close())
	return out.Bytes()
}

func bubblewrapBackend(t *testing.T) sandbox.Backend {
	backend, err := sandbox.Find(t.Context(), sandbox.Options{Backend: "bubblewrap"})
	sandboxOK(t, err)
	return backend
}

// eachBackend runs a test under bubblewrap, and under Podman where that can start containers.
func eachBackend(t *testing.T, test func(*testing.T, sandbox.Options, sandbox.Backend)) {
	t.Run("bubblewrap", func(t *testing.T) { test(t, sandbox.Options{Backend: "bubblewrap"}, bubblewrapBackend(t)) })
	t.Run("podman", func(t *testing.T) {
		options := sandbox.Options{Backend: "podman", Image: importNodeImage(t)}
		plain := exec.Command("podman", "run", "--rm", "--network=none", "--ulimit=nofile=1024", "--ulimit=nproc=1024", options.Image, "/bin/sh", "-c", ":")
		if out, err := plain.CombinedOutput(); err != nil {
			t.Skipf("Podman cannot start a container here: %s", out)
		}
		backend, err := sandbox.Find(t.Context(), options)
		sandboxOK(t, err)
		test(t, options, backend)
	})
}

// importNodeImage makes an image from this machine's node, sh and sleep, so that nothing is pulled.
func importNodeImage(t *testing.T) string {
	if _, err := exec.LookPath("podman"); err != nil {
		t.Skip("Podman is not installed")
	}
	files := map[string]string{}
	add := func(name, from string) {
		data, err := os.ReadFile(from)
		sandboxOK(t, err)
		files[name] = string(data)
	}
	for _, program := range []string{"node", "sh", "sleep"} {
		path, err := exec.LookPath(program)
		sandboxOK(t, err)
		add("bin/"+program, path)
		libraries, _ := exec.Command("ldd", path).Output() // a static program has none
		for _, word := range strings.Fields(string(libraries)) {
			if filepath.IsAbs(word) {
				add(word[1:], word)
			}
		}
	}
	image := "localhost/toolward-e2e-" + strings.ToLower(rand.Text())
	cmd := exec.Command("podman", "import", "--change=ENV PATH=/bin", "-", image)
	cmd.Stdin = bytes.NewReader(tarOfFiles(t, files))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Skipf("Podman cannot import an image here: %s", out)
	}
	t.Cleanup(func() {
		if out, err := exec.Command("podman", "rmi", image).CombinedOutput(); err != nil {
			t.Errorf("a container was left behind: %s", out)
		}
	})
	return image
}
