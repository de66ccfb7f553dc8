package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/authoring/policydraft"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/localfs/atomicfile"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/policy/recommend"
)

type updateFlags struct {
	surveyFlags
	profile, previous string
	accept            []string
	yes, dryRun       bool

	redact func(string) string // masks a config's values in what its server says
}

func newPolicyUpdateCommand() *cobra.Command {
	var f updateFlags
	cmd := &cobra.Command{
		Use:   "update POLICY [FILE|SERVER | -- CMD...]",
		Short: "Review the tools that a server has added or changed, one by one",
		Long: `Review the tools that a server has added or changed, one by one.

The present tools come from a tools/list reply in a file, from a catalogued server, or from
a command. With none of these, they are those of the protected server that uses the policy.`,
		Example: `  toolward policy update policy.json npm:mcp-mailtrap@0.9.0
  toolward policy update ~/.config/toolward/policies/github-5c1e09af.json --live`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	f.add(flags)
	flags.StringVar(&f.profile, "profile", string(recommend.Guarded), "`name` of the profile for new tools: guarded, baseline, supervised or read-only")
	flags.StringVar(&f.previous, "previous", "", "`file or server` with the tools that the policy was written for (default: as recorded, or pinned)")
	flags.StringArrayVar(&f.accept, "accept", nil, "accept the tool with this `name`, and no other, without asking (repeatable)")
	flags.BoolVarP(&f.yes, "yes", "y", false, "accept every tool without asking")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what has changed, and write nothing")
	return cmd
}

func (f *updateFlags) run(cmd *cobra.Command, args []string) error {
	profile, err := recommend.ParseProfile(f.profile)
	if dash := cmd.ArgsLenAtDash(); err != nil {
		return usageErrorf("--profile: %w", err)
	} else if args[0] == "-" || dash < 0 && len(args) > 2 || dash >= 0 && (dash != 1 || len(args) == 1) {
		return usageErrorf("give a policy file, and then at most one of a file of tools, a server, or -- and a command")
	}
	path := args[0]
	text, err := readPolicyText(cmd, path)
	if err != nil {
		return err
	}
	review := policydraft.Review{Profile: profile}
	if review.Policy, err = policy.Load(text); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	ask, err := f.gather(cmd, &review, args)
	if err != nil {
		return err
	}
	proposals, gone := review.Proposals()
	for _, name := range f.accept {
		if !slices.ContainsFunc(proposals, func(p policydraft.Proposal) bool { return p.Name == name }) {
			return usageErrorf("--accept: %q is neither new nor changed", name)
		}
	}
	proposals = f.skipLeftOut(cmd, proposals)
	accepted, declined := f.decide(cmd, ask, proposals)
	if len(gone) > 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "No longer offered, and left in the policy:", plain.Line(strings.Join(gone, ", ")))
	}
	if len(proposals) == 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "No tool needs a decision.")
		return nil
	} else if len(accepted) > 0 {
		if err := cmd.Context().Err(); err != nil {
			return err
		} else if err := saveReview(path, text, review, accepted, declined); err != nil {
			return err
		}
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Accepted %d of %s.\n", len(accepted), plain.Count(len(proposals), "tool"))
	return nil
}

func (f *updateFlags) decide(cmd *cobra.Command, ask *asker, proposals []policydraft.Proposal) (accepted, declined []policydraft.Proposal) {
	for _, p := range proposals {
		f.printProposal(cmd.OutOrStdout(), p)
		if !f.dryRun && (slices.Contains(f.accept, p.Name) || len(f.accept) == 0 && (f.yes || ask.agrees(cmd.Context(), "Accept "+plain.Line(p.Name)+"?"))) {
			accepted = append(accepted, p)
		} else {
			declined = append(declined, p)
		}
		fmt.Fprintln(cmd.OutOrStdout())
	}
	return accepted, declined
}

func (f *updateFlags) printProposal(out io.Writer, p policydraft.Proposal) {
	say := func(line string) { fmt.Fprintln(out, " ", plain.Line(f.redact(line))) }
	state := "changed"
	if p.New {
		state = "new"
	}
	fmt.Fprintf(out, "%s: %s, %s, %s risk\n", plain.Line(p.Name), state, p.Category, p.Risk)
	say(p.Reason)
	for _, finding := range p.Findings {
		say(fmt.Sprintf("Finding (%s): %s", finding.Severity, finding.Message))
	}
	if p.New || len(p.Changes) == 0 {
		say("It says: " + plain.Clip(f.redact(p.Tool.Description), 2000))
	}
	for _, change := range p.Changes {
		say(change.Summary)
		for line := range strings.Lines(change.Diff) {
			if (line[0] == '+' || line[0] == '-') && line != "--- before\n" && line != "+++ after\n" {
				fmt.Fprintln(out, "   ", plain.Line(f.redact(line)))
			}
		}
	}
	say("If accepted: " + p.Effect + ".")
	say("If not: it " + p.Otherwise + ".")
}

// saveReview writes the policy, and beside it the definitions that the next update compares with.
func saveReview(path string, was []byte, review policydraft.Review, accepted, declined []policydraft.Proposal) error {
	updated, err := policydraft.Accept(was, accepted)
	if err != nil {
		return err
	}
	tools, err := json.Marshal(review.Reviewed(declined))
	if err != nil {
		return err
	}
	if current, err := os.ReadFile(path); err != nil || !bytes.Equal(current, was) {
		return errors.Join(fmt.Errorf("%s changed meanwhile, and was left alone", path), err)
	}
	if err := atomicfile.Write(path, updated); err != nil {
		return err
	}
	return atomicfile.Write(ownfiles.ToolsPath(path), tools)
}

// skipLeftOut keeps --yes from widening a policy to the tools that it leaves out on purpose.
func (f *updateFlags) skipLeftOut(cmd *cobra.Command, proposals []policydraft.Proposal) (rest []policydraft.Proposal) {
	var names []string
	for _, p := range proposals {
		if p.LeftOut && !slices.Contains(f.accept, p.Name) {
			names = append(names, p.Name)
		} else {
			rest = append(rest, p)
		}
	}
	if len(names) > 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "Not new, and denied as before unless you --accept them by name:", plain.Line(f.redact(strings.Join(names, ", "))))
	}
	return rest
}
