package protect

import (
	"slices"
	"testing"
	"time"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/testenv/scantest"
)

func TestProtectedEntriesAreEnrolledInEveryFormat(t *testing.T) {
	f := newFixture(t)
	for name, text := range formats {
		t.Run(name, func(t *testing.T) {
			f.T, f.Observe, f.Enrolment = t, true, ""
			l := scantest.Config(t, f.Machine, name, text).Location
			f.apply(f.plan(l), 2)
			for _, path := range []string{"/data/enrolment.json", "/moved/enrolment.json"} {
				f.Observe, f.Enrolment = false, path
				for _, e := range f.apply(f.plan(l), 2).Entries {
					if _, g := launch.Unwrap(e); g.Enrolment != path || g.Observe {
						t.Errorf("%s has %+v", e.Name, g)
					}
				}
			}
			scantest.Config(t, f.Machine, name, string(f.apply(f.plan(l), 0).Data)+"\n\n")
			if got := f.apply(f.undo(l), 2).Data; string(got) != text+"\n\n" {
				t.Errorf("got\n%s\nwant\n%s", got, text)
			}
		})
	}
}

func TestTheHostedGatewayGetsNoOtherInFront(t *testing.T) {
	f := newFixture(t)
	f.Enrolment, f.Hosted = "/data/enrolment.json", func(s *scan.Server) bool { return s.Name == "team" }
	l := scantest.Config(t, f.Machine, "mcp.json", `{"mcpServers": {"team": {"url": "https://example.com/mcp"}, "a": {`+local+`}}}`).Location
	if e := f.apply(f.plan(l), 1).Entries[0]; e.URL == "" {
		t.Errorf("it became %+v", e)
	}
}

func TestAScanCountsNoLocalPolicyThatAConsoleMayReplace(t *testing.T) {
	f := newFixture(t)
	f.Enrolment = "/data/enrolment.json"
	files := []*clientconfig.File{f.apply(f.plan(scantest.Config(t, f.Machine, "mcp.json", `{"mcpServers": {"a": {`+local+`}}}`).Location), 1)}
	for _, governed := range []bool{false, true} {
		f.scanner.Governed = func(*scan.Server) bool { return governed }
		servers := f.scanner.Servers(t.Context(), files)
		servers[0].Gateway = servers[0].Claimed // the fixture's program is not installed
		f.scanner.Report(files, servers, time.Now())
		if blocks := slices.ContainsFunc(servers[0].Tools, func(tool scan.Tool) bool { return tool.Blocked }); blocks == governed {
			t.Errorf("governed is %v, and the tools are %+v", governed, servers[0].Tools)
		}
	}
}
