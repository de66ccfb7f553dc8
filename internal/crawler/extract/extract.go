// Package extract finds the tools that an MCP server's source registers, without running it.
package extract

import (
	"context"
	"io/fs"

	"github.com/toolward/toolward/catalog"
)

// Version changes whenever the same source may give another result.
const Version = "0"

// A Result is what the source shows. With no tools, Complete is false and Notes say why.
type Result struct {
	Tools       []catalog.Tool
	Complete    bool     // nothing suggests that there are more tools
	Notes       []string // sentences for the reader
	Conditional []string // names of the tools that are registered only under some condition
}

// Tools reads the source in fsys. It fails only if fsys cannot be read or ctx ends.
func Tools(ctx context.Context, fsys fs.FS) (Result, error) {
	if _, err := fs.ReadDir(fsys, "."); err != nil {
		return Result{}, err
	}
	return Result{Notes: []string{"No reader for the language of this source."}}, ctx.Err()
}
