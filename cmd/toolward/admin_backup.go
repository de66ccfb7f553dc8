package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/db/backup"
	"github.com/toolward/toolward/internal/text/plain"
)

func newAdminBackupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FOLDER",
		Short: "Copy the SQLite databases into a new folder, while they are in use",
		Long: `Copy the SQLite databases into a new folder, while they are in use, and check the copies.

The console's secret key is left out, so that a backup alone gives away no server's
credentials. Keep a copy of it elsewhere. On PostgreSQL, use pg_dump.`,
		Example: "  toolward admin backup /backups/toolward-$(date +%F)",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := backup.Create(cmd.Context(), databaseLocation(cmd), args[0])
			if err != nil {
				return err
			}
			for _, file := range m.Files {
				fmt.Fprintf(cmd.OutOrStdout(), "Copied and checked %s (%s).\n", file.Name, plain.Count(int(file.Size), "byte"))
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "The console's secret key is not in the backup; keep a copy of it elsewhere.")
			return nil
		},
	}
}

func newAdminRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FOLDER",
		Short: "Check a backup and put it in place",
		Long: `Check a backup and put it in place, at --db.

Nothing is changed unless the backup is whole and this release can open it. Grants, tokens,
members, passwords and licence keys that have ended in the state being replaced stay ended.`,
		Args: cobra.ExactArgs(1),
	}
	replace := cmd.Flags().Bool("replace", false, "move the databases that are there into a folder beside them")
	only := cmd.Flags().Bool("check-only", false, "try the backup in a temporary folder, and restore nothing")
	undo := cmd.Flags().Bool("undo-revocations", false, "let what was revoked since the backup work again, as after a removal by mistake")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r := backup.Restore{From: args[0], Location: databaseLocation(cmd), Replace: *replace, Open: tryDatabases}
		if !*only {
			return restore(cmd, r, *undo)
		}
		m, err := r.Check(cmd.Context())
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "The backup of %s can be restored.\n", m.Time.Format(time.RFC3339))
		}
		return err
	}
	return cmd
}

func restore(cmd *cobra.Command, r backup.Restore, undoRevocations bool) error {
	ended, notCarried := 0, errors.New("you gave --undo-revocations")
	if !undoRevocations {
		r.Open = func(ctx context.Context, staged string) error {
			if err := tryDatabases(ctx, staged); err != nil {
				return err
			}
			// A state that cannot be read is a reason to restore, so that must not stop it.
			ended, notCarried = backup.CarryRevocations(ctx, r.Location, staged)
			return ctx.Err()
		}
	}
	m, former, err := r.Run(cmd.Context())
	if errors.Is(err, backup.ErrExists) {
		return fmt.Errorf("%w; give --replace to move it aside, or another --db", err)
	} else if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Restored the backup of %s to %s.\n", m.Time.Format(time.RFC3339), r.Location)
	if former != "" {
		fmt.Fprintf(cmd.OutOrStdout(), "What was there is now in %s.\n", former)
	}
	if notCarried != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Grants, tokens, members, passwords and licence keys that were ended since the backup work again "+
			"until you end them anew, because %v.\n", notCarried)
	} else {
		fmt.Fprintf(cmd.OutOrStdout(), "What was revoked since the backup stays revoked (%s).\n", plain.Count(ended, "change"))
	}
	return nil
}

// tryDatabases opens both databases, which migrates them, or refuses those of a newer release.
func tryDatabases(ctx context.Context, location string) error {
	in, err := openInstallation(ctx, location)
	if err != nil {
		return err
	}
	return in.Close()
}
