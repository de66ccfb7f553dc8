// Package scan reports on the servers in MCP clients' configs.
//
// A report holds no value from a config but the names of its servers, what they
// launch and the paths of policies: no argument, variable, header or query.
package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/text/plain"
)

// A Status says how far a server could be judged. Only Assessed says anything about its tools.
type Status string

// The statuses.
const (
	Assessed     Status = "assessed"
	Unknown      Status = "unknown"      // it is identified, but its tools are not known
	Failed       Status = "failed"       // an attempt to get its tools failed
	Unrecognized Status = "unrecognized" // what it launches could not be told
)

// A Report is the outcome of one scan.
type Report struct {
	Time     time.Time `json:"time"`
	Summary  Summary   `json:"summary"`
	Configs  []Config  `json:"configs"`
	Servers  []*Server `json:"servers"`
	Findings []Finding `json:"findings"` // worst first
	Changes  []Change  `json:"changes"`
	// Waived are the findings that a waiver accepts. They are not among Findings.
	Waived []Finding `json:"waived,omitempty"`
	// UnusedWaivers are those of the scanned configs that fit no finding.
	UnusedWaivers []Waiver `json:"unused_waivers,omitempty"`

	scanner Scanner
}

// A Summary counts what is in a report.
type Summary struct {
	Servers           int `json:"servers"`
	Assessed          int `json:"assessed"`
	NotScanned        int `json:"not_scanned"`
	Failed            int `json:"failed"` // among those not scanned
	UnreadableConfigs int `json:"unreadable_configs"`
	Findings          int `json:"findings"`
	Waived            int `json:"waived,omitempty"`
}

// A Config is one file that was looked at.
type Config struct {
	Path     string              `json:"path"`
	Client   clientconfig.Client `json:"client"`
	Servers  int                 `json:"servers"`
	Error    string              `json:"error,omitempty"`
	LastScan time.Time           `json:"last_scan,omitzero"`
}

// A Server is one entry of a config, with all that is known about it.
type Server struct {
	Name     string              `json:"name"`
	Config   string              `json:"config"`
	Line     int                 `json:"line"`
	Client   clientconfig.Client `json:"client"`
	Project  string              `json:"project,omitempty"`
	Plugin   string              `json:"plugin,omitempty"` // the folder of the plugin that brings it
	Disabled bool                `json:"disabled,omitempty"`
	Launches string              `json:"launches"`
	Gateway  *launch.Gateway     `json:"gateway,omitempty"`

	Status Status   `json:"status"`
	Reason string   `json:"reason,omitempty"` // why it was not scanned
	Notes  []string `json:"notes,omitempty"`

	Slug       string            `json:"slug,omitempty"` // in the catalog
	Grade      catalog.Grade     `json:"grade"`
	Risk       catalog.Risk      `json:"risk"` // the worst that remains under its policy, of a tool or a hostile text
	Observed   *catalog.Sighting `json:"observed"`
	Tools      []Tool            `json:"tools"`
	OtherTools *Calls            `json:"other_tools,omitempty"` // what its policy does with a tool that the policy does not name
	TextBriefs []Text            `json:"texts,omitempty"`
	Prompts    probe.Offer       `json:"prompts,omitzero"`
	Resources  probe.Offer       `json:"resources,omitzero"`
	Findings   []Finding         `json:"findings"` // those of the report that it has a part in
	RiskWaiver *Waiver           `json:"risk_waiver,omitempty"`

	File    *clientconfig.File `json:"-"`
	Entry   clientconfig.Entry `json:"-"` // as written
	Inner   clientconfig.Entry `json:"-"` // without its gateway
	Target  launch.Target      `json:"-"`
	Entries []catalog.Entry    `json:"-"` // the definitions behind Tools, in the same order
	Texts   []catalog.Text     `json:"-"` // the definitions behind TextBriefs, in the same order
	Auth    catalog.Posture    `json:"-"`
	// Claimed is the gateway that the entry names, real or not. Unverified says why it is not also Gateway, if that was examined.
	Claimed    *launch.Gateway `json:"-"`
	Unverified error           `json:"-"`

	record   catalog.Summary // zero unless the catalog has the server
	sealed   string          // see seal
	examined []catalog.TextEntry
	redactor *strings.Replacer // set if the server itself answered, and so could repeat its secrets

	stopsLeaks    bool // its policy follows data, and lets no leak pass unasked but by a narrow exception
	argumentRules bool // its policy has rules that depend on a call's arguments
}

// A Tool is a server's tool in brief.
type Tool struct {
	Name     string           `json:"name"`
	Digest   catalog.Digest   `json:"digest"`
	Category catalog.Category `json:"category"`
	Risk     catalog.Risk     `json:"risk"`
	Flags    []catalog.Flag   `json:"flags"`
	Blocked  bool             `json:"blocked,omitempty"` // by the policy that its gateway enforces
	// Guarded says that the policy lets no call through unasked that is seen to do harm, though it does not block the tool.
	Guarded bool   `json:"guarded,omitempty"`
	Calls   *Calls `json:"calls,omitempty"` // nil if no policy is enforced
}

// remainingRisk is the tool's risk under its policy. A guarded tool ranks with one that writes, and a blocked one has none.
func (t Tool) remainingRisk() catalog.Risk {
	switch {
	case t.Blocked:
		return ""
	case t.Guarded:
		return catalog.RiskMedium
	}
	return t.Risk
}

// A Finding is something that a person should look at.
type Finding struct {
	Rule     RuleID       `json:"id"`
	Severity catalog.Risk `json:"severity"`
	Servers  []string     `json:"servers"`
	Config   string       `json:"config"` // of the first server
	Line     int          `json:"line"`
	Message  string       `json:"message"`
	Fix      string       `json:"fix"` // a command
	Waiver   *Waiver      `json:"waiver,omitempty"`

	tools   []string // those that it is about
	subject string   // tells findings of one rule and server apart, and outlasts their wording
	about   []*Server
}

// A Change is a difference from the last scan of a config.
type Change struct {
	Server  string `json:"server"`
	Config  string `json:"config"`
	Kind    string `json:"kind"`
	Tool    string `json:"tool,omitempty"`
	Message string `json:"message"`
}

// Complete reports whether the server's whole list of tools is known.
func (s *Server) Complete() bool { return s.Status == Assessed && s.Observed.Complete }

// Standing says in a few words how the server was judged.
func (s *Server) Standing() string {
	words := []string{"not scanned (" + string(s.Status) + ")"}
	if s.Status == Assessed {
		words = []string{strings.TrimSpace(string(s.Observed.Method) + " " + s.Observed.Version)}
		if via := s.Observed.Via; len(via) > 0 {
			words = append(words, "says "+via[0])
		}
		if !s.Complete() {
			words = append(words, "incomplete")
		}
	}
	switch {
	case s.Disabled:
		words = append(words, "disabled")
	case s.Gateway != nil && s.Gateway.Observe:
		words = append(words, "observed")
	case s.Gateway != nil:
		words = append(words, "behind a gateway")
	}
	return strings.Join(words, ", ")
}

// Dangerous returns the names of the tools that run, destroy or spend, and that no policy blocks or guards, worst first.
func (s *Server) Dangerous() []string {
	tools := slices.DeleteFunc(slices.Clone(s.Tools), func(t Tool) bool { return t.Blocked || t.Guarded || !t.Category.Dangerous() })
	slices.SortStableFunc(tools, func(a, b Tool) int { return cmp.Compare(b.Risk.Rank(), a.Risk.Rank()) })
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	return names
}

// ServersOf returns the servers of one config.
func (r *Report) ServersOf(c Config) []*Server {
	return slices.DeleteFunc(slices.Clone(r.Servers), func(s *Server) bool { return s.Config != c.Path })
}

// Reaches reports whether a finding, or the risk that remains of a tool under its policy, is at or above a level.
// A server that was not scanned, like a tool that cannot be judged, ranks between medium and high.
func (r *Report) Reaches(level catalog.Risk) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity.Rank() >= level.Rank() }) || len(r.Risky(level)) > 0
}

// String sums the report up in a sentence or two.
func (s Summary) String() string {
	text := fmt.Sprintf("%s: %d assessed, %d not scanned. %s.", plain.Count(s.Servers, "server"), s.Assessed, s.NotScanned, plain.Count(s.Findings, "finding"))
	if s.Waived > 0 {
		text += " " + plain.Number(s.Waived) + " waived."
	}
	if s.UnreadableConfigs > 0 {
		text += " " + plain.Count(s.UnreadableConfigs, "config") + " could not be read."
	}
	return text
}

// Some joins the first few names and counts the rest.
func Some(names []string, shown int) string {
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
