package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/user"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/text/plain"
)

const approvalsScope = `.

The calls of organizations, at the hosted gateway or through "gateway --console", are answered
by their members in the console, at /console/orgs/ORGANIZATION/approvals.`

func newApprovalsCommand() *cobra.Command {
	cmd := newApprovalsListCommand("approvals", "List the calls that wait for a person at standalone gateways, and answer them")
	cmd.AddCommand(
		newApprovalsListCommand("list", "List the calls that wait for a person at standalone gateways"),
		newApprovalAnswerCommand("approve", "Let a waiting call go ahead, once", audit.Approved),
		newApprovalAnswerCommand("deny", "Refuse a waiting call", audit.Refused),
	)
	return cmd
}

func newApprovalsListCommand(name, short string) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Long: short + approvalsScope, Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object for each call")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if stateIsMissing(cmd) {
			return nil
		}
		state, err := openState(cmd)
		if err != nil {
			return err
		}
		defer state.Close()
		pending, err := state.Pending(cmd.Context(), "")
		for _, a := range pending {
			if *asJSON {
				err = errors.Join(err, json.NewEncoder(cmd.OutOrStdout()).Encode(a))
			} else {
				printApproval(cmd.OutOrStdout(), a)
			}
		}
		if err != nil {
			return err
		}
		elsewhere, err := state.PendingInOrganizations(cmd.Context())
		switch {
		case err != nil:
			return err
		case *asJSON:
		case len(pending) == 0:
			fmt.Fprintln(cmd.ErrOrStderr(), "No calls are waiting for approval at standalone gateways.")
		default:
			fmt.Fprintln(cmd.ErrOrStderr(), `Answer with "toolward approvals approve ID" or "toolward approvals deny ID".`)
		}
		if withheld, err := state.Withheld(cmd.Context(), ""); err == nil && len(withheld) > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "Gateways are withholding %s from the agent; see %s.\n", plain.Count(len(withheld), "changed definition"), suggestedCommand(cmd, "review"))
		}
		if elsewhere > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "The console's organizations have %s waiting; their members answer at /console/orgs/ORGANIZATION/approvals.\n", plain.Count(elsewhere, "call"))
		}
		return nil
	}
	return cmd
}

func printApproval(w io.Writer, a audit.Approval) {
	fmt.Fprintf(w, "%s  %s on %s, by %s; expires in %v\n  %s\n  %s\n", a.ID, plain.Line(a.Tool), plain.Line(a.Server), plain.Line(a.Grant),
		time.Until(a.Expires).Round(time.Second), plain.Line(a.Reason), plain.Text(string(a.Arguments)))
}

func newApprovalAnswerCommand(name, short string, status audit.Status) *cobra.Command {
	cmd := &cobra.Command{Use: name + " ID...", Short: short, Long: short + approvalsScope, Args: cobra.MinimumNArgs(1)}
	answer := audit.Answer{Status: status, By: "command line"}
	if status == audit.Refused {
		cmd.Flags().StringVar(&answer.Note, "note", "", "`text` to tell the agent")
	}
	cmd.RunE = withExistingState(func(cmd *cobra.Command, state *statedb.Store, ids []string) (err error) {
		if me, err := user.Current(); err == nil {
			answer.By = me.Username
		}
		for _, id := range ids {
			err = errors.Join(err, answerApproval(cmd, state, strings.ToLower(id), answer))
		}
		return err
	})
	return cmd
}

func answerApproval(cmd *cobra.Command, state *statedb.Store, id string, answer audit.Answer) error {
	a, err := state.Deliver(cmd.Context(), "", id, answer)
	if errors.Is(err, audit.ErrNotPending) {
		if a, err := state.Approval(cmd.Context(), "", id); err == nil {
			return fmt.Errorf("%s is no longer waiting: it is %s", id, a.Status)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", id, err)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s %s: %s on %s\n", id, answer.Status, plain.Line(a.Tool), plain.Line(a.Server))
	if a.Attempt == "" && answer.Status == audit.Approved {
		fmt.Fprintf(cmd.OutOrStdout(), "The agent had stopped waiting, so nothing has run yet. Ask it to repeat the call within %v.\n", time.Until(a.Expires).Round(time.Minute))
	}
	return nil
}
