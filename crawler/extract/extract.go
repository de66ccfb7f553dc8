// Package extract finds the tools that an MCP server's source registers, without running it. It is not API.
package extract

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract/internal/eval"
	"github.com/toolward/toolward/crawler/extract/internal/project"
	"github.com/toolward/toolward/crawler/internal/archive"
)

// Version changes whenever the same source may give another result.
const Version = "17"

// ErrNotArchive is the error for a file that is no archive of a known format.
var ErrNotArchive = archive.ErrFormat

// maxTime is a backstop. The limits on steps and memory, which do not depend on the machine, come first.
const maxTime = 2 * time.Minute

// maxSize bounds the bytes of all definitions together.
const maxSize = 32 << 20

// A Result is what the source shows. With no tools, Complete is false and Notes say why.
type Result struct {
	Tools       []catalog.Tool
	Complete    bool     // nothing suggests that there are more tools
	Notes       []string // sentences for the reader
	Conditional []string // names of the tools that are registered only under some condition

	Texts     []catalog.Text     // instructions, prompts and resources; there may be more
	TextsRead []catalog.TextKind // holds catalog.Instructions if those are wholly known

	Code []catalog.Code // what the handler of each tool does

	Wanted []Dependency // may hold more tools, and are not installed
}

// Covers reports whether r is at least as good as an earlier reading of the same source.
func (r Result) Covers(earlier Result) bool {
	return len(r.Tools) >= len(earlier.Tools) || r.Complete
}

// Tools reads the source in fsys. It fails only if fsys cannot be read or ctx ends.
// Hostile source can crash the process, so the product calls it only in a worker: see package isolate.
//
// Imports are followed into the packages in node_modules that follow names, and into those that turn out to be needed.
func Tools(ctx context.Context, fsys fs.FS, follow ...string) (Result, error) {
	return Program{}.Tools(ctx, fsys, follow...)
}

// A Program is one of several in a body of source. The zero value stands for them all.
type Program struct {
	Path     string // the file that it starts in, or the folder of a Go program
	Function string // the function of a Python file that is called, if any
}

// Tools is the package's [Tools], for this program alone.
func (p Program) Tools(ctx context.Context, fsys fs.FS, follow ...string) (best Result, err error) {
	limited, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	for range MaxDependencyRounds + 1 {
		found, err := p.read(ctx, limited, fsys, follow)
		if err != nil {
			return Result{}, err
		}
		if found.Covers(best) {
			best = found
		}
		before := len(follow)
		best.Wanted = nil
		for _, d := range found.Wanted {
			if !d.Installed {
				best.Wanted = append(best.Wanted, d)
			} else if len(follow) < MaxDependencies && !slices.Contains(follow, d.Name) {
				follow = append(slices.Clip(follow), d.Name)
			}
		}
		if len(follow) == before || limited.Err() != nil {
			break
		}
	}
	return best, nil
}

// read evaluates the source once. When limited ends, it returns what it has found so far.
func (p Program) read(ctx, limited context.Context, fsys fs.FS, follow []string) (result Result, err error) {
	source, err := project.Open(ctx, fsys)
	if err != nil {
		return Result{}, fmt.Errorf("list the source: %w", err)
	}
	if p.Path != "" && !source.Narrow(p.Path, p.Function) {
		return Result{Notes: []string{"The file that it starts from is not there."}}, nil
	}
	source.Follow(ctx, follow)
	report := readAll(limited, source)
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	size := 0
	for _, found := range report.Tools {
		size += len(found.Body)
		if size > maxSize {
			report.CutShort = true
			break
		}
		tool, err := toolOf(found)
		if err != nil {
			source.Problems = append(source.Problems, fmt.Sprintf("A definition was left out: %v.", err))
			continue
		}
		result.Tools, result.Code = append(result.Tools, tool), append(result.Code, found.Code())
		if found.Conditional {
			result.Conditional = append(result.Conditional, tool.Name)
		}
	}
	result.Texts = report.Texts.Found
	if report.Texts.Constructed && !report.Texts.Uncertain {
		result.TextsRead = []catalog.TextKind{catalog.Instructions}
	}
	result.Wanted = suspectedDependencies(report, source)
	reasons := whyIncomplete(report, source)
	result.Complete = len(result.Tools) > 0 && len(reasons) == 0
	result.Notes = slices.Concat(remarksOn(result, report, source), reasons)
	return result, nil
}

func toolOf(found eval.Tool) (catalog.Tool, error) {
	name, err := json.Marshal(found.Name)
	if err != nil {
		return catalog.Tool{}, err
	}
	return catalog.ParseTool(slices.Concat([]byte(`{"name":`), name, []byte(","), found.Body[1:]))
}
