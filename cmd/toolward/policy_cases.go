package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/authoring/policycheck"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/localfs/realpath"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

func newPolicyTestCommand() *cobra.Command {
	var toolsPath string
	var links bool
	cmd := &cobra.Command{
		Use:   "test POLICY CASES...",
		Short: "Run example calls, and compare the decisions with the expected ones",
		Long: `Run example calls, and compare the decisions with the expected ones.

A file of cases is a JSON array, or JSON Lines, of objects like this:

  {"tool": "create_refund", "arguments": {"amount": 900}, "expect": "deny"}

"expect" is allow, deny or require_approval; "rule", "message" and "effects" narrow it.
A case may have "resource" or "prompt" in place of "tool", and a "name".
Limits count through each file in order: see "repeat", "after" (such as "90s"),
"grant", "session" and "approved". No server is started or called.`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := readPolicyFile(cmd, args[0])
			if err != nil {
				return err
			}
			tools, err := readPolicyTools(cmd, toolsPath)
			if err != nil {
				return err
			}
			var resolve policy.Resolver
			if links {
				resolve = realpath.Resolve
			}
			var faults []error
			machine := clientconfig.ThisMachine()
			for _, path := range args[1:] {
				runner := policycheck.NewRunner(p, tools, resolve)
				if runner.Home = machine.Home; links {
					runner.Folder = machine.Dir
				}
				faults = append(faults, runPolicyCases(cmd, path, runner))
			}
			return errors.Join(faults...)
		},
	}
	cmd.Flags().StringVar(&toolsPath, "tools", "", "`file` of the server's tools; without it, pins and input schemas are not checked")
	cmd.Flags().BoolVar(&links, "resolve-links", false, `follow this machine's links, and take relative paths from this folder, as the gateway does for a local server`)
	return cmd
}

func runPolicyCases(cmd *cobra.Command, path string, runner *policycheck.Runner) error {
	in, err := openPolicyInput(cmd, path)
	if err != nil {
		return err
	}
	defer in.Close()
	cases, err := policycheck.ReadCases(in)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	failed := 0
	for _, c := range cases {
		if err := runner.Run(c); err != nil {
			failed++
			fmt.Fprintf(cmd.OutOrStdout(), "%s:%d: FAIL %s: %s\n", path, c.Line, plain.Line(c.Title()), plain.Line(err.Error()))
		}
	}
	if failed > 0 {
		return fmt.Errorf("%s: %d of %s failed", path, failed, plain.Count(len(cases), "case"))
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s: %s passed\n", path, plain.Count(len(cases), "case"))
	return nil
}
