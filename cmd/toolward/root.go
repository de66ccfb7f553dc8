package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolward/toolward/internal/ops/version"
)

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
			if err := errors.Join(readEnvironment(cmd.Flags()), checkDatabaseFlag(cmd), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
				return err
			}
			*started = true
			return nil
		},
	}
	root.PersistentFlags().String("db", "", "the catalog's SQLite `path`, or a postgres:// URL (default: in your data directory)")
	root.AddCommand(
		newApprovalsCommand(), newClassifyCommand(), newCrawlCommand(), newDrillCommand(), newExtractCommand(), newFixCommand(),
		newGatewayCommand(), newLogCommand(), newLoginCommand(), newLogoutCommand(),
		newMCPCommand(), newMemoryCommand(), newProtectCommand(), newReviewCommand(), newScanCommand(), newServeCommand(), newWaiveCommand(), newStatsCommand(),
		newGroup("policy", "Write, check and maintain policies",
			newPolicyTestCommand(), newPolicyCheckCommand(), newPolicySchemaCommand(), newPolicyImportCommand(),
			newPolicyExplainCommand(), newPolicyForgetCommand(), newPolicyLearnCommand(), newPolicyMergeCommand(), newPolicyRecommendCommand(), newPolicyUpdateCommand(),
		),
		newGroup("fleet", "See and ask about this machine's servers in your organization", newFleetStatusCommand(), newFleetRequestCommand()),
		newGroup("admin", "Manage an installation",
			newAdoptKeyCommand(), newAdminBackupCommand(), newAdminRestoreCommand(), newCopyCommand(), newKeysCommand(),
			newMessagesCommand(), newOverrideCommand(), newAdminReviewCommand(), newServersCommand(),
			newUsersCommand(),
		),
	)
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
