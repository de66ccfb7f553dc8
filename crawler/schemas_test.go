package crawler

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/policy"
)

// Schemas like these have broken other tools. Each must be stored as it came, and still check calls.
var realSchemas = []struct{ name, schema, warning, passes, fails string }{
	{"draft7", `{"$schema":"http://json-schema.org/draft-07/schema#",` + needsCity, "", `{"city":"Oslo"}`, `{"city":4}`},
	{"draft2020", `{"$schema":"https://json-schema.org/draft/2020-12/schema",` + needsCity, "", `{"city":"Oslo"}`, `{"city":4}`},
	{"lookahead", `{"type":"object","properties":{"slug":{"type":"string","pattern":"^(?!tmp)[a-z]+$"}}}`, "", `{"slug":"notes"}`, `{"slug":4}`},
	{"oldBound", `{"type":"object","properties":{"n":{"minimum":3,"exclusiveMinimum":true}}}`, "has a boolean exclusive bound", `{"n":4}`, `{"n":3}`},
	{"newBound", `{"type":"object","properties":{"n":{"exclusiveMinimum":3}}}`, "", `{"n":4}`, `{"n":3}`},
	{"empty", `{}`, `lacks "type"`, `{}`, ""},
	{"either", `{"anyOf":[{"required":["a"]},{"required":["b"]}]}`, `lacks "type"`, `{"b":1}`, `{}`},
	{"listed", `{"type":"object","properties":[]}`, `has a "properties" that is not`, `{}`, ""},
	{"recursive", `{"type":"object","properties":{"folder":{"$ref":"#/$defs/Dir"},"src":{"type":"string"},"dest":{"$ref":"#/properties/src"}},` +
		`"$defs":{"Dir":{"type":"object","properties":{"child":{"$ref":"#/$defs/Dir"}}}}}`, "", `{"folder":{"child":{}},"dest":"a"}`, `{"dest":4}`},
}

const needsCity = `"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`

func TestRealSchemas(t *testing.T) {
	r := newRig(t)
	var definitions []string
	for _, tt := range realSchemas {
		definitions = append(definitions, fmt.Sprintf(`{"name":%q,"inputSchema":%s}`, tt.name, tt.schema))
	}
	list := `{"tools":[` + strings.Join(definitions, ",") + `]}`
	r.Handle("/mcp", func(w http.ResponseWriter, req *http.Request) {
		message, _ := io.ReadAll(req.Body)
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if json.Unmarshal(message, &request) == nil && request.Method == "tools/list" {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, request.ID, list)
			return
		}
		req.Body = io.NopCloser(bytes.NewReader(message))
		remoteHandler()(w, req)
	})
	for id, from := range map[string]string{"x:live": r.URL + "/mcp", "x:file": r.write("tools.json", list)} {
		r.options.ID = id
		got := r.crawl(from)
		r.expect(got, crawldb.Done, "1 read", "may refuse 4 input schemas")
		record := r.record(id)
		if len(record.Tools) != len(realSchemas) {
			t.Fatalf("%s has only %s", id, toolNames(record))
		}
		stored := map[string]catalog.Tool{}
		for _, e := range record.Tools {
			stored[e.Name] = e.Tool
		}
		for _, tt := range realSchemas {
			equal(t, id+" "+tt.name, string(stored[tt.name].InputSchema), tt.schema)
			equal(t, "a warning of "+tt.name, strings.Contains(got.problems, "that of "+tt.name+" "+tt.warning), tt.warning != "")
			equal(t, tt.name+" admits "+tt.passes, admits(t, stored[tt.name], tt.passes), true)
			equal(t, tt.name+" admits "+tt.fails, tt.fails != "" && admits(t, stored[tt.name], tt.fails), false)
		}
	}
}

func admits(t *testing.T, tool catalog.Tool, arguments string) bool {
	p := must(policy.Load(fmt.Appendf(nil, `{"version":"1","default":"deny","tools":{%q:{}}}`, tool.Name)))(t)
	call := policy.Call{Tool: tool.Name, Arguments: policy.ParseArguments([]byte(arguments)), Definition: policy.NewDefinition(tool)}
	return p.Evaluate(call).Outcome == policy.Allow
}
