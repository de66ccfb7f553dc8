package source

import (
	"context"

	"github.com/toolward/toolward/catalog"
)

// StarterPackages returns the npm packages of the starter source.
func StarterPackages() []catalog.Package {
	var packages []catalog.Package
	for _, p := range [][2]string{
		{"@modelcontextprotocol/server-filesystem", "2026.8.31"},
		{"@modelcontextprotocol/server-memory", "2026.8.31"},
		{"@modelcontextprotocol/server-sequential-thinking", "2026.8.31"},
		{"@modelcontextprotocol/server-everything", "2026.8.31"},
		{"mcp-mailtrap", "0.9.0"},
		{"@upstash/context7-mcp", "4.7.1"},
		{"mcp-server-kubernetes", "4.1.7"},
		{"tavily-mcp", "0.2.22"},
		{"@notionhq/notion-mcp-server", "2.5.2"},
		{"@playwright/mcp", "0.0.86"},
	} {
		packages = append(packages, catalog.Package{Registry: string(NPM), Identifier: p[0], Version: p[1]})
	}
	return packages
}

// starter asks only for the packages that have not been read, so that a second run needs no network.
func (r *Reader) starter(ctx context.Context, target int) Result {
	var result Result
	refresh := r.config.Full || r.config.Advisories != nil && *r.config.Advisories
	for _, p := range StarterPackages() {
		var known reading
		if !refresh && r.recall(ctx, readingKey(p.Key(), p.Version), &known) && known.extracted() && !r.mustProbe(known) {
			result.count(Unchanged)
			continue
		}
		result.Next = append(result.Next, Task{Kind: NPM, Name: p.Identifier, Version: p.Version, Target: target, Named: true})
	}
	return result
}
