package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/text/plain"
)

// offerProbe names the packages whose source did not show all their tools, if a sandbox works here.
// A directory's packages are left out, since a probe of it would run them all.
func (c *crawlCommand) offerProbe(ctx context.Context, w io.Writer, store *catalogdb.Catalog, targets []source.Target) {
	var partial []string
	for _, p := range namedPackages(targets) {
		record, err := store.LookupRecord(ctx, p.Key(), p.Version)
		if err != nil || record.Observed != nil && (record.Observed.Complete || record.Observed.Method != catalog.Static) {
			continue
		}
		if word, err := syntax.Quote(strings.TrimSuffix(p.Key()+"@"+cmp.Or(p.Version, record.Version), "@"), syntax.LangPOSIX); err == nil {
			partial = append(partial, word)
		}
	}
	if len(partial) == 0 {
		return
	}
	if _, err := c.backend.find(ctx); err == nil {
		fmt.Fprintf(w, "The source of %s may not show every tool. To get the exact lists, run them in the sandbox:\n    toolward crawl --probe %s\n",
			plain.Count(len(partial), "package"), strings.Join(partial, " "))
	}
}

// namedPackages returns the targets that a probe can run.
func namedPackages(targets []source.Target) (packages []catalog.Package) {
	for _, t := range targets {
		switch t.Kind {
		case source.Starter:
			packages = append(packages, source.StarterPackages()...)
		case source.NPM, source.PyPI:
			packages = append(packages, catalog.Package{Registry: string(t.Kind), Identifier: t.Name, Version: t.Version})
		}
	}
	return packages
}
