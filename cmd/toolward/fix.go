package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/protect"
	"github.com/toolward/toolward/internal/client/scan"
)

type fixFlags struct {
	protectFlags
	finding, to, project string
	remove               bool
}

func newFixCommand() *cobra.Command {
	var f fixFlags
	cmd := &cobra.Command{
		Use:   "fix CONFIG --only NAME (--finding ID | --remove)",
		Short: "Edit a client's config to fix what scan has found",
		Long: `Edit a client's config to fix what scan has found.

Each finding of "toolward scan" ends with its command. This one says what would change,
asks, and keeps a backup. It starts nothing and contacts nobody.`,
		Example: `  toolward fix .mcp.json --only notes --finding unpinned-version --to 1.4.2
  toolward fix .mcp.json --only notes --finding plaintext-secret
  toolward fix .mcp.json --only notes --remove`,
		Args: cobra.ExactArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.only, "only", nil, "the server with this `name` (repeatable)")
	flags.StringVar(&f.project, "project", "", "the project's `folder`, if the config has that name in several; empty for the one that applies everywhere")
	flags.StringVar(&f.finding, "finding", "", "the `id` of the finding")
	flags.StringVar(&f.to, "to", "", "the version, commit or folder that takes the old `value`'s place")
	flags.BoolVar(&f.remove, "remove", false, "remove the server's entry")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask before writing")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what would change, and write nothing")
	return cmd
}

func (f *fixFlags) run(cmd *cobra.Command, args []string) error {
	if len(f.only) == 0 || f.remove == (f.finding != "") || args[0] == "-" {
		return usageErrorf("give a config's file, --only, and one of --finding and --remove")
	} else if f.finding != "" && !scan.RuleID(f.finding).Known() {
		return usageErrorf("--finding: there is no finding %q", f.finding)
	}
	machine := clientconfig.ThisMachine()
	files, err := readConfigs(cmd, machine, args)
	if err != nil {
		return err
	} else if err := f.checkNames(files); err != nil {
		return err
	}
	scanner := scan.Scanner{Machine: &machine}
	_, refused, err := f.applyAll(cmd, newAsker(cmd), files, func(file *clientconfig.File) (*protect.Plan, error) {
		servers := slices.DeleteFunc(scanner.Identify(file), func(s *scan.Server) bool {
			return !f.chosen(s.Name) || cmd.Flag("project").Changed && s.Project != f.project
		})
		if slices.ContainsFunc(servers, func(s *scan.Server) bool { return s.Project != servers[0].Project }) {
			return nil, usageErrorf("%s has that name in several projects; give --project", file.Path)
		} else if f.remove {
			return protect.Remove(file, servers, protectRecords())
		}
		return protect.Fix(file, servers, protectRecords(), func(s *scan.Server) (*scan.Repair, error) {
			return scanner.Repair(s, scan.RuleID(f.finding), f.to)
		})
	})
	if err == nil && refused > 0 {
		return fmt.Errorf("%s was not fixed", scan.Some(f.only, 5))
	}
	return err
}
