package team

import "time"

// An Account is one member's own login or key to a server.
type Account struct {
	ID      string // new each time that it is connected
	Server  string // its id
	User    string // their id
	Secret  string // sealed
	Created time.Time
}

// An AccountGrant is a bearer grant as its holder sees it. An admin has seen its token, so it acts as them only if they allow that.
type AccountGrant struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Allowed bool   `json:"allowed"` // it may use their account
}

// ReviewKind is the kind by whose rules the server's definitions are reviewed. Each person's account may be
// shown other tools, as each laptop may, so no one list speaks for such a server.
func (s Server) ReviewKind() Kind {
	if s.Personal {
		return Laptop
	}
	return s.Kind
}
