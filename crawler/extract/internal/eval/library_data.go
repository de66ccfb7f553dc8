package eval

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// Limits of data.
const (
	maxDataDepth = 64
	maxYAML      = 1 << 20
	maxToolJSON  = 1 << 20
)

// parseData reads JSON, or else YAML.
func parseData(m *machine, v value) value {
	text, ok := settle(v).(str)
	if !ok || !m.work(len(text)/16) {
		return unknown
	}
	if start := strings.TrimSpace(string(text)); strings.IndexAny(start, "{[") == 0 {
		decoder := jsontext.NewDecoder(strings.NewReader(start), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		return orUnknown(fromJSON(m, decoder, 0))
	}
	var document yaml.Node
	if len(text) > maxYAML || !m.work(len(text)) || yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) != 1 {
		return unknown
	}
	return fromYAML(m, document.Content[0], 0)
}

// fromJSON returns nil if the text is not valid, or is past a limit.
func fromJSON(m *machine, decoder *jsontext.Decoder, depth int) value {
	token, err := decoder.ReadToken()
	if err != nil || depth > maxDataDepth || !m.work(1) {
		return nil
	}
	switch token.Kind() {
	case '"':
		return m.newText(token.String())
	case '0':
		return parseNumber(token.String())
	case 't', 'f':
		return boolean(token.Bool())
	case '{', '[':
		return fromJSONParts(m, decoder, token.Kind() == '{', depth)
	}
	return null
}

func fromJSONParts(m *machine, decoder *jsontext.Decoder, isObject bool, depth int) value {
	var parts []value
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		part := fromJSON(m, decoder, depth+1)
		if part == nil {
			return nil
		}
		parts = append(parts, part)
	}
	if _, err := decoder.ReadToken(); err != nil {
		return nil
	}
	return assemble(m, parts, isObject)
}

// assemble makes a list of the parts, or an object if they are keys and values by turns.
func assemble(m *machine, parts []value, isObject bool) value {
	if !isObject {
		return m.newList(parts...)
	}
	o := m.newObject()
	for i := 0; i+1 < len(parts); i += 2 {
		m.setMember(o, parts[i], parts[i+1])
	}
	return o
}

func fromYAML(m *machine, n *yaml.Node, depth int) value {
	if n == nil || depth > maxDataDepth || !m.work(1) {
		return unknown
	}
	switch n.Kind {
	case yaml.AliasNode:
		return fromYAML(m, n.Alias, depth+1)
	case yaml.MappingNode, yaml.SequenceNode:
		parts := make([]value, len(n.Content))
		for i, part := range n.Content {
			parts[i] = fromYAML(m, part, depth+1)
		}
		return assemble(m, parts, n.Kind == yaml.MappingNode)
	}
	switch n.ShortTag() {
	case "!!int", "!!float":
		return parseNumber(n.Value)
	case "!!bool":
		return boolean(strings.EqualFold(n.Value, "true"))
	case "!!null":
		return null
	}
	return str(n.Value)
}
