package teamdb

import (
	"context"
	"strings"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
)

const (
	isMachine      = "k.purpose = '" + string(team.ForMachine) + "'"
	selectMachines = `SELECT k.id, k.name, u.email, k.created, k.used, k.organization, k.user_id,
		coalesce(r.reported, 0), coalesce(r.system, ''), coalesce(r.toolward, ''), coalesce(r.unread, 0), coalesce(r.left_out, 0)
		FROM tokens k JOIN users u ON u.id = k.user_id JOIN members m ON m.organization = k.organization AND m.user_id = k.user_id
		LEFT JOIN machine_reports r ON r.machine = k.id WHERE ` + isMachine + " "
)

var machinesOfUser = capacity{50, "SELECT count(*) FROM tokens k WHERE user_id = $1 AND " + isMachine, "One person may enrol %s machines. Remove one on the fleet page first."}

func scanMachine(row db.Scanner) (m team.Machine, err error) {
	err = row.Scan(&m.ID, &m.Name, &m.Owner, db.ScanMillis(&m.Enrolled), db.ScanMillis(&m.Seen), &m.Organization, &m.User,
		db.ScanMillis(&m.Reported), &m.System, &m.Toolward, &m.Unread, &m.LeftOut)
	return m, err
}

// Enrol stores a member's machine, and returns it with its token, which cannot be had again. [Store.RemoveMachine] ends it.
func (t *Store) Enrol(ctx context.Context, organization, user, name string) (m team.Machine, token string, err error) {
	if err := t.checkCapacity(ctx, machinesOfUser, user); err != nil {
		return m, "", err
	}
	if token, err = t.IssueToken(ctx, &team.Token{Purpose: team.ForMachine, Organization: organization, User: user, Name: name}); err != nil {
		return m, "", err
	}
	m, err = t.MachineByToken(ctx, token)
	return m, token, err
}

// RemoveMachine ends a machine's token, and deletes its report. Call it within [Store.Change].
func (t *Store) RemoveMachine(ctx context.Context, id string) error {
	t.endsAccess()
	return t.DeleteToken(ctx, id)
}

// MachineByToken returns the machine that has a token, without its servers.
func (t *Store) MachineByToken(ctx context.Context, token string) (team.Machine, error) {
	return scanMachine(t.q.QueryRow(ctx, selectMachines+"AND k.hash = $1", vault.Hash(token)))
}

// Machine returns one of an organization's machines, without its servers.
func (t *Store) Machine(ctx context.Context, organization, id string) (team.Machine, error) {
	return scanMachine(t.q.QueryRow(ctx, selectMachines+"AND k.organization = $1 AND k.id = $2", organization, db.Text(id)))
}

// CountMachines returns how many machines a member has in an organization.
func (t *Store) CountMachines(ctx context.Context, organization, user string) (int, error) {
	return db.Column[int](t.q.QueryRow(ctx, "SELECT count(*) FROM tokens k WHERE organization = $1 AND user_id = $2 AND "+isMachine, organization, user))
}

// A MachineFilter chooses among an organization's machines. An empty text chooses all.
type MachineFilter struct {
	Organization, User string
	Text               string // a part of the owner's address, the machine's name or a server's identifier
	Offset, Limit      int
}

// Machines returns machines with their servers, by owner and name.
func (t *Store) Machines(ctx context.Context, f MachineFilter) ([]team.Machine, error) {
	pattern := "%" + strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(db.Text(f.Text)) + "%"
	machines, err := db.Collect(ctx, t.q, scanMachine, selectMachines+`AND k.organization = $1 AND ($2 = '' OR k.user_id = $2)
		AND (u.email LIKE lower($3) ESCAPE '!' OR lower(k.name) LIKE lower($3) ESCAPE '!'
			OR EXISTS (SELECT 1 FROM machine_servers s WHERE s.machine = k.id AND lower(s.identifier) LIKE lower($3) ESCAPE '!'))
		ORDER BY u.email, k.name, k.id LIMIT $4 OFFSET $5`, f.Organization, f.User, pattern, f.Limit, f.Offset)
	for i := 0; i < len(machines) && err == nil; i++ {
		machines[i].Servers, err = db.Collect(ctx, t.q, func(row db.Scanner) (s team.Installed, err error) {
			err = row.Scan(&s.Identifier, &s.Name, &s.Client, &s.Version, &s.Grade, &s.Protection, &s.Enrolled, db.JSON(&s.Findings))
			return s, err
		}, "SELECT identifier, name, client, version, grade, protection, enrolled, findings FROM machine_servers WHERE machine = $1 ORDER BY place", machines[i].ID)
	}
	return machines, err
}

// SaveInventory replaces what a machine has reported.
func (t *Store) SaveInventory(ctx context.Context, machine string, v team.Inventory) error {
	return t.write(ctx, func(tx *Store) error {
		// This locks the row, so that two reports take turns.
		if err := tx.touch(ctx, db.ErrNotFound, "UPDATE tokens SET used = $2 WHERE id = $1", machine, t.stamp()); err != nil {
			return err
		}
		if err := tx.exec(ctx, `INSERT INTO machine_reports (machine, system, toolward, unread, left_out, reported) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (machine) DO UPDATE SET system = excluded.system, toolward = excluded.toolward, unread = excluded.unread,
			left_out = excluded.left_out, reported = excluded.reported`, machine, v.System, v.Toolward, v.Unread, v.LeftOut, t.stamp()); err != nil {
			return err
		}
		err := tx.exec(ctx, "DELETE FROM machine_servers WHERE machine = $1", machine)
		for i, s := range v.Servers {
			if err != nil {
				break
			}
			err = tx.exec(ctx, `INSERT INTO machine_servers (machine, place, identifier, name, client, version, grade, protection, enrolled, findings)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
				machine, i, s.Identifier, s.Name, s.Client, s.Version, string(s.Grade), string(s.Protection), s.Enrolled, db.JSON(&s.Findings))
		}
		return err
	})
}

// Uses returns the servers that are neither disabled nor hosted on the machines of an organization, or of one user there, the commonest first.
func (t *Store) Uses(ctx context.Context, organization, user string, limit int) ([]team.Use, error) {
	return db.Collect(ctx, t.q, func(row db.Scanner) (u team.Use, err error) {
		err = row.Scan(&u.Identifier, &u.Machines, &u.Unprotected, &u.WorstGrade)
		return u, err
	}, `SELECT s.identifier, count(DISTINCT s.machine), count(DISTINCT CASE WHEN s.protection <> $3 THEN s.machine END), max(s.grade)
		FROM machine_servers s JOIN tokens k ON k.id = s.machine WHERE k.organization = $1 AND ($2 = '' OR k.user_id = $2) AND s.protection NOT IN ($4, $6)
		GROUP BY s.identifier ORDER BY 2 DESC, 1 LIMIT $5`, organization, user, string(team.LocalPolicy), string(team.Disabled), limit, string(team.Hosted))
}
