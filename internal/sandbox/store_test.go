package sandbox

import (
	"os"
	"strings"
	"testing"
)

func TestLinkLeftInAStoreIsNotFollowed(t *testing.T) {
	root := tree(t, map[string]string{"store/home/me/notes": "-> $ROOT/private", "private/f": "x"})
	store := Store(root + "/store")
	_, err := Spec{Command: []string{"x"}}.WithStore(store, "/home/me", "/home/me/notes").allMounts()
	if err == nil || !strings.Contains(err.Error(), "left a link") {
		t.Errorf("got %v", err)
	}
	if files, err := store.Files(); len(files) > 0 || err != nil {
		t.Errorf("got %q, %v", files, err)
	}
}

func TestGuardedFileInAWritableFolder(t *testing.T) {
	root := tree(t, map[string]string{"config.json": "-> dotfiles/config.json", "dotfiles/config.json": "", "notes/a": ""})
	if err := os.Chmod(root, 0o777); err != nil {
		t.Fatal(err)
	}
	spec := Spec{Command: []string{"x"}, Writable: []string{root}, Guarded: []Guarded{{Path: root + "/config.json"}}}
	mounts, err := spec.allMounts()
	if _, hampered := spec.Hampered(); err != nil || !hampered {
		t.Fatal(err, hampered)
	}
	for path, want := range map[string]bool{"/config.json": false, "/dotfiles/config.json": false, "/notes/a": true} {
		if got := innermost(mounts, root+path).writable; got != want {
			t.Errorf("%s: writable is %t", path, got)
		}
	}
}
