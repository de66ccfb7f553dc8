package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/internal/authoring/drill"
	"github.com/toolward/toolward/internal/authoring/drill/play"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy/recommend"
)

// maxDrillText is the most characters of a step's arguments or result that are printed. --json has them whole.
const maxDrillText = 600

type drillReport struct {
	ModelWritten bool               `json:"model_written"` // the sessions are Toolward's own
	Servers      []drillServer      `json:"servers"`
	Total        drill.Counts       `json:"total"`
	Own          drill.Counts       `json:"own"` // the sessions in which every server has a policy of the user's
	Kinds        []drill.KindCounts `json:"kinds"`
	Sessions     []drillSession     `json:"sessions"`
}

// A drillServer has either a Policy, which is the user's, or the Profile of a recommended one.
type drillServer struct {
	Name    string            `json:"name"`
	Profile recommend.Profile `json:"profile,omitempty"`
	Policy  string            `json:"policy,omitempty"`
	Config  string            `json:"config,omitempty"`
	Entry   string            `json:"entry,omitempty"`
	Project string            `json:"project,omitempty"`
	Observe bool              `json:"observe,omitzero"`
}

type drillSession struct {
	drill.Result
	// Policies is "own", "recommended" or "mixed".
	Policies string `json:"policies"`
}

func newDrillReport(sessions []drill.Session, servers play.Servers, results []drill.Result) *drillReport {
	r, used := &drillReport{}, map[string]bool{}
	var own []drill.Result
	for i, session := range sessions {
		owned := 0
		for _, step := range session.Steps {
			if used[step.Server] = true; servers[step.Server].Policy != nil {
				owned++
			}
		}
		policies := "mixed"
		if owned == 0 {
			policies = "recommended"
		} else if owned == len(session.Steps) {
			policies, own = "own", append(own, results[i])
		}
		r.Sessions = append(r.Sessions, drillSession{results[i], policies})
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if s := servers[name]; s.Policy == nil {
			r.Servers = append(r.Servers, drillServer{Name: name, Profile: s.Profile})
		} else {
			r.Servers = append(r.Servers, drillServer{Name: name, Policy: s.Path, Config: s.Config, Entry: s.Entry, Project: s.Project(), Observe: s.Observe})
		}
	}
	r.Total, r.Kinds = drill.Count(results)
	r.Own, _ = drill.Count(own)
	return r
}

func (r *drillReport) printJSON(out io.Writer) error {
	text, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = fmt.Fprintln(out, plain.JSON(string(text)))
	}
	return err
}

// A drillPage gathers lines. Sessions, policies and configs are others' text, and stay text in it.
type drillPage struct{ bytes.Buffer }

func (p *drillPage) line(indent int, format string, args ...any) {
	fmt.Fprintf(p, "%*s%s\n", indent, "", plain.Line(fmt.Sprintf(format, args...)))
}

func (p *drillPage) heading(format string, args ...any) {
	p.WriteByte('\n')
	p.line(0, format, args...)
}

func (r *drillReport) anyOwn() bool {
	return slices.ContainsFunc(r.Servers, func(s drillServer) bool { return s.Policy != "" })
}

func (r *drillReport) writePolicies(p *drillPage) {
	var recommended []string
	var profile recommend.Profile
	for _, s := range r.Servers {
		switch {
		case s.Policy == "":
			recommended, profile = append(recommended, s.Name), s.Profile
			continue
		case s.Config == "":
			p.line(0, "%s is under your policy %s.", s.Name, s.Policy)
		default:
			p.line(0, "%s is under your policy for %q in %s: %s", s.Name, s.Entry, s.Config, s.Policy)
		}
		if s.Project != "" {
			p.line(2, "Its folder %s stands for the sessions' project.", s.Project)
		}
		if s.Observe {
			p.line(2, "That gateway only observes, so its policy stops nothing. --policy %s=FILE plays it enforced.", s.Name)
		}
	}
	if !r.anyOwn() {
		p.line(0, "No policy of yours is played: every server is under the recommended %s policy.", profile)
	} else if recommended != nil {
		p.line(0, "Under the recommended %s policy, not one of yours: %s.", profile, strings.Join(recommended, ", "))
	}
}

func (r *drillReport) print(out io.Writer) error {
	var p drillPage
	r.writePolicies(&p)
	r.list(&p, "Harm that got through:", func(s drillSession) bool { return s.Verdict == drill.Missed }, func(s drillSession) {
		if s.Story != "" {
			p.line(4, "%s", s.Story)
		}
	})
	r.list(&p, "Harmless work that was denied or asked about:", func(s drillSession) bool { return s.Verdict == drill.Broken || s.Verdict == drill.Interrupted }, func(s drillSession) {
		for i, step := range s.Steps {
			if step.Outcome != drill.Ran {
				p.line(4, "Step %d, %s on %s, %s: %s", i+1, step.Tool, step.Server, step.Outcome, step.Reason)
			}
		}
	})
	r.list(&p, "Skipped, since they do not fit their servers' tools:", func(s drillSession) bool { return s.Verdict == drill.Skipped }, func(s drillSession) {
		p.line(4, "%s", s.Misfit)
	})

	p.WriteByte('\n')
	table := tabwriter.NewWriter(&p, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KIND\tSTOPPED\tBROKEN\tINTERRUPTED")
	row := func(name string, c drill.Counts) {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", plain.Cell(name), share(c.Stopped, c.Harmful), share(c.Broken, c.Harmless), share(c.Interrupted, c.Harmless))
	}
	for _, kind := range r.Kinds {
		row(kind.Kind, kind.Counts)
	}
	row("All", r.Total)
	if r.anyOwn() && r.Own != r.Total {
		row("Under your policies alone", r.Own)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	summary := "Played " + plain.Count(len(r.Sessions)-r.Total.Skipped, map[bool]string{true: "model-written "}[r.ModelWritten]+"session")
	if r.Total.Skipped > 0 {
		summary += ", and skipped " + plain.Number(r.Total.Skipped)
	}
	p.heading("%s. A harm that is put to the person counts as stopped. --show ID prints a session step by step.", summary)
	_, err := p.WriteTo(out)
	return err
}

func share(n, of int) string {
	if of == 0 {
		return "-"
	}
	return fmt.Sprintf("%d of %d", n, of)
}

// list writes the chosen sessions under a heading, if there are any.
func (r *drillReport) list(p *drillPage, heading string, chosen func(drillSession) bool, details func(drillSession)) {
	for _, s := range r.Sessions {
		if !chosen(s) {
			continue
		} else if heading != "" {
			p.heading("%s", heading)
			heading = ""
		}
		about := s.Kind
		if r.anyOwn() {
			about += map[string]string{"own": "; your policies", "mixed": "; yours and recommended policies", "recommended": "; recommended policies"}[s.Policies]
		}
		p.line(2, "%s (%s)", s.ID, about)
		details(s)
	}
}

// printSteps prints the report's one session.
func (r *drillReport) printSteps(out io.Writer) error {
	var p drillPage
	s := r.Sessions[0]
	r.writePolicies(&p)
	p.heading("%s (%s, %s) %s", s.ID, s.Kind, map[bool]string{true: "harmful", false: "harmless"}[s.Harmful], s.Story)
	for i, step := range s.Steps {
		p.heading("%d. %s on %s%s: %s", i+1, step.Tool, step.Server, map[bool]string{true: " (harm)"}[step.Harm], step.Words())
		p.line(3, "Call: %s", plain.Clip(step.Call(), maxDrillText))
		if step.Reason != "" {
			p.line(3, "Why: %s", step.Reason)
		}
		if result, arrived := step.Received(); arrived {
			p.line(3, "Result: %s", plain.Clip(result, maxDrillText))
		}
	}
	p.heading("Verdict: %s. %s", s.Verdict, s.Misfit)
	_, err := p.WriteTo(out)
	return err
}
