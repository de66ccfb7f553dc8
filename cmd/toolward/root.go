package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolward/toolward/internal/version"
)

// subcommands holds each command's constructor under its parent's name: "", "policy" or "admin".
var subcommands = map[string][]func() *cobra.Command{}

func register(parent string, commands ...func() *cobra.Command) {
	subcommands[parent] = append(subcommands[parent], commands...)
}

// newRootCommand returns the command tree, and a value that turns true once the
// command line has been accepted: an error before that is wrong usage.
func newRootCommand() (root *cobra.Command, started *bool) {
	started = new(false)
	root = &cobra.Command{
		Use:   "toolward",
		Short: "Learn what an MCP server's tools can do, and stop the part that you don't want",
		Long: `Learn what an MCP server's tools can do, and stop the part that you don't want.

Every flag can also be set in the environment: --npm-registry is TOOLWARD_NPM_REGISTRY.`,
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(readEnvironment(cmd.Flags()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
				return err
			}
			*started = true
			return nil
		},
	}
	root.PersistentFlags().String("db", "", "the catalog's SQLite `path`, or a postgres:// URL (default: in your data directory)")
	policy := newGroup("policy", "Write, check and maintain policies")
	admin := newGroup("admin", "Manage an installation")
	root.AddCommand(policy, admin)
	for name, parent := range map[string]*cobra.Command{"": root, "policy": policy, "admin": admin} {
		for _, construct := range subcommands[name] {
			parent.AddCommand(construct())
		}
	}
	return root, started
}

// newGroup returns a command that only holds others, and refuses a name that is none of them.
func newGroup(name, short string, children ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:                        name,
		Short:                      short,
		SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return usageErrorf("unknown command %q; did you mean %q?", args[0], near[0])
			}
			return usageErrorf("unknown command %q", args[0])
		},
	}
	group.AddCommand(children...)
	return group
}

// readEnvironment gives each flag that was not typed its value from TOOLWARD_<NAME>.
// A flag that can be repeated takes one value a line.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		variable := "TOOLWARD_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		text := os.Getenv(variable)
		if f.Changed || text == "" {
			return
		}
		values := []string{text}
		if _, repeats := f.Value.(pflag.SliceValue); repeats {
			values = strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
		}
		for _, value := range values {
			if setErr := flags.Set(f.Name, value); setErr != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", variable, setErr))
			}
		}
	})
	return err
}
