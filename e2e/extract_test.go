//go:build e2e

package e2e

import (
	"encoding/json"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/e2e/internal/e2etest"
)

// An extraction is the output of extract --json.
type extraction struct {
	Tools       []catalog.Tool
	Complete    bool
	Notes       []string
	Conditional []string
}

func extractFrom(t *testing.T, path string) (found extraction) {
	if err := json.Unmarshal([]byte(e2etest.Install(t).Run("extract", path, "--json")), &found); err != nil {
		t.Fatal(err)
	}
	return found
}

func TestExtractFindsTheStarterTools(t *testing.T) {
	want := map[string]struct{ tools, conditional int }{
		"@modelcontextprotocol/server-filesystem":          {14, 0},
		"@modelcontextprotocol/server-memory":              {9, 0},
		"@modelcontextprotocol/server-sequential-thinking": {1, 0},
		"@modelcontextprotocol/server-everything":          {19, 7},
		"mcp-mailtrap":                {125, 0},
		"@upstash/context7-mcp":       {5, 3},
		"mcp-server-kubernetes":       {23, 0},
		"tavily-mcp":                  {5, 0},
		"@notionhq/notion-mcp-server": {24, 0},
		"@playwright/mcp":             {72, 47},
	}
	in := e2etest.Install(t)
	in.Run("crawl", "starter")
	site, _ := in.Serve()
	for _, pkg := range source.StarterPackages() {
		record := crawledRecord(t, site, pkg.Key())
		if record.ToolCount == 0 {
			t.Errorf("%s has no tools: %s", pkg.Identifier, record.Unknown)
		} else if want, counted := want[pkg.Identifier]; counted && (record.ToolCount != want.tools || len(record.Observed.Conditional) != want.conditional) {
			t.Errorf("%s: got %d tools, %d conditional, want %+v; notes: %q", pkg.Identifier, record.ToolCount, len(record.Observed.Conditional), want, record.Observed.Notes)
		}
	}
}

// A toolOutline is the part of a definition that must not depend on how it was obtained.
type toolOutline struct {
	Title, Description   string
	Annotations          catalog.Annotations
	Parameters, Required []string
}

func outlineOfTool(t *testing.T, tool catalog.Tool) toolOutline {
	var schema struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
	if err := json.Unmarshal(tool.InputSchema, &schema); err != nil {
		t.Fatal(err)
	}
	// The SDK's client cannot tell these two hints' false from their absence.
	for _, hint := range []**bool{&tool.Annotations.ReadOnly, &tool.Annotations.Idempotent} {
		*hint = new(*hint != nil && **hint)
	}
	return toolOutline{tool.Title, tool.Description, tool.Annotations, slices.Sorted(maps.Keys(schema.Properties)), slices.Sorted(slices.Values(schema.Required))}
}

func TestExtractAgreesWithTheRunningServer(t *testing.T) {
	for _, name := range []string{"filesystem", "memory"} {
		t.Run(name, func(t *testing.T) {
			pkg := "@modelcontextprotocol/server-" + name
			folder := filepath.Join(e2etest.NPM(t, pkg+"@2026.8.31"), "node_modules", filepath.FromSlash(pkg))
			transport := &mcp.CommandTransport{Command: exec.Command("node", filepath.Join(folder, "dist", "index.js"), t.TempDir())}
			session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			live, static := map[string]toolOutline{}, map[string]toolOutline{}
			for listed, err := range session.Tools(t.Context(), nil) {
				if err != nil {
					t.Fatal(err)
				}
				data, _ := json.Marshal(listed)
				tool, err := catalog.ParseTool(data)
				if err != nil {
					t.Fatal(err)
				}
				live[tool.Name] = outlineOfTool(t, tool)
			}
			for _, tool := range extractFrom(t, folder).Tools {
				static[tool.Name] = outlineOfTool(t, tool)
			}
			if diff := cmp.Diff(live, static); diff != "" || len(live) == 0 {
				t.Errorf("%d live tools (-live +static):\n%s", len(live), diff)
			}
		})
	}
}
