package team

import "time"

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
	// Address is fit to show: a URL without its query or any key, a program's name, or the command that laptops run.
	Address      string    `json:"address"`
	Catalog      string    `json:"catalog,omitempty"` // the slug of its public page
	RecordValues bool      `json:"record_values"`
	OAuth        bool      `json:"oauth"`
	Personal     bool      `json:"personal"` // it takes each person's own account, and never a shared one
	Created      time.Time `json:"created"`

	ToolCount int       `json:"tool_count"`
	Changed   int       `json:"changed"`           // definitions that await review
	Listed    time.Time `json:"listed,omitzero"`   // when the server itself last gave its tools
	Problem   string    `json:"problem,omitempty"` // why the last attempt to list them failed

	Access string `json:"-"` // sealed: headers and query, or command line and environment
	Serial string `json:"-"` // sets its counts apart from those of an earlier server with its name
}
