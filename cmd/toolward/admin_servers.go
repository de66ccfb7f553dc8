package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/text/plain"
)

func newServersCommand() *cobra.Command {
	return newGroup("servers", "Register local commands with the hosted gateway", newServersAddCommand(), newServersSandboxCommand(), newServersListCommand())
}

func findOrganization(cmd *cobra.Command, teams *teamdb.Store, id string) error {
	_, err := teams.Organization(cmd.Context(), id)
	if errors.Is(err, db.ErrNotFound) {
		err = fmt.Errorf(`there is no organization with the id %q; "toolward admin users list" shows them`, id)
	}
	return err
}

const sandboxHelp = `The server always runs in a sandbox. It can read its own program and the folders among its
arguments, and write to a home and a working folder of its own, which are kept. The --sandbox-* flags give it
more, but never Toolward's key or database.`

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// localFlags say what a server on this machine is given.
type localFlags struct {
	key      secretKeyFlags
	sandbox  sandboxFlags
	env      []string
	personal []string
}

func (f *localFlags) declare(flags *pflag.FlagSet) {
	f.key.declare(flags)
	f.sandbox.add(flags)
	f.sandbox.enabled = true
	flags.Lookup("sandbox").Hidden, flags.Lookup("sandbox-env").Hidden = true, true
	flags.StringArrayVar(&f.env, "server-env", nil, "`NAME=value` for the server, or NAME for its value here; stored encrypted (repeatable)")
	flags.StringArrayVar(&f.personal, "personal-env", nil, "run a process for each person, with their own key in the variable `NAME` (repeatable)")
}

// hub returns a hosted gateway to try a server with. The caller shuts it down.
func (f *localFlags) hub(cmd *cobra.Command, state *statedb.Store) (*hosted.Hub, error) {
	secrets, err := f.key.open(cmd, state.Teams(), slog.Default())
	if err != nil {
		return nil, err
	}
	return hosted.New(hosted.Options{State: state, Vault: secrets, Confine: newConfiner(cmd).confine, Log: slog.Default()}), nil
}

// seal adds the flags to an access and stores that in s, unless no sandbox can be made of it.
func (f *localFlags) seal(ctx context.Context, hub *hosted.Hub, s *team.Server, a hosted.Access) (err error) {
	if !f.sandbox.enabled {
		return usageErrorf(`a server on this machine always runs in a sandbox; to do without, run it as another user behind "toolward gateway --listen", and register that URL`)
	}
	for _, variable := range slices.Concat(f.env, f.sandbox.env) {
		name, value, given := strings.Cut(variable, "=")
		if !given {
			value, given = os.LookupEnv(name)
		}
		if !given || name == "" {
			return usageErrorf("--server-env names a variable that is not set here")
		} else if name == "TOOLWARD_SECRET_KEY" || name == "TOOLWARD_DB" {
			return usageErrorf("--server-env cannot hand a server %s", name)
		}
		a.Env = append(slices.DeleteFunc(a.Env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), name+"="+value)
	}
	for _, name := range f.personal {
		if !variableName.MatchString(name) || steersLauncher.MatchString(name+"=") {
			return usageErrorf("--personal-env takes the name of a variable that holds a key, with no value")
		}
	}
	if len(f.personal) > 0 {
		s.Personal, a.Personal.Variables = true, slices.Compact(slices.Sorted(slices.Values(f.personal)))
	}
	f.sandbox.env = nil
	if a.Sandbox, err = f.sandbox.forward(ctx, a.Argv, nil); err != nil {
		return err
	}
	if _, err := hub.Confine(ctx, *s, a); err != nil {
		return err
	}
	return a.Seal(hub.Vault, s)
}

func newServersAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add ORGANIZATION NAME [flags] -- CMD...",
		Short: "Register a server that runs on this machine, and print its id",
		Long: `Register a server that runs on this machine, and print its id.
An admin of the organization gives it policies and grants, and can delete it.

` + sandboxHelp,
		Example: "  toolward admin servers add acme files --sandbox-write /srv/docs -- npx -y @modelcontextprotocol/server-filesystem /srv/docs",
	}
	var f localFlags
	f.declare(cmd.Flags())
	cmd.RunE = withExistingState(func(cmd *cobra.Command, state *statedb.Store, args []string) error {
		if cmd.ArgsLenAtDash() != 2 || len(args) < 3 {
			return usageErrorf("give an organization, a name, and after -- the server's command")
		}
		name, err := team.ParseHandle("", args[1])
		if err != nil {
			return usageErrorf("%v", err)
		}
		_, missing := exec.LookPath(args[2])
		dir, err := os.Getwd()
		if err = cmp.Or(findOrganization(cmd, state.Teams(), args[0]), missing, err); err != nil {
			return err
		}
		hub, err := f.hub(cmd, state)
		if err != nil {
			return err
		}
		ctx, s := cmd.Context(), team.Server{ID: team.NewID(), Organization: args[0], Name: name}
		defer hub.Shutdown(ctx)
		if err := f.seal(ctx, hub, &s, hosted.Access{Argv: args[2:], Dir: dir}); err != nil {
			return err
		}
		event := &team.Event{Organization: s.Organization, Actor: commandLine, Action: "server.register", Summary: "Registered the local command " + s.Name + "."}
		err = state.Teams().Change(ctx, event, func(t *teamdb.Store) error { return t.AddServer(ctx, s) })
		if errors.Is(err, team.ErrTaken) {
			return fmt.Errorf("%s has a server named %s already", s.Organization, s.Name)
		} else if err != nil {
			return err
		}
		if err := f.list(cmd, hub, s, "Registered"); err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), s.ID)
		return err
	})
	return cmd
}

func newServersSandboxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sandbox ORGANIZATION NAME [flags]",
		Short: "Say anew what a registered server on this machine may reach",
		Long: `Say anew what a registered server on this machine may reach.
The --sandbox-* flags replace those that it had. Its variables, policies and grants stay.

` + sandboxHelp,
		Example: "  toolward admin servers sandbox acme github --sandbox-network",
		Args:    cobra.ExactArgs(2),
	}
	var f localFlags
	f.declare(cmd.Flags())
	cmd.RunE = withExistingState(func(cmd *cobra.Command, state *statedb.Store, args []string) error {
		ctx := cmd.Context()
		s, err := state.Teams().ServerByName(ctx, args[0], args[1])
		if errors.Is(err, db.ErrNotFound) || err == nil && s.Kind != team.Command {
			return fmt.Errorf(`%q has no server named %q on this machine; "toolward admin servers list" shows them`, args[0], args[1])
		} else if err != nil {
			return err
		}
		hub, err := f.hub(cmd, state)
		if err != nil {
			return err
		}
		defer hub.Shutdown(ctx)
		access, err := hub.Access(s)
		if err != nil {
			return err
		}
		if err := f.seal(ctx, hub, &s, access); err != nil {
			return err
		}
		event := &team.Event{Organization: s.Organization, Actor: commandLine, Action: "server.sandbox", Summary: "Changed what the local command " + s.Name + " may reach."}
		err = state.Teams().Change(ctx, event, func(t *teamdb.Store) error {
			current, err := t.Server(ctx, s.ID)
			if err != nil {
				return err
			}
			if next, err := hub.Access(s); err != nil {
				return err
			} else if next.Terms() != access.Terms() {
				if err := t.DeleteAccounts(ctx, s.ID); err != nil {
					return err
				}
			}
			current.Access, current.Personal = s.Access, current.Personal || len(f.personal) > 0
			return t.UpdateServer(ctx, current)
		})
		if err != nil {
			return err
		}
		return f.list(cmd, hub, s, "Changed")
	})
	return cmd
}

// list asks a server for its tools, and says how that went and what the server lacks.
func (f *localFlags) list(cmd *cobra.Command, hub *hosted.Hub, s team.Server, done string) (err error) {
	if err := hub.List(cmd.Context(), s); err != nil {
		return err
	}
	if s, err = hub.State.Teams().Server(cmd.Context(), s.ID); err != nil {
		return err
	}
	out := cmd.ErrOrStderr()
	fmt.Fprintln(out, strings.TrimSpace(fmt.Sprintf("%s %s, with %s. %s", done, s.Name, plain.Count(s.ToolCount, "tool"), plain.Line(s.Problem))))
	home := filepath.Join(newConfiner(cmd).stores, s.ID)
	if s.Personal {
		home = "a home for each person under " + newConfiner(cmd).homes()
		fmt.Fprintln(out, "Each person connects their own key in the console, and the first one lists its tools.")
	}
	network, writable := "no network", append(slices.Clone(f.sandbox.write), home)
	if f.sandbox.network {
		network = "the network"
	}
	_, err = fmt.Fprintf(out, "It runs in a sandbox, with %s, and can write to %s. \"toolward admin servers sandbox\" changes that.\n", network, plain.Line(strings.Join(writable, " and ")))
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
