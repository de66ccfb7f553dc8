package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/laptop"
	"github.com/toolward/toolward/internal/text/plain"
	screens "github.com/toolward/toolward/templates/console"
)

const (
	fleetPage    = orgPage + "/fleet"
	approvedPage = orgPage + "/approved"

	machinesPerPage = 25
	maxUses         = 2000
)

// ownOnly returns the user whose machines a member may see, or nothing if they may see all.
func (r *request) ownOnly() string {
	if r.org.Role.Includes(team.Manager) {
		return ""
	}
	return r.user.ID
}

func listMachines(r *request) (out screens.MachineList, err error) {
	out = screens.MachineList{Console: r.absolute(""), Query: plain.Clip(strings.TrimSpace(r.QueryParam("q")), team.MaxIdentifier), Offset: int(min(r.number("offset"), 1<<30)), Size: machinesPerPage}
	standing, err := r.Hub.Standing(r.ctx, r.org.ID)
	if err != nil {
		return out, err
	}
	machines, err := r.teams.Machines(r.ctx, teamdb.MachineFilter{Organization: r.org.ID, User: r.ownOnly(), Text: out.Query, Offset: out.Offset, Limit: machinesPerPage + 1})
	if len(machines) > machinesPerPage {
		machines, out.Next = machines[:machinesPerPage], out.Offset+machinesPerPage
	}
	for _, m := range machines {
		shown := screens.ShownMachine{Machine: m}
		for _, s := range m.Servers {
			s.Protection = standing.Protection(s)
			shown.Servers = append(shown.Servers, screens.ShownServer{Installed: s, Status: standing.Status(s)})
		}
		out.Machines = append(out.Machines, shown)
	}
	return out, err
}

// removeMachine is for an admin, and for the machine's owner.
func removeMachine(r *request, _ none) (none, error) {
	m, err := r.teams.Machine(r.ctx, r.org.ID, r.Param("id"))
	if err != nil || m.User != r.user.ID && r.org.Role != team.Admin {
		return none{}, cmp.Or(err, db.ErrNotFound)
	}
	return none{}, r.endMachine(r.ctx, m, r.user.Email)
}

func listApproved(r *request) (out screens.ApprovedList, err error) {
	standing, standingErr := r.Hub.Standing(r.ctx, r.org.ID)
	uses, usesErr := r.teams.Uses(r.ctx, r.org.ID, r.ownOnly(), maxUses)
	servers, err := r.teams.Servers(r.ctx, r.org.ID)
	out.Standing = standing
	out.Unlisted = slices.DeleteFunc(uses, func(u team.Use) bool { return standing.Of(u.Identifier).Status != team.Unlisted })
	for _, s := range servers {
		if s.Kind == team.Laptop {
			out.LaptopServers = append(out.LaptopServers, s.Name)
		}
	}
	return out, cmp.Or(standingErr, usesErr, err)
}

func askFor(r *request, in laptop.ServerRequest) (team.Listed, error) {
	return r.askForServer(r.ctx, r.org.ID, r.user.Email, in)
}

// errListed ends a change that would change nothing.
var errListed = errors.New("it is approved or asked for already")

// askForServer records a member's request. For a server that is approved or asked for already, it changes nothing.
func (c *console) askForServer(ctx context.Context, organization, person string, in laptop.ServerRequest) (team.Listed, error) {
	id, idErr := team.ParseIdentifier(in.Identifier)
	reason, reasonErr := team.ParseRemark("reason", in.Reason)
	standing, err := c.Hub.Standing(ctx, organization)
	l := standing.Of(id)
	if err = cmp.Or(err, idErr, reasonErr); err != nil || l.Status == team.Approved {
		return l, err
	}
	event := &team.Event{Organization: organization, Actor: person, Action: "list.ask", Summary: fmt.Sprintf("Asked for the server %s.", id)}
	err = c.commit(ctx, event, func(t *teamdb.Store) (err error) {
		if l, err = t.Listed(ctx, organization, id); err != nil || l.Status == team.Approved || l.Status == team.Asked {
			return cmp.Or(err, errListed)
		}
		l = team.Listed{Identifier: id, Status: team.Asked, AskedBy: person, Reason: reason}
		return t.List(ctx, organization, &l)
	})
	if errors.Is(err, errListed) {
		return l, nil
	} else if err == nil {
		c.Hub.AnnounceRequest(organization, l)
	}
	return l, err
}

// answerFor approves or declines a server, whether or not anyone asked for it.
func answerFor(r *request, in struct {
	Identifier string `json:"identifier"`
	Decision   string `json:"decision"`
	Server     string `json:"server"`
	Note       string `json:"note"`
},
) (l team.Listed, err error) {
	id, idErr := team.ParseIdentifier(in.Identifier)
	note, noteErr := team.ParseRemark("note", in.Note)
	status, verb := team.Approved, "Approved"
	if err := cmp.Or(idErr, noteErr); err != nil {
		return l, err
	} else if in.Decision == "decline" {
		status, verb, in.Server = team.Declined, "Declined", ""
	} else if in.Decision != "approve" {
		return l, team.Invalid("decision", "The decision must be approve or decline.")
	}
	summary := fmt.Sprintf("%s the server %s.", verb, id)
	if in.Server != "" {
		summary += " It takes the policies of " + in.Server + "."
	}
	err = r.change("list."+in.Decision, summary, func(t *teamdb.Store) (err error) {
		var managed team.Server
		if in.Server != "" {
			if managed, err = t.ServerByName(r.ctx, r.org.ID, in.Server); errors.Is(err, db.ErrNotFound) || err == nil && managed.Kind != team.Laptop {
				return team.Invalid("server", "Name a server that is registered as running on laptops.")
			} else if err != nil {
				return err
			}
		}
		if l, err = t.Listed(r.ctx, r.org.ID, id); err != nil {
			return err
		}
		l.Status, l.Server, l.ServerID, l.AnsweredBy, l.Note = status, managed.Name, managed.ID, r.user.Email, note
		return t.List(r.ctx, r.org.ID, &l)
	})
	return l, err
}

func unlist(r *request, in struct {
	Identifier string `json:"identifier"`
},
) (none, error) {
	id, err := team.ParseIdentifier(in.Identifier)
	if err != nil {
		return none{}, err
	}
	return none{}, r.change("list.remove", fmt.Sprintf("Took the server %s off the list.", id), func(t *teamdb.Store) error {
		return t.Unlist(r.ctx, r.org.ID, id)
	})
}

func setBlocking(r *request, in struct {
	Unapproved string `json:"unapproved"`
},
) (none, error) {
	if in.Unapproved != "mark" && in.Unapproved != "block" {
		return none{}, team.Invalid("unapproved", "Choose mark or block.")
	}
	return none{}, r.change("list.settings", "Chose to "+in.Unapproved+" the servers that are not approved.", func(t *teamdb.Store) error {
		return t.SetBlockUnapproved(r.ctx, r.org.ID, in.Unapproved == "block")
	})
}
