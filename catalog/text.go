package catalog

import (
	"encoding/json"
	"errors"
	"fmt"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A TextKind is one of the ways, besides its tools, in which a server's words reach the model.
type TextKind string

// The kinds of text.
const (
	Instructions     TextKind = "instructions"      // of an initialize or server/discover result
	Prompt           TextKind = "prompt"            // an element of prompts/list
	Resource         TextKind = "resource"          // an element of resources/list
	ResourceTemplate TextKind = "resource-template" // an element of resources/templates/list
)

// TextKinds returns every kind of text, in the order in which they are shown.
func TextKinds() []TextKind { return []TextKind{Instructions, Prompt, Resource, ResourceTemplate} }

// A Text is a server's instructions, or the definition of a prompt, a resource or a resource template.
// Make one with [ParseText] or by unmarshalling JSON.
type Text struct {
	Kind TextKind `json:"kind"`
	// Name is the prompt's name, the URI or the URI template. It is empty for instructions.
	Name string `json:"name"`
	// Digest covers the kind and the members whose words reach the model, so not a size or a modification time.
	Digest Digest `json:"digest"`
	// Raw is the definition as given, without insignificant white space. For instructions it is a string.
	Raw json.RawMessage `json:"definition"`

	// Description is the description, or the instructions themselves.
	Description string `json:"-"`
}

// textMembers are, for each kind that is an object, the member that names it and those that its digest covers.
var textMembers = map[TextKind]struct {
	name     string
	digested []string
}{
	Prompt:           {"name", []string{"arguments", "description", "name", "title"}},
	Resource:         {"uri", []string{"description", "mimeType", "name", "title", "uri"}},
	ResourceTemplate: {"uriTemplate", []string{"description", "mimeType", "name", "title", "uriTemplate"}},
}

// ParseText reads a JSON string as instructions, or else one element of the kind's list.
// Like [ParseTool], it refuses only what has no name or could be read in two ways.
func ParseText(kind TextKind, data []byte) (Text, error) {
	raw := jsontext.Value(data).Clone()
	if err := raw.Compact(); err != nil {
		return Text{}, fmt.Errorf("%s: not valid JSON: %w", kind, err)
	}
	t := Text{Kind: kind, Raw: json.RawMessage(raw)}
	members, digested := map[string]jsontext.Value{}, []string{"instructions"}
	switch shape, listed := textMembers[kind]; {
	case kind == Instructions && raw.Kind() != '"':
		return Text{}, errors.New("the instructions are not a JSON string")
	case kind == Instructions:
		members["instructions"], t.Description = raw, stringValue(raw)
	case !listed:
		return Text{}, fmt.Errorf("unknown kind of text %q", kind)
	case raw.Kind() != '{':
		return Text{}, fmt.Errorf("%s definition is not a JSON object", kind)
	default:
		if err := jsonv2.Unmarshal(raw, &members, jsontext.AllowInvalidUTF8(true)); err != nil {
			return Text{}, fmt.Errorf("%s definition is ambiguous: %w", kind, err)
		}
		if t.Name = stringValue(members[shape.name]); t.Name == "" {
			return Text{}, fmt.Errorf("%s definition has no %q", kind, shape.name)
		}
		digested, t.Description = shape.digested, stringValue(members["description"])
	}
	if err := refuseCaseTwins(members, digested); err != nil {
		return Text{}, fmt.Errorf("%s: %w", t.Label(), err)
	}
	// The kind is digested too, so that a prompt never has the digest of a tool with the same words.
	members["kind"] = jsontext.Value(`"` + kind + `"`)
	var err error
	if t.Digest, err = digest(members, append([]string{"kind"}, digested...)); err != nil {
		return Text{}, fmt.Errorf("%s: %w", t.Label(), err)
	}
	return t, nil
}

// UnmarshalJSON is [ParseText] of the kind and the definition. A name or digest in the JSON is not believed.
func (t *Text) UnmarshalJSON(data []byte) (err error) {
	var stored struct {
		Kind TextKind        `json:"kind"`
		Raw  json.RawMessage `json:"definition"`
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*t, err = ParseText(stored.Kind, stored.Raw)
	return err
}

// Label names the text in a sentence: `instructions`, or `prompt "review"`.
func (t Text) Label() string {
	if t.Kind == Instructions {
		return string(t.Kind)
	}
	return fmt.Sprintf("%s %q", t.Kind, t.Name)
}
