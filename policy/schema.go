package policy

import _ "embed"

//go:embed policy.schema.json
var jsonSchema string

// JSONSchema returns a JSON Schema of the policy file, for editors. It offers
// keywords in lower case only, and cannot see every fault that [Parse] does.
func JSONSchema() []byte { return []byte(jsonSchema) }
