package teamdb

import (
	"context"
	"strings"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
)

var groupsOfTeam = capacity{500, "SELECT count(*) FROM team_groups WHERE organization = $1 AND name <> '" + team.Everyone + "'", "An organization may have %s groups. Delete one first."}

// contested finds a server that two groups have. One of them overrules the other, and so can take access away.
const contested = "SELECT 1 FROM group_servers a JOIN group_servers b ON b.server = a.server AND b.group_name <> a.group_name WHERE a.organization = $1"

// Groups returns an organization's groups in their order, which ends with [team.Everyone], each with its servers by name.
func (t *Store) Groups(ctx context.Context, organization string) ([]team.Group, error) {
	type line struct {
		team.Group
		assignment team.Assignment
	}
	lines, err := db.Collect(ctx, t.q, func(row db.Scanner) (l line, err error) {
		a := &l.assignment
		err = row.Scan(&l.Name, &l.ProviderGroup, &l.Admits, &a.ServerID, &a.Server, &a.Policy, &a.Observe)
		a.Group = l.Name
		return l, err
	}, `SELECT g.name, g.provider_group, g.admits, coalesce(s.id, ''), coalesce(s.name, ''), coalesce(a.policy, ''), coalesce(a.observe, FALSE)
		FROM team_groups g LEFT JOIN group_servers a ON a.organization = g.organization AND a.group_name = g.name LEFT JOIN team_servers s ON s.id = a.server
		WHERE g.organization = $1 ORDER BY g.name = $2, g.position, g.name, s.name`, db.Text(organization), team.Everyone)
	var groups []team.Group
	for _, l := range append(lines, line{Group: team.Group{Name: team.Everyone}}) {
		if len(groups) == 0 || groups[len(groups)-1].Name != l.Name {
			groups = append(groups, l.Group)
		}
		if g := &groups[len(groups)-1]; l.assignment.ServerID != "" {
			g.Servers = append(g.Servers, l.assignment)
		}
	}
	return groups, err
}

// AddGroup stores a new group, with no members or servers, after all the others but [team.Everyone].
func (t *Store) AddGroup(ctx context.Context, organization string, g team.Group) error {
	if g.Name == team.Everyone {
		return team.ErrTaken
	} else if err := t.checkCapacity(ctx, groupsOfTeam, organization); err != nil {
		return err
	}
	return t.touch(ctx, team.ErrTaken, `INSERT INTO team_groups (organization, name, position, provider_group, admits)
		VALUES ($1, $2, (SELECT coalesce(max(position), 0) + 1 FROM team_groups WHERE organization = $1), $3, $4) ON CONFLICT DO NOTHING`,
		organization, g.Name, g.ProviderGroup, g.Admits)
}

// UpdateGroup stores how a group follows the provider.
func (t *Store) UpdateGroup(ctx context.Context, organization string, g team.Group) error {
	t.endsAccess()
	return t.touch(ctx, db.ErrNotFound, "UPDATE team_groups SET provider_group = $3, admits = $4 WHERE organization = $1 AND name = $2", organization, g.Name, g.ProviderGroup, g.Admits)
}

// OrderGroups puts all of an organization's groups in the order given.
func (t *Store) OrderGroups(ctx context.Context, organization string, groups []team.Group) (err error) {
	err = t.endsAccessIf(ctx, contested, organization)
	for i := 0; i < len(groups) && err == nil; i++ {
		err = t.exec(ctx, "UPDATE team_groups SET position = $3 WHERE organization = $1 AND name = $2 AND position <> $3", organization, groups[i].Name, i+1)
	}
	return err
}

// DeleteGroup removes a group with its list of members and its assignments.
func (t *Store) DeleteGroup(ctx context.Context, organization, name string) error {
	t.endsAccess()
	return t.touch(ctx, db.ErrNotFound, "DELETE FROM team_groups WHERE organization = $1 AND name = $2", organization, name)
}

// Assign gives a group a server, or changes the terms on which it has it.
func (t *Store) Assign(ctx context.Context, organization string, a team.Assignment) error {
	if err := t.exec(ctx, "INSERT INTO team_groups (organization, name, position, provider_group, admits) VALUES ($1, $2, 0, '', FALSE) ON CONFLICT DO NOTHING", organization, team.Everyone); err != nil {
		return err
	} else if err := t.endsAccessIf(ctx, "SELECT 1 FROM group_servers WHERE server = $1", a.ServerID); err != nil {
		return err
	}
	return t.exec(ctx, `INSERT INTO group_servers (organization, group_name, server, policy, observe) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (organization, group_name, server) DO UPDATE SET policy = excluded.policy, observe = excluded.observe`, organization, a.Group, a.ServerID, a.Policy, a.Observe)
}

// Unassign takes a server from a group.
func (t *Store) Unassign(ctx context.Context, organization, group, server string) error {
	t.endsAccess()
	return t.touch(ctx, db.ErrNotFound, "DELETE FROM group_servers WHERE organization = $1 AND group_name = $2 AND server = $3", organization, group, server)
}

// AddToGroup puts a member of the organization in one of its groups.
func (t *Store) AddToGroup(ctx context.Context, organization, group, user string) error {
	if err := t.endsAccessIf(ctx, contested+" AND a.group_name = $2", organization, group); err != nil {
		return err
	}
	return t.touch(ctx, team.ErrTaken, "INSERT INTO group_members (organization, group_name, user_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", organization, group, user)
}

// RemoveFromGroup undoes AddToGroup.
func (t *Store) RemoveFromGroup(ctx context.Context, organization, group, user string) error {
	t.endsAccess()
	return t.touch(ctx, db.ErrNotFound, "DELETE FROM group_members WHERE organization = $1 AND group_name = $2 AND user_id = $3", organization, group, user)
}

const selectPeople = `SELECT u.id, u.email, u.name, m.role, u.subject <> '', m.admitted, m.claimed_groups, m.claim_complete, m.claim_expires,
	coalesce((SELECT string_agg(group_name, ' ') FROM group_members g WHERE g.organization = m.organization AND g.user_id = m.user_id), '')
	FROM members m JOIN users u ON u.id = m.user_id WHERE m.organization = $1 `

func scanPerson(row db.Scanner) (p team.Person, err error) {
	var added string
	err = row.Scan(&p.ID, &p.Email, &p.Name, &p.Role, &p.Linked, &p.Admitted, db.JSON(&p.Claim.Groups), &p.Claim.Complete, db.ScanMillis(&p.Claim.Expires), &added)
	p.Added = strings.Fields(added)
	return p, err
}

// Person returns one of an organization's members, by their id or their address.
func (t *Store) Person(ctx context.Context, organization, idOrEmail string) (team.Person, error) {
	return scanPerson(t.q.QueryRow(ctx, selectPeople+"AND (u.id = $2 OR u.email = $2)", db.Text(organization), db.Text(idOrEmail)))
}

// People returns an organization's members, by address.
func (t *Store) People(ctx context.Context, organization string) ([]team.Person, error) {
	return db.Collect(ctx, t.q, scanPerson, selectPeople+"ORDER BY u.email", organization)
}

// PolicyNames returns the names of the policies of an organization's servers, by server id.
func (t *Store) PolicyNames(ctx context.Context, organization string) (map[string][]string, error) {
	pairs, err := db.Collect(ctx, t.q, func(row db.Scanner) (pair [2]string, err error) {
		err = row.Scan(&pair[0], &pair[1])
		return pair, err
	}, "SELECT DISTINCT v.server, v.name FROM policy_versions v JOIN team_servers s ON s.id = v.server WHERE s.organization = $1 ORDER BY v.name", organization)
	names := map[string][]string{}
	for _, pair := range pairs {
		names[pair[0]] = append(names[pair[0]], pair[1])
	}
	return names, err
}

// HeldGrants returns the active grants that a member holds, by server name.
func (t *Store) HeldGrants(ctx context.Context, organization, email string) ([]team.HeldGrant, error) {
	return db.Collect(ctx, t.q, func(row db.Scanner) (g team.HeldGrant, err error) {
		err = row.Scan(&g.Server, &g.Name, &g.Policy, &g.Observe)
		return g, err
	}, `SELECT s.name, g.name, g.policy, g.observe FROM grants g JOIN team_servers s ON s.id = g.server
		WHERE s.organization = $1 AND g.holder = $2 AND g.revoked = 0 AND (g.expires = 0 OR g.expires > $3) ORDER BY s.name, g.name`, organization, email, t.stamp())
}
