package team

import (
	"cmp"
	"errors"
	"time"
)

// ErrStale means that a policy has a newer version than the one that an edit started from.
var ErrStale = errors.New("the policy has changed since")

// A Version is one saved state of one of a server's policies. The latest is in force.
type Version struct {
	Policy  string    `json:"name"`
	Number  int       `json:"version"` // from 1
	Text    string    `json:"text"`    // as it was written, with its comments
	Author  string    `json:"author"`
	Note    string    `json:"note,omitempty"`
	Created time.Time `json:"created"`
}

// A Grant lets the holder of a bearer token use one server under one policy.
type Grant struct {
	ID      string    `json:"id"`
	Server  string    `json:"-"`      // its id
	Name    string    `json:"name"`   // unique among the server's grants that are not revoked
	Policy  string    `json:"policy"` // a name; with none, nothing is allowed
	Holder  string    `json:"holder"` // a member's address; empty for an agent that belongs to nobody
	Observe bool      `json:"observe"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"` // the zero time is never
	Revoked time.Time `json:"revoked,omitzero"`

	Group   string `json:"-"` // gives a member the server; empty for a grant that has a token
	Serial  string `json:"-"` // sets its counts apart from those of an earlier grant with its name
	Machine string `json:"-"` // the id of the one laptop that has used it, or SeveralMachines; empty if none has
}

// SeveralMachines is the Machine of a grant that more than one laptop has used.
const SeveralMachines = "*"

// Status is "active", "expired" or "revoked".
func (g Grant) Status(now time.Time) string {
	switch {
	case !g.Revoked.IsZero():
		return "revoked"
	case !g.Expires.IsZero() && !now.Before(g.Expires):
		return "expired"
	}
	return "active"
}

// Agent names the memory that the grant's calls are judged by: its holder's, or else that of all grants with its name and no holder.
func (g Grant) Agent() string { return cmp.Or(g.Holder, "grant "+g.Name) }

// Active reports whether the grant's token works.
func (g Grant) Active(now time.Time) bool { return g.Status(now) == "active" }
