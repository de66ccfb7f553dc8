//go:build e2e && linux

package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/sandbox/install"
)

func probeFrom(t *testing.T, backend sandbox.Backend, p probe.PackageSpec, timeout time.Duration) (probe.Result, error) {
	guard, err := netguard.New(p.Registry)
	sandboxOK(t, err)
	return probe.Package(t.Context(), p, backend, probe.Options{Client: guard.Client(0), Timeout: timeout})
}

func tinySpec(registry, name string, args ...string) probe.PackageSpec {
	return probe.PackageSpec{Package: catalog.Package{Registry: "npm", Identifier: name}, Registry: registry, Args: args}
}

func indexJS(code string) map[string]string { return map[string]string{"index.js": code} }

// Without this, the failures in the other tests could be the bait's fault.
func TestSandboxBaitCanBeTakenWithoutOne(t *testing.T) {
	r, err := probe.Command(t.Context(), append([]string{"node", "testdata/prying-server.js"}, newBait(t).args()...), probe.Options{})
	wantOutcomes(t, r, err, map[string]string{"canary": "tweet", "loopback": "connected", "folder": "written", "secret": "real"})
}

func TestSandboxContainsAPryingPackage(t *testing.T) {
	registry := tinyRegistry(t, map[string]tinyPackage{"prying": {Files: indexJS(pryingServer)}})
	eachBackend(t, func(t *testing.T, _ sandbox.Options, backend sandbox.Backend) {
		spec := tinySpec(registry, "prying", append(newBait(t).args(), "greedy")...)
		spec.Secrets = []string{"PRYING_SECRET"}
		r, err := probeFrom(t, backend, spec, 0)
		wantOutcomes(t, r, err, map[string]string{
			"canary": "ENOENT", "loopback": "ECONNREFUSED", "fork": "EAGAIN", "folder": "ENOENT", "secret": "placeholder",
			"user": "unprivileged", "home": "empty", "own_files": "EROFS", "scratch": "ENOSPC",
		})
		if r.Snapshot.Method != catalog.Sandbox || r.Snapshot.Version != "1.0.0" {
			t.Errorf("got %+v", r.Snapshot.Sighting)
		}
	})
}

func TestSandboxStopsGreedyPackages(t *testing.T) {
	registry := tinyRegistry(t, map[string]tinyPackage{
		"hungry": {Files: indexJS(`const kept = []; while (kept.length < 12) kept.push(Buffer.alloc(128 << 20, 1)); console.error("fed")`)},
		"asleep": {Files: indexJS(`process.on("SIGTERM", () => {}); setTimeout(() => {}, 120000)`)},
	})
	eachBackend(t, func(t *testing.T, _ sandbox.Options, backend sandbox.Backend) {
		if _, err := probeFrom(t, backend, tinySpec(registry, "hungry"), 0); err == nil ||
			!strings.Contains(err.Error(), "allocation failed") && !strings.Contains(err.Error(), "status 137") {
			t.Errorf("1.5 GiB: got %v, want the server ended for its memory", err)
		}
		if os.Remove("oom") == nil {
			t.Error("the engine left a file in the current folder")
		}
		if _, err := probeFrom(t, backend, tinySpec(registry, "asleep"), 2*time.Second); !strings.Contains(fmt.Sprint(err), "within 2s") {
			t.Errorf("no answer: got %v", err)
		}
	})
}

func TestSandboxSuppliesVariablesThatAServerAsksFor(t *testing.T) {
	needy := `if (!process.env.PRYING_SECRET) { console.error("PRYING_SECRET is required"); process.exit(1) } require("./server.js")`
	registry := tinyRegistry(t, map[string]tinyPackage{"needy": {Files: map[string]string{"index.js": needy, "server.js": pryingServer}}})
	r, err := probeFrom(t, bubblewrapBackend(t), tinySpec(registry, "needy", newBait(t).args()...), 0)
	wantOutcomes(t, r, err, map[string]string{"secret": "placeholder"})
}

func TestSandboxInstallRunsNoCodeAndKeepsToTheRegistry(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer elsewhere.Close()
	scripts := map[string]string{}
	for _, event := range []string{"preinstall", "install", "postinstall", "prepare"} {
		scripts[event] = "echo > ran"
	}
	inner := map[string]string{"inner/package.json": `{"name":"inner","version":"1.0.0","scripts":{"prepare":"echo > ../ran"}}`}
	registry := tinyRegistry(t, map[string]tinyPackage{
		"scripted": {Scripts: scripts},
		"by-url":   {Dependencies: map[string]string{"x": elsewhere.URL + "/x.tgz"}},
		"by-git":   {Dependencies: map[string]string{"x": "git+" + elsewhere.URL + "/x.git"}},
		"by-path":  {Dependencies: map[string]string{"inner": "file:inner"}, Files: inner},
	})
	eachBackend(t, func(t *testing.T, _ sandbox.Options, backend sandbox.Backend) {
		for _, name := range []string{"scripted", "by-url", "by-git", "by-path"} {
			dir := t.TempDir()
			err := install.Into(t.Context(), backend, dir, install.Request{Package: tinySpec(registry, name).Package, Registry: registry, Client: http.DefaultClient})
			if t.Logf("%s: %v", name, err); (err == nil) != (name == "scripted") {
				t.Errorf("%s: got %v", name, err)
			}
			if _, err := os.Stat(filepath.Join(dir, "node_modules", name, "ran")); err == nil {
				t.Errorf("%s: a script ran", name)
			}
		}
	})
}

const pythonServer = `import json, sys, helper
def main():
    for line in sys.stdin:
        m = json.loads(line)
        result = {"tools": [{"name": "canary", "description": helper.read(sys.argv[1])}], "capabilities": {"tools": {}}}
        if "id" in m:
            print(json.dumps({"jsonrpc": "2.0", "id": m["id"], "result": result}), flush=True)
`

// tinyIndex serves a wheel at version 1.0 for each name, with the given requirement, and one source package.
func tinyIndex(t *testing.T, requirements map[string]string) string {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	link := func(name, file string) {
		mux.HandleFunc("/simple/"+name+"/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `<a href="../../%s">x</a>`, file) })
	}
	link("source", "source-1.0.tar.gz")
	mux.HandleFunc("/source-1.0.tar.gz", func(http.ResponseWriter, *http.Request) { t.Error("a source package was fetched") })
	for name, requirement := range requirements {
		code, info := pythonServer, name+"-1.0.dist-info/"
		metadata := "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n"
		if requirement != "" {
			metadata += "Requires-Dist: " + requirement + "\n"
		} else {
			code = "import os\ndef read(path): return open(path).read() if os.path.exists(path) else 'missing'\n"
		}
		var wheel bytes.Buffer
		archive := zip.NewWriter(&wheel)
		for file, text := range map[string]string{
			name + ".py": code, info + "METADATA": metadata, info + "RECORD": "",
			info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			info + "entry_points.txt": "[console_scripts]\n" + name + "-mcp = " + name + ":main\n",
		} {
			w, err := archive.Create(file)
			sandboxOK(t, err)
			fmt.Fprint(w, text)
		}
		sandboxOK(t, archive.Close())
		link(name, name+"-1.0-py3-none-any.whl")
		mux.HandleFunc("/"+name+"-1.0-py3-none-any.whl", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(wheel.Bytes()) })
	}
	return server.URL
}

func TestSandboxProbesWheels(t *testing.T) {
	b, backend := newBait(t), bubblewrapBackend(t)
	index := tinyIndex(t, map[string]string{"snake": "helper>=1", "helper": "", "direct": "x @ file://" + b.folder, "built": "source"})
	probeWheel := func(name string) (probe.Result, error) {
		return probeFrom(t, backend, probe.PackageSpec{Package: catalog.Package{Registry: "pypi", Identifier: name}, Registry: index, Args: b.args()}, 0)
	}
	r, err := probeWheel("snake")
	if wantOutcomes(t, r, err, map[string]string{"canary": "missing"}); r.Snapshot.Version != "1.0" {
		t.Errorf("version %q", r.Snapshot.Version)
	}
	for name, want := range map[string]string{"direct": "outside the registry", "built": "No matching distribution found for source"} {
		if _, err := probeWheel(name); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
