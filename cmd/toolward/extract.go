package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/internal/index/codecheck"
	"github.com/toolward/toolward/internal/text/plain"
)

func newExtractCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "extract PATH",
		Short: "Find the tools in a source folder or archive without running it",
		Long: `Find the tools in a source folder or archive without running it.

It reads ` + extract.Languages + `, from a folder,
a tar, tar.gz or zip file, a wheel or an MCP bundle. It needs no database and no network.

It also follows each tool's handler, and reports where the code does more than
the definition says.`,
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
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the definitions, and what their code does, as JSON")
	return cmd
}

// reviewExtracted sets each tool's code against its definition.
func reviewExtracted(result extract.Result) []*catalog.CodeReview {
	return slices.DeleteFunc(codecheck.Review(assessAll(result.Tools), result.Code, ""), func(r *catalog.CodeReview) bool { return r == nil })
}

func printExtractedJSON(w io.Writer, result extract.Result) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Tools       []catalog.Tool        `json:"tools"`
		Complete    bool                  `json:"complete"`
		Notes       []string              `json:"notes"`
		Conditional []string              `json:"conditional,omitempty"`
		Texts       []catalog.Text        `json:"texts,omitempty"`
		Code        []*catalog.CodeReview `json:"code"`
	}{append([]catalog.Tool{}, result.Tools...), result.Complete, append([]string{}, result.Notes...), result.Conditional, result.Texts, reviewExtracted(result)})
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
	if err := table.Flush(); err != nil {
		return err
	}
	return printCode(w, reviewExtracted(result))
}

// printCode prints what the handlers do, and the findings.
func printCode(w io.Writer, reviews []*catalog.CodeReview) error {
	if !slices.ContainsFunc(reviews, func(r *catalog.CodeReview) bool { return len(r.Effects) > 0 }) {
		return nil
	}
	var findings strings.Builder
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nWhat their code does:")
	for _, r := range reviews {
		fmt.Fprintf(table, "%s\t%s\n", plain.Line(r.Tool), r.Summary())
		for _, f := range r.Findings {
			fmt.Fprintf(&findings, "\n%s (%s): %s\n", plain.Line(r.Tool), f.Severity, plain.Line(f.Message))
			for _, at := range f.Evidence {
				fmt.Fprintf(&findings, "  %s: %s\n", plain.Line(at.Position()), plain.Line(at.Text))
			}
		}
	}
	fmt.Fprint(table, findings.String())
	return table.Flush()
}
