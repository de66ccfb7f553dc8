package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/internal/text/rawjson"
)

// A Digest identifies a tool definition: "sha256:" and 64 lower-case hex digits.
type Digest string

// A Tool is one definition from a tools/list result. Make one with [ParseTool]
// or by unmarshalling JSON; it marshals back to the JSON that it came from.
// The fields are a lenient reading of Raw: one of the wrong type is left empty.
type Tool struct {
	Name         string
	Title        string
	Description  string
	InputSchema  json.RawMessage // nil if absent; not always an object
	OutputSchema json.RawMessage
	Annotations  Annotations

	Raw    json.RawMessage // the definition as given, without insignificant white space
	Digest Digest
}

// Annotations are a server's own, untrusted, claims about a tool. A nil hint was not given.
type Annotations struct {
	Title       string `json:"title,omitempty"`
	ReadOnly    *bool  `json:"readOnlyHint,omitempty"`
	Destructive *bool  `json:"destructiveHint,omitempty"`
	Idempotent  *bool  `json:"idempotentHint,omitempty"`
	OpenWorld   *bool  `json:"openWorldHint,omitempty"`
}

// digestedKeys are the members that a digest covers, in canonical order.
var digestedKeys = []string{"annotations", "description", "inputSchema", "name", "outputSchema", "title"}

// ParseTool reads one tool definition. It refuses only what has no name or
// could be read in two ways: repeated keys, or "Name" beside "name".
func ParseTool(data []byte) (Tool, error) {
	raw := jsontext.Value(data).Clone()
	if err := raw.Compact(); err != nil {
		return Tool{}, fmt.Errorf("tool definition is not valid JSON: %w", err)
	}
	if raw.Kind() != '{' {
		return Tool{}, errors.New("tool definition is not a JSON object")
	}
	var members map[string]jsontext.Value
	if err := jsonv2.Unmarshal(raw, &members, jsontext.AllowInvalidUTF8(true)); err != nil {
		return Tool{}, fmt.Errorf("tool definition is ambiguous: %w", err)
	}
	t := Tool{
		Name:         stringValue(members["name"]),
		Title:        stringValue(members["title"]),
		Description:  stringValue(members["description"]),
		InputSchema:  unlessNull(members["inputSchema"]),
		OutputSchema: unlessNull(members["outputSchema"]),
		Annotations:  parseAnnotations(members["annotations"]),
		Raw:          json.RawMessage(raw),
	}
	if t.Name == "" {
		return Tool{}, errors.New(`tool definition has no "name"`)
	}
	if err := refuseCaseTwins(members, digestedKeys); err != nil {
		return Tool{}, fmt.Errorf("tool %q: %w", t.Name, err)
	}
	var err error
	if t.Digest, err = digest(members, digestedKeys); err != nil {
		return Tool{}, fmt.Errorf("tool %q: %w", t.Name, err)
	}
	return t, nil
}

// MarshalJSON returns the original definition.
func (t Tool) MarshalJSON() ([]byte, error) {
	if t.Raw == nil {
		return nil, errors.New("catalog.Tool was not made by ParseTool")
	}
	return t.Raw, nil
}

// UnmarshalJSON is [ParseTool].
func (t *Tool) UnmarshalJSON(data []byte) (err error) {
	*t, err = ParseTool(data)
	return err
}

func refuseCaseTwins(members map[string]jsontext.Value, keys []string) error {
	for key := range members {
		for _, known := range keys {
			if key != known && strings.EqualFold(key, known) && members[known] != nil {
				return fmt.Errorf("has both %q and %q", known, key)
			}
		}
	}
	return nil
}

// digest hashes the RFC 8785 form of the named members that are present and not null.
func digest(members map[string]jsontext.Value, keys []string) (Digest, error) {
	object := jsontext.Value{'{'}
	for _, key := range keys {
		if value := unlessNull(members[key]); value != nil {
			if len(object) > 1 {
				object = append(object, ',')
			}
			object = append(append(append(append(object, '"'), key...), '"', ':'), value...)
		}
	}
	object = append(object, '}')
	// A description cut in the middle of a surrogate pair is common; the half reads as U+FFFD.
	if err := object.Canonicalize(jsontext.AllowInvalidUTF8(true)); err != nil {
		return "", fmt.Errorf("cannot be canonicalized: %w", err)
	}
	sum := sha256.Sum256(object)
	return Digest("sha256:" + hex.EncodeToString(sum[:])), nil
}

func parseAnnotations(raw jsontext.Value) Annotations {
	var a Annotations
	for key, value := range rawjson.Members(raw) {
		switch key {
		case "title":
			a.Title = stringValue(value)
		case "readOnlyHint":
			a.ReadOnly = boolValue(value)
		case "destructiveHint":
			a.Destructive = boolValue(value)
		case "idempotentHint":
			a.Idempotent = boolValue(value)
		case "openWorldHint":
			a.OpenWorld = boolValue(value)
		}
	}
	return a
}
