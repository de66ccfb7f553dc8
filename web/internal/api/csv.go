package api

import (
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
)

// maxCell keeps a cell, counted in characters, under the 32,767 UTF-16 units that Excel holds.
const maxCell = 16_000

var (
	serverHeadings = []string{"server", "id", "name", "version", "grade", "verified", "auth", "repository", "sources", "source_terms", "method", "complete", "tools_unknown"}
	toolHeadings   = []string{"tool_slug", "tool", "digest", "category", "risk", "confidence", "flags", "findings", "reason", "description"}
	lastHeadings   = []string{"via"}
)

// writeCSV writes a row for each tool. A server with none known gets one row, with the tool's columns empty.
func writeCSV(w io.Writer, records iter.Seq2[catalog.Record, error]) error {
	table := csv.NewWriter(w)
	table.UseCRLF = true
	if err := table.Write(slices.Concat(serverHeadings, toolHeadings, lastHeadings)); err != nil {
		return err
	}
	for record, err := range records {
		if err == nil {
			err = writeRows(table, record)
		}
		if err != nil {
			return fmt.Errorf("export: %w", err)
		}
	}
	table.Flush()
	return table.Error()
}

func writeRows(table *csv.Writer, record catalog.Record) error {
	server := serverCells(record.Summary)
	sites := record.Identity.Via
	if record.Observed != nil {
		sites = slices.Concat(record.Observed.Via, sites)
	}
	via := cells(join(sites, func(site string) string { return site }))
	if len(record.Tools) == 0 {
		return table.Write(slices.Concat(server, make([]string, len(toolHeadings)), via))
	}
	for _, tool := range record.Tools {
		if err := table.Write(slices.Concat(server, toolCells(tool), via)); err != nil {
			return err
		}
	}
	return nil
}

func serverCells(s catalog.Summary) []string {
	var method, complete string
	if s.Observed != nil {
		method, complete = string(s.Observed.Method), strconv.FormatBool(s.Observed.Complete)
	}
	sources := join(s.Sources, func(s catalog.Source) string { return strings.TrimSuffix(string(s.Kind)+":"+s.Name, ":") })
	terms := join(s.Sources, func(s catalog.Source) string { return s.Terms })
	return cells(s.Slug, s.ID, s.Name, s.Version, string(s.Grade), strconv.FormatBool(s.Identity.Verified),
		string(s.Auth.Posture), s.Repository, sources, terms, method, complete, s.Unknown)
}

func toolCells(t catalog.Entry) []string {
	flags := join(t.Flags, func(f catalog.Flag) string { return string(f) })
	findings := join(t.Findings, func(f catalog.Finding) string { return string(f.ID) })
	return cells(t.Slug, t.Tool.Name, string(t.Digest), string(t.Category), string(t.Risk),
		strconv.FormatFloat(t.Confidence, 'f', -1, 64), flags, findings, t.Reason, t.Tool.Description)
}

// join lists the distinct labels of items, leaving out an empty one.
func join[T any](items []T, label func(T) string) string {
	var labels []string
	for _, item := range items {
		if text := label(item); text != "" && !slices.Contains(labels, text) {
			labels = append(labels, text)
		}
	}
	return strings.Join(labels, " | ")
}

// formulaAfterSemicolon matches where a formula would start a cell in a
// spreadsheet that splits on semicolons, as those of most of Europe do.
var formulaAfterSemicolon = regexp.MustCompile(`;([ "]*[-=+@＝＋－＠])`)

// cells makes each text one line that no spreadsheet takes for a formula.
func cells(texts ...string) []string {
	for i, text := range texts {
		text = plain.Cell(plain.Line(text))
		if strings.Contains(text, ";") {
			text = formulaAfterSemicolon.ReplaceAllString(text, ";'$1")
		}
		texts[i] = plain.Clip(text, maxCell)
	}
	return texts
}
