package catalogdb

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
)

var (
	readsNotes  = catalog.CodeEffect{Kind: catalog.CodeFileRead, Subject: "/srv/notes", CodePlace: catalog.CodePlace{File: "a.js", Line: 3, Text: "readdir(notes)"}}
	erasesNotes = catalog.CodeEffect{Kind: catalog.CodeFileDelete, Subject: "/srv/notes", CodePlace: catalog.CodePlace{File: "a.js", Line: 4, Text: "rm(notes)"}}
)

// read is a version of a package whose one tool has the effects. With none, its code was not read.
func read(t *testing.T, id, version string, method catalog.Method, effects ...catalog.CodeEffect) catalog.Observation {
	o := seen(t, id, "list_notes")
	o.Listing.Version, o.Snapshot.Method = version, method
	if len(effects) > 0 {
		o.Snapshot.Code = []catalog.Code{{Tool: "list_notes", Effects: effects, Complete: true}}
	}
	return o
}

func TestCodeIsStoredWithItsVersionAndCompared(t *testing.T) {
	c, last, slug := openTest(t), int64(0), ""
	moved := readsNotes
	moved.Line = 30
	for _, step := range []struct {
		name     string
		seen     catalog.Observation
		changes  string
		category catalog.Category
	}{
		{"before code was read", read(t, "npm:a", "1.0.0", catalog.Static), "server-added low", catalog.Read},
		{"first reading", read(t, "npm:a", "1.0.0", catalog.Static, readsNotes), "server-updated low", catalog.Read},
		{"the same", read(t, "npm:a", "1.0.0", catalog.Static, readsNotes), "", catalog.Read},
		{"moved", read(t, "npm:a", "1.1.0", catalog.Static, moved), "server-updated low", catalog.Read},
		{"a new effect", read(t, "npm:a", "2.0.0", catalog.Static, moved, erasesNotes), "effect-added high", catalog.Destructive},
		{"the same version, running", read(t, "npm:a", "2.0.0", catalog.Sandbox), "server-updated low", catalog.Destructive},
		{"a later version, running", read(t, "npm:a", "3.0.0", catalog.Sandbox), "server-updated low", catalog.Read},
	} {
		slug = must(c.Ingest(t.Context(), step.seen))(t)[0].Slug
		var changes []string
		history := must(c.History(t.Context(), slug, "", 10))(t)
		for _, change := range history {
			if change.Sequence > last {
				changes = append(changes, fmt.Sprint(change.Kind, " ", change.Severity))
			}
		}
		last = history[0].Sequence
		r := must(c.Record(t.Context(), slug))(t)
		if strings.Join(changes, ", ") != step.changes || r.Tools[0].Category != step.category || r.Categories[step.category] != 1 {
			t.Errorf("%s: changes %q, categories %v, tool %+v", step.name, changes, r.Categories, r.Tools[0])
		}
	}
	for version, want := range map[string]catalog.Category{"1.1.0": catalog.Read, "2.0.0": catalog.Destructive} {
		if tool := must(c.RecordAt(t.Context(), slug, version))(t).Tools[0]; tool.Category != want || tool.Code == nil || tool.Code.Version != version {
			t.Errorf("at %s: %+v", version, tool)
		}
	}
}

func TestCodeRaisesOnlyItsOwnServer(t *testing.T) {
	c := openTest(t)
	erasing := must(c.Ingest(t.Context(), read(t, "npm:a", "1.0.0", catalog.Static, erasesNotes)))(t)[0].Slug
	fork := must(c.Ingest(t.Context(), read(t, "npm:b", "1.0.0", catalog.Static, readsNotes)))(t)[0].Slug
	tool := must(c.Record(t.Context(), fork))(t).Tools[0]
	if byDigest := must(c.LookupDigest(t.Context(), tool.Digest))(t); tool.Category != catalog.Read || byDigest.Category != catalog.Read {
		t.Errorf("the fork's tool is %s, and the definition %s", tool.Category, byDigest.Category)
	}
	if err := c.SetOverride(t.Context(), erasing, "list_notes", catalog.Read, "The notes are a cache."); err != nil {
		t.Fatal(err)
	}
	if tool := must(c.Record(t.Context(), erasing))(t).Tools[0]; tool.Category != catalog.Read || tool.Risk != catalog.RiskLow || len(tool.Code.Findings) != 1 {
		t.Errorf("after an operator's correction: %+v", tool)
	}
}
