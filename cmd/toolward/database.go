package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/db"
	"github.com/toolward/toolward/internal/db/backup"
)

// databaseLocation returns the value of --db, or its default.
func databaseLocation(cmd *cobra.Command) string {
	return cmp.Or(cmd.Flag("db").Value.String(), db.DefaultLocation())
}

// requireDatabase keeps a mistyped --db from becoming an empty installation.
func requireDatabase(cmd *cobra.Command) error { return backup.CheckPresent(databaseLocation(cmd)) }
