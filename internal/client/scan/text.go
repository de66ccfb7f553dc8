package scan

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/text/plain"
)

// WriteJSON writes the report as one JSON document.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, c := range r.Configs {
		r.writeConfig(out, c)
	}
	for _, s := range r.Servers {
		writeList(out, plain.Line("Behind the gateway: "+s.Name+" ("+s.Client.Title()+")"), s.remaining())
	}
	r.writeFindings(out)
	writeList(out, "Waived", r.WaivedLines())
	var unscanned, notes, changes []string
	for _, s := range r.Servers {
		if s.Status != Assessed {
			unscanned = append(unscanned, s.Name+": "+s.Reason)
		}
		for _, note := range s.notes() {
			notes = append(notes, s.Name+": "+note)
		}
	}
	for _, c := range r.Changes {
		changes = append(changes, c.Server+": "+c.Message)
	}
	writeList(out, "Not scanned, and so not known to be safe", unscanned)
	writeList(out, "Notes", notes)
	writeList(out, "Since the last scan", changes)
	fmt.Fprintln(out, r.Summary)
	return out.Flush()
}

func (r *Report) writeConfig(out io.Writer, c Config) {
	fmt.Fprintf(out, "%s: %s\n", c.Client.Title(), plain.Line(c.Path))
	switch {
	case c.Error != "":
		fmt.Fprintf(out, "  not scanned: %s\n\n", plain.Line(c.Error))
		return
	case c.Servers == 0:
		fmt.Fprint(out, "  no servers\n\n")
		return
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  SERVER\tGRADE\tTOOLS\tDANGEROUS\tLAUNCHES\tBASIS")
	for _, s := range r.ServersOf(c) {
		tools, dangerous := s.Counts()
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%s\t%s\n", plain.Line(plain.Clip(s.Name, 40)), plain.Line(cmp.Or(string(s.Grade), "?")),
			tools, dangerous, plain.Line(plain.Clip(cmp.Or(s.Launches, "?"), 64)), plain.Line(s.Standing()))
	}
	table.Flush()
	fmt.Fprintln(out)
}

// Counts words the number of a server's tools and of its dangerous ones. What is not known is a question mark, never a zero.
func (s *Server) Counts() (tools, dangerous string) {
	if s.Status != Assessed {
		return "?", "?"
	}
	open, blocked, guarded := len(s.Dangerous()), 0, 0
	for _, t := range s.Tools {
		if t.Blocked && t.Category.Dangerous() {
			blocked++
		} else if t.Guarded && t.Category.Dangerous() {
			guarded++
		}
	}
	if tools, dangerous = plain.Number(len(s.Tools)), plain.Number(open); !s.Complete() {
		tools, dangerous = tools+"+", dangerous+"+"
	}
	switch {
	case blocked > 0 && guarded > 0:
		dangerous += fmt.Sprintf(" (%d blocked, %d guarded)", blocked, guarded)
	case blocked > 0:
		dangerous += fmt.Sprintf(" (%d blocked)", blocked)
	case guarded > 0:
		dangerous += fmt.Sprintf(" (%d guarded)", guarded)
	}
	return tools, dangerous
}

// Remarks say what remains possible behind the server's gateway, and then give its notes.
func (s *Server) Remarks() []string { return append(s.remaining(), s.notes()...) }

// remaining says what the server's policy does with its tools: a line for each group of tools that are treated alike.
func (s *Server) remaining() (lines []string) {
	if s.OtherTools == nil || s.Disabled {
		return nil
	}
	groups := map[string][]string{}
	for _, t := range s.Tools {
		treatment := t.Calls.String()
		groups[treatment] = append(groups[treatment], t.Name)
	}
	for _, treatment := range slices.Sorted(maps.Keys(groups)) {
		lines = append(lines, Some(groups[treatment], 8)+": "+treatment+".")
	}
	if !s.Complete() || !s.OtherTools.allBlocked() {
		lines = append(lines, "Any tool that the policy does not name: "+s.OtherTools.String()+".")
	}
	if s.argumentRules {
		lines = append(lines, "The policy's rules on arguments and folders may stop more calls.")
	}
	return lines
}

// notes are the server's notes, and what else is worth a line.
func (s *Server) notes() []string {
	remarks := append([]string(nil), s.Notes...)
	if s.Status == Assessed && !s.Complete() {
		remarks = append(remarks, strings.TrimSpace("Its list of tools is incomplete. "+plain.Clip(strings.Join(s.Observed.Notes, " "), 300)))
	}
	if s.Status == Assessed && len(s.Observed.TextNotes) > 0 {
		remarks = append(remarks, "Not all of its text was examined. "+plain.Clip(strings.Join(s.Observed.TextNotes, " "), 300))
	}
	if s.Status == Assessed && s.Prompts.Support != "" {
		remarks = append(remarks, "Prompts: "+offered(s.Prompts)+". Resources: "+offered(s.Resources)+".")
	}
	return remarks
}

func offered(o probe.Offer) string {
	if o.Support == probe.Supported {
		return plain.Number(o.Count)
	}
	return string(o.Support)
}

func (r *Report) writeFindings(out io.Writer) {
	if len(r.Findings) == 0 {
		return
	}
	fmt.Fprintf(out, "Findings (%d)\n", len(r.Findings))
	var advice []string
	advised := map[RuleID]bool{}
	for _, f := range r.Findings {
		fmt.Fprintf(out, "  %-8s  %s  %s (%s)\n            %s\n", plain.Line(string(f.Severity)), f.Rule, plain.Line(Some(f.Servers, 5)), f.about[0].Client.Title(), plain.Line(f.Message))
		fmt.Fprintf(out, "            Fix: %s\n", plain.Text(f.Fix))
		if !advised[f.Rule] {
			advised[f.Rule], advice = true, append(advice, string(f.Rule)+": "+f.Rule.Rule().Advice)
		}
	}
	fmt.Fprintln(out)
	writeList(out, "What to do", advice)
}

// WaivedLines words the findings that are waived, and the waivers that fit none.
func (r *Report) WaivedLines() (lines []string) {
	for _, f := range r.Waived {
		lines = append(lines, fmt.Sprintf("%s (%s) of %s, until %s: %s", f.Rule, f.Severity, Some(f.Servers, 5), f.Waiver.Expires, f.Waiver.Reason))
	}
	for _, w := range r.UnusedWaivers {
		lines = append(lines, fmt.Sprintf("The waiver for %s of %s no longer fits a finding.", w.Finding, w.Server))
	}
	return lines
}

func writeList(out io.Writer, title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	fmt.Fprintln(out, title)
	for _, line := range lines {
		fmt.Fprintln(out, " ", plain.Line(line))
	}
	fmt.Fprintln(out)
}
