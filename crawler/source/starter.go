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
		{"chrome-devtools-mcp", "1.11.0"},
		{"@azure-devops/mcp", "2.10.0"},
		{"@supabase/mcp-server-supabase", "0.13.0"},
		{"@modelcontextprotocol/server-github", "2025.4.8"},
		{"@modelcontextprotocol/server-postgres", "0.6.2"},
		{"@modelcontextprotocol/server-google-maps", "0.6.2"},
		{"@gongrzhe/server-gmail-autoauth-mcp", "1.1.11"},
		{"nx-mcp", "0.25.0"},
		{"@circleci/mcp-server-circleci", "0.20.0"},
		{"cclsp", "0.7.0"},
		{"next-devtools-mcp", "0.4.0"},
		{"mongodb-mcp-server", "3.0.4"},
		{"@modelcontextprotocol/server-slack", "2025.4.25"},
		{"@zereight/mcp-gitlab", "2.1.64"},
		{"firecrawl-mcp", "3.26.0"},
		{"@testsprite/testsprite-mcp", "0.0.45"},
		{"@wonderwhy-er/desktop-commander", "0.2.52"},
		{"@salesforce/mcp", "0.30.15"},
		{"@modelcontextprotocol/server-brave-search", "0.6.2"},
		{"@sentry/mcp-server", "0.39.0"},
		{"@modelcontextprotocol/server-puppeteer", "2025.5.12"},
		{"@launchdarkly/mcp-server", "0.6.2"},
		{"figma-developer-mcp", "0.13.2"},
		{"@executeautomation/playwright-mcp-server", "1.0.12"},
		{"@eslint/mcp", "0.3.13"},
		{"@mastra/mcp-docs-server", "1.2.27"},
		{"@winor30/mcp-server-datadog", "1.8.0"},
		{"@antv/mcp-server-chart", "0.9.10"},
		{"@cocal/google-calendar-mcp", "2.6.3"},
		{"@bytebase/dbhub", "1.4.0"},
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
