package install

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
)

// Installing for real needs npm, pip and a sandbox, and is tested in /e2e.

func TestParseLauncher(t *testing.T) {
	for command, want := range map[string]string{
		"npx -y @scope/server@1.2.3 /data --ro":       `"@scope/server" "1.2.3" "" ["/data" "--ro"]`,
		`cmd /c C:\node\NPX.CMD --yes server`:         `"server" "" "" []`,
		"npm exec --package=server@latest -- other x": `"server" "latest" "other" ["x"]`,
		"/usr/bin/npx -p @scope/server other":         `"@scope/server" "" "other" []`,
		"pnpm dlx server -- -x":                       `"server" "" "" ["-x"]`,
		"node server.js":                              "no launcher",
		"npx -y":                                      "nothing to run",
		"npx -p":                                      "nothing to run",
		"npx -p a -p b c":                             "only one package",
		"npx --registry=x server":                     "--registry is not supported",
		"npx github:owner/repo":                       "not a package in the npm registry",
		"npx server@file:../x":                        "not a package in the npm registry",
		"npx ./server":                                "not a package in the npm registry",
		"uvx server":                                  "uv tool install",
		"docker run -i server":                        "has a container already",
	} {
		in, err := ParseLauncher(strings.Fields(command))
		got := "no launcher"
		if err != nil {
			got = err.Error()
		} else if in != nil {
			got = fmt.Sprintf("%q %q %q %q", in.Package.Identifier, in.Package.Version, in.Program, in.Args)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

func FuzzParseLauncher(f *testing.F) {
	f.Add("-y @scope/server@^1 x")
	f.Add("-p a -- b")
	f.Fuzz(func(t *testing.T, args string) {
		in, _ := ParseLauncher(append([]string{"npx"}, strings.Split(args, " ")...))
		if in != nil && (strings.ContainsAny(in.Package.Version, `:/\"`) || !filepath.IsLocal(in.Package.Identifier)) {
			t.Errorf("%q was taken for %+v", args, in.Package)
		}
	})
}

func TestCrawledNamesCannotNameOtherSources(t *testing.T) {
	for _, p := range [][2]string{{"../x", "1"}, {"--flag", ""}, {"x", "git+ssh://host/x"}, {"x", "npm:other"}, {"x", "../y"}, {"x", "owner/repo"}} {
		err := Into(t.Context(), nil, t.TempDir(), Request{Package: catalog.Package{Registry: "npm", Identifier: p[0], Version: p[1]}})
		if !strings.Contains(fmt.Sprint(err), "is not the name and version") {
			t.Errorf("%q: got %v", p, err)
		}
	}
}

func TestRelayReachesOnlyTheRegistry(t *testing.T) {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) }))
	defer registry.Close()
	route := func(name string) string {
		if strings.HasPrefix(name, "@corp/") {
			return registry.URL + "/private/"
		}
		return registry.URL + "/npm/"
	}
	via, err := startRelay(Request{Registry: registry.URL + "/npm", Route: route, Client: registry.Client()}, relayNPM)
	if err != nil {
		t.Fatal(err)
	}
	defer via.close()
	proxy, _ := url.Parse(via.origin)
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	for address, want := range map[string]string{
		via.origin + "/npm/@scope%2fname":           "/npm/@scope%2fname",
		via.origin + "/name/-/name.tgz":             "/npm/name/-/name.tgz",
		via.origin + "/npm/@corp%2fx":               "/private/@corp%2fx",
		via.origin + "/private/@corp/x/-/x.tgz":     "/private/@corp/x/-/x.tgz",
		via.origin + "/npm/private/@corp/x/-/x.tgz": "/private/@corp/x/-/x.tgz",
		via.origin + "/npm/%2e%2e/admin":            "not a path in the registry",
		registry.URL + "/admin":                     "outside the registry",
	} {
		resp, err := client.Get(address)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(resp.Body)
		if resp.Body.Close(); string(body) != want && (resp.StatusCode == http.StatusOK || !strings.Contains(string(body), want)) {
			t.Errorf("%s: got %q, want %q", address, body, want)
		}
	}
	via.received.Store(maxDownload)
	resp, err := via.fetch(t.Context(), via.registry, "")
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if _, err := io.ReadAll(resp.Body); !strings.Contains(fmt.Sprint(err), "more than 1 GiB") {
		t.Errorf("past the limit: got %v", err)
	}
}

func TestCheckWheel(t *testing.T) {
	for metadata, refused := range map[string]bool{
		"Author-email: a@example.com\nRequires-Dist: mcp>=1\nMaintainer-email: b@example.com\n": false,
		"Requires-Dist: x; extra == 'a@b'\n":                                                    false,
		"Requires-Dist: x @ file:///src\n":                                                      true,
		"Name: a\rrequires-dist: x[y]\r\n\t@git+ssh:\n":                                         true,
	} {
		var wheel bytes.Buffer
		archive := zip.NewWriter(&wheel)
		w, _ := archive.Create("a-1.dist-info/METADATA")
		fmt.Fprint(w, metadata)
		if err := errors.Join(archive.Close(), checkWheel(wheel.Bytes())); (err != nil) != refused {
			t.Errorf("%q: got %v", metadata, err)
		}
	}
}

func TestOpenNPM(t *testing.T) {
	for bin, want := range map[string]string{
		`"a.js"`:                           "node /a.js",
		`{"cli":"a.js","server":"b"}`:      "node /b",
		`{"cli":"a.js","other-mcp":"c"}`:   `/bin/sh -c exec "$0" "$@" /c`,
		`null`:                             "no program to run",
		`"dist/built.js"`:                  "may be made by an install script",
		`"../../../../../outside/file.js"`: "escapes",
	} {
		dir := t.TempDir()
		folder := filepath.Join(dir, "node_modules", "@scope", "server")
		err := os.MkdirAll(folder, 0o755)
		for name, text := range map[string]string{"package.json": `{"bin":` + bin + `}`, "a.js": "", "b": "#!/usr/bin/env node\n", "c": "#!/opt/private/tool\n"} {
			err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
		}
		program, openErr := Open(dir, catalog.Package{Registry: "npm", Identifier: "@scope/server"}, "")
		got := filepath.ToSlash(strings.ReplaceAll(strings.Join(program.Spec.Command, " "), folder, "")) + fmt.Sprint(openErr)
		if err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, %v; want %s", bin, got, err, want)
		}
	}
}
