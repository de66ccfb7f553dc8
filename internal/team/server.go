package team

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/toolward/toolward/catalog"
)

// A Kind says where a server runs.
type Kind string

// The kinds.
const (
	Remote  Kind = "remote"  // at a URL, behind the hosted gateway
	Command Kind = "command" // on the console's machine, behind the hosted gateway
	Laptop  Kind = "laptop"  // beside each client, behind "gateway --console"
)

// A Server is an MCP server that an organization has registered.
type Server struct {
	ID           string `json:"id"` // in /mcp/{id}
	Organization string `json:"-"`
	Name         string `json:"name"` // unique in the organization
	Kind         Kind   `json:"kind"`
	// Address is fit to show: a URL without its query, a program's name, or the command that laptops run.
	Address      string    `json:"address"`
	Catalog      string    `json:"catalog,omitempty"` // the slug of its public page
	RecordValues bool      `json:"record_values"`
	OAuth        bool      `json:"oauth"`
	Created      time.Time `json:"created"`

	ToolCount int       `json:"tool_count"`
	Changed   int       `json:"changed"`           // tools whose definitions await review
	Listed    time.Time `json:"listed,omitzero"`   // when the server itself last gave its tools
	Problem   string    `json:"problem,omitempty"` // why the last attempt to list them failed

	Access string `json:"-"` // sealed: headers and query, or command line and environment
}

// Tools are a server's definitions as last listed, and as a person last accepted them.
type Tools struct {
	Live     []catalog.Tool
	Accepted []catalog.Tool
}

// A ToolChange is a definition that is new, or differs from the accepted one.
type ToolChange struct {
	Tool   string         `json:"tool"`
	Digest catalog.Digest `json:"digest"`
	New    bool           `json:"new"`
	Diff   string         `json:"diff"`
}

// FindTool returns the first tool with a name.
func FindTool(tools []catalog.Tool, name string) (catalog.Tool, bool) {
	if i := slices.IndexFunc(tools, func(t catalog.Tool) bool { return t.Name == name }); i >= 0 {
		return tools[i], true
	}
	return catalog.Tool{}, false
}

// Unreviewed returns the live definitions that have not been accepted.
func (t Tools) Unreviewed() []catalog.Tool {
	accepted := make(map[catalog.Digest]bool, len(t.Accepted))
	for _, tool := range t.Accepted {
		accepted[tool.Digest] = true
	}
	return slices.DeleteFunc(slices.Clone(t.Live), func(tool catalog.Tool) bool { return accepted[tool.Digest] })
}

// Changes describes the first definitions that await a person, up to limit: the unreviewed, and then the
// accepted ones that a pin still withholds, as after a rollback or the upload of an older policy.
func (t Tools) Changes(pins map[string][]catalog.Digest, limit int) []ToolChange {
	unreviewed := t.Unreviewed()
	var changes []ToolChange
	for _, tool := range unreviewed[:min(limit, len(unreviewed))] {
		old, known := FindTool(t.Accepted, tool.Name)
		changes = append(changes, ToolChange{tool.Name, tool.Digest, !known, Diff(indent(old.Raw), indent(tool.Raw))})
	}
	live := make(map[catalog.Digest]bool, len(t.Live))
	for _, tool := range t.Live {
		live[tool.Digest] = true
	}
	stale := func(pin catalog.Digest) bool { return !live[pin] }
	for _, tool := range t.Live {
		if len(changes) < limit && slices.ContainsFunc(pins[tool.Name], stale) && !slices.ContainsFunc(changes, func(c ToolChange) bool { return c.Tool == tool.Name }) {
			changes = append(changes, ToolChange{tool.Name, tool.Digest, false, Diff("", indent(tool.Raw))})
		}
	}
	return changes
}

// Accept marks a live definition as reviewed. It reports false if no live tool has that name and digest.
func (t *Tools) Accept(name string, digest catalog.Digest) bool {
	i := slices.IndexFunc(t.Live, func(tool catalog.Tool) bool { return tool.Name == name && tool.Digest == digest })
	if i >= 0 {
		t.Accepted = append(slices.DeleteFunc(slices.Clone(t.Accepted), func(tool catalog.Tool) bool { return tool.Name == name }), t.Live[i])
	}
	return i >= 0
}

func indent(raw []byte) string {
	var text bytes.Buffer
	if json.Indent(&text, raw, "", "  ") != nil {
		return ""
	}
	return text.String() + "\n"
}

// Diff returns the hunks of a unified diff, or "" if the texts are equal.
func Diff(before, after string) string {
	const heading = "--- a\n+++ b\n"
	diff := udiff.Unified("a", "b", before, after)
	return diff[min(len(heading), len(diff)):]
}
