package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/db"
	"github.com/toolward/toolward/internal/db/statedb"
	"github.com/toolward/toolward/internal/hosted"
	"github.com/toolward/toolward/internal/plain"
	"github.com/toolward/toolward/internal/team"
)

func newServersCommand() *cobra.Command {
	return newGroup("servers", "Register local commands with the hosted gateway", newServersAddCommand(), newServersListCommand())
}

func findOrganization(cmd *cobra.Command, teams *statedb.Teams, id string) error {
	_, err := teams.Organization(cmd.Context(), id)
	if errors.Is(err, db.ErrNotFound) {
		err = fmt.Errorf(`there is no organization with the id %q; "toolward admin users list" shows them`, id)
	}
	return err
}

func newServersAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add ORGANIZATION NAME -- CMD...",
		Short: "Register a server that runs on this machine, and print its id",
		Long: `Register a server that runs on this machine, and print its id.

It runs as the user of "toolward serve", with no sandbox, in the current folder.
An admin of the organization gives it policies and grants, and can delete it.`,
		Example: "  toolward admin servers add acme files -- npx -y @modelcontextprotocol/server-filesystem /srv/docs",
	}
	var key secretKeyFlags
	key.declare(cmd.Flags())
	env := cmd.Flags().StringArray("server-env", nil, "`NAME=value` for the server, or NAME for its value here; stored encrypted (repeatable)")
	cmd.RunE = withExistingState(func(cmd *cobra.Command, state *statedb.Store, args []string) error {
		if cmd.ArgsLenAtDash() != 2 || len(args) < 3 {
			return usageErrorf("give an organization, a name, and after -- the server's command")
		}
		name, err := team.ParseHandle("", args[1])
		if err != nil {
			return usageErrorf("%v", err)
		}
		access, err := localAccess(args[2:], *env)
		if err = cmp.Or(findOrganization(cmd, state.Teams(), args[0]), err); err != nil {
			return err
		}
		secrets, err := key.open(cmd, state.Teams(), slog.Default())
		if err != nil {
			return err
		}
		s := team.Server{ID: team.NewID(), Organization: args[0], Name: name}
		if err := access.Seal(secrets, &s); err != nil {
			return err
		}
		hub := hosted.New(hosted.Options{State: state, Vault: secrets, Log: slog.Default()})
		defer hub.Shutdown(cmd.Context())
		return addLocalServer(cmd, hub, s)
	})
	return cmd
}

func localAccess(argv, variables []string) (a hosted.Access, err error) {
	if _, err := exec.LookPath(argv[0]); err != nil {
		return a, err
	}
	for _, variable := range variables {
		if !strings.Contains(variable, "=") {
			value, set := os.LookupEnv(variable)
			if !set {
				return a, usageErrorf("--server-env names a variable that is not set here")
			}
			variable += "=" + value
		}
		a.Env = append(a.Env, variable)
	}
	a.Argv = argv
	a.Dir, err = os.Getwd()
	return a, err
}

func addLocalServer(cmd *cobra.Command, hub *hosted.Hub, s team.Server) error {
	ctx, teams := cmd.Context(), hub.State.Teams()
	event := &team.Event{Organization: s.Organization, Actor: commandLine, Action: "server.register", Summary: "Registered the local command " + s.Name + "."}
	err := teams.Change(ctx, event, func(t *statedb.Teams) error { return t.AddServer(ctx, s) })
	if errors.Is(err, team.ErrTaken) {
		return fmt.Errorf("%s has a server named %s already", s.Organization, s.Name)
	} else if err != nil {
		return err
	}
	if err := hub.List(ctx, s); err != nil {
		return err
	}
	if s, err = teams.Server(ctx, s.ID); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), strings.TrimSpace(fmt.Sprintf("Registered %s, with %s. %s", s.Name, plain.Count(s.ToolCount, "tool"), plain.Line(s.Problem))))
	_, err = fmt.Fprintln(cmd.OutOrStdout(), s.ID)
	return err
}

func newServersListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list ORGANIZATION", Short: "List an organization's servers", Args: cobra.ExactArgs(1),
		RunE: withExistingState(func(cmd *cobra.Command, state *statedb.Store, args []string) error {
			servers, err := state.Teams().Servers(cmd.Context(), args[0])
			if err = cmp.Or(err, findOrganization(cmd, state.Teams(), args[0])); err != nil {
				return err
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tID\tKIND\tTOOLS\tADDRESS")
			for _, s := range servers {
				fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", s.Name, s.ID, s.Kind, s.ToolCount, plain.Line(s.Address))
			}
			return table.Flush()
		}),
	}
}
