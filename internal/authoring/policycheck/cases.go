package policycheck

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/textfile"
	"github.com/toolward/toolward/policy"
)

const (
	maxCasesSize = 64 << 20
	maxRepeat    = 100_000
)

// A Case is an example request, with the decision that it should get.
type Case struct {
	Line int // in its file
	Name string

	// One of these three is set.
	Tool, Resource, Prompt string
	Arguments              json.RawMessage
	Approved               bool
	Recorded               []catalog.Effect // stand in for the arguments of a past call
	Grant, Session         string
	After                  time.Duration // since the case before
	Repeat                 int           // at least 1

	Expect  policy.Outcome
	Rule    string               // if set, the rule that should decide
	Message string               // if set, a part of the message
	Effects []catalog.EffectKind // that the call should have, among any others
}

// Title is the case's name, or else what it asks for.
func (c Case) Title() string {
	if c.Name != "" {
		return c.Name
	}
	return c.Tool + c.Resource + c.Prompt
}

// ReadCases reads a JSON array of cases, or JSON Lines of them.
func ReadCases(r io.Reader) ([]Case, error) {
	text, err := textfile.ReadAll(r, maxCasesSize)
	if err != nil {
		return nil, err
	}
	var cases []Case
	for value, err := range textfile.Values(bytes.NewReader(text)) {
		if err == nil && value.Fault != nil {
			err = value.Fault
		}
		if err == nil {
			cases, err = appendCases(cases, value.JSON, value.Line)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(cases) == 0 {
		return nil, errors.New("there are no cases in it")
	}
	return cases, nil
}

// appendCases reads one case, or an array of them, from valid JSON that starts on the given line.
func appendCases(cases []Case, text []byte, line int) ([]Case, error) {
	dec := newDecoder(text)
	if dec.PeekKind() == '[' {
		_, _ = dec.ReadToken() // it has just been seen
	}
	for counted := 0; dec.PeekKind() != ']' && dec.PeekKind() != 0; {
		value, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		start := int(dec.InputOffset()) - len(value)
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		c := Case{Line: line, Repeat: 1}
		if err := c.read(value); err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// newDecoder lets a repeated key through, since a case may be about one in its arguments.
func newDecoder(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func (c *Case) read(object []byte) error {
	var expect, after string
	err := readMembers(object, map[string]any{
		"name": &c.Name, "tool": &c.Tool, "resource": &c.Resource, "prompt": &c.Prompt, "arguments": &c.Arguments,
		"approved": &c.Approved, "grant": &c.Grant, "session": &c.Session, "after": &after, "repeat": &c.Repeat,
		"expect": &expect, "rule": &c.Rule, "message": &c.Message, "effects": &c.Effects,
	})
	if err != nil {
		return err
	}
	if subjects := slices.DeleteFunc([]string{c.Tool, c.Resource, c.Prompt}, func(s string) bool { return s == "" }); len(subjects) != 1 {
		return errors.New(`a case needs exactly one of "tool", "resource" and "prompt"`)
	}
	if c.Repeat < 1 || c.Repeat > maxRepeat {
		return fmt.Errorf(`"repeat" must be from 1 to %d`, maxRepeat)
	}
	if after != "" {
		if c.After, err = time.ParseDuration(after); err != nil || c.After < 0 {
			return errors.New(`"after" must be a length of time such as "90s" or "24h"`)
		}
	}
	for _, c.Expect = range []policy.Outcome{policy.Allow, policy.Deny, policy.NeedsApproval} {
		if strings.EqualFold(expect, c.Expect.String()) {
			return nil
		}
	}
	return errors.New(`a case needs "expect": "allow", "deny" or "require_approval"`)
}

// readMembers stores each member of an object in its target, refusing an unknown or repeated key.
func readMembers(object []byte, targets map[string]any) error {
	dec := newDecoder(object)
	if start, err := dec.ReadToken(); err != nil || start.Kind() != '{' {
		return errors.New(`a case is an object, such as {"tool": "search", "expect": "allow"}`)
	}
	for seen := map[string]bool{}; dec.PeekKind() == '"'; {
		token, _ := dec.ReadToken() // it has just been seen
		key := token.String()
		value, err := dec.ReadValue()
		switch {
		case err != nil:
			return err
		case targets[key] == nil:
			return fmt.Errorf("unknown key %q; %s", key, plain.Suggest(key, slices.Sorted(maps.Keys(targets))))
		case seen[key]:
			return fmt.Errorf("%q appears twice", key)
		}
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(value, targets[key])); ok {
			want := map[string]string{"int": "a whole number, without quotes or a point", "bool": "true or false", "string": "a string",
				"[]catalog.EffectKind": "a list of effects", "catalog.EffectKind": "a list of effects"}
			return fmt.Errorf("%q must be %s", key, want[wrong.Type.String()])
		}
		seen[key] = true
	}
	return nil
}
