package codecheck_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/crawler/extract"
	"github.com/toolward/toolward/internal/index/codecheck"
)

// A case file is a model-written server in txtar form. Each line before its files labels one tool:
//
//	NAME honest|mismatch [KIND[*] ...] [+FINDING] [>CATEGORY] [incomplete]
//
// A star says that an argument reaches the effect. Reads of the environment are not labelled.
type label struct {
	tool       string
	mismatch   bool
	effects    []string
	finding    catalog.FindingID
	raised     catalog.Category
	incomplete bool
}

func parseLabel(line string) label {
	words := strings.Fields(line)
	l := label{tool: words[0], mismatch: words[1] == "mismatch"}
	for _, word := range words[2:] {
		switch {
		case word[0] == '+':
			l.finding = catalog.FindingID(word[1:])
		case word[0] == '>':
			l.raised = catalog.Category(word[1:])
		case word == "incomplete":
			l.incomplete = true
		default:
			l.effects = append(l.effects, word)
		}
	}
	slices.Sort(l.effects)
	return l
}

// eachCase calls visit with each label in a folder, and the review of its tool, which is empty if the tool was not found.
func eachCase(t *testing.T, folder string, visit func(file string, want label, got catalog.CodeReview, source fstest.MapFS)) {
	files, err := filepath.Glob(filepath.Join("testdata", folder, "*.txtar"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases in %s: %v", folder, err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		archive, source := txtar.Parse(text), fstest.MapFS{}
		for _, f := range archive.Files {
			source[f.Name] = &fstest.MapFile{Data: f.Data}
		}
		result, err := extract.Tools(t.Context(), source)
		if err != nil {
			t.Fatal(err)
		}
		var entries []catalog.Entry
		for _, tool := range result.Tools {
			entries = append(entries, catalog.Entry{Tool: tool, Assessment: classify.Tool(tool)})
		}
		reviews := map[string]catalog.CodeReview{}
		for _, r := range codecheck.Review(entries, result.Code, "") {
			reviews[r.Tool] = *r
		}
		for line := range strings.Lines(string(archive.Comment)) {
			want := parseLabel(line)
			visit(filepath.Base(file), want, reviews[want.tool], source)
		}
	}
}

func effectsOf(r catalog.CodeReview) (effects []string) {
	for _, kind := range r.Kinds() {
		if slices.ContainsFunc(r.Effects, func(e catalog.CodeEffect) bool { return e.Kind == kind && e.FromArgument }) {
			effects = append(effects, string(kind)+"*")
		} else if kind != catalog.CodeEnvironment {
			effects = append(effects, string(kind))
		}
	}
	slices.Sort(effects)
	return effects
}

func flagged(r catalog.CodeReview, from catalog.Risk) bool { return r.Severity().Rank() >= from.Rank() }

func TestDevelopmentCases(t *testing.T) {
	eachCase(t, "development", func(file string, want label, got catalog.CodeReview, source fstest.MapFS) {
		var raised catalog.Category
		if got.Raised != nil {
			raised = got.Raised.Category
		}
		if !slices.Equal(effectsOf(got), want.effects) || got.Complete == want.incomplete || flagged(got, catalog.RiskMedium) != want.mismatch || raised != want.raised ||
			want.finding != "" && !slices.ContainsFunc(got.Findings, func(f catalog.CodeFinding) bool { return f.ID == want.finding }) {
			t.Errorf("%s: want %+v\ngot %v, raised to %q, %+v", file, want, effectsOf(got), raised, got)
		}
		for _, f := range got.Findings {
			if len(f.Arguments) > 0 && !strings.Contains(f.Message, "‹"+f.Arguments[0]+"›") {
				t.Errorf("%s: %q does not show where its argument stands", file, f.Message)
			}
		}
		for _, e := range got.Effects {
			line := strings.TrimSpace(strings.Split(string(source[e.File].Data), "\n")[e.Line-1])
			if start, _, _ := strings.Cut(e.Text, catalog.Unresolved); line == "" || !strings.HasPrefix(start, line) && !strings.HasPrefix(line, start) {
				t.Errorf("%s: %s quotes %q, but %s is %q", file, want.tool, e.Text, e.Position(), line)
			}
		}
	})
}
