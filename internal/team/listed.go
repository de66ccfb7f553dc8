package team

import (
	"slices"
	"time"
)

// A ListStatus says where a server stands on an organization's list.
type ListStatus string

// The statuses.
const (
	Approved ListStatus = "approved"
	Asked    ListStatus = "asked"
	Declined ListStatus = "declined"
	Unlisted ListStatus = "unlisted"
)

// Phrase words the status for a person.
func (s ListStatus) Phrase() string {
	return map[ListStatus]string{Approved: "Approved", Asked: "Asked for", Declined: "Declined", Unlisted: "Not approved"}[s]
}

// A Listed is a server on an organization's list.
type Listed struct {
	Identifier string     `json:"identifier"`
	Status     ListStatus `json:"status"`
	// Server is the name of the registered server whose policies hold for it on laptops, and ServerID its id. They are empty if it is not managed.
	Server   string `json:"server,omitempty"`
	ServerID string `json:"server_id,omitempty"`
	// Registered says that it is listed only because that server was registered from its page in the catalog.
	Registered bool      `json:"registered,omitempty"`
	AskedBy    string    `json:"asked_by,omitempty"`
	Reason     string    `json:"reason,omitempty"`
	AnsweredBy string    `json:"answered_by,omitempty"`
	Note       string    `json:"note,omitempty"`
	Changed    time.Time `json:"changed,omitzero"`
}

// A Standing is what an organization has settled about the servers on its machines.
type Standing struct {
	BlockUnapproved bool     `json:"block_unapproved"`
	Servers         []Listed `json:"servers"`
}

// Of returns a server's entry, which is Unlisted if it has none.
func (s Standing) Of(identifier string) Listed {
	if i := slices.IndexFunc(s.Servers, func(l Listed) bool { return l.Identifier == identifier }); i >= 0 {
		return s.Servers[i]
	}
	return Listed{Identifier: identifier, Status: Unlisted}
}

// Status returns where a machine's server stands. The console's own gateway needs no approval.
func (s Standing) Status(server Installed) ListStatus {
	if server.Protection == Hosted {
		return Approved
	}
	return s.Of(server.Identifier).Status
}

// Blocks reports whether an enrolled gateway must refuse to run a server.
func (s Standing) Blocks(identifier string) bool {
	return s.BlockUnapproved && s.Of(identifier).Status != Approved
}

// Protection returns what protects a server once its gateway has heard of the standing.
func (s Standing) Protection(server Installed) Protection {
	switch {
	case !server.Enrolled || server.Protection == Disabled:
	case s.Blocks(server.Identifier):
		return Blocked
	case s.Of(server.Identifier).ServerID != "":
		return Managed
	}
	return server.Protection
}

// Consequence says what happens to a server that is not approved.
func (s Standing) Consequence() string {
	if s.BlockUnapproved {
		return "A server that is not approved is blocked: its gateway does not start it, and refuses the calls of one that is running."
	}
	return "A server that is not approved keeps running under its local policy, and the fleet page marks it."
}

// A Use sums up the machines that have a server.
type Use struct {
	Identifier  string `json:"identifier"`
	Machines    int    `json:"machines"`
	Unprotected int    `json:"unprotected"` // machines on which no policy is enforced for it
	WorstGrade  string `json:"worst_grade"` // of those that are known
}
