package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
)

// A direct is the transaction of [DB.WriteDirect].
type direct struct{ conn *sql.Conn }

// WriteDirect is [DB.Write] on SQLite for the path that every tool call waits on. Unlike a [Tx] it starts
// no goroutine, whose waking would cost as much as the write, and so it cannot be cancelled.
//
// Unless othersWrote is true, no other process has written since the previous WriteDirect,
// so what was read or written then need not be read again.
func (d *DB) WriteDirect(f func(tx Querier, othersWrote bool) error) error {
	ctx := context.Background()
	conn, err := d.writer.Conn(ctx)
	if err != nil {
		return fmt.Errorf("begin transaction: %w", err)
	}
	defer conn.Close()
	tx := direct{conn}
	if _, err := tx.Exec(ctx, "BEGIN IMMEDIATE"); err != nil {
		return fmt.Errorf("begin transaction: %w", err)
	}
	var othersWrote bool
	err = conn.Raw(func(raw any) (err error) {
		othersWrote, err = raw.(*writerConn).othersWrote()
		return err
	})
	if err == nil {
		err = f(tx, othersWrote)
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
func (t direct) Exec(_ context.Context, query string, args ...any) (result sql.Result, err error) {
	err = t.conn.Raw(func(raw any) (err error) {
		result, err = raw.(*writerConn).exec(query, args)
		return err
	})
	return result, err
}

// Query runs a query. Close its rows before the next statement.
func (t direct) Query(_ context.Context, query string, args ...any) (*sql.Rows, error) {
	return t.conn.QueryContext(context.Background(), rebindForSQLite(query), args...)
}

// QueryRow runs a query for its first row.
func (t direct) QueryRow(_ context.Context, query string, args ...any) Row {
	return Row{t.conn.QueryRowContext(context.Background(), rebindForSQLite(query), args...)}
}
