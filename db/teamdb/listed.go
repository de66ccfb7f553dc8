package teamdb

import (
	"context"
	"errors"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
)

const selectListed = `SELECT l.identifier, l.status, coalesce(s.name, ''), coalesce(s.id, ''), l.asked_by, l.reason, l.answered_by, l.note, l.changed
	FROM listed_servers l LEFT JOIN team_servers s ON s.id = l.managed_as WHERE l.organization = $1 `

var (
	listedOfTeam   = capacity{2000, "SELECT count(*) FROM listed_servers WHERE organization = $1", "The list may hold %s servers, with those that were asked for or declined. An admin can remove some."}
	requestsOfUser = capacity{20, "SELECT count(*) FROM listed_servers WHERE asked_by = $1 AND status = '" + string(team.Asked) + "'", "One person may have %s requests waiting for an answer."}
)

func scanListed(row db.Scanner) (l team.Listed, err error) {
	err = row.Scan(&l.Identifier, &l.Status, &l.Server, &l.ServerID, &l.AskedBy, &l.Reason, &l.AnsweredBy, &l.Note, db.ScanMillis(&l.Changed))
	return l, err
}

// ServerList returns an organization's list, by identifier, and what it does about other servers.
func (t *Store) ServerList(ctx context.Context, organization string) (s team.Standing, err error) {
	s.BlockUnapproved, err = db.Column[bool](t.q.QueryRow(ctx, "SELECT block_unapproved FROM fleet_settings WHERE organization = $1", organization))
	if err == nil || errors.Is(err, db.ErrNotFound) {
		s.Servers, err = db.Collect(ctx, t.q, scanListed, selectListed+"ORDER BY l.identifier", organization)
	}
	return s, err
}

// SetBlockUnapproved says whether an organization's machines refuse the servers that it has not approved.
func (t *Store) SetBlockUnapproved(ctx context.Context, organization string, block bool) error {
	return t.exec(ctx, `INSERT INTO fleet_settings (organization, block_unapproved) VALUES ($1, $2)
		ON CONFLICT (organization) DO UPDATE SET block_unapproved = excluded.block_unapproved`, organization, block)
}

// Listed returns a server's entry on an organization's list, which is [team.Unlisted] if it has none.
func (t *Store) Listed(ctx context.Context, organization, identifier string) (team.Listed, error) {
	l, err := scanListed(t.q.QueryRow(ctx, selectListed+"AND l.identifier = $2", organization, identifier))
	if errors.Is(err, db.ErrNotFound) {
		return team.Listed{Identifier: identifier, Status: team.Unlisted}, nil
	}
	return l, err
}

// List adds an entry to an organization's list, or replaces it, and sets its time.
func (t *Store) List(ctx context.Context, organization string, l *team.Listed) error {
	earlier, err := t.Listed(ctx, organization, l.Identifier)
	if err == nil && earlier.Status == team.Unlisted {
		err = t.checkCapacity(ctx, listedOfTeam, organization)
	}
	if err == nil && l.Status == team.Asked {
		err = t.checkCapacity(ctx, requestsOfUser, l.AskedBy)
	}
	if err != nil {
		return err
	}
	l.Changed = t.stamp().Time()
	return t.exec(ctx, `INSERT INTO listed_servers (organization, identifier, status, managed_as, asked_by, reason, answered_by, note, changed)
		VALUES ($1, $2, $3, nullif($4, ''), $5, $6, $7, $8, $9) ON CONFLICT (organization, identifier) DO UPDATE SET
		status = excluded.status, managed_as = excluded.managed_as, asked_by = excluded.asked_by, reason = excluded.reason,
		answered_by = excluded.answered_by, note = excluded.note, changed = excluded.changed`,
		organization, l.Identifier, string(l.Status), l.ServerID, l.AskedBy, l.Reason, l.AnsweredBy, l.Note, db.MillisOf(l.Changed))
}

// Unlist takes a server off an organization's list.
func (t *Store) Unlist(ctx context.Context, organization, identifier string) error {
	return t.touch(ctx, db.ErrNotFound, "DELETE FROM listed_servers WHERE organization = $1 AND identifier = $2", organization, identifier)
}
