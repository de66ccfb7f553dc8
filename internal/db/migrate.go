package db

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/pressly/goose/v3"
)

// A Schema is a set of tables with the migrations that make them.
type Schema struct {
	Name       string // names its table of applied migrations
	FileSuffix string // on SQLite, sets its file apart from the catalog's; see [Beside]
	// Migrations holds migrations/NNNNN_name.sql. Each is plain SQL, run once in a transaction.
	Migrations fs.FS
	// LockTimeout is how long a write waits for another process's before it fails; 30 s if zero.
	LockTimeout time.Duration
}

// migrate applies the migrations that the database lacks, and refuses one that a newer release has migrated.
func (d *DB) migrate(ctx context.Context, schema Schema) error {
	migrations, err := schema.load()
	if err != nil {
		return err
	}
	table := schema.Name + "_migrations"
	provider, err := goose.NewProvider(goose.DialectSQLite3, d.writer, nil, goose.WithGoMigrations(migrations...),
		goose.WithTableName(table), goose.WithAllowOutofOrder(true), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	if _, err := provider.GetDBVersion(ctx); err != nil { // makes the table
		return err
	}
	applied, err := Collect(ctx, d, Column[int64], "SELECT version_id FROM "+table+" WHERE version_id > 0")
	if err != nil {
		return err
	}
	for _, version := range applied {
		if !slices.ContainsFunc(migrations, func(m *goose.Migration) bool { return m.Version == version }) {
			return fmt.Errorf("a newer Toolward has changed this database (migration %d is unknown here); upgrade Toolward", version)
		}
	}
	if len(applied) == len(migrations) {
		return nil
	}
	_, err = provider.Up(ctx)
	return err
}

func (s Schema) load() ([]*goose.Migration, error) {
	names, err := fs.Glob(s.Migrations, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	var migrations []*goose.Migration
	for _, name := range names {
		version, err := goose.NumericComponent(path.Base(name))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		up := func(ctx context.Context, tx *sql.Tx) error {
			text, err := fs.ReadFile(s.Migrations, name)
			if err == nil {
				_, err = tx.ExecContext(ctx, string(text))
			}
			return err
		}
		migrations = append(migrations, goose.NewGoMigration(version, &goose.GoFunc{RunTx: up}, nil))
	}
	return migrations, nil
}
