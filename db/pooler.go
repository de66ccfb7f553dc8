package db

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

var errTransactionPooling = errors.New("its connection pooler shares a session between clients, and Toolward needs sessions of its own; " +
	"use pool_mode = session, or connect to PostgreSQL directly")

// checkPooler refuses a pooler in transaction mode, before any setting or lock is left in a session that others share.
func checkPooler(ctx context.Context, config *pgx.ConnConfig) error {
	first, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer first.Close(ctx)
	before, err := backend(ctx, first)
	if err != nil || before == first.PgConn().PID() { // a pooler makes up the number that it greets with
		return err
	}
	second, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer second.Close(ctx)
	// While the second client holds a session, such a pooler has either given it the first's, or gives the first another in turn.
	tx, err := second.Begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback(ctx) }() // it changed nothing
	if other, err := backend(ctx, second); err != nil {
		return err
	} else if other == before {
		return errTransactionPooling
	}
	if after, err := backend(ctx, first); err != nil || after == before {
		return err
	}
	return errTransactionPooling
}

// backend returns the number of the server's process. It prepares no statement.
func backend(ctx context.Context, conn *pgx.Conn) (pid uint32, err error) {
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&pid)
	return pid, err
}
