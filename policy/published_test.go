package policy_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/toolward/toolward/internal/testenv/corpus"
	"github.com/toolward/toolward/policy"
)

func TestPublishedPoliciesLoadAndWork(t *testing.T) {
	dir := corpus.Path(t, "policies/published")
	for file, want := range map[string]struct{ tool, decision string }{
		"destructive.json":       {"k8s_delete_ns", "deny hide"},
		"docs-default-deny.json": {"list_customers", "allow tools"},
		"docs-shape.json":        {"create_charge", "allow tools"},
		"dotted-tool-name.json":  {"agentpact.request_refund", "deny deny_if[0]"},
		"execute.json":           {"install_package_in_sandbox", "allow tools install_package_in_sandbox_rate+1/10"},
		"financial.json":         {"create_refund", "deny deny_if[0]"},
		"odd-tool-name.json":     {"write_file(file_path, content)", "allow tools write_file(file_path, content)_rate+1/30"},
		"other.json":             {"test_tool", "allow tools test_tool_rate+1/60"},
		"read.json":              {"get_attack_pattern", "allow tools"},
		"write.json":             {"create-sandbox-inbox", "allow tools create-sandbox-inbox_rate+1/30"},
	} {
		t.Run(file, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(dir, file))
			if err != nil {
				t.Fatal(err)
			}
			p := load(t, string(text))
			expect(t, p.Evaluate(call(want.tool, `{}`)), want.decision)
			expect(t, p.Evaluate(call("any_other", `{}`)), "deny default")
			doc, _ := policy.Parse(text)
			if got := format(t, doc); got != string(bytes.TrimSpace(text))+"\n" {
				t.Errorf("written back as\n%s", got)
			}
		})
	}
}
