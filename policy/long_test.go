//go:build !race

// These tests are long and have one goroutine, so the race detector would only slow them.

package policy_test

import (
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/mcp/tooldef"
	"github.com/toolward/toolward/internal/testenv/corpus"
	"github.com/toolward/toolward/policy"
)

func TestCorpusSchemasCompile(t *testing.T) {
	tools, _ := tooldef.ReadFile(corpus.Path(t, "corpus/servers.jsonl")) // a few are no tools at all
	seen, partial := map[string]bool{}, 0
	for _, tool := range tools {
		if seen[string(tool.InputSchema)] || tool.InputSchema == nil {
			continue
		}
		seen[string(tool.InputSchema)] = true
		def := policy.NewDefinition(tool)
		if wholeSchemaSkipped(def) {
			t.Errorf("%s: %s", tool.Name, def.Warnings())
		}
		partial += min(1, len(def.Warnings()))
	}
	t.Logf("%d distinct schemas, %d with a warning", len(seen), partial)
	if len(seen) < 1000 {
		t.Error("the corpus was not read")
	}
}

func TestTooManyValuesAreRefused(t *testing.T) {
	err := policy.ParseArguments([]byte(`{"a":[` + strings.Repeat("true,", 2_000_000) + `true]}`)).Err()
	if err == nil || !strings.Contains(err.Error(), "limit of 2,000,000") {
		t.Errorf("got %v", err)
	}
}
