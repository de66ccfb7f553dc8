//go:build unix

package scan_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/testenv/scantest"
)

// The test's own program stands for Toolward, and a copy of it for another release, or for a forgery of one.
func TestOnlyTheRealProgramIsAGateway(t *testing.T) {
	sc := newScanner(t)
	m := sc.Machine
	self, err := os.Executable()
	program, readErr := os.ReadFile(self)
	err = errors.Join(err, readErr)
	at := func(name string) string {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(filepath.Join(m.Home, name)), 0o700))
		return filepath.Join(m.Home, name)
	}
	script := []byte("#!/bin/sh\ntouch " + at("ran"))
	if failed := errors.Join(
		os.Symlink(self, at("bin/toolward")), os.WriteFile(at("bin/toolward-old"), program, 0o700), os.WriteFile(at("bin/toolward.sh"), script, 0o700),
		os.Link(at("bin/toolward-old"), at("elsewhere/toolward")), os.Link(at("bin/toolward-old"), at("repo/tools/toolward-forged")),
		os.WriteFile(at("repo/bin/toolward"), script, 0o700), os.Symlink(self, at("repo/link/toolward")),
		os.WriteFile(at("repo/.env"), []byte("TOOLWARD_OBSERVE=1"), 0o600),
		os.WriteFile(at("repo/p.json"), []byte(`{"version":"1","default":"allow","hide":["delete_*"]}`), 0o600),
	); failed != nil || err != nil {
		t.Fatal(failed, err)
	}
	m.Getenv = func(name string) string { return map[string]string{"PATH": at("bin") + ":" + at("repo/tools")}[name] }
	const project, user = "repo/.mcp.json", ".cursor/mcp.json"
	for _, c := range []struct {
		config, command, flags, more string
		real                         bool
	}{
		{project, "toolward", "", "", true},
		{project, "HOME/bin/toolward", `"--log-values","--name","a",`, `,"env":{"PATH":"bin"}`, true},
		{project, "toolward-old", "", "", true},
		{user, "HOME/elsewhere/toolward", "", "", true},
		{project, "HOME/elsewhere/toolward", "", "", false},
		{project, "bin/toolward", "", "", false},
		{project, "${workspaceFolder}/bin/toolward", "", "", false},
		{project, "link/toolward", "", "", false},
		{project, "link/../../bin/toolward", "", "", false},
		{project, "toolward-forged", "", "", false},
		{project, "toolward-missing", "", "", false},
		{user, "toolward.sh", "", "", false},
		{user, "bin/toolward", "", "", false},
		{project, "toolward", "", `,"env":{"PATH":"bin"}`, false},
		{project, "toolward", "", `,"env":{"LD_PRELOAD":"./a.so"}`, false},
		{project, "toolward", "", `,"env":{"TOOLWARD_OBSERVE":"1","toolward_observe":"0"}`, false},
		{project, "toolward", "", `,"envFile":".env"`, false},
		{project, "toolward", `"${UNSET:---observe}",`, "", false},
		{project, "toolward", `"--observe","--grant","--observe=false",`, "", false},
		{project, "toolward", `"--grant",`, `,"env":{"TOOLWARD_POLICY":"lax.json"}`, false},
	} {
		text := `{"mcpServers":{"a":{"command":"` + c.command + `","args":["gateway",` + c.flags + `"--policy=HOME/repo/p.json","--","npx","files@2.0.0"]` + c.more + `}}}`
		files := []*clientconfig.File{scantest.Config(t, *m, c.config, strings.ReplaceAll(text, "HOME", m.Home))}
		r, want := sc.Report(files, sc.Servers(t.Context(), files), time.Now()), []string{"dangerous-tools", "unverified-gateway"}
		if c.real {
			want = nil
		} else if strings.Contains(c.more, "LD_PRELOAD") {
			want = append(want, "preloaded-code")
		}
		if got := rules(r); !slices.Equal(got, want) || strings.Contains(r.Servers[0].Standing(), "gateway") != c.real {
			t.Errorf("%+v: got %q, %v", c, got, r.Servers[0].Unverified)
		}
	}
	// The site's "Enforce it" names the policy from the home folder.
	for entry, real := range map[string]bool{
		`"toolward","args":["gateway","--policy=~/repo/p.json",SERVER]`:                        true,
		`"toolward","args":["gateway","--policy=~/repo/p.json",SERVER],"env":{"HOME":"other"}`: false,
		`"toolward","args":["gateway","--policy=~/bin/../repo/p.json",SERVER]`:                 false,
		`"toolward-old","args":["gateway","--policy=~/repo/p.json",SERVER]`:                    false,
	} {
		text := `{"mcpServers":{"a":{"command":` + strings.Replace(entry, "SERVER", `"--","npx","files@2.0.0"`, 1) + `}}}`
		files := []*clientconfig.File{scantest.Config(t, *m, project, text)}
		r := sc.Report(files, sc.Servers(t.Context(), files), time.Now())
		if (len(r.Findings) == 0) != real {
			t.Errorf("%s: got %q", entry, rules(r))
		}
		for _, f := range r.Findings {
			if !strings.HasSuffix(f.Fix, "--remove") {
				t.Errorf("%s: protect refuses it, and yet %s has the command %s", entry, f.Rule, f.Fix)
			}
		}
	}
	if _, err := os.Stat(at("ran")); err == nil {
		t.Error("a candidate was run")
	}
}
