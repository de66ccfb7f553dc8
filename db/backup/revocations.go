package backup

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
)

// A statement reads the state that is being replaced as "later", and changes the restored one. $1 is the time.
var (
	// markedRevocations hold whichever of the two states is the newer.
	markedRevocations = []string{
		`UPDATE main.grants SET revoked = l.revoked FROM later.grants l WHERE l.id = grants.id AND l.revoked > 0 AND grants.revoked = 0`,
		`UPDATE main.licence_keys SET revoked_at = l.revoked_at FROM later.licence_keys l WHERE l.id = licence_keys.id AND l.revoked_at > 0 AND licence_keys.revoked_at = 0`,
	}
	// impliedRevocations take what has gone or changed for revoked, which is right only if the later state continues the backup.
	impliedRevocations = []string{
		`UPDATE main.grants SET revoked = $1 WHERE revoked = 0 AND id NOT IN (SELECT id FROM later.grants)`,
		`UPDATE main.grants SET hash = l.hash FROM later.grants l WHERE l.id = grants.id AND l.hash <> grants.hash`,
		`DELETE FROM main.tokens WHERE purpose <> '` + string(team.ForKeyCheck) + `' AND hash NOT IN (SELECT hash FROM later.tokens)`,
		`DELETE FROM main.machine_reports WHERE machine NOT IN (SELECT id FROM main.tokens)`,
		`DELETE FROM main.machine_servers WHERE machine NOT IN (SELECT id FROM main.tokens)`,
		`UPDATE main.tokens SET barred = l.barred FROM later.tokens l WHERE l.hash = tokens.hash AND l.barred <> tokens.barred`,
		`DELETE FROM main.account_grants WHERE (server, user_id, hash) NOT IN (SELECT server, user_id, hash FROM later.account_grants)
			OR (server, user_id) NOT IN (SELECT server, user_id FROM main.server_accounts WHERE id IN (SELECT id FROM later.server_accounts))`,
		`DELETE FROM main.server_accounts WHERE id NOT IN (SELECT id FROM later.server_accounts)`,
		`UPDATE main.team_servers SET personal = TRUE WHERE NOT personal AND id IN (SELECT id FROM later.team_servers WHERE personal)`,
		`DELETE FROM main.members WHERE (organization, user_id) NOT IN (SELECT organization, user_id FROM later.members)`,
		`UPDATE main.members SET role = l.role FROM later.members l WHERE (l.organization, l.user_id) = (members.organization, members.user_id)
			AND l.role <> members.role AND (members.role = '` + string(team.Admin) + `' OR l.role = '` + string(team.Viewer) + `')`,
		`DELETE FROM main.client_connections WHERE id NOT IN (SELECT id FROM later.client_connections)`,
		`UPDATE main.client_connections SET family = l.family, refresh = l.refresh, renewed = l.renewed, expires = l.expires
			FROM later.client_connections l WHERE l.id = client_connections.id AND l.refresh <> client_connections.refresh`,
		`DELETE FROM main.licence_webhooks WHERE id NOT IN (SELECT id FROM later.licence_webhooks)`,
		`UPDATE main.team_servers SET login = '' WHERE login <> '' AND id NOT IN (SELECT id FROM later.team_servers WHERE login <> '')`,
		`DELETE FROM main.users WHERE id NOT IN (SELECT id FROM later.users)`,
		`UPDATE main.users SET password = l.password FROM later.users l WHERE l.id = users.id AND l.password <> users.password`,
	}
)

// Neither events nor licence keys are ever deleted, so a state that continues a backup has all of the backup's.
const continuesBackup = `SELECT NOT EXISTS (SELECT id, time, action FROM main.team_events EXCEPT SELECT id, time, action FROM later.team_events)
	AND NOT EXISTS (SELECT id FROM main.licence_keys EXCEPT SELECT id FROM later.licence_keys)`

// CarryRevocations ends, in the state at the location restored, all access that has ended in the state at the location
// later: grants, tokens, members with their roles and groups, accounts, passwords, licence keys and their webhooks, and logins and keys to servers.
// It returns how many it ended. After an error, some of that access may still work.
func CarryRevocations(ctx context.Context, later, restored string) (ended int, err error) {
	later = db.Beside(later, stateSuffix)
	if _, err := os.Stat(later); errors.Is(err, fs.ErrNotExist) { // attaching would make the file
		return 0, fmt.Errorf("there is no state at %s to take revocations from", later)
	}
	err = withFile(db.Beside(restored, stateSuffix), "", func(d *sql.DB) error {
		d.SetMaxOpenConns(1) // an attachment belongs to one connection
		if _, err := d.ExecContext(ctx, "ATTACH $1 AS later", later); err != nil {
			return err
		}
		run := func(statements []string) error {
			for _, statement := range statements {
				result, err := d.ExecContext(ctx, statement, time.Now().UnixMilli())
				if err != nil && strings.HasPrefix(err.Error(), "no such table: later.") {
					continue // that state has not been upgraded, so nothing that it continues has rows there
				} else if err != nil {
					return err
				}
				rows, _ := result.RowsAffected() // SQLite always knows
				ended += int(rows)
			}
			return nil
		}
		var continues bool
		if err := cmp.Or(run(markedRevocations), d.QueryRowContext(ctx, continuesBackup).Scan(&continues)); err != nil {
			return err
		} else if !continues {
			return errors.New("it is older than the backup, or belongs to another installation")
		}
		var grouped bool
		if err := cmp.Or(run(impliedRevocations), d.QueryRowContext(ctx, hasGroups).Scan(&grouped)); err != nil || !grouped {
			return err
		}
		return cmp.Or(run(laterGroups), run(laterList))
	})
	if err != nil {
		return ended, fmt.Errorf("the state that was replaced cannot tell which they are: %w", err)
	}
	return ended, nil
}
