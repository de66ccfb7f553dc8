package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/backup"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/text/plain"
)

// databaseLocation returns the value of --db, or its default.
func databaseLocation(cmd *cobra.Command) string {
	return cmp.Or(cmd.Flag("db").Value.String(), db.DefaultLocation())
}

// checkDatabaseFlag refuses a --db that names no place, before any command makes a file of that name.
func checkDatabaseFlag(cmd *cobra.Command) error {
	if flag := cmd.Flag("db"); flag.Changed {
		if err := db.CheckLocation(flag.Value.String()); err != nil {
			return fmt.Errorf("--db: %w", err)
		}
	}
	return nil
}

// requireDatabase keeps a mistyped --db from becoming an empty installation.
func requireDatabase(cmd *cobra.Command) error { return backup.CheckPresent(databaseLocation(cmd)) }

// openCatalog opens the catalog that --db names.
func openCatalog(cmd *cobra.Command) (*catalogdb.Catalog, error) {
	return openCatalogIn(cmd.Context(), cmd)
}

// openCatalogIn is openCatalog for work that has a context of its own.
func openCatalogIn(ctx context.Context, cmd *cobra.Command) (*catalogdb.Catalog, error) {
	classifier := catalogdb.Classifier{Version: classify.Version, Tool: classify.Tool, Grade: classify.Grade}
	return catalogdb.Open(ctx, databaseLocation(cmd), classifier)
}

// openExistingCatalog is openCatalog for a command that would find nothing to do in a new database.
func openExistingCatalog(cmd *cobra.Command) (*catalogdb.Catalog, error) {
	if err := requireDatabase(cmd); err != nil {
		return nil, err
	}
	return openCatalog(cmd)
}

// countersPart only declares the flag, which openCountingState reads.
func countersPart[T any](flags *pflag.FlagSet) func(context.Context, T) error {
	flags.String("counters", "", "redis:// `URL` at which to keep the counts of limits (default: in the database)")
	return func(context.Context, T) error { return nil }
}

// openState opens what holds accounts, the counts of limits, the audit log and approvals.
func openState(cmd *cobra.Command) (*statedb.Store, error) {
	return statedb.Open(cmd.Context(), databaseLocation(cmd))
}

// openExistingState is openState for a command that would find nothing to do in a new database.
func openExistingState(cmd *cobra.Command) (*statedb.Store, error) {
	if err := requireDatabase(cmd); err != nil {
		return nil, err
	}
	return openState(cmd)
}

// openCountingState is openState for a command that has countersPart.
func openCountingState(cmd *cobra.Command, log *slog.Logger) (*statedb.Store, error) {
	state, err := openState(cmd)
	counters := cmd.Flag("counters").Value.String()
	if err != nil || counters == "" {
		return state, err
	}
	if err := state.UseRedis(cmd.Context(), counters, log); err != nil {
		return nil, errors.Join(err, state.Close())
	}
	return state, nil
}

// withStore makes a command's RunE of a function that needs the store which open gives.
func withStore[S io.Closer](open func(*cobra.Command) (S, error), run func(*cobra.Command, S, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		store, err := open(cmd)
		if err != nil {
			return err
		}
		return errors.Join(run(cmd, store, args), store.Close())
	}
}

// withState is withStore for the gateway's state.
func withState(run func(*cobra.Command, *statedb.Store, []string) error) func(*cobra.Command, []string) error {
	return withStore(openState, run)
}

// withExistingState is withState for a command that would find nothing to do in a new database.
func withExistingState(run func(*cobra.Command, *statedb.Store, []string) error) func(*cobra.Command, []string) error {
	return withStore(openExistingState, run)
}

// stateIsMissing says so if --db names a file that no gateway has used. A command that only reads then makes none.
func stateIsMissing(cmd *cobra.Command) bool {
	location := databaseLocation(cmd)
	missing := statedb.Missing(location)
	if missing {
		fmt.Fprintf(cmd.ErrOrStderr(), "No gateway has used the database %s. If yours has another, name it with --db.\n", plain.Line(location))
	}
	return missing
}
