// Package team is the console's domain: people, their organizations, and the servers, policies and
// grants that an organization holds. It does no I/O.
package team

import (
	"errors"
	"slices"
	"time"
)

// ErrTaken means that a name or an address is in use already.
var ErrTaken = errors.New("it is taken")

// A User is a person who can sign in.
type User struct {
	ID       string    `json:"id"`
	Email    string    `json:"email"`
	Name     string    `json:"name"`
	Operator bool      `json:"operator"` // runs the installation, which gives no place in any organization
	Created  time.Time `json:"created"`

	Password string `json:"-"` // a hash; empty if they have no password
	Subject  string `json:"-"` // who they are at the OpenID provider; empty if not linked
}

// An Organization owns servers, and keeps them from all but its members.
type Organization struct {
	ID      string `json:"id"` // in addresses and the audit log; it never changes
	Name    string `json:"name"`
	Webhook string `json:"-"` // a sealed URL, or empty
	// OthersApprove keeps people from approving their own calls.
	OthersApprove bool `json:"-"`
}

// A Role is what a member may do. Each includes the ones before it.
type Role string

// The roles.
const (
	Viewer  Role = "viewer"
	Manager Role = "policy-manager"
	Admin   Role = "admin"
)

// Roles returns every role, weakest first.
func Roles() []Role { return []Role{Viewer, Manager, Admin} }

// ParseRole reads a role's name.
func ParseRole(name string) (Role, error) {
	if !slices.Contains(Roles(), Role(name)) {
		return "", Invalid("role", "The role must be viewer, policy-manager or admin.")
	}
	return Role(name), nil
}

// Includes reports whether r may do all that other may.
func (r Role) Includes(other Role) bool {
	needed := slices.Index(Roles(), other)
	return needed >= 0 && slices.Index(Roles(), r) >= needed
}

// A Member is a user in one organization.
type Member struct {
	ID    string `json:"id"`
	Email string `json:"email"`
	Name  string `json:"name"`
	Role  Role   `json:"role"`
}

// A Membership is an organization of one user.
type Membership struct {
	Organization
	Role     Role `json:"role"`
	Admitted bool `json:"-"` // see [Person]
}

// An Event records one administrative change. It never holds a secret.
type Event struct {
	ID           int64     `json:"id"`
	Time         time.Time `json:"time"`
	Organization string    `json:"organization,omitempty"` // empty for accounts and the installation
	Actor        string    `json:"actor"`
	Action       string    `json:"action"` // such as "grant.revoke"
	Summary      string    `json:"summary"`
	Routine      bool      `json:"-"` // it only renews what was so before, and is not recorded
}
