package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/db"
)

// databaseLocation returns the value of --db, or its default.
func databaseLocation(cmd *cobra.Command) string {
	return cmp.Or(cmd.Flag("db").Value.String(), db.DefaultLocation())
}
