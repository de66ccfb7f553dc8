package main

import (
	"github.com/spf13/cobra"

	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/db/catalogdb"
)

// openCatalog opens the catalog that --db names.
func openCatalog(cmd *cobra.Command) (*catalogdb.Catalog, error) {
	classifier := catalogdb.Classifier{Version: classify.Version, Tool: classify.Tool, Grade: classify.Grade}
	return catalogdb.Open(cmd.Context(), databaseLocation(cmd), classifier)
}

// openExistingCatalog is openCatalog for a command that would find nothing to do in a new database.
func openExistingCatalog(cmd *cobra.Command) (*catalogdb.Catalog, error) {
	if err := requireDatabase(cmd); err != nil {
		return nil, err
	}
	return openCatalog(cmd)
}
