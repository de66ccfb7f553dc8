//go:build unix

package needs

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/sandbox"
)

func files(t *testing.T, texts map[string]string) string {
	root, err := filepath.EvalSymlinks(t.TempDir())
	for name, text := range texts {
		path := filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestPathsInSettings(t *testing.T) {
	home := files(t, map[string]string{"notes/a.db": "", "ca.pem": ""})
	for _, c := range []struct {
		name, value, want string
		use               Use
	}{
		{"", "~/notes", "/notes", Folder},
		{"--db", "sqlite:///" + home + "/notes/a.db?mode=rwc", "/notes/a.db", DataFile},
		{"MEMORY_FILE_PATH", home + "/notes/new", "/notes/new", DataFile},
		{"NODE_EXTRA_CA_CERTS", home + "/ca.pem", "/ca.pem", Reads},
		{"", "notes.json", "notes.json", DataFile},
		{"--route", "/mcp", "", NoPath},
		{"PATH", home, "", NoPath},
		{"--db", ":memory:", "", NoPath},
		{"", "https://example.com/a.json", "", NoPath},
	} {
		if path, use := (Setting{Name: c.name, Value: c.value}).Path(home, ""); strings.TrimPrefix(path, home) != c.want || use != c.use {
			t.Errorf("%+v: got %s, %d", c, path, use)
		}
	}
}

func TestCodeBesideDataStaysReadOnly(t *testing.T) {
	root := files(t, map[string]string{
		"node_modules/a/package.json": "", "node_modules/a/lib/x.js": "", "node_modules/a/data/old.json": "", "node_modules/a/dist/graph.json": "",
		"node_modules/a/dist/index.js": `writeFile(join(__dirname, "graph.json"))`,
	})
	code := Read([]string{"node", root + "/node_modules/a/dist/index.js"})
	spec, err := code.Beside(sandbox.Spec{})
	for i, path := range spec.ReadOnly {
		spec.ReadOnly[i] = strings.TrimPrefix(path, code.Package+"/")
	}
	want := []string{"dist", "lib", "node_modules", "package.json", "dist/index.js", "dist/node_modules"}
	if err != nil || !code.StoresBeside() || code.NetworkCall() != "" || !slices.Equal(spec.ReadOnly, want) {
		t.Errorf("got %q, %v", spec.ReadOnly, err)
	}
}

// FuzzPath checks that a setting is never taken for a relative path when the working folder is known.
func FuzzPath(f *testing.F) {
	f.Add("--db", "file:../a.db?x")
	f.Fuzz(func(t *testing.T, name, value string) {
		if path, use := (Setting{Name: name, Value: value}).Path("/nowhere/home", "/nowhere/dir"); use != NoPath && !filepath.IsAbs(path) {
			t.Errorf("%q gives %q", value, path)
		}
	})
}
