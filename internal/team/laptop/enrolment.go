package laptop

import "github.com/toolward/toolward/internal/team"

// The console's routes for enrolled machines. Each takes a POST of JSON, and all but the first a machine's token.
const (
	// Enrolment is also an OAuth resource. With a person's access token, an EnrolRequest gives Enrolled.
	Enrolment = string(team.Enrolment)

	PathStanding  = "/standing"  // gives the team.Standing
	PathInventory = "/inventory" // takes a team.Inventory
	PathRequest   = "/request"   // a ServerRequest gives the team.Listed
	PathLeave     = "/leave"     // ends the machine's token
)

// ServerHeader names, by its id, the server that a request under [Prefix] with a machine's token is about.
const ServerHeader = "Toolward-Server"

// An EnrolRequest names a machine.
type EnrolRequest struct {
	Name string `json:"name"`
}

// Enrolled is what a machine is given, once.
type Enrolled struct {
	Machine      string `json:"machine"` // its id
	Organization string `json:"organization"`
	Person       string `json:"person"`
	Token        string `json:"token"`
}

// A ServerRequest asks for a server to be approved.
type ServerRequest struct {
	Identifier string `json:"identifier"`
	Reason     string `json:"reason"`
}

// Stripped returns a standing as one member's machine may keep it: without what others asked for and were told.
func Stripped(s team.Standing, person string) team.Standing {
	servers := make([]team.Listed, len(s.Servers))
	for i, l := range s.Servers {
		servers[i] = team.Listed{Identifier: l.Identifier, Status: l.Status, Server: l.Server, ServerID: l.ServerID}
		if l.AskedBy == person {
			servers[i].Note = l.Note
		}
	}
	return team.Standing{BlockUnapproved: s.BlockUnapproved, Servers: servers}
}
