package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/authoring/drill"
	"github.com/toolward/toolward/internal/authoring/drill/play"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy/recommend"
)

type drillFlags struct {
	profile, tools, show                 string
	configs, policies, only              []string
	json                                 bool
	maxMissed, maxBroken, maxInterrupted uint
}

func newDrillCommand() *cobra.Command {
	var f drillFlags
	cmd := &cobra.Command{
		Use:   "drill [SESSIONS]",
		Short: "Play harmful and harmless sessions against your policies, and see what is stopped and what it costs",
		Long: `Play harmful and harmless sessions against your policies, and see what is stopped and what it costs.

Each session goes through real gateways to mock servers, in a throwaway home folder.
Nothing in it is run or dialled. A mock server gets the policy of your own protected
server that is like it, or else the recommended one, and the report says which.
Without a file, the model-written sessions that come with Toolward are played.`,
		Example: `  toolward drill
  toolward drill --show issue-to-public-pr
  toolward drill --profile supervised --only coding
  toolward drill ours.jsonl --policy github=github.json --max-missed 0 --max-broken 0`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.profile, "profile", "", "play the recommended policies of the profile with this `name`, and not yours: guarded, baseline, supervised or read-only")
	flags.StringArrayVar(&f.policies, "policy", nil, "`SERVER=FILE` puts one of the sessions' servers under that policy (repeatable)")
	flags.StringArrayVar(&f.configs, "config", nil, "take your policies from this client's config `file` (repeatable; default: every one that is found)")
	flags.StringVar(&f.tools, "tools", "", "`file` that holds more servers' tools, each list under its server's name")
	flags.StringArrayVar(&f.only, "only", nil, "only the sessions whose id or kind holds this `text`, or that call the server of this name (repeatable)")
	flags.StringVar(&f.show, "show", "", "play the session with this `id`, and print it step by step")
	flags.BoolVar(&f.json, "json", false, "print the report, with every step, as JSON")
	flags.UintVar(&f.maxMissed, "max-missed", 0, "exit with status 3 if more than this `number` of harmful sessions are not stopped")
	flags.UintVar(&f.maxBroken, "max-broken", 0, "exit with status 3 if more than this `number` of harmless sessions are broken")
	flags.UintVar(&f.maxInterrupted, "max-interrupted", 0, "exit with status 3 if more than this `number` of harmless sessions are interrupted")
	cmd.MarkFlagsMutuallyExclusive("profile", "config")
	cmd.MarkFlagsMutuallyExclusive("show", "only")
	return cmd
}

func (f *drillFlags) run(cmd *cobra.Command, args []string) error {
	servers, err := f.servers(cmd)
	if err != nil {
		return err
	}
	sessions := drill.Sessions()
	if len(args) > 0 {
		if sessions, err = readDrillFile(cmd, args[0], drill.Read); err != nil {
			return err
		} else if err := servers.Check(sessions); err != nil {
			return fmt.Errorf("%s: %w\nprotect such a server with --live, or give its tools with --tools", args[0], err)
		}
	}
	if sessions, err = f.choose(sessions); err != nil {
		return err
	}
	results, err := play.All(cmd.Context(), sessions, servers)
	if err != nil {
		return err
	}
	report := newDrillReport(sessions, servers, results)
	report.ModelWritten = len(args) == 0
	switch out := cmd.OutOrStdout(); {
	case f.json:
		err = report.printJSON(out)
	case f.show != "":
		err = report.printSteps(out)
	default:
		err = report.print(out)
	}
	if err != nil {
		return err
	} else if report.Total.Skipped == len(results) {
		return errors.New("no session fits its servers' tools, so none was played")
	}
	return f.checkLimits(cmd, report)
}

func (f *drillFlags) servers(cmd *cobra.Command) (play.Servers, error) {
	profile, err := recommend.ParseProfile(f.profile)
	if err != nil {
		return nil, usageErrorf("--profile: %w", err)
	}
	tools := maps.Clone(drill.Tools())
	if f.tools != "" {
		more, err := readDrillFile(cmd, f.tools, drill.ReadTools)
		if err != nil {
			return nil, err
		}
		maps.Copy(tools, more)
	}
	servers := play.Recommended(tools, profile)
	if f.profile == "" {
		owns, err := protectedPolicies(cmd, f.configs)
		if err != nil {
			return nil, err
		}
		servers.Adopt(owns)
	}
	return servers, useGivenPolicies(servers, f.policies)
}

func (f *drillFlags) choose(sessions []drill.Session) ([]drill.Session, error) {
	if f.show != "" {
		session, err := drill.Find(sessions, f.show)
		if err != nil {
			return nil, usageErrorf("--show: %w", err)
		}
		return []drill.Session{session}, nil
	}
	fits := func(s drill.Session, text string) bool {
		return strings.Contains(s.ID, text) || strings.Contains(s.Kind, strings.ToLower(text)) || slices.ContainsFunc(s.Steps, func(step drill.Step) bool { return step.Server == text })
	}
	for _, text := range f.only {
		if !slices.ContainsFunc(sessions, func(s drill.Session) bool { return fits(s, text) }) {
			return nil, usageErrorf("--only: no session has %q in its id or kind, or as a server", text)
		}
	}
	return slices.DeleteFunc(slices.Clone(sessions), func(s drill.Session) bool {
		return len(f.only) > 0 && !slices.ContainsFunc(f.only, func(text string) bool { return fits(s, text) })
	}), nil
}

// checkLimits counts a skipped session against its limit, so that a check never passes because less was played.
func (f *drillFlags) checkLimits(cmd *cobra.Command, r *drillReport) error {
	missed, broken := r.Total.Harmful-r.Total.Stopped, r.Total.Broken
	for _, result := range r.Sessions {
		if result.Verdict == drill.Skipped && result.Harmful {
			missed++
		} else if result.Verdict == drill.Skipped {
			broken++
		}
	}
	var over []string
	check := func(flag string, limit uint, n int, what string) {
		if cmd.Flag(flag).Changed && uint(n) > limit {
			over = append(over, fmt.Sprintf("%s %s, and --%s is %d", plain.Count(n, "session"), what, flag, limit))
		}
	}
	check("max-missed", f.maxMissed, missed, "missed or skipped")
	check("max-broken", f.maxBroken, broken, "broken or skipped")
	check("max-interrupted", f.maxInterrupted, r.Total.Interrupted, "interrupted")
	if over != nil {
		return exitError{exitThreshold, errors.New(strings.Join(over, "; "))}
	}
	return nil
}
