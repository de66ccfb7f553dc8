package teamdb

import (
	"context"
	"errors"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
)

const selectUsers = "SELECT id, email, name, operator, password, subject, created FROM users "

func scanUser(row db.Scanner) (u team.User, err error) {
	err = row.Scan(&u.ID, &u.Email, &u.Name, &u.Operator, &u.Password, &u.Subject, db.ScanMillis(&u.Created))
	return u, err
}

// AddUser stores a new user, and sets their id.
func (t *Store) AddUser(ctx context.Context, u *team.User) error {
	u.ID, u.Created = team.NewID(), t.stamp().Time()
	return t.touch(ctx, team.ErrTaken, `INSERT INTO users (id, email, name, operator, password, subject, created)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		u.ID, db.Text(u.Email), db.Text(u.Name), u.Operator, u.Password, db.Text(u.Subject), db.MillisOf(u.Created))
}

// User returns the user with an id.
func (t *Store) User(ctx context.Context, id string) (team.User, error) {
	return scanUser(t.q.QueryRow(ctx, selectUsers+"WHERE id = $1", db.Text(id)))
}

// UserByEmail returns the user with an address, which is in lower case.
func (t *Store) UserByEmail(ctx context.Context, email string) (team.User, error) {
	return scanUser(t.q.QueryRow(ctx, selectUsers+"WHERE email = $1", db.Text(email)))
}

// UserBySubject returns the user who is linked to an identity at the OpenID provider.
func (t *Store) UserBySubject(ctx context.Context, subject string) (team.User, error) {
	return scanUser(t.q.QueryRow(ctx, selectUsers+"WHERE subject = $1 AND subject <> ''", db.Text(subject)))
}

// Users returns every user, by address.
func (t *Store) Users(ctx context.Context) ([]team.User, error) {
	return db.Collect(ctx, t.q, scanUser, selectUsers+"ORDER BY email")
}

// HasOperator reports whether the installation has been set up.
func (t *Store) HasOperator(ctx context.Context) (bool, error) {
	return db.Column[bool](t.q.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM users WHERE operator)"))
}

// SetPassword replaces a user's password hash, and ends what the old one could have been used to get:
// their sessions, their personal tokens, their clients' connections and their links to reset it.
func (t *Store) SetPassword(ctx context.Context, user, hash string) error {
	if err := t.exec(ctx, "UPDATE users SET password = $2 WHERE id = $1", user, hash); err != nil {
		return err
	}
	if err := t.endConnections(ctx, "user_id = $1", user); err != nil {
		return err
	} else if err := t.endsAccessIf(ctx, "SELECT 1 FROM tokens k WHERE user_id = $1 AND "+isMachine, user); err != nil {
		return err
	}
	return errors.Join(t.DeleteTokens(ctx, team.ForSession, user), t.DeleteTokens(ctx, team.ForScripts, user), t.DeleteTokens(ctx, team.ForReset, user),
		t.DeleteTokens(ctx, team.ForMachine, user))
}

// SetSubject links a user to an identity at the OpenID provider.
func (t *Store) SetSubject(ctx context.Context, user, subject string) error {
	return t.exec(ctx, "UPDATE users SET subject = $2 WHERE id = $1", user, db.Text(subject))
}

// DeleteUser removes a user from every organization, as RemoveMember does, and then their account.
func (t *Store) DeleteUser(ctx context.Context, user string) error {
	memberships, err := t.Memberships(ctx, user)
	if err != nil {
		return err
	}
	for _, m := range memberships {
		if err := t.RemoveMember(ctx, m.ID, user); err != nil {
			return err
		}
	}
	if err := t.exec(ctx, "DELETE FROM tokens WHERE user_id = $1", user); err != nil {
		return err
	}
	return t.exec(ctx, "DELETE FROM users WHERE id = $1", user)
}

// AddOrganization stores a new organization with its first admin. Its id is made from its name.
func (t *Store) AddOrganization(ctx context.Context, name, admin string) (team.Organization, error) {
	const insert = "INSERT INTO organizations (id, name, webhook) VALUES ($1, $2, '') ON CONFLICT DO NOTHING"
	o := team.Organization{ID: team.Slug(name), Name: name}
	if err := t.checkCapacity(ctx, organizationsOfUser, admin); err != nil {
		return o, err
	}
	err := team.ErrTaken
	if o.ID != "" {
		err = t.touch(ctx, team.ErrTaken, insert, o.ID, db.Text(name))
	}
	if errors.Is(err, team.ErrTaken) {
		o.ID = team.Slug(name+"-org") + "-" + team.NewID()[:6]
		err = t.touch(ctx, team.ErrTaken, insert, o.ID, db.Text(name))
	}
	if err != nil {
		return o, err
	}
	return o, t.AddMember(ctx, o.ID, admin, team.Admin)
}

// Organization returns the organization with an id.
func (t *Store) Organization(ctx context.Context, id string) (o team.Organization, err error) {
	err = t.q.QueryRow(ctx, "SELECT id, name, webhook, others_approve FROM organizations WHERE id = $1", db.Text(id)).Scan(&o.ID, &o.Name, &o.Webhook, &o.OthersApprove)
	return o, err
}

// SetOthersApprove sets whether an organization keeps people from approving their own calls.
func (t *Store) SetOthersApprove(ctx context.Context, organization string, required bool) error {
	return t.exec(ctx, "UPDATE organizations SET others_approve = $2 WHERE id = $1", organization, required)
}

// SetWebhook replaces an organization's sealed webhook.
func (t *Store) SetWebhook(ctx context.Context, organization, sealed string) error {
	return t.exec(ctx, "UPDATE organizations SET webhook = $2 WHERE id = $1", organization, sealed)
}

// Memberships returns a user's organizations, by id.
func (t *Store) Memberships(ctx context.Context, user string) ([]team.Membership, error) {
	return db.Collect(ctx, t.q, func(row db.Scanner) (m team.Membership, err error) {
		err = row.Scan(&m.ID, &m.Name, &m.Webhook, &m.OthersApprove, &m.Role, &m.Admitted)
		return m, err
	}, "SELECT o.id, o.name, o.webhook, o.others_approve, m.role, m.admitted FROM members m JOIN organizations o ON o.id = m.organization WHERE m.user_id = $1 ORDER BY o.id", user)
}

// Members returns an organization's members, by address.
func (t *Store) Members(ctx context.Context, organization string) ([]team.Member, error) {
	return db.Collect(ctx, t.q, func(row db.Scanner) (m team.Member, err error) {
		err = row.Scan(&m.ID, &m.Email, &m.Name, &m.Role)
		return m, err
	}, "SELECT u.id, u.email, u.name, m.role FROM members m JOIN users u ON u.id = m.user_id WHERE m.organization = $1 ORDER BY u.email", organization)
}

// AddMember gives a user a place in an organization.
func (t *Store) AddMember(ctx context.Context, organization, user string, role team.Role) error {
	if err := t.forgetRemoval(ctx, organization, user); err != nil {
		return err
	}
	return t.touch(ctx, team.ErrTaken, "INSERT INTO members (organization, user_id, role) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", organization, user, string(role))
}

// SetRole changes a member's role. One who is no longer an admin loses the invitations that they sent.
// An admin's place does not rest on the provider, which could otherwise leave an organization with none.
func (t *Store) SetRole(ctx context.Context, organization, user string, role team.Role) error {
	err := t.touch(ctx, db.ErrNotFound, "UPDATE members SET role = $3, admitted = admitted AND $4 WHERE organization = $1 AND user_id = $2", organization, db.Text(user), string(role), role != team.Admin)
	if err != nil || role == team.Admin {
		return err
	}
	return t.exec(ctx, "DELETE FROM tokens WHERE organization = $1 AND user_id = $2", organization, user)
}

// RemoveMember takes a user out of an organization, ends their clients' connections to it, revokes the grants that they hold there,
// withdraws the invitations that they sent or were sent, and bars their sessions and tokens from it for good.
func (t *Store) RemoveMember(ctx context.Context, organization, user string) error {
	const email = "(SELECT email FROM users WHERE id = $2)"
	if err := t.touch(ctx, db.ErrNotFound, "DELETE FROM members WHERE organization = $1 AND user_id = $2", organization, db.Text(user)); err != nil {
		return err
	}
	t.endsAccess()
	if err := t.endConnections(ctx, "organization = $1 AND user_id = $2", organization, user); err != nil {
		return err
	}
	if err := t.noteRemoval(ctx, organization, user); err != nil {
		return err
	}
	if err := t.withdrawWhere(ctx, "organization = $1 AND grant_name = "+email, organization, user); err != nil { // the calls that they made through groups
		return err
	}
	if err := t.exec(ctx, "DELETE FROM tokens WHERE organization = $1 AND (user_id = $2 OR name = "+email+")", organization, user); err != nil {
		return err
	}
	if err := t.exec(ctx, "UPDATE tokens SET barred = barred || $1 WHERE user_id = $2", " "+organization, user); err != nil {
		return err
	}
	if err := t.withdrawApprovals(ctx, "s.organization = $1 AND g.holder = "+email, organization, user); err != nil {
		return err
	}
	return t.exec(ctx, "UPDATE grants SET revoked = $3 WHERE revoked = 0 AND holder = "+email+
		" AND server IN (SELECT id FROM team_servers WHERE organization = $1)", organization, user, t.stamp())
}
