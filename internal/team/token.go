package team

import (
	"crypto/rand"
	"strings"
	"time"
)

// A Purpose says what a secret is good for. It starts the secret, so that scanners can spot a leak.
type Purpose string

// The purposes.
const (
	ForGrant      Purpose = "twg"
	ForSession    Purpose = "tws"
	ForScripts    Purpose = "twp" // a personal token
	ForSetup      Purpose = "twu"
	ForInvitation Purpose = "twi"
	ForReset      Purpose = "twr"
	ForRedirect   Purpose = "two" // a sign-in that waits for the browser to come back
	ForShowing    Purpose = "twn" // admits nobody: its data is a new secret, for the one session that made it
	ForKeyCheck   Purpose = "twk" // admits nobody: its data shows which secret key is the installation's
)

// Lifetimes.
const (
	SessionLifetime    = 7 * 24 * time.Hour
	SessionIdle        = 12 * time.Hour
	InvitationLifetime = 7 * 24 * time.Hour
	LinkLifetime       = 24 * time.Hour // of a link that sets up the installation or a password
	ShowingLifetime    = 10 * time.Minute
	RedirectLifetime   = 10 * time.Minute
)

// NewSecret returns a secret, to be shown once and stored only as its [Hash].
func (p Purpose) NewSecret() string { return string(p) + "_" + rand.Text() }

// Marks reports whether a secret looks like one for this purpose.
func (p Purpose) Marks(secret string) bool { return strings.HasPrefix(secret, string(p)+"_") }

// NewID returns a public identifier.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }

// A Token is what is known about any secret but a grant's. Its purpose says which fields are set.
type Token struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"` // of a personal token; the address that an invitation is for
	Role    Role      `json:"role,omitempty"`
	Created time.Time `json:"created"`
	Used    time.Time `json:"used,omitzero"`
	Expires time.Time `json:"expires,omitzero"` // the zero time is never

	Purpose      Purpose `json:"-"`
	User         string  `json:"-"` // whom it stands for; who sent an invitation
	Organization string  `json:"-"`
	Data         string  `json:"-"` // sealed
	// Barred are the organizations that removed its user while it, or the token that made it, existed. It never acts in them again.
	Barred []string `json:"-"`
}
