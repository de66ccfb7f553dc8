package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/authoring/policydraft"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

func newPolicyLearnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn [SERVER]",
		Short: "Draft a least-privilege policy from the audit log",
		Long: `Draft a least-privilege policy from the audit log.

The draft allows the tools, resources and prompts that were used, limits each tool
to its peak rates with headroom, pins its definition, and denies all else.
SERVER is a name in "toolward log". It can be left out if there is only one.`,
		Example: `  toolward policy learn github > policy.json`,
		Args:    cobra.MaximumNArgs(1),
	}
	filter := ledgerdb.Filter{Since: time.Now().Add(-7 * oneDay)}
	flags := cmd.Flags()
	flags.StringVar(&filter.Server, "server", "", "the server's `name`, as SERVER")
	flags.StringVar(&filter.Grant, "grant", "", "only calls by the grant with this `name`")
	flags.Func("since", "only calls from this `time` on: a date, an RFC 3339 time, or an age such as 2h (default 7d)", setMoment(&filter.Since))
	headroom := flags.Float64("headroom", 2, "set each limit to the peak rate times this `factor`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if fits := *headroom >= 1 && *headroom <= 1000; !fits {
			return usageErrorf("--headroom must be from 1 to 1000")
		} else if len(args) == 1 {
			filter.Server = args[0]
		}
		learner, err := learnUse(cmd, filter)
		if err != nil {
			return err
		}
		doc, notes := learner.Policy(*headroom)
		if _, err := policy.Compile(doc); err != nil {
			return fmt.Errorf("the policy would not load: %w", err)
		}
		for _, note := range append(notes, `The draft has no rules on arguments; "toolward policy merge" adds those of another policy.`) {
			fmt.Fprintln(cmd.ErrOrStderr(), "Note:", plain.Line(note))
		}
		return printPolicyDocument(cmd, doc)
	}
	return cmd
}

func learnUse(cmd *cobra.Command, filter ledgerdb.Filter) (*policydraft.Learner, error) {
	state, err := openExistingState(cmd)
	if err != nil {
		return nil, err
	}
	defer state.Close()
	var learner policydraft.Learner
	servers := map[string]bool{}
	if _, err := state.EachRecord(cmd.Context(), filter, func(r audit.Record) error {
		servers[r.Server] = true
		learner.Add(r)
		return nil
	}); err != nil {
		return nil, err
	}
	switch {
	case len(servers) > 1:
		return nil, usageErrorf("the log has several servers; name one of %s", scan.Some(slices.Sorted(maps.Keys(servers)), 20))
	case learner.Empty():
		return nil, errors.New(`the log has no such call that went through; "toolward log" shows what it has, and --since reaches further back`)
	}
	return &learner, nil
}
