package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
)

// commandLine is the actor of the changes that admin commands make.
const commandLine = "command line"

func newUsersCommand() *cobra.Command {
	return newGroup("users", "Manage the console's accounts", newUsersListCommand(), newUsersAddCommand(), newUsersResetCommand(), newUsersRemoveCommand())
}

func findUser(cmd *cobra.Command, teams *teamdb.Store, email string) (team.User, error) {
	user, err := teams.UserByEmail(cmd.Context(), strings.ToLower(strings.TrimSpace(email)))
	if errors.Is(err, db.ErrNotFound) {
		err = fmt.Errorf(`nobody has the address %q; see "toolward admin users list"`, email)
	}
	return user, err
}

func newUsersListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the accounts and their roles", Args: cobra.NoArgs,
		RunE: withExistingState(func(cmd *cobra.Command, state *statedb.Store, _ []string) error {
			users, err := state.Teams().Users(cmd.Context())
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "EMAIL\tNAME\tROLES")
			for _, u := range users {
				memberships, err := state.Teams().Memberships(cmd.Context(), u.ID)
				if err != nil {
					return err
				}
				var roles []string
				if u.Operator {
					roles = append(roles, "operator")
				}
				for _, m := range memberships {
					roles = append(roles, string(m.Role)+" of "+m.ID)
				}
				fmt.Fprintf(table, "%s\t%s\t%s\n", plain.Line(u.Email), plain.Line(u.Name), strings.Join(roles, ", "))
			}
			return table.Flush()
		}),
	}
}

func newUsersAddCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "add EMAIL", Short: "Make an account, and print the link that sets its password", Args: cobra.ExactArgs(1)}
	isOperator := cmd.Flags().Bool("operator", false, "let them manage the installation")
	org := cmd.Flags().String("org", "", "`id` of an organization to put them in; made, with them as admin, if there is none")
	roleName := cmd.Flags().String("role", string(team.Viewer), "their `role` there: viewer, policy-manager or admin")
	site := declareSiteURL(cmd)
	cmd.RunE = withState(func(cmd *cobra.Command, state *statedb.Store, args []string) error {
		ctx := cmd.Context()
		email, emailErr := team.ParseEmail(args[0])
		role, roleErr := team.ParseRole(*roleName)
		if err := cmp.Or(emailErr, roleErr); err != nil {
			return usageErrorf("%v", err)
		}
		user := team.User{Email: email, Name: email, Operator: *isOperator}
		event := &team.Event{Actor: commandLine, Action: "account.create", Summary: "Made an account for " + email + "."}
		err := state.Teams().Change(ctx, event, func(t *teamdb.Store) error {
			if err := t.AddUser(ctx, &user); err != nil || *org == "" {
				return err
			}
			o, err := t.Organization(ctx, *org)
			if errors.Is(err, db.ErrNotFound) {
				o, err = t.AddOrganization(ctx, *org, user.ID)
			} else if err == nil {
				err = t.AddMember(ctx, o.ID, user.ID, role)
			}
			event.Organization = o.ID
			return err
		})
		if errors.Is(err, team.ErrTaken) {
			return fmt.Errorf(`%s has an account already; "toolward admin users reset" sets its password`, email)
		} else if err != nil {
			return err
		}
		return printResetLink(cmd, state.Teams(), user, *site)
	})
	return cmd
}

func declareSiteURL(cmd *cobra.Command) *string {
	return cmd.Flags().String("public-url", "http://127.0.0.1:8080", "`URL` of the site, for the link")
}

func printResetLink(cmd *cobra.Command, teams *teamdb.Store, user team.User, site string) error {
	var secret string
	event := &team.Event{Actor: commandLine, Action: "account.reset", Summary: "Made a link that sets the password of " + user.Email + "."}
	err := teams.Change(cmd.Context(), event, func(t *teamdb.Store) (err error) {
		secret, err = t.IssueToken(cmd.Context(), &team.Token{Purpose: team.ForReset, User: user.ID, Expires: time.Now().Add(team.LinkLifetime)})
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Give this link to %s. It sets their password, once, within a day.\n", user.Email)
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s/console/reset?token=%s\n", strings.TrimRight(site, "/"), secret)
	return err
}

func newUsersResetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "reset EMAIL", Short: "Print a one-time link that sets an account's password", Args: cobra.ExactArgs(1)}
	site := declareSiteURL(cmd)
	cmd.RunE = withExistingState(func(cmd *cobra.Command, state *statedb.Store, args []string) error {
		user, err := findUser(cmd, state.Teams(), args[0])
		if err != nil {
			return err
		}
		return printResetLink(cmd, state.Teams(), user, *site)
	})
	return cmd
}

func newUsersRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remove EMAIL", Short: "Delete an account, ending its sessions, tokens and grants", Args: cobra.ExactArgs(1),
		RunE: withExistingState(func(cmd *cobra.Command, state *statedb.Store, args []string) error {
			user, err := findUser(cmd, state.Teams(), args[0])
			if err != nil {
				return err
			}
			event := &team.Event{Actor: commandLine, Action: "account.delete", Summary: "Deleted the account of " + user.Email + ", and revoked their grants."}
			if err := state.Teams().Change(cmd.Context(), event, func(t *teamdb.Store) error { return t.DeleteUser(cmd.Context(), user.ID) }); err != nil {
				return err
			}
			fmt.Fprintln(cmd.ErrOrStderr(), event.Summary)
			return nil
		}),
	}
}
