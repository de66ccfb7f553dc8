package eval

import (
	"bytes"
	"math"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A jsonWriter writes the known parts of a value.
type jsonWriter struct {
	schemaReader
	out bytes.Buffer
}

// toJSON returns nil if the result would be too large.
func (sr schemaReader) toJSON(v value) []byte {
	w := jsonWriter{schemaReader: sr}
	if !w.write(v, 0) || w.out.Len() > maxToolJSON || !sr.allocate(w.out.Len()) || !sr.work(0) {
		return nil
	}
	return w.out.Bytes()
}

// write reports whether there was anything to write.
func (w *jsonWriter) write(v value, depth int) bool {
	if depth > maxDataDepth || w.out.Len() > maxToolJSON || !w.work(1) {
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
		return v == null && w.language() != syntax.Go
	case *list:
		return w.writeList(v, depth)
	case *object:
		w.writeObject(v, depth)
	case *term:
		return v.isZod() && w.write(w.zodSchema(v, 0), depth+1) || v.named != nil && w.write(v.named, depth+1)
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
		if it.likelihood == rarely {
			continue
		}
		written++
		if written > 1 {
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
		seen[name] = true
		if mark > start {
			w.out.WriteByte(',')
		}
		w.quote(name)
		w.out.WriteByte(':')
		if !w.write(w.read(c.value, o), depth+1) && w.out.Len() <= maxToolJSON {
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
