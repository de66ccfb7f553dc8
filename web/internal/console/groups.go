package console

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
)

func createGroup(r *request, in struct {
	Name string `json:"name"`
},
) (g team.Group, err error) {
	if g.Name, err = team.ParseHandle("name", in.Name); err != nil {
		return g, err
	}
	err = r.change("group.create", "Made the group "+g.Name+".", func(t *teamdb.Store) error { return t.AddGroup(r.ctx, r.org.ID, g) })
	if errors.Is(err, team.ErrTaken) {
		return g, team.Invalid("name", "There is a group with this name already.")
	}
	return g, err
}

// findGroup returns the organization's groups, and the index of the one that the path names.
func (r *request) findGroup(t *teamdb.Store) ([]team.Group, int, error) {
	groups, err := t.Groups(r.ctx, r.org.ID)
	i := slices.IndexFunc(groups, func(g team.Group) bool { return g.Name == r.Param("group") })
	if err == nil && i < 0 {
		err = db.ErrNotFound
	}
	return groups, i, err
}

// editGroup lets f change the group that the path names. f returns what it did.
func (r *request) editGroup(name string, f func(*teamdb.Store, team.Group) (string, error)) error {
	event := &team.Event{Organization: r.org.ID, Actor: r.user.Email, Action: name}
	return r.record(event, func(t *teamdb.Store) error {
		groups, i, err := r.findGroup(t)
		if err == nil {
			event.Summary, err = f(t, groups[i])
		}
		return err
	})
}

var errEveryone = conflict("The group " + team.Everyone + " always holds all members, and comes last. Only its servers can be changed.")

func addToGroup(r *request, in struct {
	Email string `json:"email"`
},
) (none, error) {
	return none{}, r.editGroup("group.add", func(t *teamdb.Store, g team.Group) (string, error) {
		if g.Name == team.Everyone {
			return "", errEveryone
		}
		p, err := t.Person(r.ctx, r.org.ID, strings.ToLower(strings.TrimSpace(in.Email)))
		if errors.Is(err, db.ErrNotFound) {
			return "", team.Invalid("email", "Give the address of a member of this organization.")
		} else if err != nil {
			return "", err
		}
		if err = t.AddToGroup(r.ctx, r.org.ID, g.Name, p.ID); errors.Is(err, team.ErrTaken) {
			return "", conflict(p.Email + " is in this group already.")
		}
		return fmt.Sprintf("Added %s to the group %s.", p.Email, g.Name), err
	})
}

// assignServer gives a group a server.
func assignServer(r *request, in struct {
	Server  string `json:"server"`
	Policy  string `json:"policy"`
	Observe bool   `json:"observe"`
},
) (a team.Assignment, err error) {
	err = r.editGroup("group.assign", func(t *teamdb.Store, g team.Group) (_ string, err error) {
		if r.server, err = t.ServerByName(r.ctx, r.org.ID, in.Server); errors.Is(err, db.ErrNotFound) {
			return "", team.Invalid("server", "Give the name of one of this organization's servers.")
		}
		if err = cmp.Or(err, r.checkPolicy(t, in.Policy)); err != nil {
			return "", err
		}
		a = team.Assignment{Group: g.Name, ServerID: r.server.ID, Server: r.server.Name, Policy: in.Policy, Observe: in.Observe}
		return fmt.Sprintf("Gave the group %s the server %s: %s.", g.Name, a.Server, terms(team.Member{}.Grant(a))), t.Assign(r.ctx, r.org.ID, a)
	})
	return a, err
}
