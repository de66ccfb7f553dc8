package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/text/plain"
)

const logPollPeriod = 250 * time.Millisecond

type logFlags struct {
	filter         ledgerdb.Filter
	last           int
	follow, asJSON bool
}

func newLogCommand() *cobra.Command {
	f := logFlags{filter: ledgerdb.Filter{AllOrganizations: true}}
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "Read the audit log of the gateways that use this database",
		Example: "  toolward log --decision deny --since 1h\n  toolward log --follow --json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.asJSON, "json", false, "print one JSON object for each call")
	flags.BoolVarP(&f.follow, "follow", "f", false, "keep printing calls as they are made")
	flags.IntVarP(&f.last, "last", "n", 0, "print only the last `N` calls")
	flags.StringVar(&f.filter.Server, "server", "", "only calls to the server with this `name`")
	flags.StringVar(&f.filter.Grant, "grant", "", "only calls by the grant with this `name`")
	flags.StringVar(&f.filter.Tool, "tool", "", "only calls of the tool with this `name`")
	flags.StringVar((*string)(&f.filter.Decision), "decision", "", "only calls with this `decision`: allow or deny")
	flags.Func("since", "only calls from this `time` on: a date, an RFC 3339 time, or an age such as 2h or 7d", setMoment(&f.filter.Since))
	flags.Func("until", "only calls before this `time`", setMoment(&f.filter.Until))
	cmd.AddCommand(newLogPruneCommand())
	return cmd
}

func newLogPruneCommand() *cobra.Command {
	retention := ledgerdb.Retention{Keep: ledgerdb.DefaultRetention, Standalone: ledgerdb.EveryStandalone}
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete old records of standalone gateways, also of those that no longer run",
		Args:  cobra.NoArgs,
		RunE: withExistingState(func(cmd *cobra.Command, state *statedb.Store, _ []string) error {
			return state.Prune(cmd.Context(), retention)
		}),
	}
	cmd.Flags().Var((*span)(&retention.Keep), "retention", "how much of the log to keep")
	return cmd
}

func setMoment(moment *time.Time) func(string) error {
	return func(text string) (err error) {
		var age span
		if age.Set(text) == nil {
			*moment = time.Now().Add(-time.Duration(age))
			return nil
		}
		for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
			if *moment, err = time.ParseInLocation(layout, text, time.Local); err == nil {
				return nil
			}
		}
		return errors.New("want a date such as 2026-12-01, an RFC 3339 time, or an age such as 2h or 7d")
	}
}

func (f *logFlags) run(cmd *cobra.Command) error {
	if d := f.filter.Decision; d != "" && d != audit.Allowed && d != audit.Denied {
		return usageErrorf("--decision must be allow or deny")
	} else if f.last < 0 {
		return usageErrorf("--last must not be negative")
	} else if stateIsMissing(cmd) && !f.follow {
		return nil
	}
	state, err := openState(cmd)
	if err != nil {
		return err
	}
	defer state.Close()
	ctx, out, printed := cmd.Context(), bufio.NewWriter(cmd.OutOrStdout()), 0
	if err := f.skipToLast(ctx, state); err != nil {
		return err
	}
	for ctx.Err() == nil {
		f.filter.After, err = state.EachRecord(ctx, f.filter, func(r audit.Record) error {
			if printed++; f.asJSON {
				return json.NewEncoder(out).Encode(r)
			}
			return printAuditRecord(out, r)
		})
		if err = errors.Join(err, out.Flush()); err != nil && ctx.Err() == nil {
			return err
		} else if !f.follow {
			break
		}
		time.Sleep(logPollPeriod)
	}
	if printed == 0 && !f.follow && !f.asJSON {
		fmt.Fprintln(cmd.ErrOrStderr(), "No calls match.")
	}
	return nil
}

func (f *logFlags) skipToLast(ctx context.Context, state *statedb.Store) error {
	if f.last == 0 {
		return nil
	}
	newest := f.filter
	newest.NewestFirst, newest.Limit = true, f.last
	records, err := state.Records(ctx, newest)
	if len(records) > 0 {
		f.filter.After = records[len(records)-1].ID - 1
	}
	return err
}

func printAuditRecord(w io.Writer, r audit.Record) error {
	decision, detail := string(r.Decision), string(r.Outcome)
	if r.Latency > 0 {
		detail += fmt.Sprintf(" in %.1f ms", float64(r.Latency)/1000)
	}
	if r.Observed {
		decision = "would deny"
	}
	if r.Decision == audit.Denied {
		detail = cmp.Or(r.Message, r.Rule)
	} else if r.Approver != "" {
		detail += ", approved by " + r.Approver
	}
	if len(r.Effects) > 0 {
		detail += "  [" + r.EffectNames() + "]"
	}
	if r.Chain != "" {
		detail += "  " + r.Chain
	}
	what := cmp.Or(strings.TrimSpace(r.Method+" "+r.Target), "(unreadable)")
	if r.Tool != "" {
		what = r.Tool + "(" + cmp.Or(string(r.Arguments), strings.Join(r.ArgumentNames, ", ")) + ")"
	}
	_, err := fmt.Fprintf(w, "%s  %-5s  %s  %s  %s  %s\n", r.Time.Local().Format(time.DateTime), decision,
		plain.Line(r.Server), plain.Line(r.Grant), plain.Clip(plain.Line(what), 200), plain.Line(detail))
	return err
}
