package tooldef

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
)

// maxNamed is how many tools a summary names.
const maxNamed = 5

// SchemaFault says why strict clients would refuse a tool, by completing the sentence "Its input schema ...".
// It is empty if the schema is sound or is not known. It compiles nothing, so it is cheap enough for a crawl.
func SchemaFault(tool catalog.Tool) string {
	if tool.InputSchema == nil {
		return ""
	}
	var top map[string]json.RawMessage
	err := json.Unmarshal(tool.InputSchema, &top)
	switch properties := top["properties"]; {
	case err != nil:
		return "is not a JSON object"
	case string(top["type"]) != `"object"`:
		return `lacks "type": "object"`
	case properties != nil && properties[0] != '{':
		return `has a "properties" that is not an object`
	case hasBooleanBound(tool.InputSchema):
		return "has a boolean exclusive bound, as in the draft-04 dialect"
	}
	return ""
}

// hasBooleanBound relies on a tool's JSON being compact, and on quotes within strings being escaped.
func hasBooleanBound(schema []byte) bool {
	for _, keyword := range []string{`"exclusiveMinimum":`, `"exclusiveMaximum":`} {
		if bytes.Contains(schema, []byte(keyword+"true")) || bytes.Contains(schema, []byte(keyword+"false")) {
			return true
		}
	}
	return false
}

// SchemaFaults is one sentence on the faults of a server's tools, or nothing.
func SchemaFaults(tools []catalog.Tool) string {
	var named []string
	count := 0
	for _, tool := range tools {
		if fault := SchemaFault(tool); fault != "" {
			if count++; count <= maxNamed {
				named = append(named, fmt.Sprintf("that of %s %s", plain.Line(plain.Clip(tool.Name, 80)), fault))
			}
		}
	}
	if count == 0 {
		return ""
	}
	if count > maxNamed {
		named = append(named, plain.Number(count-maxNamed)+" more")
	}
	return fmt.Sprintf("Strict clients may refuse %s: %s.", plain.Count(count, "input schema"), strings.Join(named, "; "))
}
