package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/guard/review"
	"github.com/toolward/toolward/internal/text/plain"
)

func newReviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Show the changed definitions that gateways withhold from the agent, and accept them",
		Long: `Show the changed definitions that gateways withhold from the agent, and accept them.

A tool, a prompt, a resource or a server's instructions is withheld when a change gives it a
finding or a higher risk. Accepting it covers those exact words, and leaves the policy as it is.`,
		Args: cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object for each definition")
	list := withState(func(cmd *cobra.Command, state *statedb.Store, _ []string) error {
		withheld, err := state.Withheld(cmd.Context(), "")
		for _, r := range withheld {
			if *asJSON {
				err = errors.Join(err, json.NewEncoder(cmd.OutOrStdout()).Encode(r))
			} else {
				printWithheld(cmd.OutOrStdout(), r, suggestedCommand(cmd, "review accept "+r.ID))
			}
		}
		if err == nil && len(withheld) == 0 && !*asJSON {
			fmt.Fprintln(cmd.ErrOrStderr(), "No definition is withheld.")
		}
		return err
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if stateIsMissing(cmd) {
			return nil
		}
		return list(cmd, args)
	}
	cmd.AddCommand(&cobra.Command{
		Use: "accept ID...", Short: "Let a withheld definition reach the agent", Args: cobra.MinimumNArgs(1), RunE: withExistingState(acceptDefinitions),
	})
	return cmd
}

func printWithheld(w io.Writer, r review.Record, accept string) {
	fmt.Fprintf(w, "%s  %s on %s is withheld, because %s.\n", r.ID, plain.Line(r.Label()), plain.Line(r.Server), r.Objection)
	for _, finding := range r.Findings() {
		fmt.Fprintf(w, "  Finding (%s): %s\n", finding.Severity, plain.Line(finding.Message))
	}
	for line := range strings.Lines(r.Diff()) {
		fmt.Fprintln(w, "   ", plain.Text(strings.TrimSuffix(line, "\n")))
	}
	fmt.Fprintf(w, "  To accept it: %s\n\n", accept)
}

func acceptDefinitions(cmd *cobra.Command, state *statedb.Store, ids []string) (failed error) {
	for _, id := range ids {
		r, err := state.AcceptDefinition(cmd.Context(), "", strings.ToLower(id))
		if errors.Is(err, db.ErrNotFound) {
			err = fmt.Errorf("%q is not a withheld definition; %s lists those", id, suggestedCommand(cmd, "review"))
		}
		if failed = errors.Join(failed, err); err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "Accepted the %s on %s.\n", plain.Line(r.Label()), plain.Line(r.Server))
		}
	}
	return failed
}

// suggestedCommand returns what a person types to run a subcommand on the database that cmd uses. A URL may hold a password, and is left out.
func suggestedCommand(cmd *cobra.Command, subcommand string) string {
	location := databaseLocation(cmd)
	if location == db.DefaultLocation() || db.IsURL(location) {
		return "toolward " + subcommand
	}
	return "toolward --db '" + strings.ReplaceAll(absolutePath(location), "'", `'\''`) + "' " + subcommand
}
