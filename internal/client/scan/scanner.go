package scan

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/mcp/tooldef"
	"github.com/toolward/toolward/policy"
)

// parallelism is how many servers are looked up, or asked, at once.
const parallelism = 4

// A Scanner judges the servers of configs. It starts and contacts nothing but its catalog, unless [Live.Ask] is called.
type Scanner struct {
	Catalog Catalog
	// Machine is where the configs are used. If it is nil, no file that they name is read.
	Machine *clientconfig.Machine
	// Extract, if set, reads the source that an entry runs on that Machine.
	Extract Extractor
	// Recorded, if set, reports whether the user's own "protect" wrote an entry's command.
	Recorded func(*clientconfig.File, clientconfig.Entry) bool
	// Governed reports whether an enrolled gateway may take its policy from a console. If it is nil, any may.
	Governed func(*Server) bool
}

// Servers returns the entries of the files, each looked up in the catalog.
func (sc Scanner) Servers(ctx context.Context, files []*clientconfig.File) []*Server {
	servers := []*Server{}
	for _, file := range files {
		servers = append(servers, sc.Identify(file)...)
	}
	sc.LookUp(ctx, servers)
	return servers
}

// Identify returns the entries of a file, with what each launches and nothing of its tools.
func (sc Scanner) Identify(file *clientconfig.File) (servers []*Server) {
	for _, entry := range file.Entries {
		servers = append(servers, sc.identify(file, entry))
	}
	return servers
}

// LookUp asks the catalog about servers.
func (sc Scanner) LookUp(ctx context.Context, servers []*Server) {
	each(servers, func(s *Server) { sc.lookUp(ctx, s) })
}

func each(servers []*Server, do func(*Server)) {
	var group errgroup.Group
	group.SetLimit(parallelism)
	for _, s := range servers {
		group.Go(func() error { do(s); return nil })
	}
	_ = group.Wait() // none fails
}

func (sc Scanner) identify(file *clientconfig.File, entry clientconfig.Entry) *Server {
	s := &Server{
		Name: entry.Name, Config: file.Path, Line: entry.Line, Client: file.Client, Project: entry.Project,
		Plugin: entry.Plugin, Disabled: entry.Disabled, File: file, Entry: entry,
	}
	s.Inner, s.Gateway = launch.Unwrap(entry)
	if s.Inner.Fault == "" && sc.Machine != nil {
		s.Target = launch.IdentifyOn(s.Inner, *s.Expander(*sc.Machine))
	} else if s.Inner.Fault == "" {
		s.Target = launch.Identify(s.Inner)
	}
	sc.verifyGateway(s)
	if s.Inner.URL != "" && s.Target.URL == "" && sc.Machine != nil {
		s.Target.URL = defaultURL(s.Expander(*sc.Machine), s.Inner.URL)
	}
	s.Launches = s.Target.String()
	return s
}

// verifyGateway leaves a server its gateway only if that is known to be the real one.
func (sc Scanner) verifyGateway(s *Server) {
	s.Claimed = s.Gateway
	if s.Gateway == nil {
		return
	} else if sc.Machine == nil {
		s.Gateway = nil
		s.Notes = append(s.Notes, `It names a gateway, which cannot be verified from here and so does not count; run "toolward scan" on its machine.`)
		return
	}
	origin := launch.Origin{Machine: *sc.Machine, Config: s.File.Location, Recorded: sc.Recorded != nil && sc.Recorded(s.File, s.Entry)}
	s.Unverified = origin.Verify(s.Entry)
	if s.Unverified != nil {
		s.Gateway = nil
	}
}

// defaultURL reads an address such as ${BASE:-https://example.com}/mcp, unless that
// takes a value from outside the config, which may be a secret.
func defaultURL(x *clientconfig.Expander, written string) string {
	address := x.Text(written)
	if slices.ContainsFunc(x.Values, func(value string) bool { return !strings.Contains(written, ":-"+value+"}") }) {
		return ""
	}
	return clientconfig.PublicURL(address)
}

// Expander returns what fills in the variables of the server's entry.
func (s *Server) Expander(m clientconfig.Machine) *clientconfig.Expander {
	return &clientconfig.Expander{Machine: m, Client: s.Client, Project: s.Project, Plugin: s.Entry.Plugin}
}

// Path returns the file that a text of the server's entry names.
func (s *Server) Path(m clientconfig.Machine, text string) string {
	x := s.Expander(m)
	return x.Absolute(x.Text(text))
}

func (s *Server) notScanned(status Status, reason string) {
	s.Status, s.Reason, s.Grade, s.Observed, s.Entries = status, reason, "", nil, nil
	s.setTexts(nil)
}

func (s *Server) assessed(entries []catalog.Entry, seen catalog.Sighting, grade catalog.Grade) {
	s.Status, s.Reason, s.Grade, s.Observed, s.Entries = Assessed, "", grade, &seen, entries
}

// Report draws the conclusions about servers, which came from files.
func (sc Scanner) Report(files []*clientconfig.File, servers []*Server, now time.Time) *Report {
	r := &Report{Time: now, Configs: []Config{}, Servers: servers, Findings: []Finding{}, Changes: []Change{}, scanner: sc}
	for _, file := range files {
		c := Config{Path: file.Path, Client: file.Client, Servers: len(file.Entries)}
		if file.Err != nil {
			c.Error = file.Err.Error()
		}
		r.Configs = append(r.Configs, c)
	}
	for _, s := range servers {
		s.listTools(sc.enforced(s))
		s.noteOddSchemas()
		for _, check := range serverChecks {
			r.Findings = append(r.Findings, check(s)...)
		}
	}
	r.Findings = append(r.Findings, crossFindings(servers)...)
	sc.addFixes(r.Findings)
	r.summarize()
	return r
}

// enforced returns the policy that a server's gateway holds it to, or nil if there is none that can be read.
func (sc Scanner) enforced(s *Server) *Blocker {
	if s.Gateway == nil || s.Gateway.Observe || s.Gateway.Policy == "" {
		return nil
	} else if s.Gateway.Enrolment != "" && (sc.Governed == nil || sc.Governed(s)) {
		s.Notes = append(s.Notes, "Its gateway takes its policy from a console, so what that blocks is not known here.")
		return nil
	}
	p, err := policy.Load(clientconfig.ReadSmall(s.Path(*sc.Machine, s.Gateway.Policy), policy.MaxSize+1))
	if err != nil {
		s.Notes = append(s.Notes, `Its policy is missing or does not load, so its gateway will not start; run "toolward policy check" on it.`)
		return nil
	}
	s.stopsLeaks = stopsLeaks(p.Document())
	return NewBlocker(p)
}

func stopsLeaks(doc *policy.Document) bool {
	return doc.Flow != nil && !slices.Contains(slices.Concat(doc.Flow.TrustedDestinations, doc.Flow.TrustedText, doc.Flow.Public), "*") &&
		!slices.ContainsFunc(doc.Effects, func(r policy.EffectRule) bool {
			return r.Action == policy.ActionAllow && slices.Contains(r.Effects, catalog.Leaks) && r.Call == "" && (r.Subjects == nil || slices.Contains(r.Subjects, "*"))
		})
}

func (s *Server) listTools(b *Blocker) {
	s.Tools, s.Risk = []Tool{}, catalog.RiskUnknown
	if s.Complete() {
		s.Risk = catalog.RiskLow
	}
	if b != nil {
		s.OtherTools, s.argumentRules = b.otherTools(), b.argumentRules
	}
	for _, e := range s.Entries {
		t := Tool{Name: e.Name, Digest: e.Digest, Category: e.Category, Risk: e.Risk, Flags: e.Flags}
		if b != nil {
			t.Calls, t.Guarded = b.judge(e, s.Observed.Method.Exact())
			t.Blocked = t.Calls.allBlocked()
		}
		s.Tools = append(s.Tools, t)
		if risk := t.remainingRisk(); risk.Rank() > s.Risk.Rank() {
			s.Risk = risk
		}
	}
	s.Risk = catalog.RiskWithTexts(s.Risk, s.examined)
}

func (s *Server) noteOddSchemas() {
	if s.Observed == nil || s.Observed.Method == catalog.Static { // an inferred schema is not the server's fault
		return
	}
	var tools []catalog.Tool
	for _, e := range s.Entries {
		tools = append(tools, e.Tool)
	}
	if faults := tooldef.SchemaFaults(tools); faults != "" {
		s.Notes = append(s.Notes, faults)
	}
}

// summarize orders the findings, gives each server its own, and counts.
func (r *Report) summarize() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Compare(b.Severity.Rank(), a.Severity.Rank()) })
	r.Summary = Summary{Servers: len(r.Servers), Findings: len(r.Findings), Waived: len(r.Waived)}
	for _, s := range r.Servers {
		s.Findings = []Finding{}
		switch s.Status {
		case Assessed:
			r.Summary.Assessed++
		case Failed:
			r.Summary.Failed++
		}
	}
	r.Summary.NotScanned = len(r.Servers) - r.Summary.Assessed
	for _, f := range r.Findings {
		for _, s := range f.about {
			s.Findings = append(s.Findings, f)
		}
	}
	for _, c := range r.Configs {
		if c.Error != "" {
			r.Summary.UnreadableConfigs++
		}
	}
}
