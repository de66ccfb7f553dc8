package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolward/toolward/internal/db/statedb"
	"github.com/toolward/toolward/internal/plain"
)

// countersPart only declares the flag, which openState reads.
func countersPart[T any](flags *pflag.FlagSet) func(context.Context, T) error {
	flags.String("counters", "", "redis:// `URL` at which to keep the counts of limits (default: in the database)")
	return func(context.Context, T) error { return nil }
}

// openState opens what holds accounts, the counts of limits, the audit log and approvals.
func openState(cmd *cobra.Command) (*statedb.Store, error) {
	state, err := statedb.Open(cmd.Context(), databaseLocation(cmd))
	counters := cmd.Flag("counters")
	if err != nil || counters == nil || counters.Value.String() == "" {
		return state, err
	}
	if err := state.UseRedis(cmd.Context(), counters.Value.String(), slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))); err != nil {
		return nil, errors.Join(err, state.Close())
	}
	return state, nil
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
