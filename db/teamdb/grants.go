package teamdb

import (
	"context"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
)

const selectVersions = "SELECT name, version, text, author, note, created FROM policy_versions v WHERE server = $1 "

func scanVersion(row db.Scanner) (v team.Version, err error) {
	err = row.Scan(&v.Policy, &v.Number, &v.Text, &v.Author, &v.Note, db.ScanMillis(&v.Created))
	return v, err
}

// AddVersion stores a version of a policy. Unless its number follows the latest, the error is [team.ErrStale].
func (t *Store) AddVersion(ctx context.Context, server string, v *team.Version) error {
	latest, err := db.Column[int](t.q.QueryRow(ctx, "SELECT coalesce(max(version), 0) FROM policy_versions WHERE server = $1 AND name = $2", server, v.Policy))
	if err == nil && latest == 0 {
		err = t.checkCapacity(ctx, policiesOfServer, server)
	}
	if err != nil {
		return err
	} else if v.Number != latest+1 {
		return team.ErrStale
	}
	v.Created = t.stamp().Time()
	return t.touch(ctx, team.ErrStale, `INSERT INTO policy_versions (server, name, version, text, author, note, created)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		server, v.Policy, v.Number, db.Text(v.Text), db.Text(v.Author), db.Text(v.Note), db.MillisOf(v.Created))
}

// Policies returns the latest version of each of a server's policies, by name.
func (t *Store) Policies(ctx context.Context, server string) ([]team.Version, error) {
	return db.Collect(ctx, t.q, scanVersion, selectVersions+
		"AND version = (SELECT max(version) FROM policy_versions WHERE server = v.server AND name = v.name) ORDER BY name", server)
}

// Policy returns one version of a policy, or the latest if number is 0.
func (t *Store) Policy(ctx context.Context, server, name string, number int) (team.Version, error) {
	return scanVersion(t.q.QueryRow(ctx, selectVersions+"AND name = $2 AND (version = $3 OR $3 = 0) ORDER BY version DESC LIMIT 1", server, db.Text(name), number))
}

// Versions returns a policy's versions from number down, or from the latest if number is 0.
func (t *Store) Versions(ctx context.Context, server, name string, number, limit int) ([]team.Version, error) {
	return db.Collect(ctx, t.q, scanVersion, selectVersions+"AND name = $2 AND (version <= $3 OR $3 = 0) ORDER BY version DESC LIMIT $4", server, db.Text(name), number, limit)
}

// DeletePolicy removes a policy with its history. Grants that had it are left with none.
func (t *Store) DeletePolicy(ctx context.Context, server, name string) error {
	if err := t.touch(ctx, db.ErrNotFound, "DELETE FROM policy_versions WHERE server = $1 AND name = $2", server, db.Text(name)); err != nil {
		return err
	}
	return t.exec(ctx, "UPDATE grants SET policy = '' WHERE server = $1 AND policy = $2", server, name)
}

const selectGrants = "SELECT id, server, name, policy, holder, observe, created, expires, revoked, serial, machine FROM grants "

func scanGrant(row db.Scanner) (g team.Grant, err error) {
	err = row.Scan(&g.ID, &g.Server, &g.Name, &g.Policy, &g.Holder, &g.Observe, db.ScanMillis(&g.Created), db.ScanMillis(&g.Expires), db.ScanMillis(&g.Revoked), &g.Serial, &g.Machine)
	return g, err
}

// IssueGrant stores a new grant, sets its id, and returns its token, which cannot be had again.
func (t *Store) IssueGrant(ctx context.Context, g *team.Grant) (token string, err error) {
	if err := t.checkCapacity(ctx, grantsOfServer, g.Server); err != nil {
		return "", err
	}
	g.ID, g.Created, token = team.NewID(), t.stamp().Time(), team.ForGrant.NewSecret()
	g.Serial = g.ID
	return token, t.touch(ctx, team.ErrTaken, `INSERT INTO grants (id, hash, server, name, policy, holder, observe, created, expires, revoked, serial)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 0, $1) ON CONFLICT DO NOTHING`,
		g.ID, vault.Hash(token), g.Server, g.Name, g.Policy, g.Holder, g.Observe, db.MillisOf(g.Created), db.MillisOf(g.Expires))
}

// RotateGrant gives a grant a new token, which ends the old one.
func (t *Store) RotateGrant(ctx context.Context, id string) (token string, err error) {
	if err := t.withdrawApprovals(ctx, "g.id = $1", id); err != nil {
		return "", err
	}
	t.endsAccess()
	token = team.ForGrant.NewSecret()
	return token, t.touch(ctx, db.ErrNotFound, "UPDATE grants SET hash = $2 WHERE id = $1", id, vault.Hash(token))
}

// UpdateGrant stores a grant's policy, mode, expiry and revocation.
func (t *Store) UpdateGrant(ctx context.Context, g team.Grant) error {
	if !g.Revoked.IsZero() {
		t.endsAccess()
		if err := t.withdrawApprovals(ctx, "g.id = $1", g.ID); err != nil {
			return err
		}
	}
	return t.touch(ctx, db.ErrNotFound, "UPDATE grants SET policy = $2, observe = $3, expires = $4, revoked = $5 WHERE id = $1",
		g.ID, g.Policy, g.Observe, db.MillisOf(g.Expires), db.MillisOf(g.Revoked))
}

// withdrawApprovals ends the waiting calls of the grants g, of servers s, that meet a condition. Call it before
// their tokens end: from then on a gateway on a laptop cannot withdraw them itself. An answer that no call has had yet
// is kept from any later call, which could be that of another grant with the same name.
func (t *Store) withdrawApprovals(ctx context.Context, condition string, args ...any) error {
	return t.withdrawWhere(ctx, `(organization, server, grant_name) IN (SELECT s.organization, s.name, g.name FROM grants g
			JOIN team_servers s ON s.id = g.server WHERE g.revoked = 0 AND `+condition+")", args...)
}

func (t *Store) withdrawWhere(ctx context.Context, condition string, args ...any) error {
	return t.exec(ctx, `UPDATE approvals SET status = CASE status WHEN 'pending' THEN 'withdrawn' ELSE status END, arguments = '', call_digest = '' WHERE status IN ('pending', 'approved', 'denied') AND NOT taken AND `+condition, args...)
}

// Grant returns one of a server's grants by its id, or by its name if it is not revoked.
func (t *Store) Grant(ctx context.Context, server, idOrName string) (team.Grant, error) {
	return scanGrant(t.q.QueryRow(ctx, selectGrants+"WHERE server = $1 AND (id = $2 OR name = $2 AND revoked = 0) ORDER BY id = $2 DESC", server, db.Text(idOrName)))
}

// GrantByToken returns the grant that has a token, whatever its status.
func (t *Store) GrantByToken(ctx context.Context, token string) (team.Grant, error) {
	return scanGrant(t.q.QueryRow(ctx, selectGrants+"WHERE hash = $1", vault.Hash(token)))
}

// Grants returns a server's grants by name, with the revoked ones last.
func (t *Store) Grants(ctx context.Context, server string) ([]team.Grant, error) {
	return db.Collect(ctx, t.q, scanGrant, selectGrants+"WHERE server = $1 ORDER BY revoked > 0, name, created", server)
}

// receiptLifetime is how long a laptop may take to send again a record whose acknowledgement it missed.
const receiptLifetime = 30 * 24 * time.Hour

// NoteMachine records that a machine has used a grant, and returns the grant's [team.Grant.Machine].
func (t *Store) NoteMachine(ctx context.Context, grant, machine string) (string, error) {
	return db.Column[string](t.q.QueryRow(ctx, "UPDATE grants SET machine = CASE WHEN machine IN ('', $2) THEN $2 ELSE $3 END WHERE id = $1 RETURNING machine",
		grant, machine, team.SeveralMachines))
}

// Received returns those of a laptop's queued records, by their ids there, that have arrived before.
func (t *Store) Received(ctx context.Context, grant string, records []int64) ([]int64, error) {
	marks, args := db.In(records, grant)
	return db.Collect(ctx, t.q, db.Column[int64], "SELECT record FROM backlog_receipts WHERE grant_id = $1 AND record IN ("+marks+")", args...)
}

// NoteReceived records that a laptop's queued records have arrived. It syncs them, since the laptop then deletes its copies.
func (t *Store) NoteReceived(ctx context.Context, grant string, records []int64) error {
	return t.writeSynced(ctx, func(tx *Store) (err error) {
		for i := 0; i < len(records) && err == nil; i++ {
			err = tx.exec(ctx, "INSERT INTO backlog_receipts (grant_id, record, received) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", grant, records[i], t.stamp())
		}
		return err
	})
}
