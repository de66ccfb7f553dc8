package eval

import (
	"bytes"
	"math"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// Limits of data.
const (
	maxDataDepth = 64
	maxYAML      = 1 << 20
	maxToolJSON  = 1 << 20
)

// parseData reads JSON, or else YAML.
func (m *machine) parseData(v value) value {
	text, ok := settle(v).(str)
	if !ok || !m.work(len(text)/16) {
		return unknown
	}
	if start := strings.TrimSpace(string(text)); strings.IndexAny(start, "{[") == 0 {
		decoder := jsontext.NewDecoder(strings.NewReader(start), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		return orUnknown(m.fromJSON(decoder, 0))
	}
	var document yaml.Node
	if len(text) > maxYAML || !m.work(len(text)) || yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) != 1 {
		return unknown
	}
	return m.fromYAML(document.Content[0], 0)
}

// fromJSON returns nil if the text is not valid, or is past a limit.
func (m *machine) fromJSON(decoder *jsontext.Decoder, depth int) value {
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
		return m.fromJSONParts(decoder, token.Kind() == '{', depth)
	}
	return null
}

func (m *machine) fromJSONParts(decoder *jsontext.Decoder, isObject bool, depth int) value {
	var parts []value
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		part := m.fromJSON(decoder, depth+1)
		if part == nil {
			return nil
		}
		parts = append(parts, part)
	}
	if _, err := decoder.ReadToken(); err != nil {
		return nil
	}
	return m.assemble(parts, isObject)
}

// assemble makes a list of the parts, or an object if they are keys and values by turns.
func (m *machine) assemble(parts []value, isObject bool) value {
	if !isObject {
		return m.newList(parts...)
	}
	o := m.newObject()
	for i := 0; i+1 < len(parts); i += 2 {
		m.setMember(o, parts[i], parts[i+1])
	}
	return o
}

func (m *machine) fromYAML(n *yaml.Node, depth int) value {
	if n == nil || depth > maxDataDepth || !m.work(1) {
		return unknown
	}
	switch n.Kind {
	case yaml.AliasNode:
		return m.fromYAML(n.Alias, depth+1)
	case yaml.MappingNode, yaml.SequenceNode:
		parts := make([]value, len(n.Content))
		for i, part := range n.Content {
			parts[i] = m.fromYAML(part, depth+1)
		}
		return m.assemble(parts, n.Kind == yaml.MappingNode)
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

// A jsonWriter writes the known parts of a value.
type jsonWriter struct {
	m   *machine
	out bytes.Buffer
}

// toJSON returns nil if the result would be too large.
func (m *machine) toJSON(v value) []byte {
	w := jsonWriter{m: m}
	if !w.write(v, 0) || w.out.Len() > maxToolJSON || !m.allocate(w.out.Len()) || !m.work(0) {
		return nil
	}
	return w.out.Bytes()
}

// write reports whether there was anything to write.
func (w *jsonWriter) write(v value, depth int) bool {
	if depth > maxDataDepth || w.out.Len() > maxToolJSON || !w.m.work(1) {
		return false
	}
	switch v := settle(v).(type) {
	case str:
		w.quote(string(v))
	case partial:
		w.quote(string(v))
		return textOf(v) != ""
	case num:
		w.out.WriteString(jsontext.Float(float64(v)).String())
		return !math.IsNaN(float64(v)) && !math.IsInf(float64(v), 0)
	case boolean:
		w.out.WriteString(jsontext.Bool(bool(v)).String())
	case nothing:
		w.out.WriteString("null")
		return v == null && w.m.language() != syntax.Go
	case *list:
		return w.writeList(v, depth)
	case *object:
		w.writeObject(v, depth)
	case *term:
		return v.isZod() && w.write(w.m.zodSchema(v, 0), depth+1) || v.named != nil && w.write(v.named, depth+1)
	default:
		return false
	}
	return true
}

func (w *jsonWriter) quote(s string) {
	quoted, _ := jsontext.AppendQuote(nil, strings.ToValidUTF8(s[:min(len(s), maxToolJSON)], "\ufffd")) // only invalid UTF-8 fails
	w.out.Write(quoted)
}

// writeList leaves out a list of which a part is unknown: half an enum would be wrong.
func (w *jsonWriter) writeList(l *list, depth int) bool {
	w.out.WriteByte('[')
	written := 0
	for _, it := range l.items {
		if it.odds == rarely {
			continue
		}
		if written++; written > 1 {
			w.out.WriteByte(',')
		}
		if !w.write(it.value, depth+1) {
			return false
		}
	}
	w.out.WriteByte(']')
	return true
}

func (w *jsonWriter) writeObject(o *object, depth int) {
	w.out.WriteByte('{')
	start, seen := w.out.Len(), map[string]bool{}
	for key, c := range o.all() {
		if o.kind != nil {
			key = jsonNameOfField(key)
		}
		mark, name := w.out.Len(), strings.ToValidUTF8(key, "\ufffd")
		if strings.HasPrefix(key, identityKey) || seen[name] || mark > maxToolJSON {
			continue
		}
		if seen[name] = true; mark > start {
			w.out.WriteByte(',')
		}
		w.quote(name)
		w.out.WriteByte(':')
		if !w.write(w.m.read(c.value, o), depth+1) && w.out.Len() <= maxToolJSON {
			w.out.Truncate(mark)
		}
	}
	w.out.WriteByte('}')
}

// jsonNameOfField names a field of one of the structs that Go's libraries have for schemas and annotations.
func jsonNameOfField(field string) string {
	switch field {
	case "", "Types":
		return strings.TrimSuffix(strings.ToLower(field), "s")
	case "Ref", "Defs", "Schema":
		return "$" + strings.ToLower(field)
	}
	return string(unicode.ToLower(rune(field[0]))) + field[1:]
}
