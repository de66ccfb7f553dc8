package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// PinKey returns the key under "pins" for a text: "instructions", or its kind and name, as in "prompt:review".
func PinKey(text catalog.Text) string {
	if text.Kind == catalog.Instructions {
		return string(text.Kind)
	}
	return string(text.Kind) + ":" + text.Name
}

// Shows reports whether a server's instructions, prompt or resource has the words that the policy pins, if it pins any.
func (p *Policy) Shows(text catalog.Text) bool {
	if p == nil {
		return false
	}
	pin := p.doc.Pins[PinKey(text)]
	return pin == "" || pin == text.Digest
}

func (r *reader) pins(n node) map[string]catalog.Digest {
	pins := map[string]catalog.Digest{}
	r.members(n, func(key string, at, value node) {
		kind, name, _ := strings.Cut(key, ":")
		if key != string(catalog.Instructions) && (name == "" || !slices.Contains(catalog.TextKinds()[1:], catalog.TextKind(kind))) {
			r.failf(at, `a key under "pins" is "instructions", "prompt:NAME", "resource:URI" or "resource-template:TEMPLATE"; a tool's pin goes in its own entry`)
		}
		pins[key] = r.pin(value)
	})
	return pins
}

func (d *Document) addPins(pins map[string]catalog.Digest) error {
	for _, key := range slices.Sorted(maps.Keys(pins)) {
		if had := d.Pins[key]; had != "" && had != pins[key] {
			return fmt.Errorf("%s is pinned to both %s and %s; remove the pin that is out of date", quote(key), had, pins[key])
		} else if d.Pins == nil {
			d.Pins = map[string]catalog.Digest{}
		}
		d.Pins[key] = pins[key]
	}
	return nil
}
