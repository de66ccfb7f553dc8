package flow

import (
	"fmt"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/secret"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// Answer returns the effects of a client's answer, in JSON, to the server's own request for sampling or input.
// The server may have back what it has shown the agent itself, and nothing from any other.
func (t *Trace) Answer(answer []byte) []catalog.Effect {
	for text := range rawjson.Strings(answer) {
		t.texts = slices.AppendSeq(append(t.texts, text), secret.Decodings(text))
	}
	for _, c := range t.carriedSecrets() {
		if c.from != nil && c.from.Server != t.Server {
			t.add(catalog.ExposesSecret, t.Server, fmt.Sprintf("send a secret from %s to the server %s", c.from.Label, t.Server))
		}
	}
	for _, q := range t.quotations() {
		if q.copies() && q.from.Server != t.Server && q.from.Privacy != Project {
			t.add(catalog.Leaks, t.Server, fmt.Sprintf("send text from %s to the server %s", q.from.owned(), t.Server))
		}
	}
	if t.Memory.Doubt != "" && len(t.Memory.Sources) == 0 {
		t.add(catalog.Leaks, t.Server, "send text to the server "+t.Server+", though "+t.Memory.Doubt)
	}
	return t.found
}
