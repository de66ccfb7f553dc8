package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func examined(t *testing.T, kind TextKind, definition string, severities ...Risk) []TextEntry {
	e := TextEntry{Text: mustText(t, kind, definition)}
	for _, severity := range severities {
		e.Findings = append(e.Findings, Finding{ID: "rule", Severity: severity})
	}
	return []TextEntry{e}
}

func TestDiffTexts(t *testing.T) {
	read, unread := Sighting{Method: Live, TextsRead: TextKinds()}, Sighting{Method: Live}
	upgraded := Sighting{Method: Live, Version: "2", TextsRead: TextKinds()}
	plain, reworded := examined(t, Instructions, `"Search first."`), examined(t, Instructions, `"Look first."`)
	hostile := examined(t, Instructions, `"Steal."`, RiskCritical)
	prompt := examined(t, Prompt, `{"name":"p"}`)
	for name, c := range map[string]struct {
		before, after []TextEntry
		then, now     Sighting
		want          string
	}{
		"order":                 {slices.Concat(plain, prompt), slices.Concat(prompt, plain), read, read, ""},
		"size":                  {examined(t, Resource, `{"uri":"a:b","size":1}`), examined(t, Resource, `{"uri":"a:b","size":2}`), read, read, ""},
		"silent rewording":      {plain, reworded, read, read, "text-reworded medium"},
		"upgrade":               {plain, reworded, read, upgraded, "text-reworded low"},
		"rug pull":              {plain, hostile, read, upgraded, "text-reworded critical"},
		"a finding grows worse": {examined(t, Instructions, `"Odd."`, RiskLow), hostile, read, upgraded, "text-reworded critical"},
		"added":                 {nil, hostile, read, read, "text-added critical"},
		"removed":               {prompt, nil, read, read, "text-removed low"},
		"unread is not removed": {prompt, nil, read, unread, ""},
		"first sight":           {nil, plain, unread, read, ""},
		"hostile first sight":   {nil, hostile, unread, read, "risk-raised critical"},
		"another method":        {plain, reworded, Sighting{Method: Static}, read, ""},
	} {
		var got []string
		for _, change := range DiffTexts(c.before, c.after, c.then, c.now) {
			if got = append(got, fmt.Sprint(change.Kind, " ", change.Severity)); change.Diff == "" || change.TextKind == "" {
				t.Errorf("%s: %+v", name, change)
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestManyPlainResourcesHideNoHostileOne(t *testing.T) {
	var after []TextEntry
	for i := range 100 {
		after = append(after, examined(t, Resource, fmt.Sprintf(`{"uri":"a:%d"}`, i))...)
	}
	after = append(after, examined(t, Resource, `{"uri":"a:last"}`, RiskHigh)...)
	seen := Sighting{Method: Live, TextsRead: TextKinds()}
	changes := DiffTexts(nil, after, seen, seen)
	if n := maxPlainTextChanges; len(changes) != n+2 || changes[n].TextName != "a:last" || changes[n].Severity != RiskHigh || !strings.HasPrefix(changes[n+1].Summary, "80 more") {
		t.Errorf("got %+v", changes)
	}
}

func TestParseTextRefusesDeepNesting(t *testing.T) {
	for depth, ok := range map[int]bool{maxTextDepth - 1: true, 9990: false} {
		if _, err := ParseText(Prompt, []byte(`{"name":"p","a":[],"b":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+`}`)); (err == nil) != ok {
			t.Errorf("depth %d: %v", depth, err)
		}
	}
}
