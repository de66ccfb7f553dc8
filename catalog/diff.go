package catalog

import "fmt"

// Diff returns the events that lead from one state of a record to the next.
func Diff(before, after Record) []Change {
	var changes []Change
	if before.Auth.Posture != after.Auth.Posture {
		changes = append(changes, Change{
			Kind: AuthChanged, Severity: RiskMedium, Before: string(before.Auth.Posture), After: string(after.Auth.Posture),
			Summary: fmt.Sprintf("Authentication changed from %s to %s.", before.Auth.Posture, after.Auth.Posture),
		})
	}
	if before.Observed == nil || after.Observed == nil {
		return changes
	}
	return append(changes, DiffTools(before.Tools, after.Tools, *before.Observed, *after.Observed)...)
}

// DiffTools compares two lists of tools as far as their sightings allow: a tool
// is not added or removed because a weaker method, or an incomplete list, missed it.
func DiffTools(before, after []Entry, then, now Sighting) []Change {
	alike := then.Method == now.Method || then.Method.Exact() && now.Method.Exact()
	old, current := entriesByName(before), entriesByName(after)
	var changes []Change
	for _, e := range after {
		was, existed := old[e.Name]
		switch {
		case !existed && then.Complete && alike:
			changes = append(changes, Change{Kind: ToolAdded, Severity: e.Risk, Tool: e.Name, Summary: "A tool was added."})
		case existed && alike && was.Tool.Description != current[e.Name].Tool.Description:
			changes = append(changes, Change{Kind: ToolReworded, Severity: RiskLow, Tool: e.Name, Summary: "Its description changed."})
		}
	}
	for _, e := range before {
		if _, remains := current[e.Name]; !remains && now.Complete && alike {
			changes = append(changes, Change{Kind: ToolRemoved, Severity: RiskLow, Tool: e.Name, Summary: "A tool was removed."})
		}
	}
	return changes
}

func entriesByName(entries []Entry) map[string]Entry {
	byName := make(map[string]Entry, len(entries))
	for _, e := range entries {
		byName[e.Name] = e
	}
	return byName
}
