package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// These tests start no sandbox; those that do are in /e2e.

// tree makes files, and folders that anyone may use, and returns their root.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the expected paths are POSIX ones")
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	for name, text := range files {
		path := filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.Chmod(filepath.Dir(path), 0o777))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			err = errors.Join(err, os.Symlink(strings.ReplaceAll(target, "$ROOT", root), path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(strings.ReplaceAll(text, "$ROOT", root)), 0o755))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func relative(root string, paths []string) string {
	return strings.ReplaceAll(strings.Join(slices.Sorted(slices.Values(paths)), " "), root+"/", "")
}

func TestFindRefusesWithInstructions(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	backend, err := Find(t.Context(), Options{})
	if backend != nil || !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "podman pull "+DefaultImage) {
		t.Fatalf("got %v, %v", backend, err)
	}
	if runtime.GOOS == "linux" && !strings.Contains(err.Error(), "install the package bubblewrap") {
		t.Errorf("got %v", err)
	}
}

func TestMountsPutInnerPathsLast(t *testing.T) {
	root := tree(t, map[string]string{"a/b/f": "", "link": "-> a/b"})
	spec := Spec{Command: []string{"x"}, ReadOnly: []string{root + "/link", root + "/a/b/", root + "/a"}, Writable: []string{root + "/a"}}
	want := []mount{{root + "/a", root + "/a", true, false}, {root + "/a/b", root + "/a/b", false, false}, {root + "/a/b", root + "/link", false, false}}
	if got, err := spec.mounts(); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestBadMounts(t *testing.T) {
	root := tree(t, map[string]string{"top": "-> /", "a,b/f": ""})
	for path, want := range map[string]string{
		"relative": "not absolute", root + "/missing": "no such file", "/": "nothing isolated", root + "/top": "nothing isolated", root + "/a,b": "comma",
	} {
		if _, err := (container{}).Prepare(Spec{Command: []string{"x"}, ReadOnly: []string{path}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestLinkOutOfAWritableFolderIsRefused(t *testing.T) {
	root := tree(t, map[string]string{"work/docs": "-> $ROOT/private", "private/f": ""})
	spec := Spec{Command: []string{"x"}, ReadOnly: []string{root + "/work/docs"}, Writable: []string{root + "/work"}}
	if _, err := spec.mounts(); err == nil || !strings.Contains(err.Error(), "leads out of it") {
		t.Errorf("got %v", err)
	}
}

func TestWithScriptShowsCodeAndNotItsNeighbours(t *testing.T) {
	root := tree(t, map[string]string{
		"app/package.json": "", "app/.env": "", "app/dist/lib/main.js": "", "app/top.js": "", "app/node_modules/x/node_modules/y/cli": "",
		"loose/one.py": "", "loose/notes.txt": "",
		"sly/main.js": "", "sly/package.json": "-> ../app/.env", "sly/node_modules": "-> ../loose",
	})
	for _, c := range []struct{ program, script, want string }{
		{"node", "app/dist/lib/main.js", "app/dist app/node_modules app/package.json"},
		{"node", "app/top.js", "app/node_modules app/package.json app/top.js"},
		{"node", "app/node_modules/x/node_modules/y/cli", "app/node_modules"},
		{"/opt/python3.12", "loose/one.py", "loose/one.py"},
		{"python3", "loose/notes.txt", ""},
		{"node", "sly/main.js", "sly/main.js"},
		{"cat", "app/top.js", ""},
	} {
		spec := Spec{Command: []string{c.program, "-u", filepath.Join(root, c.script), root + "/loose"}}.WithScript()
		if got := relative(root, spec.ReadOnly); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.program, c.script, got, c.want)
		}
	}
}

func TestContainerCommandLine(t *testing.T) {
	root := tree(t, map[string]string{"in/f": "", "out/f": ""})
	t.Setenv("API_KEY", "hunter2")
	launch, err := container{engine: "docker", path: "docker", image: "img"}.Prepare(Spec{
		Command: []string{"/opt/node/bin/node", "--privileged"}, ReadOnly: []string{root + "/in"}, Writable: []string{root + "/out"},
		PassEnv: []string{"API_KEY"}, Limits: Limits{Memory: 1 << 28, CPU: 1500 * time.Millisecond},
	})
	line := strings.ReplaceAll(strings.Join(launch.Command, " "), root, "")
	if err != nil || strings.Contains(line, "hunter2") || strings.Contains(line, "--user=0") || !strings.HasSuffix(line, " --entrypoint=node img --privileged") {
		t.Fatalf("got %s, %v", line, err)
	}
	for _, want := range strings.Fields(`--network=none --read-only --cap-drop=ALL --pull=never --env=API_KEY --memory=268435456
		--pids-limit=256 --ulimit=cpu=2:2 --mount=type=bind,source=/in,target=/in,readonly --mount=type=bind,source=/out,target=/out`) {
		if !strings.Contains(line, " "+want+" ") {
			t.Errorf("%s is missing from %s", want, line)
		}
	}
}
