package policy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
)

// Version is the version of the format that this package reads and writes.
const Version = "1"

// A Document is a policy file as data. A nil list is absent from the file and
// an empty one is written as [], which matters for Resources, Prompts and Roots.
type Document struct {
	Schema            string   `json:"$schema,omitzero"`
	Version           string   `json:"version"`
	Description       string   `json:"description,omitzero"`
	Default           Action   `json:"default"`
	Hide              []string `json:"hide,omitzero"`
	ValidateArguments *bool    `json:"validate_arguments,omitzero"`
	Resources         []string `json:"resources,omitzero"`
	Prompts           []string `json:"prompts,omitzero"`
	// LinkedResources allows the views of allowed tools, and the resources that their results link to.
	LinkedResources bool                      `json:"linked_resources,omitzero"`
	Effects         []EffectRule              `json:"effects,omitzero"`
	Flow            *Flow                     `json:"flow,omitzero"`
	Roots           []string                  `json:"roots,omitzero"`
	Pins            map[string]catalog.Digest `json:"pins,omitzero"` // by [PinKey]
	AllTools        *Rules                    `json:"all_tools,omitzero"`
	Tools           map[string]Tool           `json:"tools,omitzero"`
}

// New returns a document that names nothing, so that fallback decides everything.
func New(fallback Action) *Document { return &Document{Version: Version, Default: fallback} }

// An Action is what happens to a call before any rule is looked at.
type Action string

// The actions. A document's default is one of the first two.
const (
	ActionAllow           Action = "allow"
	ActionDeny            Action = "deny"
	ActionRequireApproval Action = "require_approval"
)

// A Tool is one entry under "tools". The zero value allows the tool.
type Tool struct {
	Action            Action         `json:"action,omitzero"`
	Reason            string         `json:"reason,omitzero"`
	Pin               catalog.Digest `json:"pin,omitzero"`
	ValidateArguments *bool          `json:"validate_arguments,omitzero"`
	RateLimit         *RateLimit     `json:"rate_limit,omitzero"`
	Rules
}

// Rules are what one tool and "all_tools" have in common.
type Rules struct {
	Description string  `json:"description,omitzero"`
	Require     []Rule  `json:"require,omitzero"`
	DenyIf      []Rule  `json:"deny_if,omitzero"`
	ApproveIf   []Rule  `json:"approve_if,omitzero"`
	Limits      []Limit `json:"limits,omitzero"`
}

// A Rule holds when all of its conditions do.
type Rule struct {
	Description string      `json:"description,omitzero"`
	Conditions  []Condition `json:"conditions"`
	OnDeny      string      `json:"on_deny,omitzero"`
}

// A Condition tests one argument.
type Condition struct {
	Description string          `json:"description,omitzero"`
	Path        Path            `json:"path"`
	Op          Operator        `json:"op"`
	Value       json.RawMessage `json:"value"`
	// Optional keeps a missing argument from counting against the call.
	Optional bool `json:"optional,omitzero"`
	// IgnoreCase compares text without regard to letter case.
	IgnoreCase bool `json:"ignore_case,omitzero"`
}

// A Limit caps a sum over a sliding window.
type Limit struct {
	Description   string      `json:"description,omitzero"`
	Counter       string      `json:"counter"`
	Window        Window      `json:"window"`
	Max           json.Number `json:"max"`
	Scope         Scope       `json:"scope,omitzero"` // ScopeGrant if empty
	Increment     json.Number `json:"increment,omitzero"`
	IncrementFrom Path        `json:"increment_from,omitzero"`
	OnDeny        string      `json:"on_deny,omitzero"`
}

// A RateLimit is shorthand for a limit on the calls of one tool.
type RateLimit struct {
	Description string      `json:"description,omitzero"`
	Max         json.Number `json:"max"`
	Window      Window      `json:"window"`
	Scope       Scope       `json:"scope,omitzero"` // ScopeSession if empty
	OnDeny      string      `json:"on_deny,omitzero"`
}

// A Scope says who shares a count.
type Scope string

// The scopes, narrowest first.
const (
	ScopeSession Scope = "session"
	ScopeGrant   Scope = "grant"
	ScopeServer  Scope = "server"
	ScopeGlobal  Scope = "global"
)

// A Window is the length of a limit's sliding window, in seconds.
type Window int64

// The windows that have names.
const (
	Second Window = 1
	Minute        = 60 * Second
	Hour          = 60 * Minute
	Day           = 24 * Hour
	Week          = 7 * Day
)

var windowNames = map[Window]string{Second: "second", Minute: "minute", Hour: "hour", Day: "day", Week: "week"}

// Duration returns the window's length.
func (w Window) Duration() time.Duration { return time.Duration(w) * time.Second }

// String returns the window's name, or else its length, as in "90 seconds".
func (w Window) String() string {
	if name, ok := windowNames[w]; ok {
		return name
	}
	return fmt.Sprintf("%d seconds", int64(w))
}

// MarshalJSON writes the window's name if it has one, and else its seconds.
func (w Window) MarshalJSON() ([]byte, error) {
	if name, ok := windowNames[w]; ok {
		return strconv.AppendQuote(nil, name), nil
	}
	return strconv.AppendInt(nil, int64(w), 10), nil
}

// Format returns the document as indented JSON, with keys in a fixed order and
// tools sorted by name. Invisible characters are written as escapes, so that a
// reader sees them. It does not check the document: [Compile] does.
func (d *Document) Format() ([]byte, error) {
	text, err := encode(d, "  ")
	if err != nil {
		return nil, err
	}
	return []byte(plain.JSON(string(text))), nil
}

// UnmarshalJSON is [Parse].
func (d *Document) UnmarshalJSON(data []byte) error {
	parsed, err := Parse(data)
	if err == nil {
		*d = *parsed
	}
	return err
}

// encode writes v and a line feed, leaving <, > and & readable.
func encode(v any, indent string) ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	if err := enc.Encode(v); err != nil {
		return nil, fmt.Errorf("write policy: %w", err)
	}
	return out.Bytes(), nil
}

// jsonText returns a value that is known to be encodable as one line of JSON.
func jsonText(v any) string {
	text, _ := encode(v, "")
	return string(bytes.TrimSpace(text))
}
