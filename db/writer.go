package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/mattn/go-sqlite3"
)

// A writerConnector opens the one connection that writes to a SQLite file.
type writerConnector struct{ dsn string }

func (writerConnector) Driver() driver.Driver { return new(sqlite3.SQLiteDriver) }

func (c writerConnector) Connect(ctx context.Context) (driver.Conn, error) {
	opened, err := c.Driver().Open(c.dsn)
	if err != nil {
		return nil, err
	}
	conn := &writerConn{sqliteConn: opened.(sqliteConn), prepared: map[string]driver.Stmt{}}
	// The write-ahead log may grow to 32 MiB, rather than 4, before a commit stops to empty it.
	if _, err := conn.ExecContext(ctx, "PRAGMA wal_autocheckpoint = 8192", nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// sqliteConn is the driver's connection, whose own type has no methods in a build without cgo.
type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
}

// A writerConn keeps the statements of [DB.WriteDirect] prepared, and runs them without database/sql in between.
type writerConn struct {
	sqliteConn
	prepared map[string]driver.Stmt
	values   []driver.NamedValue
	version  driver.Value // the file's, when this connection last looked
}

func (c *writerConn) Close() (err error) {
	for _, statement := range c.prepared {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, c.sqliteConn.Close())
}

func (c *writerConn) statement(query string) (statement driver.Stmt, err error) {
	if statement = c.prepared[query]; statement == nil {
		if statement, err = c.Prepare(rebindForSQLite(query)); err == nil {
			c.prepared[query] = statement
		}
	}
	return statement, err
}

func (c *writerConn) exec(query string, args []any) (driver.Result, error) {
	statement, err := c.statement(query)
	if err != nil {
		return nil, err
	} else if len(args) != statement.NumInput() {
		return nil, fmt.Errorf("%d values for a statement that takes %d", len(args), statement.NumInput())
	}
	c.values = c.values[:0]
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return nil, err
		}
		c.values = append(c.values, driver.NamedValue{Ordinal: i + 1, Value: value})
	}
	return statement.(driver.StmtExecContext).ExecContext(context.Background(), c.values)
}

// othersWrote reports whether another connection has written since the last time that this was asked.
func (c *writerConn) othersWrote() (bool, error) {
	statement, err := c.statement("PRAGMA data_version")
	if err != nil {
		return false, err
	}
	rows, err := statement.(driver.StmtQueryContext).QueryContext(context.Background(), nil)
	if err != nil {
		return false, err
	}
	version := make([]driver.Value, 1)
	if err := errors.Join(rows.Next(version), rows.Close()); err != nil {
		return false, err
	}
	changed := version[0] != c.version
	c.version = version[0]
	return changed, nil
}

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
