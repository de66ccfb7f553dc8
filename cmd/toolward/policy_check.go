package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/authoring/policycheck"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

func newPolicyCheckCommand() *cobra.Command {
	var toolsPath string
	var strict bool
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Validate policies, and warn of likely mistakes",
		Example: `  toolward policy check policy.json
  toolward policy check policy.json --tools tools.json --strict`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			tools, err := readPolicyTools(cmd, toolsPath)
			if err != nil {
				return err
			}
			var faults []error
			for _, path := range paths {
				p, err := readPolicyFile(cmd, path)
				if err == nil {
					err = reportPolicyWarnings(cmd, path, policycheck.Warnings(p, tools), strict)
				}
				faults = append(faults, err)
			}
			return errors.Join(faults...)
		},
	}
	cmd.Flags().StringVar(&toolsPath, "tools", "", "`file` of the server's tools, to check names, arguments and pins against")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on a warning too")
	return cmd
}

func reportPolicyWarnings(cmd *cobra.Command, path string, warnings []policycheck.Warning, strict bool) error {
	out := cmd.OutOrStdout()
	for _, w := range warnings {
		fmt.Fprintf(out, "%s: warning: %s\n", path, plain.Line(w.String()))
	}
	count := plain.Count(len(warnings), "warning")
	switch {
	case len(warnings) == 0:
		fmt.Fprintf(out, "%s: valid\n", path)
	case strict:
		return fmt.Errorf("%s: %s", path, count)
	default:
		fmt.Fprintf(out, "%s: valid, with %s\n", path, count)
	}
	return nil
}

func newPolicySchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of policy files, for editors",
		Example: "  toolward policy schema > policy.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(policy.JSONSchema())
			return err
		},
	}
}
