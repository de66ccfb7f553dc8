package tooldef

import (
	"encoding/json"

	"github.com/toolward/toolward/catalog"
)

// textKeys are the members under which MCP's results hold each kind of text.
var textKeys = map[catalog.TextKind]string{
	catalog.Instructions: "instructions", catalog.Prompt: "prompts", catalog.Resource: "resources", catalog.ResourceTemplate: "resourceTemplates",
}

// readTexts takes the texts among an object's members, and reports whether it has a place for any.
// Directories use the same keys for counts and for lists of names, which are passed over.
func (item *Item) readTexts(keys map[string]span) (found bool) {
	add := func(at span, text catalog.Text, err error) bool {
		if err != nil {
			item.TextFaults = append(item.TextFaults, at.top.ErrorAt(at.start, err.Error()))
		} else if text.Kind != catalog.Instructions || text.Description != "" {
			item.Texts = append(item.Texts, text)
		}
		return err == nil
	}
	for _, kind := range catalog.TextKinds() {
		list, whole := keys[textKeys[kind]], true
		outer, inner := byte('['), byte('{')
		if kind == catalog.Instructions {
			outer, inner = '"', '"'
		}
		if byte(list.value().Kind()) != outer {
			continue
		}
		for _, at := range elements(list) {
			text, err := catalog.ParseText(kind, at.value())
			whole = byte(at.value().Kind()) == inner && add(at, text, err) && whole
		}
		found = true
		if whole {
			item.TextsRead = append(item.TextsRead, kind)
		}
	}
	// Toolward's own records and snapshots hold all kinds in one list.
	if list := keys["texts"]; list.value().Kind() == '[' {
		for _, at := range elements(list) {
			var text catalog.Text
			err := json.Unmarshal(at.value(), &text)
			found = add(at, text, err) || found
		}
	}
	return found
}
