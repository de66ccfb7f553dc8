package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/backup"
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
