package declared

import (
	"encoding/json"
	"strings"
)

// schemaIn returns the schema that an expression holds: as JSON, as a literal, or as a type that it names. It returns nil if there is none.
func (r *reader) schemaIn(e expression) any {
	if len(e.tokens) == 0 {
		return nil
	}
	e = r.resolve(e)
	value := r.literal(e)
	if text, ok := value.(string); ok && json.Unmarshal([]byte(text), &value) != nil {
		return nil
	}
	if object, ok := value.(map[string]any); ok && object["type"] == "object" {
		return object
	}
	for i, t := range e.tokens {
		name := t
		if t.is("(") && e.before(i, 1).is("!") && len(t.inner) == 1 { // as in schema_for!(T)
			name = t.inner[0]
		} else if !e.before(i, 1).is("<") && !e.at(i+2).is("class") && len(e.tokens) > 1 {
			name = token{}
		}
		if d := r.lookUp(e.in, []string{name.text}, container); d != nil && name.isCapitalized() {
			return r.objectOf(d, 0)
		}
		if arguments := e.list(t.inner); t.is("(") && len(arguments) > 0 { // as in parse(json)
			if found := r.schemaIn(arguments[len(arguments)-1]); found != nil {
				return found
			}
		}
	}
	return nil
}

// literal returns the JSON value of a string, a json! macro, an anonymous C# object, or Java's Map.of and List.of. It returns nil for what is not known.
func (r *reader) literal(e expression) any {
	e = r.resolve(e)
	words, _ := e.path()
	end, maker := e.at(-1), strings.Join(words, ".")
	items := e.list(end.inner)
	if end.kind != group || len(e.split("+")) > 1 {
		if text := r.text(e); text != gap && len(e.tokens) > 0 {
			if end.kind == word && json.Valid([]byte(text)) {
				return json.Number(text)
			}
			return shown(text)
		} else if len(e.tokens) == 1 && end.is("true", "false") {
			return end.is("true")
		}
		return nil
	}
	switch object := (map[string]any{}); {
	case end.is("[") || maker == "List.of" || maker == "Arrays.asList" || end.is("{") && e.at(-2).is("["):
		list := []any{}
		for _, item := range items {
			if value := r.literal(item); value != nil {
				list = append(list, value)
			}
		}
		return list
	case maker == "Map.of", end.is("{") && (len(e.tokens) == 1 || e.at(0).is("new")):
		for key, item := range r.entries(e, end) {
			if value := r.literal(item); value != nil {
				object[key] = value
			}
		}
		return object
	case e.at(0).is("new") && e.at(-2).is("JsonSchema") && len(items) >= 3: // the record of Java's SDK
		for i, key := range []string{"type", "properties", "required"} {
			if value := r.literal(items[i]); value != nil {
				object[key] = value
			}
		}
		return object
	}
	if text := r.text(e); text != gap {
		return shown(text)
	}
	return nil
}

// entries returns the members of an object that is written in braces, or as the arguments of Map.of.
func (r *reader) entries(e expression, brackets token) map[string]expression {
	entries, items := map[string]expression{}, e.list(brackets.inner)
	for i, item := range items {
		switch key := item.at(0); {
		case brackets.is("("):
			if i%2 == 0 && i+1 < len(items) && key.kind == quoted {
				entries[key.text] = items[i+1]
			}
		case key.is("[") && item.at(1).is("=") && key.inner.at(0).kind == quoted:
			entries[key.inner[0].text] = item.with(item.from(2))
		case key.is("@") && item.at(2).is("="):
			entries[item.at(1).text] = item.with(item.from(3))
		case key.kind != group && item.at(1).is(":", "="):
			entries[key.text] = item.with(item.from(2))
		case key.kind == word && len(item.tokens) == 1:
			entries[key.text] = item
		}
	}
	return entries
}

// shown marks the unknown parts of a text for the reader. A text of which nothing is known is empty.
func shown(text string) string {
	if strings.Trim(text, gap) == "" {
		return ""
	}
	return strings.ReplaceAll(text, gap, "…")
}
