package codecheck_test

import (
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/crawler/extract"
	"github.com/toolward/toolward/internal/index/codecheck"
)

// Swapping words gives handlers that call libraries in wrong ways. Whatever they do, code lowers nothing, and each finding has a place.
func TestMangledHandlersLowerNothing(t *testing.T) {
	random, token := rand.New(rand.NewPCG(16, 2)), regexp.MustCompile(`"[^"\n]*"|\w+|\s+|.`)
	files, _ := filepath.Glob("testdata/development/*.txtar") // the pattern is valid
	findings := 0
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for range 12 {
			source := fstest.MapFS{}
			for _, f := range archive.Files {
				tokens := token.FindAllString(string(f.Data), -1)
				for range len(tokens) / 15 {
					if i, j := random.IntN(len(tokens)), random.IntN(len(tokens)); len(strings.TrimSpace(tokens[i])) > 1 && len(strings.TrimSpace(tokens[j])) > 1 {
						tokens[i] = tokens[j]
					}
				}
				source[f.Name] = &fstest.MapFile{Data: []byte(strings.Join(tokens, ""))}
			}
			result, err := extract.Tools(t.Context(), source)
			if err != nil {
				t.Fatal(err)
			}
			var entries []catalog.Entry
			for _, tool := range result.Tools {
				entries = append(entries, catalog.Entry{Tool: tool, Assessment: classify.Tool(tool)})
			}
			for i, r := range codecheck.Review(entries, result.Code, "") {
				was := entries[i].Assessment
				if is := was.WithCode(r); is.Risk.Rank() < was.Risk.Rank() || was.Category.Dangerous() && !is.Category.Dangerous() || r.Complete == (len(r.Unread) > 0) {
					t.Errorf("%s: %+v became %+v with %+v", file, was, is, r)
				}
				for _, f := range r.Findings {
					if findings++; len(f.Evidence) == 0 || source[f.Evidence[0].File] == nil || f.Evidence[0].Line < 1 {
						t.Errorf("%s: %+v has no place", file, f)
					}
				}
			}
		}
	}
	if findings == 0 {
		t.Error("no mangled program had a finding")
	}
}
