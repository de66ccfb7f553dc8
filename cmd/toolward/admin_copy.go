package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/backup"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/statedb"
)

func newCopyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "copy POSTGRES-URL",
		Short: "Copy a SQLite installation into an empty PostgreSQL database",
		Long: `Copy the SQLite installation that --db names into an empty PostgreSQL database.

Every table is read back and compared before anything is committed. It refuses an
installation that a process has open. Its files stay as they are.`,
		Example: `  PGPASSWORD=… toolward admin copy --db catalog.db postgres://toolward@db.example.com/toolward`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			from, to := databaseLocation(cmd), args[0]
			if db.IsURL(from) || !db.IsURL(to) {
				return usageErrorf("--db must be the path of a SQLite catalog, and the argument a postgres:// URL")
			}
			return copyInstallation(cmd, from, to)
		},
	}
}

func copyInstallation(cmd *cobra.Command, from, to string) error {
	if err := cmp.Or(backup.CheckPresent(from), backup.CheckIdle(cmd.Context(), from)); err != nil {
		return fmt.Errorf("nothing was copied: %w", err)
	}
	source, err := openInstallation(cmd.Context(), from)
	if err != nil {
		return err
	}
	defer source.Close()
	destination, err := openInstallation(cmd.Context(), to)
	if err != nil {
		return err
	}
	defer destination.Close()
	var tables, total int64
	if err := destination.catalog.DB().Copy(cmd.Context(), func(table string, rows int64) {
		tables, total = tables+1, total+rows
		fmt.Fprintf(cmd.ErrOrStderr(), "%-18s %10d\n", table, rows)
	}, source.catalog.DB(), source.state.DB()); err != nil {
		return fmt.Errorf("nothing was copied: %w", err)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Copied and verified %d rows in %d tables.\n", total, tables)
	return nil
}

// An installation is everything that --db names.
type installation struct {
	catalog *catalogdb.Catalog
	state   *statedb.Store
}

func openInstallation(ctx context.Context, location string) (in installation, err error) {
	if in.catalog, err = catalogdb.Open(ctx, location, catalogdb.Classifier{}); err != nil {
		return in, err
	}
	if in.state, err = statedb.Open(ctx, location); err != nil {
		return in, errors.Join(err, in.catalog.Close())
	}
	return in, nil
}

func (in installation) Close() error { return errors.Join(in.state.Close(), in.catalog.Close()) }
