package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// WriteSynced is [DB.Write] for what a power cut must not undo: it returns once the commit is on disk.
// Other commits on SQLite outlast a crash of the process, and reach the disk a little later.
func (d *DB) WriteSynced(ctx context.Context, f func(*Tx) error) (err error) {
	if d.IsPostgres() {
		return d.writeInTurn(ctx, func(tx *Tx) error {
			// Every other value waits for the disk, and some for more.
			if _, err := tx.Exec(ctx, "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"); err != nil {
				return err
			}
			return f(tx)
		})
	}
	conn, err := d.writer.Conn(ctx)
	if err != nil {
		return fmt.Errorf("begin transaction: %w", err)
	}
	defer conn.Close()
	// If this fails, the connection is broken, and the one that replaces it has the usual settings.
	defer conn.ExecContext(context.WithoutCancel(ctx), "PRAGMA synchronous = NORMAL; PRAGMA fullfsync = OFF") //nolint:errcheck // see above
	if _, err := conn.ExecContext(ctx, "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON"); err != nil {
		return fmt.Errorf("begin transaction: %w", err)
	}
	// A rollback by cancellation would run beside the statement that restores the settings, which cannot change in a transaction.
	return d.transact(context.WithoutCancel(ctx), conn, nil, f)
}

// ExecSynced runs one statement as [DB.WriteSynced] does.
func (d *DB) ExecSynced(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	err = d.WriteSynced(ctx, func(tx *Tx) error {
		result, err = tx.Exec(ctx, query, args...)
		return err
	})
	return result, err
}

// RequestScrub notes, in the write that takes secrets out of a table of the state, that copies may be left in the files.
func RequestScrub(ctx context.Context, tx Querier, table string) error {
	_, err := tx.Exec(ctx, "INSERT INTO scrubs_due (name) VALUES ($1) ON CONFLICT DO NOTHING", table)
	return err
}

// Scrub removes from the database's files the former values of a table's rows, if [RequestScrub]
// has asked for that. On SQLite it rewrites the whole file. If it is cut short, the next call does it.
func (d *DB) Scrub(ctx context.Context, table string) error {
	due, err := Column[bool](d.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM scrubs_due WHERE name = $1)", table))
	if err != nil || !due {
		return err
	}
	if err := d.vacuum(ctx, table); err != nil {
		return err
	}
	_, err = d.Exec(ctx, "DELETE FROM scrubs_due WHERE name = $1", table)
	return err
}

func (d *DB) vacuum(ctx context.Context, table string) error {
	if d.IsPostgres() {
		_, err := d.Exec(ctx, "VACUUM (FULL, ANALYZE) "+table)
		return err
	}
	if _, err := d.Exec(ctx, "VACUUM"); err != nil {
		return err
	}
	var busy bool
	if err := d.writer.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, new(int), new(int)); err != nil || !busy {
		return err
	}
	return errors.New("another process kept the write-ahead log in use")
}
