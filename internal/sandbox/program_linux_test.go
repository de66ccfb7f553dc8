package sandbox

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestProgramsOutsideTheSystemBringOnlyTheirOwnFiles(t *testing.T) {
	root := tree(t, map[string]string{
		"nvm/bin/node": "", "nvm/lib/node_modules/s/cli.js": "#!/usr/bin/env -S node --flag\n", "nvm/bin/s": "-> ../lib/node_modules/s/cli.js", "nvm/etc/npmrc": "",
		"local/bin/tool": "", "local/lib/other": "", "local/share/keys": "", "local/bin/snake": "-> $ROOT/venv/bin/snake",
		"venv/pyvenv.cfg": "", "venv/lib/m.py": "", "venv/.env": "", "venv/bin/snake": "#!$ROOT/venv/bin/python\n",
		"venv/bin/python": "-> $ROOT/py/bin/python3", "py/bin/python3": "-> python3.12", "py/bin/python3.12": "", "py/lib/os.py": "",
		"asdf/shims/ruby": "", "loop/bin/a": "#!$ROOT/loop/bin/a\n",
	})
	t.Setenv("PATH", root+"/nvm/bin:"+root+"/local/bin:"+root+"/asdf/shims:"+root+"/loop/bin")
	for program, want := range map[string]string{
		"node":  "nvm/bin/node nvm/lib",
		"s":     "nvm/bin/node nvm/lib",
		"tool":  "local/bin/tool",
		"snake": "py/bin/python3 py/bin/python3.12 py/lib venv/bin venv/lib venv/pyvenv.cfg",
		"a":     "loop/bin/a",
	} {
		spec, _, err := withProgram(Spec{Command: []string{program}})
		if got := relative(root, spec.ReadOnly); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", program, got, err, want)
		}
	}
	if _, _, err := withProgram(Spec{Command: []string{"ruby"}}); err == nil || !strings.Contains(err.Error(), "shim") {
		t.Errorf("shim: got %v", err)
	}
}

func TestBubblewrapGetsOnlyTheNamedVariables(t *testing.T) {
	t.Setenv("API_KEY", "hunter2")
	t.Setenv("LANG", "nb_NO.UTF-8")
	b := bubblewrap{bwrap: "bwrap", prlimit: "/usr/bin/prlimit"}
	launch, err := b.Prepare(Spec{Command: []string{"/bin/sh"}, PassEnv: []string{"API_KEY", "LANG", "NOT_SET"}})
	if err != nil || !slices.Equal(launch.Env, []string{"API_KEY=hunter2", "LANG=nb_NO.UTF-8"}) ||
		slices.Contains(launch.Command, "hunter2") || slices.Contains(launch.Command, "LANG") {
		t.Errorf("got %q with %q, %v", launch.Command, launch.Env, err)
	}
	// To exec.Cmd a nil environment means all of ours.
	if launch, err = b.Prepare(Spec{Command: []string{"/bin/sh"}}); err != nil || launch.Env == nil {
		t.Errorf("got %#v, %v", launch.Env, err)
	}
}

func TestRootIsToldOfFoldersThatTheSandboxCannotUse(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root's sandboxes change user")
	}
	if _, err := (bubblewrap{prlimit: "/usr/bin/prlimit"}).Prepare(Spec{Command: []string{"/bin/sh"}, Writable: []string{t.TempDir()}}); err == nil ||
		!strings.Contains(err.Error(), "cannot write to") {
		t.Errorf("got %v", err)
	}
}
