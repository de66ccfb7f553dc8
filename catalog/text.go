package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/internal/text/rawjson"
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
// It refuses only what has no name, could be read in two ways, or nests more than 100 levels deep.
func ParseText(kind TextKind, data []byte) (Text, error) {
	raw := jsontext.Value(bytes.ToValidUTF8(data, []byte("\uFFFD"))) // a copy, which reads the same once it is stored
	if err := raw.Compact(); err != nil {
		return Text{}, fmt.Errorf("%s: not valid JSON: %w", kind, err)
	}
	if rawjson.TooDeep(raw, maxTextDepth) >= 0 {
		return Text{}, fmt.Errorf("%s definition nests more than %d levels deep", kind, maxTextDepth)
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

// maxTextDepth keeps a definition far from the depth at which a record that holds it could not be read back.
const maxTextDepth = 100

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
	return fmt.Sprintf("%s %.200q", t.Kind, t.Name)
}

// A TextEntry is one of a server's texts, examined.
type TextEntry struct {
	Text
	Findings []Finding `json:"findings"` // worst first
}

// UnmarshalJSON reads the findings too, which the method of [Text] would not.
func (e *TextEntry) UnmarshalJSON(data []byte) error {
	var examined struct {
		Findings []Finding `json:"findings"`
	}
	err := errors.Join(json.Unmarshal(data, &examined), e.Text.UnmarshalJSON(data))
	e.Findings = examined.Findings
	return err
}

// Severity is that of the worst finding, and empty if there is none.
func (e TextEntry) Severity() Risk { return newlyFound("", nil, e.Findings) }

// Hostile reports whether a finding has high severity or above.
func (e TextEntry) Hostile() bool { return e.Severity().Rank() >= RiskHigh.Rank() }

// RiskWithTexts returns a server's risk, given that of its tools. As with a tool, a finding of high severity or above raises it to match.
func RiskWithTexts(risk Risk, texts []TextEntry) Risk {
	for _, e := range texts {
		if e.Hostile() && e.Severity().Rank() > risk.Rank() {
			risk = e.Severity()
		}
	}
	return risk
}

// WorstTextsFirst returns a new list that is ordered by the severity of the findings, and otherwise as given.
func WorstTextsFirst(texts []TextEntry) []TextEntry {
	return slices.SortedStableFunc(slices.Values(texts), func(a, b TextEntry) int { return b.Severity().Rank() - a.Severity().Rank() })
}
