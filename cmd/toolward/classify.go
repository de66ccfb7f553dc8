package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/mcp/tooldef"
	"github.com/toolward/toolward/internal/text/plain"
)

type classifyFlags struct {
	json   bool
	failOn string
	model  modelFlags
}

func newClassifyCommand() *cobra.Command {
	var flags classifyFlags
	cmd := &cobra.Command{
		Use:   "classify [FILE]",
		Short: "Assess the tools in a file or on standard input",
		Long: `Assess the tools in a file or on standard input: a tools/list reply or result,
an array, or JSON Lines of tools or of servers. Instructions, prompts and
resources in it are examined too. It needs no database, and no
network unless --model asks for a second opinion.`,
		Example: `  toolward classify tools.json
  toolward extract ./server --json | toolward classify --json --fail-on critical
  toolward classify tools.json --model llama3.1 --model-url http://127.0.0.1:11434/v1`,
		Args: cobra.MaximumNArgs(1),
		RunE: flags.run,
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "print a line of JSON for each tool, and for each other text with a finding")
	cmd.Flags().StringVar(&flags.failOn, "fail-on", "", "exit with status 3 if a risk or a finding reaches this `level`: low, medium, high or critical")
	flags.model.add(cmd)
	return cmd
}

func (f *classifyFlags) run(cmd *cobra.Command, args []string) error {
	threshold, err := catalog.ParseRisk(f.failOn)
	if f.failOn != "" && (err != nil || threshold == catalog.RiskUnknown) {
		return usageErrorf("--fail-on must be low, medium, high or critical, not %q", f.failOn)
	}
	second, err := f.model.open(cmd)
	if err != nil {
		return err
	}
	input, faults := readToolsToClassify(cmd, args)
	tools, texts := input.Tools, classify.Texts(input.Texts)
	if len(tools)+len(texts) == 0 && faults != nil {
		return faults
	}
	assessments := make([]catalog.Assessment, 0, len(tools))
	for _, server := range input.ByItem {
		assessments = append(assessments, classify.Tools(server)...)
	}
	for i, t := range tools {
		if assessments[i] = second.review(cmd.Context(), t, assessments[i]); cmd.Context().Err() != nil {
			return cmd.Context().Err()
		}
	}
	second.summarize()
	if err := errors.Join(f.print(cmd.OutOrStdout(), assessments, texts), faults); err != nil {
		return err
	}
	var reached []string
	if n := countAtOrAbove(threshold, assessments); n > 0 {
		reached = append(reached, plain.Count(n, "tool"))
	}
	if n := len(suspectTexts(texts, threshold)); n > 0 {
		reached = append(reached, plain.Count(n, "text"))
	}
	if threshold != "" && len(reached) > 0 {
		return exitError{exitThreshold, fmt.Errorf("%s at or above %s", strings.Join(reached, " and "), threshold)}
	}
	return nil
}

func readToolsToClassify(cmd *cobra.Command, args []string) (tooldef.Lists, error) {
	if len(args) == 1 && args[0] != "-" {
		file, err := os.Open(args[0])
		if err != nil {
			return tooldef.Lists{}, err
		}
		defer file.Close()
		return tooldef.ReadLists(file, args[0])
	}
	if stdin, ok := cmd.InOrStdin().(*os.File); ok && len(args) == 0 && term.IsTerminal(int(stdin.Fd())) {
		return tooldef.Lists{}, usageErrorf("give a file of tools, or pipe one in")
	}
	return tooldef.ReadLists(cmd.InOrStdin(), "standard input")
}

func countAtOrAbove(threshold catalog.Risk, assessments []catalog.Assessment) (n int) {
	for _, a := range assessments {
		worst := a.Risk.Rank()
		for _, f := range a.Findings {
			worst = max(worst, f.Severity.Rank())
		}
		if worst >= threshold.Rank() {
			n++
		}
	}
	return n
}

func (f *classifyFlags) print(out io.Writer, assessments []catalog.Assessment, texts []catalog.TextEntry) error {
	w := bufio.NewWriter(out)
	if !f.json {
		printAssessmentTable(w, assessments)
		for _, a := range assessments {
			printFindings(w, a.Name, a.Findings)
		}
		for _, e := range texts {
			printFindings(w, e.Label(), e.Findings)
		}
		printAssessmentTotals(w, assessments, texts)
		return w.Flush()
	}
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	for _, a := range assessments {
		if err := enc.Encode(a); err != nil {
			return err
		}
	}
	return errors.Join(encodeSuspectTexts(enc, texts), w.Flush())
}

func printAssessmentTable(w io.Writer, assessments []catalog.Assessment) {
	if len(assessments) == 0 {
		return
	}
	const widest = 40 // a longer name pushes its own row to the right
	width := len("TOOL")
	for _, a := range assessments {
		width = max(width, min(len([]rune(plain.Line(a.Name))), widest))
	}
	row := func(name, category, risk, confidence, flags string) {
		fmt.Fprintln(w, strings.TrimRight(fmt.Sprintf("%-*s  %-11s  %-8s  %4s  %s", width, name, category, risk, confidence, flags), " "))
	}
	row("TOOL", "CATEGORY", "RISK", "SURE", "FLAGS")
	for _, a := range assessments {
		row(plain.Clip(plain.Line(a.Name), 200), string(a.Category), string(a.Risk), fmt.Sprintf("%.0f%%", 100*a.Confidence), strings.Trim(fmt.Sprint(a.Flags), "[]"))
		fmt.Fprintf(w, "    %s\n", plain.Line(a.Reason))
	}
	fmt.Fprintln(w)
}

func printFindings(w io.Writer, name string, findings []catalog.Finding) {
	for _, f := range findings {
		fmt.Fprintf(w, "Finding in %s: %s (%s)\n    %s\n", plain.Clip(plain.Line(name), 200), f.ID, f.Severity, plain.Line(f.Message))
		for _, e := range f.Evidence {
			fmt.Fprintf(w, "    %s: %s\n", plain.Line(e.Field), plain.Line(e.Text))
		}
		fmt.Fprintln(w)
	}
}

func printAssessmentTotals(w io.Writer, assessments []catalog.Assessment, texts []catalog.TextEntry) {
	counts, findings := map[catalog.Category]int{}, 0
	for _, a := range assessments {
		counts[a.Category]++
		findings += len(a.Findings)
	}
	totals := []string{plain.Count(len(assessments), "tool")}
	for _, c := range catalog.Categories() {
		if counts[c] > 0 {
			totals = append(totals, plain.Number(counts[c])+" "+string(c))
		}
	}
	read := strings.Replace(strings.Join(totals, ", "), ", ", ": ", 1)
	if len(texts) > 0 {
		read += "; " + plain.Count(len(texts), "other text")
	}
	for _, e := range texts {
		findings += len(e.Findings)
	}
	fmt.Fprintf(w, "%s; %s.\n", read, plain.Count(findings, "finding"))
}

// suspectTexts returns the texts that have a finding at or above a level, or any finding if that is empty.
func suspectTexts(texts []catalog.TextEntry, level catalog.Risk) []catalog.TextEntry {
	return slices.DeleteFunc(slices.Clone(texts), func(e catalog.TextEntry) bool { return e.Severity().Rank() < max(level.Rank(), 1) })
}

// encodeSuspectTexts writes a line for each text with a finding. Like a tool's, it has a name, a digest, a risk and findings.
func encodeSuspectTexts(enc *json.Encoder, texts []catalog.TextEntry) error {
	for _, e := range suspectTexts(texts, "") {
		if err := enc.Encode(struct {
			Kind     catalog.TextKind  `json:"kind"`
			Name     string            `json:"name"`
			Digest   catalog.Digest    `json:"digest"`
			Risk     catalog.Risk      `json:"risk"`
			Findings []catalog.Finding `json:"findings"`
		}{e.Kind, e.Name, e.Digest, e.Severity(), e.Findings}); err != nil {
			return err
		}
	}
	return nil
}
