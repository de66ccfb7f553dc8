package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/textfile"
)

// decode reads a JSON object into v. A member of the wrong type is left empty
// and named in the warning, so that one odd field does not cost a whole entry.
func decode(data []byte, v any) (warning string, err error) {
	err = json.Unmarshal(textfile.ToUTF8(data), v)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return "", fmt.Errorf("it is a JSON %s, not an object", mismatch.Value)
		}
		field := strings.ToLower(mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:])
		return fmt.Sprintf("Its %q has an unexpected type (%s) and was ignored.", field, mismatch.Value), nil
	}
	return "", err
}

// A looseText is a member that publishers write in several ways: a string, an
// object that holds one under "url", "type" or "name", a number, or true.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	var object struct{ URL, Type, Name string }
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(t))
	case '{':
		_ = json.Unmarshal(data, &object) // whichever members fit
		*t = cmp.Or(*t, looseText(cmp.Or(object.Name, object.URL, object.Type)))
	case '[', 'n', 'f':
	default:
		*t = looseText(data)
	}
	return nil
}

// members returns an object's members, or nil for anything else.
func members(data []byte) map[string]json.RawMessage {
	var m map[string]json.RawMessage
	if json.Unmarshal(data, &m) != nil {
		return nil
	}
	return m
}

// asJSON returns a JSON or YAML document as JSON.
func asJSON(data []byte) ([]byte, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	if trimmed := bytes.TrimSpace(text); len(trimmed) > 0 && bytes.ContainsAny(trimmed[:1], "{[/") {
		return textfile.Standardize(text)
	}
	var value any
	if err := yaml.Unmarshal(text, &value); err != nil {
		for _, hint := range [][2]string{{"```", "remove the Markdown fence"}, {"\n\t", "indent with spaces, not tabs"}, {":\u00a0", "a colon is followed by a no-break space"}} {
			if bytes.Contains(text, []byte(hint[0])) {
				return nil, fmt.Errorf("%w; %s", err, hint[1])
			}
		}
		return nil, err
	}
	return json.Marshal(withTextKeys(value))
}

// withTextKeys makes YAML's maps, whose keys may be numbers, fit JSON.
func withTextKeys(value any) any {
	switch v := value.(type) {
	case map[any]any:
		object := make(map[string]any, len(v))
		for key, member := range v {
			object[fmt.Sprint(key)] = member
		}
		return withTextKeys(object)
	case map[string]any:
		for key, member := range v {
			v[key] = withTextKeys(member)
		}
	case []any:
		for i, element := range v {
			v[i] = withTextKeys(element)
		}
	}
	return value
}

// parseTools reads a directory's list of tools, each a definition or only a name.
func parseTools(list []json.RawMessage, version string) *catalog.Snapshot {
	var tools []catalog.Tool
	var notes []string
	complete := true
	for _, raw := range list {
		if len(raw) > 0 && raw[0] == '"' {
			raw = fmt.Appendf(nil, `{"name":%s}`, raw)
			notes = append(notes, "The source gives only the names of the tools.")
		}
		tool, err := catalog.ParseTool(raw)
		if err != nil {
			complete = false
			notes = append(notes, "A tool was left out: "+err.Error()+".")
			continue
		}
		tools = append(tools, tool)
	}
	return listedTools(tools, version, complete, lines(notes)...)
}
