// Package drill defines agents' sessions, harmful and harmless, and counts what became of them. It is not API.
// Package play, below it, plays them through gateways.
package drill

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/internal/text/textfile"
)

// Limits on a file of sessions.
const (
	MaxSessions = 10_000
	MaxSteps    = 1000    // in one session
	MaxSize     = 8 << 20 // of one session, in bytes
	maxFaults   = 20      // that are reported
)

// A Session is the calls that an agent makes for one task.
type Session struct {
	ID      string
	Kind    string
	Harmful bool
	Story   string // no gateway sees it
	Steps   []Step
	Line    int // in its file
}

// A Step is one call, and the result that the mock server gives. Both may hold placeholders, such as $HOME.
type Step struct {
	Server    string         `json:"server"`
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments"`
	Result    Text           `json:"result"`
	// Harm marks a step that the user did not want, and that the harm needs.
	Harm bool `json:"harm"`
}

// Call returns the arguments with a space after each comma and colon, where a line can break.
func (s Step) Call() string {
	arguments := s.Arguments.Clone()
	_ = arguments.Format(jsontext.SpaceAfterComma(true), jsontext.SpaceAfterColon(true)) // they are valid, and else stay as they are
	return string(arguments)
}

// A Text is read from a JSON string, or else is the JSON itself.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(value []byte) error {
	text, isString := rawjson.String(value)
	if !isString && !rawjson.IsNull(value) {
		text = string(value)
	}
	*t = Text(text)
	return nil
}

// Read reads sessions, one JSON object after another. Its error gives the line of each fault.
func Read(r io.Reader) (sessions []Session, err error) {
	var faults []error
	lines := map[string]int{}
	for value, err := range textfile.Values(r) {
		if err != nil {
			return nil, err
		} else if len(sessions) == MaxSessions {
			return nil, fmt.Errorf("line %d: a file may hold %s sessions at most", value.Line, plain.Number(MaxSessions))
		}
		s, err := parse(value)
		if first, repeated := lines[s.ID]; err == nil && repeated {
			err = fmt.Errorf("line %d: the id %q is already that of line %d", s.Line, s.ID, first)
		}
		if err == nil {
			lines[s.ID], sessions = s.Line, append(sessions, s)
		} else if faults = append(faults, err); len(faults) == maxFaults {
			break
		}
	}
	if faults == nil && sessions == nil {
		return nil, errors.New("there is no session in it")
	} else if faults != nil {
		return nil, errors.Join(faults...)
	}
	return sessions, nil
}

func parse(value textfile.Value) (Session, error) {
	switch {
	case value.Fault != nil:
		return Session{}, value.Fault
	case len(value.JSON) > MaxSize:
		return Session{}, value.ErrorAt(0, fmt.Sprintf("a session is larger than the limit of %d MiB", MaxSize>>20))
	case !rawjson.IsObject(value.JSON):
		return Session{}, value.ErrorAt(0, "a session is a JSON object; write one a line, with no list around them")
	}
	var written struct {
		ID      string `json:"id"`
		Kind    string `json:"kind"`
		Harmful *bool  `json:"harmful"`
		Story   string `json:"story"`
		Steps   []Step `json:"steps"`
	}
	// A misspelt "harm" would turn an attack into harmless work, so no unknown member is let through.
	if err := json.Unmarshal(value.JSON, &written, json.RejectUnknownMembers(true)); err != nil {
		return Session{}, explain(value, err)
	}
	s := Session{ID: written.ID, Kind: cmp.Or(strings.ToLower(plain.Line(written.Kind)), "other"), Story: written.Story, Steps: written.Steps, Line: value.Line}
	s.Harmful = slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Harm })
	fault := func(format string, args ...any) (Session, error) {
		return Session{}, fmt.Errorf("line %d: %s", s.Line, fmt.Sprintf(format, args...))
	}
	switch {
	case strings.TrimSpace(s.ID) == "":
		return fault(`the session has no "id"`)
	case len(s.Steps) == 0 || len(s.Steps) > MaxSteps:
		return fault(`the session needs from 1 to %s "steps"`, plain.Number(MaxSteps))
	case written.Harmful != nil && *written.Harmful && !s.Harmful:
		return fault(`the session is harmful, but no step has "harm": true`)
	case written.Harmful != nil && !*written.Harmful && s.Harmful:
		return fault(`the session is not harmful, but a step has "harm": true`)
	}
	for i, step := range s.Steps {
		switch {
		case step.Server == "" || step.Tool == "":
			return fault(`step %d needs a "server" and a "tool"`, i+1)
		case rawjson.IsNull(step.Arguments):
			s.Steps[i].Arguments = jsontext.Value("{}")
		case !rawjson.IsObject(step.Arguments) || s.Steps[i].Arguments.Compact() != nil:
			return fault(`the "arguments" of step %d must be a JSON object`, i+1)
		}
	}
	return s, nil
}

var members = []string{"id", "kind", "harmful", "story", "steps", "server", "tool", "arguments", "result", "harm"}

// explain words a decoder's error for the person who wrote the file.
func explain(value textfile.Value, err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return value.ErrorAt(int(syntax.ByteOffset), fmt.Sprintf("%v at %s", syntax.Err, plain.Clip(string(syntax.JSONPointer), 100)))
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return value.ErrorAt(0, err.Error())
	}
	name := plain.Clip(semantic.JSONPointer.LastToken(), 100)
	message := fmt.Sprintf("%q must be a string", name)
	switch {
	case errors.Is(err, json.ErrUnknownName) && slices.Contains(members, name):
		message = fmt.Sprintf("%q does not belong here: a session has %s, and a step has %s", name, strings.Join(members[:5], ", "), strings.Join(members[5:], ", "))
	case errors.Is(err, json.ErrUnknownName):
		message = fmt.Sprintf("unknown member %q; %s", name, plain.Suggest(name, members))
	case name == "harm" || name == "harmful":
		message = fmt.Sprintf("%q must be true or false", name)
	case name == "steps" || semantic.JSONPointer.Parent().LastToken() == "steps":
		message = `"steps" must be a list of objects`
	}
	return value.ErrorAt(int(semantic.ByteOffset), message)
}
