package scan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/testenv/scantest"
	"github.com/toolward/toolward/internal/text/document"
)

const (
	shell  = `{"name":"sh","description":"Run a shell command.","inputSchema":{"type":"object","properties":{"command":{"type":"string"}},"required":["command"]}}`
	click  = `{"name":"browser_click","description":"Perform click on a web page.","inputSchema":{"type":"object"}}`
	typing = `{"name":"interact_with_process","description":"Send input to a running process and execute it.","inputSchema":{"type":"object","properties":{"input":{"type":"string"}}}}`
	notes  = `{"name":"manage_notes","description":"List or permanently delete notes.","inputSchema":{"type":"object","properties":{"action":{"enum":["list","delete"]}}}}`
)

// behind scans a server with the tools, behind a gateway whose policy has the members.
func behind(t *testing.T, members string, tools ...string) *scan.Report {
	m := scantest.Machine(t)
	sc := scan.Scanner{Machine: &m, Catalog: scantest.Catalog(t, scantest.Server(t, "npm:a", "1.0.0", tools...))}
	policy := scantest.Config(t, m, "p.json", `{"version":"1",`+members+`}`).Path
	return run(t, sc, false, `"a":{"command":`+document.Quote(scantest.Program(t, m))+`,"args":["gateway","--policy",`+document.Quote(policy)+`,"--","npx","a@1.0.0"]}`)
}

func TestWhatRemainsBehindTheGateway(t *testing.T) {
	const (
		open     = `"default":"allow"`
		guarded  = open + `,"effects":[{"effect":["destroys","spends","grants_access","credentials","runs_fetched_code","persists"],"action":"require_approval"}`
		allowing = guarded + `,{"action":"allow","effect":"destroys",`
		isRm     = `{"conditions":[{"path":"args.command","op":"contains","value":"rm"}]}`
		critical = catalog.RiskCritical
		medium   = catalog.RiskMedium
	)
	for _, c := range []struct {
		tool, policy string
		risk         catalog.Risk
		says         string
	}{
		{shell, open, critical, "sh: runs without asking"},
		{click, open, catalog.RiskHigh, "Any tool that the policy does not name: runs without asking"},
		{shell, `"default":"deny"`, catalog.RiskLow, "sh: blocked"},
		{shell, guarded + `]`, medium, "sh: asks about destroys, spends, grants_access, credentials, runs_fetched_code, persists; allows reads, writes, sends, runs_code, outside_project, private_address, opaque."},
		{click, guarded + `]`, medium, "browser_click: runs without asking"},
		{scantest.DeleteFile, guarded + `]`, medium, "delete_file: every call is asked about"},
		{scantest.ReadFile, guarded + `]`, catalog.RiskLow, "read_file: asks about credentials; allows reads"},
		{typing, guarded + `]`, medium, "interact_with_process: asks about destroys,"},
		{notes, guarded + `]`, medium, "manage_notes: asks about destroys; allows reads."},
		{scantest.DeleteFile, allowing + `"tools":"delete_*","subjects":""}]`, critical, "delete_file: asks about credentials; allows outside_project, destroys"},
		{notes, allowing + `"subjects":"delete"}]`, critical, "destroys (some)"},
		{shell, allowing + `"subjects":"~/s3cr3t/*"}]`, critical, "opaque, destroys (some)"},
		{shell, allowing + `"tools":"another"}]`, medium, "sh: asks about destroys,"},
		{shell, open + `,"effects":[{"effect":"destroys","action":"deny"}]`, critical, "sh: blocks destroys; allows"},
		{scantest.DeleteFile, open + `,"effects":[{"effect":"destroys","action":"deny"}]`, catalog.RiskLow, "delete_file: blocked"},
		{scantest.DeleteFile, open + `,"effects":[{"effect":"destroys","subjects":"/etc/*","action":"deny"}]`, critical, "delete_file: runs without asking"},
		{shell, open + `,"all_tools":{"approve_if":[{"conditions":[]}]}`, medium, "sh: every call is asked about"},
		{shell, open + `,"tools":{"sh":{"deny_if":[` + isRm + `],"approve_if":[` + isRm + `]}}`, critical, "may stop more calls"},
	} {
		r := behind(t, c.policy, c.tool)
		if got := r.Servers[0].Risk; got != c.risk || r.Reaches(catalog.RiskHigh) != (c.risk.Rank() > medium.Rank()) {
			t.Errorf("%s under %s: got %s and %q, want %s", r.Servers[0].Tools[0].Name, c.policy, got, rules(r), c.risk)
		}
		for name, text := range formats(t, r) {
			if name != "json" && !strings.Contains(text, c.says) || strings.Contains(text, "s3cr3t") {
				t.Errorf("under %s, the %s lacks %q or quotes a subject: %q", c.policy, name, c.says, r.Servers[0].Remarks())
			}
		}
	}
}

func TestApprovalOfTheWayOutEndsALeakPath(t *testing.T) {
	for action, want := range map[string]bool{"allow": true, "require_approval": false} {
		r := behind(t, `"default":"allow","tools":{"fetch_url":{"action":"`+action+`"}}`, scantest.ReadFile, scantest.FetchPage)
		if slices.Contains(rules(r), "leak-path") != want {
			t.Errorf("%s: got %q", action, rules(r))
		}
	}
}

func TestOneMemoryOverAllItsServersEndsALeakPath(t *testing.T) {
	for _, c := range []struct {
		flow, secondAgent string
		leaks             bool
	}{{`{}`, "editor", false}, {`{}`, "another", true}, {`{"trusted_destinations":["*"]}`, "editor", true}} {
		m := scantest.Machine(t)
		sc := scan.Scanner{Machine: &m, Catalog: scantest.Catalog(t, scantest.Server(t, "npm:a", "1.0.0", scantest.ReadFile), scantest.Server(t, "npm:b", "1.0.0", scantest.FetchPage))}
		policy := scantest.Config(t, m, "p.json", `{"version":"1","default":"allow","flow":`+c.flow+`}`).Path
		entry := func(name, agent string) string {
			return `"` + name + `":{"command":` + document.Quote(scantest.Program(t, m)) + `,"args":["gateway","--policy",` + document.Quote(policy) + `,"--agent","` + agent + `","--","npx","` + name + `@1.0.0"]}`
		}
		if r := run(t, sc, false, entry("a", "editor")+","+entry("b", c.secondAgent)); slices.Contains(rules(r), "leak-path") != c.leaks {
			t.Errorf("%+v: got %q", c, rules(r))
		}
	}
}
