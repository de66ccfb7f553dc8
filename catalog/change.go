package catalog

import "time"

// A ChangeKind says what happened to a record.
type ChangeKind string

// The kinds of change.
const (
	ServerAdded     ChangeKind = "server-added"
	ServerUpdated   ChangeKind = "server-updated" // anything that has no kind of its own
	ServerMerged    ChangeKind = "server-merged"  // this slug now leads to the one in After
	ServerRemoved   ChangeKind = "server-removed"
	ToolAdded       ChangeKind = "tool-added"
	ToolRemoved     ChangeKind = "tool-removed"
	ToolReworded    ChangeKind = "tool-reworded"
	TextAdded       ChangeKind = "text-added" // instructions, a prompt, a resource or a resource template
	TextRemoved     ChangeKind = "text-removed"
	TextReworded    ChangeKind = "text-reworded"
	SchemaWidened   ChangeKind = "schema-widened"
	SchemaChanged   ChangeKind = "schema-changed"
	EffectAdded     ChangeKind = "effect-added" // a tool's code does something new
	RiskRaised      ChangeKind = "risk-raised"
	AuthChanged     ChangeKind = "auth-changed"
	IdentityChanged ChangeKind = "identity-changed"
	Regraded        ChangeKind = "regraded"
	Overridden      ChangeKind = "overridden"
)

// A Change is one event in a server's history.
type Change struct {
	// Sequence orders all changes in a catalog. It and Server and Time are set when the change is stored.
	Sequence int64     `json:"sequence"`
	Server   string    `json:"server"` // a slug
	Time     time.Time `json:"time"`

	Kind     ChangeKind `json:"kind"`
	Severity Risk       `json:"severity"`
	Tool     string     `json:"tool,omitempty"` // a name
	TextKind TextKind   `json:"text_kind,omitempty"`
	TextName string     `json:"text_name,omitempty"`
	Version  string     `json:"version,omitempty"`
	Summary  string     `json:"summary"`
	Before   string     `json:"before,omitempty"`
	After    string     `json:"after,omitempty"`
	Diff     string     `json:"diff,omitempty"` // unified
}
