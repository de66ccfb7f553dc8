package teamdb

import (
	"context"
	"errors"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
)

const selectServers = `SELECT id, organization, name, kind, address, catalog_slug, record_values, access, created,
	login <> '', tool_count, changed + (SELECT count(*) FROM seen_definitions d
		WHERE d.organization = team_servers.organization AND d.server = team_servers.id AND d.kind <> 'tool' AND d.objection <> ''),
	listed, problem, serial, personal FROM team_servers `

const definitionsOfServer = "organization = (SELECT organization FROM team_servers WHERE id = $1) AND server = $1"

func scanServer(row db.Scanner) (s team.Server, err error) {
	err = row.Scan(&s.ID, &s.Organization, &s.Name, &s.Kind, &s.Address, &s.Catalog, &s.RecordValues, &s.Access, db.ScanMillis(&s.Created),
		&s.OAuth, &s.ToolCount, &s.Changed, db.ScanMillis(&s.Listed), &s.Problem, &s.Serial, &s.Personal)
	return s, err
}

// AddServer stores a new server, with no tools.
func (t *Store) AddServer(ctx context.Context, s team.Server) error {
	if err := t.checkCapacity(ctx, serversOfTeam, s.Organization); err != nil {
		return err
	}
	return t.touch(ctx, team.ErrTaken, `INSERT INTO team_servers (id, organization, name, kind, address, catalog_slug, record_values, access, created, serial, personal)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $1, $10) ON CONFLICT DO NOTHING`,
		s.ID, s.Organization, s.Name, string(s.Kind), db.Text(s.Address), s.Catalog, s.RecordValues, s.Access, t.stamp(), s.Personal)
}

// UpdateServer stores a server's address, access, and choices about values and accounts.
func (t *Store) UpdateServer(ctx context.Context, s team.Server) error {
	return t.touch(ctx, db.ErrNotFound, "UPDATE team_servers SET address = $2, access = $3, record_values = $4, personal = $5 WHERE id = $1",
		s.ID, db.Text(s.Address), s.Access, s.RecordValues, s.Personal)
}

// DeleteServer removes a server with its definitions, policies and grants. Its audit records stay.
func (t *Store) DeleteServer(ctx context.Context, id string) error {
	if err := t.withdrawWhere(ctx, "(organization, server) IN (SELECT organization, name FROM team_servers WHERE id = $1)", id); err != nil {
		return err
	}
	if err := t.exec(ctx, "DELETE FROM seen_definitions WHERE "+definitionsOfServer, id); err != nil {
		return err
	}
	t.endsAccess()
	return t.touch(ctx, db.ErrNotFound, "DELETE FROM team_servers WHERE id = $1", id)
}

// Server returns the server with an id.
func (t *Store) Server(ctx context.Context, id string) (team.Server, error) {
	return scanServer(t.q.QueryRow(ctx, selectServers+"WHERE id = $1", db.Text(id)))
}

// ServerByName returns one of an organization's servers.
func (t *Store) ServerByName(ctx context.Context, organization, name string) (team.Server, error) {
	return scanServer(t.q.QueryRow(ctx, selectServers+"WHERE organization = $1 AND name = $2", db.Text(organization), db.Text(name)))
}

// Servers returns an organization's servers, by name.
func (t *Store) Servers(ctx context.Context, organization string) ([]team.Server, error) {
	return db.Collect(ctx, t.q, scanServer, selectServers+"WHERE organization = $1 ORDER BY name", db.Text(organization))
}

// Tools returns a server's definitions, which are none until it has been listed.
func (t *Store) Tools(ctx context.Context, server string) (tools team.Tools, err error) {
	err = t.q.QueryRow(ctx, "SELECT live, accepted, pending FROM team_tools WHERE server = $1", server).
		Scan(db.JSON(&tools.Live), db.JSON(&tools.Accepted), db.JSON(&tools.Pending))
	if errors.Is(err, db.ErrNotFound) {
		err = nil
	}
	return tools, err
}

// AcceptedTools returns the last accepted definition of each of a server's tools: the one in its first
// list, or the last that a person accepted. A tool that came later has none until it is accepted.
func (t *Store) AcceptedTools(ctx context.Context, server string) ([]catalog.Tool, error) {
	tools, err := db.JSONColumn[[]catalog.Tool](t.q.QueryRow(ctx, "SELECT accepted FROM team_tools WHERE server = $1", server))
	if errors.Is(err, db.ErrNotFound) {
		err = nil
	}
	return tools, err
}

// AcceptText lets a server's withheld instructions, prompt or resource reach agents, and returns its kind and name.
func (t *Store) AcceptText(ctx context.Context, s team.Server, digest catalog.Digest) (text catalog.Text, err error) {
	err = t.q.QueryRow(ctx, "UPDATE seen_definitions SET objection = '' WHERE "+definitionsOfServer+" AND digest = $2 AND kind <> 'tool' AND objection <> '' RETURNING kind, name",
		s.ID, db.Text(string(digest))).Scan(&text.Kind, &text.Name)
	return text, err
}

// EditTools lets edit change a server's definitions and its Listed and Problem, while nobody else can.
func (t *Store) EditTools(ctx context.Context, server string, edit func(*team.Server, *team.Tools) error) error {
	return t.write(ctx, func(tx *Store) error {
		if err := tx.exec(ctx, "UPDATE team_servers SET changed = changed WHERE id = $1", server); err != nil { // locks the row
			return err
		}
		s, err := tx.Server(ctx, server)
		if err != nil {
			return err
		}
		tools, err := tx.Tools(ctx, server)
		if err != nil {
			return err
		}
		if err := edit(&s, &tools); err != nil {
			return err
		}
		if err := tx.exec(ctx, `INSERT INTO team_tools (server, live, accepted, pending) VALUES ($1, $2, $3, $4)
			ON CONFLICT (server) DO UPDATE SET live = excluded.live, accepted = excluded.accepted, pending = excluded.pending`,
			server, db.JSON(&tools.Live), db.JSON(&tools.Accepted), db.JSON(&tools.Pending)); err != nil {
			return err
		}
		return tx.exec(ctx, "UPDATE team_servers SET tool_count = $2, changed = $3, listed = $4, problem = $5 WHERE id = $1",
			server, len(tools.Live), len(tools.Unreviewed()), db.MillisOf(s.Listed), db.Text(s.Problem))
	})
}

// SetProblem notes why a server could not be listed. The tools that are known stay.
func (t *Store) SetProblem(ctx context.Context, server, problem string) error {
	return t.exec(ctx, "UPDATE team_servers SET problem = $2 WHERE id = $1", server, db.Text(problem))
}

// Login returns a server's sealed OAuth tokens, or "".
func (t *Store) Login(ctx context.Context, server string) (string, error) {
	return db.Column[string](t.q.QueryRow(ctx, "SELECT login FROM team_servers WHERE id = $1", server))
}

// SetLogin replaces a server's sealed OAuth tokens.
func (t *Store) SetLogin(ctx context.Context, server, sealed string) error {
	return t.touch(ctx, db.ErrNotFound, "UPDATE team_servers SET login = $2 WHERE id = $1", server, sealed)
}

// RenewLogin is SetLogin for a refresh, which must not undo a sign-out that came in between.
func (t *Store) RenewLogin(ctx context.Context, server, sealed string) error {
	return t.writeSynced(ctx, func(tx *Store) error {
		return tx.touch(ctx, db.ErrNotFound, "UPDATE team_servers SET login = $2 WHERE id = $1 AND login <> ''", server, sealed)
	})
}

// LeaseLogin takes the right to refresh a server's tokens, for a time or until release is called.
// While another has it, the error is [team.ErrTaken].
func (t *Store) LeaseLogin(ctx context.Context, server string, length time.Duration) (release func(), err error) {
	return t.lease(ctx, "team_servers", "login_lease", server, length)
}

func (t *Store) lease(ctx context.Context, table, column, id string, length time.Duration) (release func(), err error) {
	until := db.MillisOf(t.now().Add(length))
	err = t.touch(ctx, team.ErrTaken, "UPDATE "+table+" SET "+column+" = $2 WHERE id = $1 AND "+column+" <= $3", id, until, t.stamp())
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		// If this fails, the lease runs out by itself.
		_ = t.exec(ctx, "UPDATE "+table+" SET "+column+" = 0 WHERE id = $1 AND "+column+" = $2", id, until)
	}, err
}

// ToolsSize returns how many bytes [Store.Tools] and the records of the server's gateway hold, without loading them.
func (t *Store) ToolsSize(ctx context.Context, server string) (size int64, err error) {
	err = t.q.QueryRow(ctx, `SELECT COALESCE(MAX(octet_length(live) + octet_length(accepted)), 0)
		+ (SELECT COALESCE(SUM(octet_length(definition) + octet_length(was)), 0) FROM seen_definitions WHERE `+definitionsOfServer+`)
		FROM team_tools WHERE server = $1`, server).Scan(&size)
	return size, err
}
