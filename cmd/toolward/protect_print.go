package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/protect"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/text/plain"
)

// applyAll shows each config's plan, asks, and applies it. One config's failure does not stop the others.
// It returns the clients whose configs it wrote, and how many entries it refused.
func (f *protectFlags) applyAll(cmd *cobra.Command, ask *asker, files []*clientconfig.File,
	planFor func(*clientconfig.File) (*protect.Plan, error)) (clients []clientconfig.Client, refused int, err error) {
	out := cmd.OutOrStdout()
	var faults []error
	var pending int
	for _, file := range files {
		plan, err := planFor(file)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		printPlan(out, plan)
		changes, refusals := plan.Changes()
		if pending, refused = pending+changes, refused+refusals; changes == 0 {
			continue
		} else if err := plan.Writable(); err != nil {
			faults = append(faults, err)
			continue
		} else if f.dryRun {
			continue
		}
		if written, err := f.apply(cmd, ask, plan); err != nil {
			faults = append(faults, err)
		} else if written && !slices.Contains(clients, file.Client) {
			clients = append(clients, file.Client)
		}
	}
	if pending == 0 && refused == 0 && faults == nil {
		fmt.Fprintln(out, "There is nothing to change.")
	}
	return clients, refused, errors.Join(faults...)
}

// carryOut protects or restores the configs, and says what comes next.
func (f *protectFlags) carryOut(cmd *cobra.Command, ask *asker, files []*clientconfig.File, o protect.Options,
	planFor func(*clientconfig.File) (*protect.Plan, error)) error {
	clients, refused, err := f.applyAll(cmd, ask, files, planFor)
	faults := []error{err}
	if len(clients) > 0 && !f.undo {
		printNextSteps(cmd.OutOrStdout(), clients, o)
	}
	if refused > 0 && f.undo {
		faults = append(faults, fmt.Errorf("%s could not be restored", plain.Count(refused, "server")))
	} else if refused > 0 {
		faults = append(faults, fmt.Errorf("%s could not be protected; where tools are not known, try --crawl or --live", plain.Count(refused, "server")))
	}
	return errors.Join(faults...)
}

func (f *protectFlags) apply(cmd *cobra.Command, ask *asker, plan *protect.Plan) (written bool, err error) {
	path := plain.Line(plan.File.Path)
	if !f.yes && !ask.agrees(cmd.Context(), "Rewrite "+path+"?") {
		if ask.atTerminal {
			return false, cmd.Context().Err()
		}
		return false, fmt.Errorf("%s was left alone, as nobody agreed to the change; --yes does", path)
	}
	backup, err := plan.Apply(time.Now())
	if err != nil {
		return false, err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Rewrote %s. Restart its client.\nBackup: %s\n\n", path, plain.Line(backup))
	return true, nil
}

func printPlan(out io.Writer, plan *protect.Plan) {
	if len(plan.Steps) == 0 {
		return
	}
	fmt.Fprintf(out, "%s: %s\n", plan.File.Client.Title(), plain.Line(plan.File.Path))
	for _, step := range plan.Steps {
		fmt.Fprintf(out, "\n  %s\n", plain.Line(step.Name))
		lines := slices.Concat(slices.Collect(strings.Lines(step.Diff)), step.Notes)
		if step.Refusal != "" {
			lines = append(lines, "NOT CHANGED: "+step.Refusal)
		}
		for _, line := range lines {
			fmt.Fprintln(out, "   ", plain.Line(line))
		}
	}
	fmt.Fprintln(out)
}

func printNextSteps(out io.Writer, clients []clientconfig.Client, o protect.Options) {
	for _, client := range clients {
		if guard, ok := protect.Guard(client, o.Program, o.PolicyDir); ok {
			fmt.Fprintf(out, "To keep %s's agent from approving its own calls or editing its policies, merge this into %s:\n%s\n\n",
				client.Title(), guard.Place, plain.Text(guard.Text))
		}
	}
	if o.Observe {
		fmt.Fprintln(out, `Nothing is blocked yet. "toolward policy learn" drafts a policy from what is used, and "toolward protect" starts enforcing.`)
	}
	fmt.Fprintln(out, `"toolward log" shows each decision, and "toolward protect --undo" restores the entries.`)
}

// printNative writes each client's rules to standard output, and where they go to standard error.
func printNative(cmd *cobra.Command, files []*clientconfig.File, servers []*scan.Server, o protect.Options) (err error) {
	for _, file := range files {
		if file.Err != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", file.Path, file.Err))
		}
		var policies []*protect.Policy
		for _, s := range servers {
			if s.File != file || s.Disabled {
				continue
			} else if p, draftErr := protect.Draft(s, o); draftErr != nil {
				err = errors.Join(err, fmt.Errorf("no rules for %s: %w", s.Name, draftErr))
			} else {
				policies = append(policies, p)
			}
		}
		if len(policies) == 0 {
			continue
		}
		if rules, ok := protect.Native(file.Client, policies); ok {
			fmt.Fprintf(cmd.ErrOrStderr(), "For %s, merge this into %s. It cannot limit rates, confine paths or hold back new tools.\n", plain.Line(file.Path), rules.Place)
			fmt.Fprintln(cmd.OutOrStdout(), plain.Text(rules.Text))
		} else {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: no deny rules are known for its client; the gateway works with any.\n", plain.Line(file.Path))
		}
	}
	return err
}
