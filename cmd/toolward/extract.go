package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/internal/text/plain"
)

func newExtractCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "extract PATH",
		Short: "Find the tools in a source folder or archive without running it",
		Long: `Find the tools in a source folder or archive without running it.

It reads JavaScript, TypeScript, Python and Go, from a folder, a tar or tar.gz
file, a zip file or a wheel. It needs no database and no network.`,
		Example: `  toolward extract ./server
  toolward extract server-1.2.0.tgz --json | toolward classify`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := source.Extract(cmd.Context(), args[0])
			if errors.Is(err, extract.ErrNotArchive) {
				return fmt.Errorf("%w; for a source file, give the folder that holds it", err)
			} else if err != nil {
				return err
			}
			if asJSON {
				return printExtractedJSON(cmd.OutOrStdout(), result)
			}
			return printExtracted(cmd.OutOrStdout(), result)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the definitions as JSON")
	return cmd
}

func printExtractedJSON(w io.Writer, result extract.Result) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Tools       []catalog.Tool `json:"tools"`
		Complete    bool           `json:"complete"`
		Notes       []string       `json:"notes"`
		Conditional []string       `json:"conditional,omitempty"`
		Texts       []catalog.Text `json:"texts,omitempty"`
	}{append([]catalog.Tool{}, result.Tools...), result.Complete, append([]string{}, result.Notes...), result.Conditional, result.Texts})
}

func printExtracted(w io.Writer, result extract.Result) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, tool := range result.Tools {
		name := plain.Line(tool.Name)
		if slices.Contains(result.Conditional, tool.Name) {
			name += " (conditional)"
		}
		fmt.Fprintf(table, "%s\t%s\n", name, plain.Clip(plain.Line(tool.Description), 80))
	}
	switch count := plain.Count(len(result.Tools), "tool"); {
	case len(result.Tools) == 0:
		fmt.Fprintln(table, "Tools unknown.")
	case result.Complete:
		fmt.Fprintf(table, "\n%s.\n", count)
	default:
		fmt.Fprintf(table, "\n%s; there may be more.\n", count)
	}
	for _, text := range result.Texts {
		fmt.Fprintf(table, "Also %s: %s\n", plain.Line(text.Label()), plain.Clip(plain.Line(text.Description), 80))
	}
	for _, note := range result.Notes {
		fmt.Fprintln(table, plain.Line(note))
	}
	return table.Flush()
}
