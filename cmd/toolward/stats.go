package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/text/plain"
)

func newStatsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Say how much the catalog knows, by source",
		Long: `Say how much the catalog knows of the servers that each source lists. A server is read if its
tools are known, complete if all of them are, and failed if an attempt found none.`,
		Args: cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print all the totals as JSON, as /api/v1/stats does")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		store, err := openCatalog(cmd)
		if err != nil {
			return err
		}
		defer store.Close()
		stats, err := store.Stats(cmd.Context())
		if err != nil {
			return err
		}
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(stats)
		}
		return printStats(cmd.OutOrStdout(), stats)
	}
	return cmd
}

func printStats(out io.Writer, stats catalogdb.Stats) error {
	if len(stats.BySource) == 0 {
		_, err := fmt.Fprintln(out, `The catalog is empty. Fill it with "toolward crawl".`)
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "The catalog has %s and %s. A server can be listed by several sources.\n\n", plain.Count(stats.Servers, "server"), plain.Count(stats.Tools, "tool"))
	fmt.Fprintln(table, "SOURCE\tLISTED\tREAD\tCOMPLETE\tFAILED\tLAST CRAWL")
	var reasons strings.Builder
	for _, s := range stats.BySource {
		name := plain.Clip(plain.Line(string(s.Source)), 40)
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", name,
			plain.Number(s.Listed), plain.Number(s.Read), plain.Number(s.Complete), plain.Number(s.Failed), s.LastCrawl.Describe(time.Now()))
		for _, r := range s.Commonest() {
			fmt.Fprintf(&reasons, "%s\t%s\t%s\n", name, plain.Number(r.Servers), r.Reason)
			name = ""
		}
	}
	if reasons.Len() > 0 {
		fmt.Fprintf(table, "\nSOURCE\tSERVERS\tWHY NOT COMPLETE\n%s", &reasons)
	}
	return table.Flush()
}
