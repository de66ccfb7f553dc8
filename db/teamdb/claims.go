package teamdb

import (
	"context"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
)

// SetClaim stores what the provider has said of a member's groups.
func (t *Store) SetClaim(ctx context.Context, organization, user string, c team.Claim) error {
	return t.touch(ctx, db.ErrNotFound, "UPDATE members SET claimed_groups = $3, claim_complete = $4, claim_expires = $5 WHERE organization = $1 AND user_id = $2",
		organization, user, db.JSON(&c.Groups), c.Complete, db.MillisOf(c.Expires))
}

// Admit makes a user a viewer for as long as the provider has them in a group that admits.
func (t *Store) Admit(ctx context.Context, organization, user string) error {
	return t.touch(ctx, team.ErrTaken, "INSERT INTO members (organization, user_id, role, admitted) VALUES ($1, $2, $3, TRUE) ON CONFLICT DO NOTHING", organization, user, string(team.Viewer))
}

// WasRemoved reports whether an organization has removed someone with a user's address or identity, and has not had them back.
func (t *Store) WasRemoved(ctx context.Context, organization string, u team.User) (bool, error) {
	return db.Column[bool](t.q.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM removed_members WHERE organization = $1 AND (email = $2 OR subject = $3 AND subject <> ''))",
		organization, db.Text(u.Email), db.Text(u.Subject)))
}

func (t *Store) noteRemoval(ctx context.Context, organization, user string) error {
	return t.exec(ctx, `INSERT INTO removed_members (organization, email, subject) SELECT o.id, u.email, u.subject FROM organizations o, users u WHERE o.id = $1 AND u.id = $2
		ON CONFLICT (organization, email) DO UPDATE SET subject = excluded.subject`, organization, user)
}

func (t *Store) forgetRemoval(ctx context.Context, organization, user string) error {
	return t.exec(ctx, "DELETE FROM removed_members WHERE organization = $1 AND email = (SELECT email FROM users WHERE id = $2)", organization, user)
}

// Standing returns a member with their organization's groups, which together say what the member may use.
func (t *Store) Standing(ctx context.Context, organization, idOrEmail string) (team.Person, []team.Group, error) {
	person, err := t.Person(ctx, organization, idOrEmail)
	if err != nil {
		return person, nil, err
	}
	groups, err := t.Groups(ctx, organization)
	return person, groups, err
}

// ActiveMemberships is Memberships without those that are [team.Person.Suspended].
func (t *Store) ActiveMemberships(ctx context.Context, user string) (active []team.Membership, err error) {
	all, err := t.Memberships(ctx, user)
	for _, m := range all {
		if m.Admitted {
			if person, groups, err := t.Standing(ctx, m.ID, user); err != nil {
				return nil, err
			} else if person.Suspended(groups, t.now()) {
				continue
			}
		}
		active = append(active, m)
	}
	return active, err
}
