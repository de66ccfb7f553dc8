package image

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/toolward/toolward/crawler/internal/archive"
)

// layerOf holds files by name. A content that starts with "->" makes a link.
func layerOf(t testing.TB, files map[string]string) v1.Layer {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header, content := &tar.Header{Name: name, Mode: 0o755}, files[name]
		if target, isLink := strings.CutPrefix(content, "->"); isLink {
			header.Typeflag, header.Linkname, content = tar.TypeSymlink, target, ""
		}
		header.Size = int64(len(content))
		err := w.WriteHeader(header)
		if err == nil {
			_, err = io.WriteString(w, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return static.NewLayer(data.Bytes(), types.DockerUncompressedLayer)
}

func imageOf(t testing.TB, home, command string, steps ...mutate.Addendum) v1.Image {
	img, err := mutate.Append(empty.Image, steps...)
	if err == nil {
		img, err = mutate.Config(img, v1.Config{WorkingDir: home, Cmd: strings.Fields(command), Env: []string{"PATH=/opt/venv/bin:/usr/bin"}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return img
}

// sourceOf returns the entry point of the image's program, and then its files.
func sourceOf(t *testing.T, img v1.Image) string {
	data, err := Source(img)
	if err != nil {
		t.Fatal(err)
	}
	files, err := archive.Read(data)
	if err != nil {
		t.Fatal(err)
	}
	manifest, _ := fs.ReadFile(files, "manifest.json")
	all := []string{strings.Split(string(manifest), `"`)[9] + ":"}
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && name != "manifest.json" {
			all = append(all, name)
		}
		return nil
	})
	return strings.Join(all, " ")
}

func TestTheCommandLeadsToTheProgram(t *testing.T) {
	const site = "opt/venv/lib/python3.13/site-packages/"
	files := layerOf(t, map[string]string{
		"app/package.json": "{}", "app/dist/index.js": "1", "app/node_modules/a/index.js": "1", "app/logo.png": "1", "app/start.sh": "1",
		"usr/bin/tool": "->../lib/node_modules/tool/bin/cli", "usr/lib/node_modules/tool/bin/cli": "#!/usr/bin/env node\n",
		"usr/lib/node_modules/tool/package.json": `{"name": "tool"}`, "usr/lib/node_modules/npm/index.js": "1",
		"opt/venv/bin/notes": "#!/opt/venv/bin/python\nimport sys\nfrom notes.cli import main\n", "opt/venv/bin/loop": "->loop",
		site + "notes/__init__.py": "1", site + "notes/cli.py": "1", site + "notes_other/a.py": "1",
		"server.py": "1", "srv/compiled": strings.Repeat("\x7fELF", maxScript),
	})
	const app = "dist/index.js node_modules/a/index.js package.json"
	for _, c := range []struct{ home, command, want string }{
		{"/app", "node --inspect dist/index.js", "dist/index.js: " + app},
		{"/app", "./start.sh", ": " + app},
		{"/", "tini -- tool --stdio", "bin/cli: bin/cli package.json"},
		{"", "notes", "__main__.py: __main__.py notes/__init__.py notes/cli.py"},
		{"/work", "python -m notes.cli", "notes/cli.py: notes/__init__.py notes/cli.py"},
		{"/srv", "./compiled", ":"},
		{"/", "loop", ":"},
	} {
		if got := sourceOf(t, imageOf(t, c.home, c.command, mutate.Addendum{Layer: files})); got != c.want {
			t.Errorf("%s: got %q, want %q", c.command, got, c.want)
		}
	}
}

func TestAFileThatALaterLayerRemovesIsGone(t *testing.T) {
	img := imageOf(t, "/app", "python main.py",
		mutate.Addendum{Layer: layerOf(t, map[string]string{"app/main.py": "1", "app/old.py": "1"})},
		mutate.Addendum{Layer: layerOf(t, map[string]string{"app/.wh.old.py": ""})})
	if got := sourceOf(t, img); got != "main.py: main.py" {
		t.Errorf("got %q", got)
	}
}

// A watched layer notes that it was opened, and may claim a size.
type watched struct {
	v1.Layer
	opened bool
	size   int64
}

func (w *watched) Size() (int64, error) { return w.size, nil }

func (w *watched) Uncompressed() (io.ReadCloser, error) {
	w.opened = true
	return w.Layer.Uncompressed()
}

func TestTheBaseImageIsReadOnlyIfItHasTheProgram(t *testing.T) {
	for _, c := range []struct {
		command, want string
		size          int64
		opens         bool
	}{
		{"node /app/a.js", "a.js: a.js", MaxSize + 1, false},
		{"node /base/b.js", "b.js: b.js", 1, true},
		{"node /base/b.js", "", MaxSize + 1, false},
	} {
		base := &watched{Layer: layerOf(t, map[string]string{"base/b.js": "1"}), size: c.size}
		ends := mutate.Addendum{History: v1.History{CreatedBy: `CMD ["node"]`, EmptyLayer: true}}
		img := imageOf(t, "/", c.command, mutate.Addendum{Layer: base}, ends, mutate.Addendum{Layer: layerOf(t, map[string]string{"app/a.js": "1"})}, ends)
		if c.want == "" {
			if _, err := Source(img); !errors.Is(err, ErrTooLarge) {
				t.Errorf("got %v for a base that is too large", err)
			}
		} else if got := sourceOf(t, img); got != c.want {
			t.Errorf("%s: got %q, want %q", c.command, got, c.want)
		}
		if base.opened != c.opens {
			t.Errorf("%s: the base was opened: %v", c.command, base.opened)
		}
	}
}

func FuzzSource(f *testing.F) {
	f.Add("/app", "node a.js", "app/a.js", "1")
	f.Add("", "-m a.b", "x/site-packages/a/b.py", "->../..")
	f.Fuzz(func(t *testing.T, home, command, name, content string) {
		if name == "" || strings.HasSuffix(name, "/") || strings.ContainsRune(name+content, 0) {
			t.Skip("tar cannot hold it")
		}
		data, err := Source(imageOf(t, home, command, mutate.Addendum{Layer: layerOf(t, map[string]string{name: content})}))
		if err == nil && len(data) == 0 {
			t.Error("neither an archive nor an error")
		}
	})
}
