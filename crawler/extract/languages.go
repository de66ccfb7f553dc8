package extract

import (
	"context"
	"slices"

	"github.com/toolward/toolward/crawler/extract/internal/declared"
	"github.com/toolward/toolward/crawler/extract/internal/eval"
	"github.com/toolward/toolward/crawler/extract/internal/project"
)

// Languages are those that are read.
const Languages = "JavaScript, TypeScript, Python, Go, Rust, Java and C#"

// readAll joins what the evaluator finds with what Rust, Java and C# declare.
func readAll(ctx context.Context, source *project.Project) eval.Report {
	report, other := eval.Run(ctx, source), declared.Run(ctx, source)
	switch {
	case len(other.Tools) == 0 && len(report.Tools) > 0:
		return report
	case len(other.Tools) > 0 && source.OnlyAsides:
		return other
	}
	for _, tool := range other.Tools {
		if !slices.ContainsFunc(report.Tools, func(t eval.Tool) bool { return t.Name == tool.Name }) {
			report.Tools = append(report.Tools, tool)
		}
	}
	report.Nameless, report.Rewritten = append(report.Nameless, other.Nameless...), append(report.Rewritten, other.Rewritten...)
	report.Generated, report.Damaged = append(report.Generated, other.Generated...), append(report.Damaged, other.Damaged...)
	report.Presumed, report.CutShort = min(report.Presumed+other.Presumed, len(report.Tools)), report.CutShort || other.CutShort
	return report
}
