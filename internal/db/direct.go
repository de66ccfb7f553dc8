package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"
)

// A Direct is a transaction for the path that every tool call waits on. Unlike a [Tx] it starts
// no goroutine, whose waking would cost as much as the write, and so it cannot be cancelled.
type Direct struct {
	// Undisturbed reports that no other process has written since this DB's previous Direct,
	// so that what was read or written then need not be read again.
	Undisturbed bool

	conn *sql.Conn
	db   *DB
}

// directState is guarded by the writer's one connection.
type directState struct {
	conn    any // the driver's, which the version belongs to
	version int64
	rebound map[string]string
	commits int

	checkpointing atomic.Bool
}

// checkpointEvery is how many commits go by between background checkpoints.
const checkpointEvery = 400

// WriteDirect is [DB.Write] with a Direct. It is for SQLite alone.
func (d *DB) WriteDirect(f func(*Direct) error) error {
	ctx := context.Background()
	conn, err := d.writer.Conn(ctx)
	if err != nil {
		return fmt.Errorf("begin transaction: %w", err)
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "BEGIN IMMEDIATE"); err != nil {
		return fmt.Errorf("begin transaction: %w", err)
	}
	tx := &Direct{conn: conn, db: d}
	if err = tx.checkVersion(ctx); err == nil {
		err = f(tx)
	}
	if err == nil {
		_, err = conn.ExecContext(ctx, "COMMIT")
	}
	if err != nil {
		d.direct.conn = nil
		// Discarding the connection rolls back, whatever state the failure left it in.
		if discard := conn.Raw(func(any) error { return driver.ErrBadConn }); !errors.Is(discard, driver.ErrBadConn) {
			err = errors.Join(err, discard)
		}
		return err
	}
	if d.direct.commits++; d.direct.commits%checkpointEvery == 0 && d.direct.checkpointing.CompareAndSwap(false, true) {
		go d.checkpoint()
	}
	return nil
}

// checkpoint does the log's syncing and copying beside the writer. That leaves
// little for the checkpoint that a commit makes, and waits for, when the log is full.
func (d *DB) checkpoint() {
	defer d.direct.checkpointing.Store(false)
	_, _ = d.reader.Exec("PRAGMA wal_checkpoint(PASSIVE)") // if it fails, that commit does it all
}

func (t *Direct) checkVersion(ctx context.Context) error {
	var version int64
	if err := t.conn.QueryRowContext(ctx, "PRAGMA data_version").Scan(&version); err != nil {
		return err
	}
	return t.conn.Raw(func(conn any) error {
		t.Undisturbed = conn == t.db.direct.conn && version == t.db.direct.version
		t.db.direct.conn, t.db.direct.version = conn, version
		return nil
	})
}

// rebind remembers its work, so queries must be constants.
func (t *Direct) rebind(query string) string {
	rebound, ok := t.db.direct.rebound[query]
	if !ok {
		if t.db.direct.rebound == nil {
			t.db.direct.rebound = map[string]string{}
		}
		rebound = t.db.Rebind(query)
		t.db.direct.rebound[query] = rebound
	}
	return rebound
}

// Exec runs one statement.
func (t *Direct) Exec(_ context.Context, query string, args ...any) (sql.Result, error) {
	return t.conn.ExecContext(context.Background(), t.rebind(query), args...)
}

// Query runs a query. Close its rows before the next statement.
func (t *Direct) Query(_ context.Context, query string, args ...any) (*sql.Rows, error) {
	return t.conn.QueryContext(context.Background(), t.rebind(query), args...)
}

// QueryRow runs a query for its first row.
func (t *Direct) QueryRow(_ context.Context, query string, args ...any) Row {
	return Row{t.conn.QueryRowContext(context.Background(), t.rebind(query), args...)}
}
