package console

import (
	"cmp"
	"slices"

	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	screens "github.com/toolward/toolward/templates/console"
)

// reach returns all through which the request's server can be used: its active grants, and then its groups.
func (r *request) reach(t *teamdb.Store) (screens.Reach, error) {
	grants, grantsErr := t.Grants(r.ctx, r.server.ID)
	grants = slices.DeleteFunc(grants, func(g team.Grant) bool { return !g.Active(r.now()) })
	groups, err := t.Groups(r.ctx, r.org.ID)
	for _, g := range groups {
		for _, a := range g.Servers {
			if a.ServerID == r.server.ID {
				grants = append(grants, team.Grant{Name: g.Name, Group: g.Name, Policy: a.Policy, Observe: a.Observe})
			}
		}
	}
	return grants, cmp.Or(grantsErr, err)
}

// memberGrants returns, by server id, the grants that stand for members on the servers that their groups give them.
func (r *request) memberGrants() (map[string][]team.Grant, error) {
	groups, groupsErr := r.teams.Groups(r.ctx, r.org.ID)
	people, err := r.teams.People(r.ctx, r.org.ID)
	grants := map[string][]team.Grant{}
	for _, p := range people {
		for _, ruling := range p.Rulings(groups, r.now()) {
			if ruling.Opens() {
				grants[ruling.ServerID] = append(grants[ruling.ServerID], p.Grant(ruling.Assignment))
			}
		}
	}
	return grants, cmp.Or(groupsErr, err)
}

// addressesIn returns the names under which a group's members stand in the log, or nil if no group is named.
func (r *request) addressesIn(group string) ([]string, error) {
	if group == "" {
		return nil, nil
	}
	groups, groupsErr := r.teams.Groups(r.ctx, r.org.ID)
	people, err := r.teams.People(r.ctx, r.org.ID)
	i := slices.IndexFunc(groups, func(g team.Group) bool { return g.Name == group })
	if err = cmp.Or(groupsErr, err); err != nil || i < 0 {
		return nil, cmp.Or(err, team.Invalid("group", "There is no group with this name."))
	}
	addresses := []string{}
	for _, m := range r.roster(groups[i], people).Members {
		addresses = append(addresses, m.Email)
	}
	return addresses, nil
}
