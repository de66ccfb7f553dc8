package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	screens "github.com/toolward/toolward/templates/console"
)

func (r *request) providerTerms() screens.ProviderTerms {
	return screens.ProviderTerms{Present: r.OpenID.Issuer != "", Shared: r.OpenID.shares(r.org.ID), Claim: r.OpenID.groupsClaim(), Lifetime: r.OpenID.groupsLifetime()}
}

// roster returns a group with those who are known to be in it.
func (r *request) roster(g team.Group, people []team.Person) screens.Roster {
	out := screens.Roster{Group: g}
	for _, p := range people {
		if basis := p.In(g, r.now()); basis != "" && basis != team.Unconfirmed {
			out.Members = append(out.Members, screens.GroupMember{Member: p.Member, Basis: basis})
		}
	}
	return out
}

func listGroups(r *request) (out screens.GroupList, err error) {
	groups, groupsErr := r.teams.Groups(r.ctx, r.org.ID)
	people, err := r.teams.People(r.ctx, r.org.ID)
	for _, g := range groups {
		out.Groups = append(out.Groups, screens.GroupSummary{Group: g, Size: len(r.roster(g, people).Members)})
	}
	out.Provider = r.providerTerms()
	return out, cmp.Or(groupsErr, err)
}

func showGroup(r *request) (out screens.GroupDetail, err error) {
	groups, i, err := r.findGroup(r.teams)
	if err != nil {
		return out, err
	}
	people, peopleErr := r.teams.People(r.ctx, r.org.ID)
	servers, serversErr := r.teams.Servers(r.ctx, r.org.ID)
	policies, err := r.teams.PolicyNames(r.ctx, r.org.ID)
	return screens.GroupDetail{
		Roster: r.roster(groups[i], people), Position: i + 1, People: people, AllServers: servers, Policies: policies, Provider: r.providerTerms(),
	}, cmp.Or(peopleErr, serversErr, err)
}

// follow has a group take its members from one of the provider's, or from none, and says so.
func (r *request) follow(g *team.Group, providerGroup string, admits bool) (_ string, err error) {
	if g.ProviderGroup, err = team.ParseProviderGroup(providerGroup); err != nil {
		return "", err
	}
	switch g.Admits = admits; {
	case g.ProviderGroup == "" && admits:
		return "", team.Invalid("provider_group", "Name the provider's group whose people are to be admitted.")
	case g.ProviderGroup == "":
		return "It follows no group of the provider.", nil
	case !r.OpenID.shares(r.org.ID):
		return "", echo.NewHTTPError(http.StatusForbidden, "This organization cannot use the provider's groups. The operator can allow it with --oidc-groups-for "+r.org.ID+".")
	}
	return fmt.Sprintf("It follows the provider's group %q, with admission %s.", g.ProviderGroup, onOff(admits)), nil
}

func createGroup(r *request, in struct {
	Name          string `json:"name"`
	ProviderGroup string `json:"provider_group"`
	Admits        bool   `json:"admits"`
},
) (g team.Group, err error) {
	if g.Name, err = team.ParseHandle("name", in.Name); err != nil {
		return g, err
	}
	follows, err := r.follow(&g, in.ProviderGroup, in.Admits)
	if err != nil {
		return g, err
	}
	r.next = r.fill(groupsPage) + "/" + g.Name
	err = r.change("group.create", "Made the group "+g.Name+". "+follows, func(t *teamdb.Store) error { return t.AddGroup(r.ctx, r.org.ID, g) })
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

// editOwnGroup is editGroup for what cannot be done to the group of everyone.
func (r *request) editOwnGroup(name string, f func(*teamdb.Store, team.Group) (string, error)) error {
	if r.Param("group") == team.Everyone {
		return conflict("The group " + team.Everyone + " always holds all members, and comes last. Only its servers can be changed.")
	}
	return r.editGroup(name, f)
}

func changeGroup(r *request, in struct {
	ProviderGroup *string `json:"provider_group"`
	Admits        *bool   `json:"admits"`
},
) (changed team.Group, err error) {
	r.next = r.fill(groupPage) + "?done=saved"
	err = r.editOwnGroup("group.change", func(t *teamdb.Store, g team.Group) (string, error) {
		follows, err := r.follow(&g, *cmp.Or(in.ProviderGroup, &g.ProviderGroup), *cmp.Or(in.Admits, &g.Admits))
		if err != nil {
			return "", err
		}
		changed = g
		return "Changed the group " + g.Name + ". " + follows, t.UpdateGroup(r.ctx, r.org.ID, g)
	})
	return changed, err
}

func moveGroup(r *request, in struct {
	Position int `json:"position"` // from 1
},
) (none, error) {
	return none{}, r.editOwnGroup("group.move", func(t *teamdb.Store, g team.Group) (string, error) {
		groups, i, err := r.findGroup(t)
		if err != nil {
			return "", err
		} else if last := len(groups) - 1; in.Position < 1 || in.Position > last {
			return "", team.Invalid("position", "Give a position from 1 to %d.", last)
		}
		groups = slices.Insert(slices.Delete(groups, i, i+1), in.Position-1, g)
		return fmt.Sprintf("Moved the group %s to position %d, before %s.", g.Name, in.Position, groups[in.Position].Name), t.OrderGroups(r.ctx, r.org.ID, groups)
	})
}

func deleteGroup(r *request, _ none) (none, error) {
	r.next = r.fill(groupsPage)
	return none{}, r.editOwnGroup("group.delete", func(t *teamdb.Store, g team.Group) (string, error) {
		return "Deleted the group " + g.Name + ".", t.DeleteGroup(r.ctx, r.org.ID, g.Name)
	})
}

type memberInput struct {
	Email string `json:"email"`
}

func (r *request) namedMember(t *teamdb.Store, in memberInput) (team.Person, error) {
	p, err := t.Person(r.ctx, r.org.ID, strings.ToLower(strings.TrimSpace(in.Email)))
	if errors.Is(err, db.ErrNotFound) {
		err = team.Invalid("email", "Give the address of a member of this organization.")
	}
	return p, err
}

func addToGroup(r *request, in memberInput) (none, error) {
	return none{}, r.editOwnGroup("group.add", func(t *teamdb.Store, g team.Group) (string, error) {
		p, err := r.namedMember(t, in)
		if err != nil {
			return "", err
		}
		if err = t.AddToGroup(r.ctx, r.org.ID, g.Name, p.ID); errors.Is(err, team.ErrTaken) {
			return "", conflict(p.Email + " is in this group already.")
		}
		return fmt.Sprintf("Added %s to the group %s.", p.Email, g.Name), err
	})
}

func removeFromGroup(r *request, in memberInput) (none, error) {
	return none{}, r.editOwnGroup("group.remove", func(t *teamdb.Store, g team.Group) (string, error) {
		p, err := r.namedMember(t, in)
		if err != nil {
			return "", err
		}
		if err = t.RemoveFromGroup(r.ctx, r.org.ID, g.Name, p.ID); errors.Is(err, db.ErrNotFound) {
			return "", conflict(p.Email + " was not added to this group here. If the provider has them in it, change that at the provider.")
		}
		return fmt.Sprintf("Took %s out of the group %s.", p.Email, g.Name), err
	})
}

// assign stores the terms on which a group has the request's server, and says what they are.
func (r *request) assign(t *teamdb.Store, a team.Assignment) (string, error) {
	if err := r.checkPolicy(t, a.Policy); err != nil {
		return "", err
	}
	summary := fmt.Sprintf("Gave the group %s the server %s: policy %s, observe-only %s.", a.Group, a.Server, a.Policy, onOff(a.Observe))
	if a.Policy == "" {
		summary = fmt.Sprintf("Kept the server %s from the group %s.", a.Server, a.Group)
	}
	return summary, t.Assign(r.ctx, r.org.ID, a)
}

func assignServer(r *request, in struct {
	Server  string `json:"server"`
	Policy  string `json:"policy"`
	Observe bool   `json:"observe"`
},
) (a team.Assignment, err error) {
	if !r.json && in.Policy == "" { // a form offers each server with each of its policies, as one choice
		in.Server, in.Policy, _ = strings.Cut(in.Server, "/")
	}
	err = r.editGroup("group.assign", func(t *teamdb.Store, g team.Group) (_ string, err error) {
		if r.server, err = t.ServerByName(r.ctx, r.org.ID, in.Server); errors.Is(err, db.ErrNotFound) {
			return "", team.Invalid("server", "Give the name of one of this organization's servers.")
		} else if err != nil {
			return "", err
		}
		a = team.Assignment{Group: g.Name, ServerID: r.server.ID, Server: r.server.Name, Policy: in.Policy, Observe: in.Observe}
		return r.assign(t, a)
	})
	return a, err
}

// editAssignment is editGroup for the terms on which the group has the server that the path names.
func (r *request) editAssignment(name string, f func(*teamdb.Store, team.Assignment) (string, error)) error {
	return r.editGroup(name, func(t *teamdb.Store, g team.Group) (string, error) {
		i := slices.IndexFunc(g.Servers, func(a team.Assignment) bool { return a.ServerID == r.server.ID })
		if i < 0 {
			return "", conflict("The group " + g.Name + " does not have this server.")
		}
		return f(t, g.Servers[i])
	})
}

func changeAssignment(r *request, in struct {
	Policy  *string `json:"policy"`
	Observe *bool   `json:"observe"`
},
) (changed team.Assignment, err error) {
	r.next = r.fill(groupPage) + "?done=saved"
	err = r.editAssignment("group.assign", func(t *teamdb.Store, a team.Assignment) (string, error) {
		a.Policy, a.Observe = *cmp.Or(in.Policy, &a.Policy), *cmp.Or(in.Observe, &a.Observe)
		changed = a
		return r.assign(t, a)
	})
	return changed, err
}

func unassignServer(r *request, _ none) (none, error) {
	return none{}, r.editAssignment("group.unassign", func(t *teamdb.Store, a team.Assignment) (string, error) {
		return fmt.Sprintf("Took the server %s from the group %s.", a.Server, a.Group), t.Unassign(r.ctx, r.org.ID, a.Group, a.ServerID)
	})
}
