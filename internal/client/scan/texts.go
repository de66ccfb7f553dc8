package scan

import (
	"fmt"
	"slices"

	"github.com/toolward/toolward/catalog"
)

// A Text is a server's instructions, or one of its prompts or resources, in brief.
type Text struct {
	Kind   catalog.TextKind `json:"kind"`
	Name   string           `json:"name,omitempty"`
	Digest catalog.Digest   `json:"digest"`
	// Severity is that of its worst finding.
	Severity catalog.Risk `json:"severity,omitempty"`
}

func (t Text) label() string { return catalog.Text{Kind: t.Kind, Name: t.Name}.Label() }

// setTexts replaces the server's texts. A name may repeat a secret, so the redactor must be set first.
func (s *Server) setTexts(entries []catalog.TextEntry) {
	s.examined, s.Texts, s.TextBriefs = entries, nil, nil
	for _, e := range entries {
		s.Texts = append(s.Texts, e.Text)
		s.TextBriefs = append(s.TextBriefs, Text{e.Kind, s.Redact(e.Name), e.Digest, e.Severity()})
	}
}

func hostileTexts(s *Server) (found []Finding) {
	for i, e := range s.examined {
		label := s.TextBriefs[i].label()
		for _, f := range e.Findings {
			message := label + ": " + s.Redact(f.Message) + s.quote(string(e.Raw)+e.Description, f.Evidence)
			found = append(found, newFinding(HostileDefinition, f.Severity, label+" "+string(f.ID), message, s))
		}
	}
	return found
}

// compareTexts reports what changed in the kinds that were read both times, and returns the labels of what was reworded or added.
// Resources come and go with a user's data, so only one with a finding is told of by itself.
func (r *Report) compareTexts(s *Server, was pastList) (altered []string) {
	type key struct {
		kind catalog.TextKind
		name string
	}
	digests, names, kept := map[catalog.Digest]bool{}, map[key]bool{}, map[key]bool{}
	for _, old := range was.Texts {
		digests[old.Digest], names[key{old.Kind, old.Name}] = true, true
	}
	resources := 0
	tell := func(t Text, kind, format string) {
		if t.Kind == catalog.Resource && t.Severity == "" {
			resources++
			return
		}
		if kind != "text-removed" {
			altered = append(altered, "its "+t.label())
			if t.Severity != "" {
				format += fmt.Sprintf(" The worst finding there is %s.", t.Severity)
			}
		}
		r.change(s, kind, "", format, t.label())
	}
	for _, t := range s.TextBriefs {
		switch kept[key{t.Kind, t.Name}] = true; {
		case digests[t.Digest]:
		case names[key{t.Kind, t.Name}]:
			tell(t, "text-changed", "The wording of its %s changed.")
		case slices.Contains(was.Seen.TextsRead, t.Kind):
			tell(t, "text-added", "It added the %s.")
		}
	}
	for _, old := range was.Texts {
		if !kept[key{old.Kind, old.Name}] && slices.Contains(s.Observed.TextsRead, old.Kind) {
			tell(old, "text-removed", "It removed the %s.")
		}
	}
	if resources > 0 {
		r.change(s, "resources-changed", "", "%d of its resources came, went or changed, with no finding.", resources)
	}
	return altered
}

// keepUnread gives l the earlier texts of the kinds that it lacks, so that one failure does not hide a change from the next scan.
func (l *pastList) keepUnread(was pastList) {
	for _, kind := range was.Seen.TextsRead {
		if !slices.Contains(l.Seen.TextsRead, kind) {
			l.Seen.TextsRead = append(slices.Clip(l.Seen.TextsRead), kind)
			l.Texts = slices.Concat(
				slices.DeleteFunc(slices.Clone(l.Texts), func(t Text) bool { return t.Kind == kind }),
				slices.DeleteFunc(slices.Clone(was.Texts), func(t Text) bool { return t.Kind != kind }))
		}
	}
}
