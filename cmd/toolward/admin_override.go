package main

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/text/plain"
)

const maxOverrideReason = 500 // characters

func newOverrideCommand() *cobra.Command {
	return newGroup("override", "Correct the category of a catalogued tool", newOverrideSetCommand(), newOverrideListCommand(), newOverrideClearCommand())
}

func newOverrideSetCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:     "set SERVER TOOL CATEGORY --reason TEXT",
		Short:   "Set one tool's category on one server, until its definition changes",
		Example: `  toolward admin override set npm:acme-mcp sync_folder Destructive --reason "It deletes files that the source lacks."`,
		Args:    cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			category, err := catalog.ParseCategory(args[2])
			if err != nil {
				return usageErrorf("%w", err)
			}
			if reason = strings.TrimSpace(reason); reason == "" || utf8.RuneCountInString(reason) > maxOverrideReason {
				return usageErrorf("--reason is needed, in at most %d characters: the tool's page shows it", maxOverrideReason)
			}
			return editOverride(cmd, args[0], fmt.Sprintf("%s is now %s.", args[1], category), func(store *catalogdb.Catalog, slug string) error {
				return store.SetOverride(cmd.Context(), slug, args[1], category, reason)
			})
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "`text` that says why; it is published")
	return cmd
}

func newOverrideClearCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "clear SERVER TOOL",
		Short: "Return a tool to the classifier's category",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return editOverride(cmd, args[0], args[1]+" has the classifier's category again.", func(store *catalogdb.Catalog, slug string) error {
				return store.ClearOverride(cmd.Context(), slug, args[1])
			})
		},
	}
}

func editOverride(cmd *cobra.Command, query, done string, edit func(store *catalogdb.Catalog, slug string) error) error {
	store, err := openExistingCatalog(cmd)
	if err != nil {
		return err
	}
	defer store.Close()
	server, err := store.Lookup(cmd.Context(), query)
	if err != nil {
		return fmt.Errorf("server %q: %w", query, err)
	}
	if err := edit(store, server.Slug); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), server.Slug+":", plain.Line(done))
	return nil
}

func newOverrideListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the overrides, and whether each has lapsed",
		Args:  cobra.NoArgs,
		RunE: withStore(openExistingCatalog, func(cmd *cobra.Command, store *catalogdb.Catalog, _ []string) error {
			overrides, err := store.Overrides(cmd.Context())
			if err != nil {
				return err
			}
			if !asJSON {
				return printOverrides(cmd, overrides)
			}
			return printJSONLines(cmd.OutOrStdout(), overrides)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each override")
	return cmd
}

func printOverrides(cmd *cobra.Command, overrides []catalogdb.StoredOverride) error {
	if len(overrides) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "There are no overrides.")
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SERVER\tTOOL\tCATEGORY\tWAS\tSTATE\tREASON")
	for _, o := range overrides {
		state := "active"
		if o.Lapsed {
			state = "lapsed"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", o.Server, plain.Line(o.Tool), o.Category, o.Was, state, plain.Line(o.Reason))
	}
	return table.Flush()
}
