package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/db/licencedb"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/text/plain"
)

func newKeysListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the keys", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print a line of JSON for each key")
	cmd.RunE = withLicences(func(cmd *cobra.Command, store *licencedb.Store, _ []string) error {
		keys, err := store.Keys(cmd.Context())
		if err != nil {
			return err
		}
		if *asJSON {
			return printKeysJSON(cmd.OutOrStdout(), keys)
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tSTATUS\tPLAN\tRATE\tQUOTA\tEXPIRES\tNAME")
		for _, k := range keys {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
				k.ID, k.Status(time.Now()), k.Plan, plain.Number(k.Rate), quotaText(k), expiryText(k), plain.Line(k.Name))
		}
		return table.Flush()
	})
	return cmd
}

// printJSONLines prints a line of JSON for each item.
func printJSONLines[T any](w io.Writer, items []T) error {
	for _, item := range items {
		if err := json.NewEncoder(w).Encode(item); err != nil {
			return err
		}
	}
	return nil
}

func printKeysJSON(w io.Writer, keys []licence.Key) error {
	for _, key := range keys {
		if err := json.NewEncoder(w).Encode(struct {
			licence.Key
			Status licence.Status `json:"status"`
		}{key, key.Status(time.Now())}); err != nil {
			return err
		}
	}
	return nil
}

func newKeysUsageCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "usage [ID]", Short: "Report a month's requests for every key, or in detail for one", Args: cobra.MaximumNArgs(1)}
	monthText := cmd.Flags().String("month", "", "`month` to report, as in 2026-12 (default: this one, in UTC)")
	asJSON := cmd.Flags().Bool("json", false, "print a line of JSON for each key")
	cmd.RunE = withLicences(func(cmd *cobra.Command, store *licencedb.Store, args []string) error {
		month, err := licence.ParseMonth(*monthText, time.Now())
		if err != nil {
			return usageErrorf("--month: %v", err)
		}
		reports, err := readKeyUsage(cmd, store, args, month)
		if err != nil {
			return err
		}
		if !*asJSON {
			return printKeyUsage(cmd.OutOrStdout(), reports, len(args) > 0)
		}
		return printJSONLines(cmd.OutOrStdout(), reports)
	})
	return cmd
}

// readKeyUsage reports on the key that args names, or else on all.
func readKeyUsage(cmd *cobra.Command, store *licencedb.Store, args []string, month licence.Month) (reports []licence.Usage, err error) {
	keys := make([]licence.Key, 1)
	if len(args) > 0 {
		keys[0], err = findKey(cmd, store, args[0])
	} else {
		keys, err = store.Keys(cmd.Context())
	}
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		report, err := store.Usage(cmd.Context(), key, month)
		if err != nil {
			return nil, err
		}
		reports = append(reports, report)
	}
	return reports, nil
}

func printKeyUsage(w io.Writer, reports []licence.Usage, detailed bool) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tMONTH\tREQUESTS\tQUOTA\tNAME")
	for _, r := range reports {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", r.Key.ID, r.Month, plain.Number(r.Requests), quotaText(r.Key), plain.Line(r.Key.Name))
	}
	breakDown := func(heading string, counts map[string]int) {
		fmt.Fprintf(table, "\n%s\tREQUESTS\n", heading)
		for _, label := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintf(table, "%s\t%s\n", label, plain.Number(counts[label]))
		}
	}
	if detailed && reports[0].Requests > 0 {
		breakDown("DAY", reports[0].Days)
		breakDown("OPERATION", reports[0].Operations)
	}
	return table.Flush()
}
