package db

import (
	"context"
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
