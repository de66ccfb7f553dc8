package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/text/plain"
)

type waiveFlags struct {
	surveyFlags
	file, reason, expires string
	only, findings        []string
	all                   bool
}

func newWaiveCommand() *cobra.Command {
	var f waiveFlags
	cmd := &cobra.Command{
		Use:   "waive [CONFIG...] (--finding ID | --all) --reason TEXT --expires DATE",
		Short: "Accept findings for a time, so that CI fails only on new ones",
		Long: `Accept findings for a time, so that CI fails only on new ones.

It scans as "toolward scan" does, and writes a waiver for each chosen finding to a file that
you commit and give to "scan --waivers". A waiver holds until it expires, or until the entry
or anything else that the finding is about changes.`,
		Example: `  toolward waive .mcp.json --only notes --finding dangerous-tools --reason "Test data only" --expires 2027-03-31
  toolward scan .mcp.json --waivers toolward-waivers.json --fail-on high`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	f.add(flags)
	flags.StringVar(&f.file, "waivers", "toolward-waivers.json", "the `file` of waivers")
	flags.StringArrayVar(&f.only, "only", nil, "only the server with this `name` (repeatable)")
	flags.StringArrayVar(&f.findings, "finding", nil, "the finding's `id`, or server-risk for the risk of a server's tools (repeatable)")
	flags.BoolVar(&f.all, "all", false, "every finding, and every server's risk")
	flags.StringVar(&f.reason, "reason", "", "the `text` that says why this is acceptable")
	flags.StringVar(&f.expires, "expires", "", "the last `day` on which the waiver holds, as YYYY-MM-DD, within a year")
	return cmd
}

func (f *waiveFlags) run(cmd *cobra.Command, args []string) error {
	now, terms := time.Now(), scan.Waiver{Reason: f.reason, Expires: f.expires}
	if err := terms.Check(now); err != nil {
		return usageErrorf("%v; give --reason and --expires", err)
	} else if terms.Expired(now) {
		return usageErrorf("--expires: %s has passed", f.expires)
	} else if f.all == (len(f.findings) > 0) || slices.Contains(args, "-") {
		return usageErrorf("give a config's file, and one of --finding and --all")
	}
	waivers, err := readWaivers(f.file, now)
	if errors.Is(err, fs.ErrNotExist) {
		path, _ := filepath.Abs(f.file) // reading has just done the same
		waivers, err = scan.NewWaivers(path)
	}
	if err != nil {
		return err
	}
	report, _, err := f.report(cmd, args)
	if err != nil {
		return err
	} else if err := unreadable(report); err != nil {
		return err
	}
	chosen := slices.Clone(report.Findings)
	for _, s := range report.Servers {
		if !s.Disabled {
			chosen = append(chosen, s.RiskFinding())
		}
	}
	chosen = slices.DeleteFunc(chosen, func(found scan.Finding) bool {
		return !f.all && !slices.Contains(f.findings, string(found.Rule)) ||
			len(f.only) > 0 && !slices.ContainsFunc(found.Servers, func(name string) bool { return slices.Contains(f.only, name) })
	})
	if len(chosen) == 0 {
		return errors.New("the scan has no such finding; give the --crawl, --live or --catalog that found it")
	}
	waivers.Apply(report)
	list := slices.Clone(waivers.List)
	for _, found := range chosen {
		w := waivers.For(report, found)
		w.Reason, w.Expires = f.reason, f.expires
		// It takes the place of its earlier self, and of one for an earlier state of the finding.
		list = append(slices.DeleteFunc(list, func(old scan.Waiver) bool {
			return old.Fingerprint == w.Fingerprint || old.Names(w) && slices.Contains(report.UnusedWaivers, old)
		}), w)
		fmt.Fprintln(cmd.OutOrStdout(), plain.Line(fmt.Sprintf("%s (%s) of %s: %s", found.Rule, found.Severity, scan.Some(found.Servers, 5), found.Message)))
	}
	if err := waivers.Save(list); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "\nWaived until %s, in %s. Commit it, and give it to scan with --waivers.\n", f.expires, plain.Line(f.file))
	return nil
}

func readWaivers(file string, now time.Time) (*scan.Waivers, error) {
	path, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	return scan.ReadWaivers(path, now)
}
