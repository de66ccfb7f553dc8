package catalog

import (
	"fmt"
	"slices"
)

// maxPlainTextChanges is how many changes with no new finding are told one by one. Some servers list their users' files as resources.
const maxPlainTextChanges = 20

// DiffTexts is [DiffTools] for instructions, prompts and resources. A text is not added or removed because
// its kind went unread. The first sight of one is an event only if it is hostile, and then as a risk that was raised.
func DiffTexts(before, after []TextEntry, then, now Sighting) []Change {
	if !then.Comparable(now) {
		return nil
	}
	before, after = withoutTextsOf(before, after), withoutTextsOf(after, before)
	var changes []Change
	plain := 0
	add := func(kind ChangeKind, floor Risk, summary string, was, is TextEntry) {
		found, about := newlyFound("", was.Findings, is.Findings), is
		if found == "" {
			if plain++; plain > maxPlainTextChanges && is.Kind != Instructions {
				return
			}
		}
		if kind == TextRemoved {
			about = was
		}
		changes = append(changes, Change{
			Kind: kind, Severity: newlyFound(floor, was.Findings, is.Findings), TextKind: about.Kind, TextName: clipText(about.Name),
			Summary: fmt.Sprintf(summary, about.Label()),
			Before:  clipText(was.Wording()), After: clipText(is.Wording()), Diff: unified(was.Wording(), is.Wording()),
		})
	}
	for _, e := range after {
		// Resources are data, which changes between versions. Other words that do are how a rug pull looks.
		floor := RiskLow
		if e.Kind != Resource && now.Method.Exact() && then.Version == now.Version {
			floor = RiskMedium
		}
		switch i := slices.IndexFunc(before, func(was TextEntry) bool { return was.Kind == e.Kind && was.Name == e.Name }); {
		case i >= 0:
			add(TextReworded, floor, "The wording of its %s changed.", before[i], e)
			before = slices.Delete(before, i, i+1)
		case slices.Contains(then.TextsRead, e.Kind):
			add(TextAdded, floor, "It added the %s.", TextEntry{}, e)
		case e.Hostile():
			add(RiskRaised, floor, "A first reading of its %s shows signs of an attack.", TextEntry{}, e)
		}
	}
	for _, e := range before {
		if slices.Contains(now.TextsRead, e.Kind) {
			add(TextRemoved, RiskLow, "It removed the %s.", e, TextEntry{})
		}
	}
	if plain > maxPlainTextChanges {
		changes = append(changes, Change{
			Kind: ServerUpdated, Severity: RiskLow,
			Summary: fmt.Sprintf("%d more of its prompts and resources changed, with no new finding.", plain-maxPlainTextChanges),
		})
	}
	return dated(changes, then, now)
}

// withoutTextsOf returns a new list of the entries whose definition is not among others.
func withoutTextsOf(entries, others []TextEntry) []TextEntry {
	// The findings count too, since they may lie in a member that the digest does not cover.
	known := make(map[Digest]Risk, len(others))
	for _, e := range others {
		known[e.Digest] = e.Severity()
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e TextEntry) bool {
		severity, ok := known[e.Digest]
		return ok && severity == e.Severity()
	})
}

// Wording is the text as a person compares it: the instructions themselves, or the definition with sorted keys, a value a line.
func (t Text) Wording() string {
	if t.Kind == Instructions {
		return t.Description
	}
	return indented(t.Raw)
}
