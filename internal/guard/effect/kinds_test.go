package effect

import (
	"testing"

	"github.com/toolward/toolward/catalog"
)

func TestAToolThatReadsAnyKindHasNoSecretsInEveryCall(t *testing.T) {
	for definition, always := range map[string]bool{
		`{"name":"kubectl_get","description":"Get Kubernetes resources","inputSchema":{"properties":{"resourceType":{}}}}`: false,
		`{"name":"get_secret","description":"Returns a secret's value","inputSchema":{"properties":{"kind":{}}}}`:          true,
	} {
		parsed, err := catalog.ParseTool([]byte(definition))
		if err != nil {
			t.Fatal(err)
		}
		if tool := NewTool(parsed); !tool.Assessment.Has(catalog.Secrets) || tool.Has(catalog.Secrets) != always {
			t.Errorf("%s: its flags are %v, and every call touches credentials: %t", parsed.Name, tool.Flags, !always)
		}
	}
}
