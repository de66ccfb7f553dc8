// Package db opens and migrates databases. It is not API. The SQL is in its subpackages: catalogdb and
// crawldb for the catalog, and ledgerdb, teamdb and licencedb for the state, which statedb opens.
//
// Write SQL that SQLite and PostgreSQL both run: $1 placeholders, ON CONFLICT,
// RETURNING, BIGINT for numbers and times, BOOLEAN, and TEXT passed through [Text],
// or through [Key] if it is indexed and others choose its length.
package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/toolward/toolward/internal/index/lookup"
)

// ErrNotFound means that there is no such row.
var ErrNotFound = lookup.ErrNotFound

// A Querier runs statements, in a transaction or outside one.
type Querier interface {
	Exec(ctx context.Context, query string, args ...any) (sql.Result, error)
	Query(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRow(ctx context.Context, query string, args ...any) Row
}

// A DB is an open, migrated database. It is safe for concurrent use, also by several processes.
type DB struct {
	// SQLite takes one writer at a time, so writers queue for the one
	// connection of their pool while readers carry on in theirs.
	reader, writer *sql.DB
	checkpoints    checkpoints
	postgres       *postgres // nil on SQLite
}

// IsPostgres reports whether the database is PostgreSQL, for the little SQL that cannot be written for both.
func (d *DB) IsPostgres() bool { return d.postgres != nil }

// Close closes the database.
func (d *DB) Close() error {
	// With a checkpoint under way the writer would not be the last to close, and would leave the log behind.
	d.checkpoints.running.Lock()
	defer d.checkpoints.running.Unlock()
	return errors.Join(d.reader.Close(), d.writer.Close())
}

// Writer returns the pool that writes, for libraries and hot paths that need database/sql itself.
func (d *DB) Writer() *sql.DB { return d.writer }

// Rebind turns $1 placeholders into this database's own.
func (d *DB) Rebind(query string) string {
	if d.IsPostgres() {
		return query
	}
	return rebindForSQLite(query)
}

// SQLite numbers $-parameters by first appearance, and ?-parameters as written.
func rebindForSQLite(query string) string { return strings.ReplaceAll(query, "$", "?") }

func (d *DB) bind(args []any) []any {
	if d.IsPostgres() {
		return postgresArguments(args)
	}
	return args
}

// Exec runs one statement that writes. On PostgreSQL it does not wait for its turn as [DB.Write] does.
func (d *DB) Exec(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return d.writer.ExecContext(ctx, d.Rebind(query), d.bind(args)...)
}

// Query runs a query that only reads.
func (d *DB) Query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return d.reader.QueryContext(ctx, d.Rebind(query), d.bind(args)...)
}

// QueryRow runs a query that only reads, for its first row.
func (d *DB) QueryRow(ctx context.Context, query string, args ...any) Row {
	return Row{d.reader.QueryRowContext(ctx, d.Rebind(query), d.bind(args)...)}
}

// Write runs f in a transaction, which commits unless f fails. f must not write through d.
//
// These transactions take turns, in all processes and on both databases. So each sees all that
// those before it wrote, and the ids that they are given are committed in rising order.
func (d *DB) Write(ctx context.Context, f func(*Tx) error) error {
	if d.IsPostgres() {
		return d.writeInTurn(ctx, f)
	}
	return d.WriteAlongside(ctx, f)
}

// WriteAlongside is [DB.Write] for a transaction that locks what it depends on.
// On PostgreSQL any number of them run at once.
func (d *DB) WriteAlongside(ctx context.Context, f func(*Tx) error) error {
	defer d.committed(txWeight)
	return d.transact(ctx, d.writer, nil, f)
}

// Read runs f on one consistent view of the database.
func (d *DB) Read(ctx context.Context, f func(*Tx) error) error {
	if d.IsPostgres() {
		return d.transact(ctx, d.reader, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, f)
	}
	return d.transact(ctx, d.reader, nil, f)
}

// A beginner is a pool, or one of its connections.
type beginner interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

func (d *DB) transact(ctx context.Context, pool beginner, options *sql.TxOptions, f func(*Tx) error) error {
	tx, err := pool.BeginTx(ctx, options)
	if err != nil {
		return fmt.Errorf("begin transaction: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after a commit, and f's error matters more
	if err := f(&Tx{SQL: tx, db: d}); err != nil {
		return err
	}
	return tx.Commit()
}

// A Tx is a transaction. Cancelling the context that it began with ends it.
type Tx struct {
	SQL *sql.Tx // for libraries that join the transaction
	db  *DB
}

// IsPostgres is [DB.IsPostgres].
func (t *Tx) IsPostgres() bool { return t.db.IsPostgres() }

// context makes SQLite's statements ignore cancellation, which would cost a goroutine each.
// Those of PostgreSQL heed it, since they may be waiting for a server that has gone.
func (t *Tx) context(ctx context.Context) context.Context {
	if t.IsPostgres() {
		return ctx
	}
	return context.WithoutCancel(ctx)
}

// Exec runs one statement.
func (t *Tx) Exec(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return t.SQL.ExecContext(t.context(ctx), t.db.Rebind(query), t.db.bind(args)...)
}

// Query runs a query. Close its rows before the next statement.
func (t *Tx) Query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return t.SQL.QueryContext(t.context(ctx), t.db.Rebind(query), t.db.bind(args)...)
}

// QueryRow runs a query for its first row.
func (t *Tx) QueryRow(ctx context.Context, query string, args ...any) Row {
	return Row{t.SQL.QueryRowContext(t.context(ctx), t.db.Rebind(query), t.db.bind(args)...)}
}
