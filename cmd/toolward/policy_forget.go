package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/authoring/policyedit"
	"github.com/toolward/toolward/internal/localfs/atomicfile"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

func newPolicyForgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget POLICY [NUMBER...]",
		Short: "List the calls that were approved for always, or be asked about them again",
		Long: `List the calls that were approved for always, or be asked about them again.

Each is a rule under "effects" that allows. With no number, they are listed and nothing changes.`,
		Args: cobra.MinimumNArgs(1),
	}
	all := cmd.Flags().Bool("all", false, "remove every one")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 || *all {
			return editPolicy(args[0], func(doc *policy.Document) error { return removeExceptions(doc, args[1:], *all) })
		}
		p, err := readPolicyFile(cmd, args[0])
		if err != nil {
			return err
		}
		listed := false
		for i, rule := range p.Document().Effects {
			if rule.Action == policy.ActionAllow {
				listed = true
				if rule.Call != "" {
					rule.Description = strings.TrimSpace("Only with the arguments that were approved. " + rule.Description)
				}
				fmt.Fprintln(cmd.OutOrStdout(), i, plain.Line(fmt.Sprintf("%s may have the effect %s on %q. %s", strings.Join(rule.Tools, ", "), rule.Effects, rule.Subjects, rule.Description)))
			}
		}
		if !listed {
			fmt.Fprintln(cmd.ErrOrStderr(), "No call has been approved for always.")
		}
		return nil
	}
	return cmd
}

func removeExceptions(doc *policy.Document, numbers []string, all bool) error {
	for _, number := range numbers {
		if i, err := strconv.Atoi(number); err != nil || i < 0 || i >= len(doc.Effects) || doc.Effects[i].Action != policy.ActionAllow || number != strconv.Itoa(i) {
			return usageErrorf("%q is not the number of an exception; run the command without it to list them", number)
		}
	}
	for i, rule := range slices.Backward(doc.Effects) {
		if rule.Action == policy.ActionAllow && (all || slices.Contains(numbers, strconv.Itoa(i))) {
			doc.Effects = slices.Delete(doc.Effects, i, i+1)
		}
	}
	return nil
}

// editPolicy changes a policy file in place, and keeps its comments and layout. Processes that edit the same file take turns.
func editPolicy(path string, edit func(*policy.Document) error) error {
	unlock, err := lockedfile.MutexAt(path + ".lock").Lock()
	if err != nil {
		return err
	}
	defer unlock()
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if text, err = policyedit.Rewrite(text, edit); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return atomicfile.Write(path, text)
}
