package db

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// defaultConnections is the size of a schema's pool, unless the URL has pool_max_conns.
	defaultConnections = 10
	// fewestConnections lets a crawl hold its presence and its turn while the queue does its work.
	fewestConnections = 4
	connectTimeout    = 5 * time.Second
)

// postgres is what a DB on PostgreSQL has besides its pool.
type postgres struct {
	schema string
	// turn makes this process's writers wait here, rather than each on a connection.
	turn chan struct{}
}

// takeLock holds, until the transaction ends, the lock with the name $1 in this installation.
const takeLock = `SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || ' toolward ' || $1, 0))`

func openPostgres(ctx context.Context, location string, schema Schema) (*DB, error) {
	u, err := ParseURL(location, "postgres", "postgresql")
	if err != nil {
		return nil, fmt.Errorf("open database: %w", err)
	}
	pool, err := postgresPool(ctx, u.String(), schema.lockTimeout())
	if err != nil {
		return nil, fmt.Errorf("open database %s: %w", Describe(u), refusalsAlone(err))
	}
	d := &DB{reader: pool, writer: pool, postgres: &postgres{schema: schema.Name, turn: make(chan struct{}, 1)}}
	if err = d.checkSearchPath(ctx); err == nil {
		err = d.Migrating(ctx, func() error { return d.migrate(ctx, schema) })
	}
	if err != nil {
		return nil, fmt.Errorf("open database %s: %w", Describe(u), errors.Join(refusalsAlone(err), d.Close()))
	}
	return d, nil
}

// refusalsAlone returns what the server said against a connection, if it said anything. The
// driver also lists the attempts that came to nothing before that, such as the one with TLS.
func refusalsAlone(err error) error {
	connecting, ok := errors.AsType[*pgconn.ConnectError](err)
	if !ok {
		return err
	}
	var attempts interface{ Unwrap() []error }
	if !errors.As(connecting, &attempts) {
		return err
	}
	var refusals []error
	for _, attempt := range attempts.Unwrap() {
		refusal, ok := errors.AsType[*pgconn.PgError](attempt)
		if ok && !slices.ContainsFunc(refusals, func(seen error) bool { return seen.Error() == refusal.Error() }) {
			refusals = append(refusals, refusal)
		}
	}
	return cmp.Or(errors.Join(refusals...), err)
}

func (d *DB) checkSearchPath(ctx context.Context) error {
	var found bool
	var path string
	if err := d.QueryRow(ctx, "SELECT current_schema() IS NOT NULL, current_setting('search_path')").Scan(&found, &path); err != nil || found {
		return err
	}
	return fmt.Errorf("the schema in search_path (%s) does not exist, or this role may not use it; make it with CREATE SCHEMA", path)
}

func postgresPool(ctx context.Context, location string, lockTimeout time.Duration) (*sql.DB, error) {
	config, err := pgx.ParseConfig(location)
	if err != nil {
		// The error quotes the URL, and what it wraps may quote an option.
		return nil, errors.New("an option of the URL or a PG… variable is invalid, or names a file that cannot be read")
	}
	size, err := strconv.Atoi(cmp.Or(config.RuntimeParams["pool_max_conns"], strconv.Itoa(defaultConnections)))
	if err != nil || size < fewestConnections {
		return nil, fmt.Errorf("pool_max_conns must be a number, at least %d", fewestConnections)
	}
	delete(config.RuntimeParams, "pool_max_conns")
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "toolward")
	// PgBouncer refuses a connection that starts with this setting.
	searchPath, hasPath := config.RuntimeParams["search_path"]
	delete(config.RuntimeParams, "search_path")
	if err := checkPooler(ctx, config); err != nil {
		return nil, err
	}
	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		if encoding := conn.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" {
			return fmt.Errorf("its encoding is %s; create it with ENCODING 'UTF8'", encoding)
		}
		_, err := conn.Exec(ctx, fmt.Sprintf(sessionSettings, lockTimeout.Milliseconds()))
		if hasPath && err == nil {
			_, err = conn.Exec(ctx, `SELECT set_config('search_path', $1, false)`, searchPath)
		}
		return err
	}))
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	pool.SetConnMaxIdleTime(5 * time.Minute)
	return pool, nil
}

// sessionSettings free the locks of a process that has frozen or lost its network. They also keep the planner to
// the indexes that every query was written for: a plan made while a table was small outlives its first crawl.
const sessionSettings = `SET lock_timeout = %[1]d; SET idle_in_transaction_session_timeout = %[1]d;
	SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
	SET default_transaction_isolation = 'read committed';
	SET enable_seqscan = off; SET jit = off; SET max_parallel_workers_per_gather = 0; SET random_page_cost = 1.1`

// Migrating runs f while no other process is in Migrating on the same PostgreSQL database. On SQLite it only runs f.
func (d *DB) Migrating(ctx context.Context, f func() error) error {
	if !d.IsPostgres() {
		return f()
	}
	return d.WriteAlongside(ctx, func(tx *Tx) error {
		if _, err := tx.Exec(ctx, noTimeouts); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, takeLock, "migrations"); err != nil {
			return err
		}
		return f()
	})
}

const noTimeouts = `SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0`

// writeInTurn relies on PostgreSQL to release a transaction's locks only once its commit can be seen.
func (d *DB) writeInTurn(ctx context.Context, f func(*Tx) error) error {
	select {
	case d.postgres.turn <- struct{}{}:
		defer func() { <-d.postgres.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return d.WriteAlongside(ctx, func(tx *Tx) error {
		if _, err := tx.Exec(ctx, takeLock, d.postgres.schema); err != nil {
			return fmt.Errorf("wait for other writers: %w", err)
		}
		return f(tx)
	})
}

// postgresArguments converts arguments as SQLite's driver does, and passes text through [Text], so
// that a lookup of bytes that no row can hold finds nothing, where it would fail. Arrays pass as they are.
func postgresArguments(args []any) []any {
	converted := make([]any, len(args))
	for i, arg := range args {
		converted[i] = arg
		if _, option := arg.(pgx.QueryExecMode); option {
			continue
		}
		if value, err := driver.DefaultParameterConverter.ConvertValue(arg); err == nil {
			converted[i] = value
		}
		if text, ok := converted[i].(string); ok {
			converted[i] = Text(text)
		}
	}
	return converted
}

// Unreachable reports whether a statement failed because PostgreSQL is stopping, starting or cut off.
func (d *DB) Unreachable(err error) bool {
	if !d.IsPostgres() || err == nil {
		return false
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(refusal.Code, "57P") || strings.HasPrefix(refusal.Code, "08")
	}
	_, network := errors.AsType[*net.OpError](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return network || connecting || errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
