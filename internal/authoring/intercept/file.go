package intercept

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"
	"go.yaml.in/yaml/v3"

	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/textfile"
)

type file struct {
	Version     string
	Description string
	Default     string
	Hide        []string
	Tools       map[string]tool
}

type tool struct{ Rules []rule }

type rule struct {
	Name       yaml.Node // a node, for its line
	Action     string
	RateLimit  string `yaml:"rate_limit"`
	Conditions []condition
	OnDeny     string `yaml:"on_deny"`
	State      *state
}

type condition struct {
	Path  string
	Op    string
	Value yaml.Node // a node, so that a number keeps every digit
}

type state struct {
	Counter       string
	Window        string
	Increment     json.Number
	IncrementFrom string `yaml:"increment_from"`
}

var knownKeys = map[string][]string{
	"file":      {"version", "description", "default", "hide", "tools"},
	"tool":      {"rules"},
	"rule":      {"name", "action", "rate_limit", "conditions", "on_deny", "state"},
	"condition": {"path", "op", "value"},
	"state":     {"counter", "window", "increment", "increment_from"},
}

func read(data []byte) (file, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return file{}, err
	}
	dec := yaml.NewDecoder(bytes.NewReader(text))
	dec.KnownFields(true)
	var f file
	if err := dec.Decode(&f); errors.Is(err, io.EOF) {
		return file{}, errors.New("the file is empty")
	} else if err != nil {
		return file{}, reword(err, text)
	}
	for {
		var more any
		if err := dec.Decode(&more); errors.Is(err, io.EOF) {
			return f, nil
		} else if err != nil || more != nil {
			return file{}, errors.New(`the file goes on after its first YAML document; import each part between "---" lines alone, and merge them`)
		}
	}
}

var (
	unknownKey = regexp.MustCompile(`field (.*) not found in type intercept\.(\w+)`)
	wrongType  = regexp.MustCompile(`cannot unmarshal !!\w+ (.*)into (\S+)`)
)

// reword takes the names of Go types out of the YAML library's errors.
func reword(err error, source []byte) error {
	typeErr, ok := errors.AsType[*yaml.TypeError](err)
	if !ok {
		return errors.New(strings.TrimPrefix(err.Error(), "yaml: ") + likelyCause(source))
	}
	var faults []error
	for _, text := range typeErr.Errors {
		if m := unknownKey.FindStringSubmatch(text); m != nil {
			text = strings.Replace(text, m[0], fmt.Sprintf("unknown key %q; %s", m[1], plain.Suggest(m[1], knownKeys[m[2]])), 1)
		} else if m := wrongType.FindStringSubmatch(text); m != nil {
			want := "a single value"
			if strings.HasPrefix(m[2], "[]") {
				want = "a list"
			} else if strings.Contains(m[2], "intercept.") {
				want = "a mapping of keys to values"
			}
			text = strings.Replace(text, m[0], "expected "+want+" here", 1)
		}
		faults = append(faults, errors.New(text))
	}
	return errors.Join(faults...)
}

// likelyCause names the mark of copying and pasting, if any, that may have broken the syntax.
func likelyCause(source []byte) string {
	switch {
	case bytes.HasPrefix(bytes.TrimSpace(source), []byte("```")):
		return "; remove the Markdown fence around the YAML"
	case bytes.Contains(source, []byte("\n\t")):
		return "; YAML is indented with spaces, not tabs"
	case bytes.ContainsRune(source, '\u00a0'):
		return "; replace the file's no-break spaces with plain ones"
	}
	return ""
}

// valueJSON converts a condition's value: a scalar, or a list of them.
func valueJSON(n *yaml.Node) (json.RawMessage, error) {
	if n.Alias != nil {
		n = n.Alias
	}
	if n.Kind != yaml.SequenceNode {
		return scalarJSON(n)
	}
	list := make([]json.RawMessage, len(n.Content))
	for i, member := range n.Content {
		var err error
		if list[i], err = scalarJSON(member); err != nil {
			return nil, err
		}
	}
	return json.Marshal(list)
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

func scalarJSON(n *yaml.Node) (json.RawMessage, error) {
	if n.Alias != nil {
		n = n.Alias
	}
	switch tag := n.ShortTag(); {
	case n.Kind != yaml.ScalarNode || tag == "!!null":
		return nil, errors.New("its value must be a string, a number, a boolean or a list of those")
	case (tag == "!!int" || tag == "!!float") && plainNumber.MatchString(n.Value):
		return json.RawMessage(n.Value), nil
	case tag == "!!int" || tag == "!!float" || tag == "!!bool":
		var v any
		if err := n.Decode(&v); err != nil {
			return nil, err
		}
		return json.Marshal(v)
	}
	return json.Marshal(n.Value)
}

// wholeNumber reads the bound or the step of a counter, which Intercept keeps in whole numbers.
func wholeNumber(text string) (decimal.Decimal, bool) {
	if !plainNumber.MatchString(text) {
		return decimal.Zero, false
	}
	n := decimal.RequireFromString(text)
	return n, n.IsInteger()
}
