package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
)

// A Direct is a transaction for the path that every tool call waits on. Unlike a [Tx] it starts
// no goroutine, whose waking would cost as much as the write, and so it cannot be cancelled.
type Direct struct {
	// Undisturbed reports that no other process has written since this DB's previous Direct,
	// so that what was read or written then need not be read again.
	Undisturbed bool

	conn *sql.Conn
}

// WriteDirect is [DB.Write] with a Direct. It is for SQLite alone.
func (d *DB) WriteDirect(f func(*Direct) error) error {
	ctx := context.Background()
	conn, err := d.writer.Conn(ctx)
	if err != nil {
		return fmt.Errorf("begin transaction: %w", err)
	}
	defer conn.Close()
	tx := &Direct{conn: conn}
	if _, err := tx.Exec(ctx, "BEGIN IMMEDIATE"); err != nil {
		return fmt.Errorf("begin transaction: %w", err)
	}
	err = conn.Raw(func(raw any) (err error) {
		tx.Undisturbed, err = raw.(*writerConn).undisturbed()
		return err
	})
	if err == nil {
		err = f(tx)
	}
	if err == nil {
		_, err = tx.Exec(ctx, "COMMIT")
	}
	if err != nil {
		// Discarding the connection rolls back, whatever state the failure left it in.
		if discard := conn.Raw(func(any) error { return driver.ErrBadConn }); !errors.Is(discard, driver.ErrBadConn) {
			err = errors.Join(err, discard)
		}
		return err
	}
	d.committed(1)
	return nil
}

// Exec runs one statement. It stays prepared, so there must be few different ones.
func (t *Direct) Exec(_ context.Context, query string, args ...any) (result sql.Result, err error) {
	err = t.conn.Raw(func(raw any) (err error) {
		result, err = raw.(*writerConn).exec(query, args)
		return err
	})
	return result, err
}

// Query runs a query. Close its rows before the next statement.
func (t *Direct) Query(_ context.Context, query string, args ...any) (*sql.Rows, error) {
	return t.conn.QueryContext(context.Background(), rebindForSQLite(query), args...)
}

// QueryRow runs a query for its first row.
func (t *Direct) QueryRow(_ context.Context, query string, args ...any) Row {
	return Row{t.conn.QueryRowContext(context.Background(), rebindForSQLite(query), args...)}
}
