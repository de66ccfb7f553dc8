package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/localfs/realpath"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

// An explanation is how one call is read, and what a policy decides about it.
type explanation struct {
	Tool     string           `json:"tool"`
	Category catalog.Category `json:"category"`
	Effects  []catalog.Effect `json:"effects"`
	Decision string           `json:"decision"`
	Rule     string           `json:"rule"`
	Message  string           `json:"message,omitempty"`
}

func newPolicyExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain POLICY TOOL [ARGUMENTS]",
		Short: "Show how one call is read, and why it gets its decision",
		Long: `Show how one call is read, and why it gets its decision.

ARGUMENTS is a JSON object. The call is taken to be made in this folder, to a server on
this machine, with nothing yet counted against any limit. No server is started or called.`,
		Example: `  toolward policy explain policy.json execute_sql '{"sql": "COMMIT; DELETE FROM orders"}'`,
		Args:    cobra.RangeArgs(2, 3),
	}
	toolsPath := cmd.Flags().String("tools", "", "`file` of the server's tools (default: those that protect recorded beside the policy)")
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := readPolicyFile(cmd, args[0])
		if err != nil {
			return err
		}
		machine := clientconfig.ThisMachine()
		call := policy.Call{
			Tool: args[1], Arguments: policy.ParseArguments([]byte(append(args, "{}")[2])),
			Resolve: realpath.Resolve, Home: machine.Home, Bases: []string{machine.Dir},
		}
		if err := call.Arguments.Err(); err != nil {
			return usageErrorf("the arguments cannot be read: %w", err)
		}
		if call.Definition, err = definitionToExplain(cmd, p, args[0], *toolsPath, call.Tool); err != nil {
			return err
		}
		d := p.Evaluate(call)
		e := explanation{call.Tool, call.Definition.Assessment().Category, p.Effects(call), d.Outcome.String(), d.Rule, d.Message}
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(e)
		}
		e.print(cmd.OutOrStdout())
		return nil
	}
	return cmd
}

// definitionToExplain finds a tool's definition. Without any list of tools, the tool is known only by its name.
func definitionToExplain(cmd *cobra.Command, p *policy.Policy, policyPath, toolsPath, name string) (*policy.Definition, error) {
	tools, err := readPolicyTools(cmd, toolsPath)
	if toolsPath == "" {
		var recorded catalog.Snapshot
		recorded, err = recordedSnapshot(ownfiles.ToolsPath(policyPath))
		tools = recorded.Tools
	}
	switch i := slices.IndexFunc(tools, func(t catalog.Tool) bool { return t.Name == name }); {
	case err != nil:
		return nil, err
	case i >= 0:
		return policy.NewDefinition(tools[i]), nil
	case toolsPath != "":
		return nil, fmt.Errorf("%s has no tool %q", toolsPath, name)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Note: the tool's definition is not known, so only its name is read; give --tools.")
	return policy.NewDefinition(catalog.Tool{Name: name, Digest: p.Document().Tools[name].Pin}), nil
}

func (e explanation) print(w io.Writer) {
	fmt.Fprintf(w, "%s is classified as %s. This call would:\n", plain.Line(e.Tool), e.Category)
	for _, effect := range e.Effects {
		fmt.Fprintf(w, "  %-18s %s\n", effect.Kind, cmp.Or(plain.Line(effect.Subject), effect.Kind.Phrase()))
		fmt.Fprintf(w, "  %-18s from %s: %s\n", "", cmp.Or(plain.Line(effect.Argument), "the tool"), plain.Line(effect.Words))
	}
	fmt.Fprintln(w, cmp.Or(plain.Line(e.Message), "Allowed (rule "+e.Rule+")."))
}
