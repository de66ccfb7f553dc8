package source

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/internal/index/identity"
	"github.com/toolward/toolward/internal/text/plain"
)

// MCPB is the kind of source that reads MCP bundles.
const MCPB catalog.SourceKind = "mcpb"

// artifactTask returns the task that reads the bundle or image that a listing is about, if its tools would come from that.
func (r *Reader) artifactTask(l catalog.Listing) (Task, bool) {
	if len(l.Packages) == 0 || len(l.Remotes) > 0 {
		return Task{}, false
	}
	switch p := l.Packages[0]; {
	case identity.IsBridge(p.Key()):
	case p.Registry == string(OCI) && r.config.Images:
		return imageTask(p)
	case p.Registry == string(MCPB) && len(p.SHA256) == 64 && len(p.Key()) <= maxID && webURL(p.Identifier) == p.Identifier:
		return Task{Kind: MCPB, Name: p.Identifier, Version: p.SHA256}, true
	}
	return Task{}, false
}

// bundle reads the bundle at the task's address, which must have the task's SHA-256.
func (r *Reader) bundle(ctx context.Context, t Task) Result {
	p := catalog.Package{Registry: string(MCPB), Identifier: t.Name}
	l := catalog.Listing{ID: p.Key(), Source: catalog.Source{Kind: MCPB, Terms: "each bundle under its own licence"}, Facts: catalog.Facts{Packages: []catalog.Package{p}}}
	l.Name = strings.TrimSuffix(t.Name[strings.LastIndex(t.Name, "/")+1:], ".mcpb")
	result := r.readRelease(ctx, t, release{Listing: l, Archive: t.Name, Checksum: integrityOf("sha256", t.Version)}, bundleHost{r.client}, true)
	if len(result.Errors) > 0 { // anyone can name a bundle with a wrong hash, which must not mark its record
		return failure(result.Errors[0])
	}
	return result
}

type bundleHost struct{ *fetch.Client }

func (h bundleHost) download(ctx context.Context, rel release) ([]byte, error) {
	data, err := h.Download(ctx, fetch.Request{URL: rel.Archive})
	if err != nil {
		return nil, fmt.Errorf("download the bundle: %w", err)
	}
	return data, verify(data, rel.Checksum)
}

func (bundleHost) builtFrom(context.Context, release) string { return "" }

// A bundleManifest is the manifest.json of an MCP bundle.
type bundleManifest struct {
	Name, Version, Description string
	Server                     struct {
		EntryPoint string `json:"entry_point"`
	}
	Tools      []json.RawMessage
	UserConfig map[string]struct{ Sensitive bool } `json:"user_config"`
}

// addBundle adds what a bundle's manifest says. Its tools are only the publisher's word, so they stand in when the source shows none.
func (reply *inspection) addBundle(files fs.FS) {
	var b bundleManifest
	if !readJSON(files, "manifest.json", &b) || b.Name == "" || b.Server.EntryPoint == "" {
		return
	}
	if m := &reply.Manifest; m.Facts.Name == "" {
		m.Facts.Name, m.Facts.Description, m.Version = b.Name, b.Description, b.Version
	}
	for _, setting := range slices.Sorted(maps.Keys(b.UserConfig)) {
		if b.UserConfig[setting].Sensitive {
			reply.Manifest.Secrets = append(reply.Manifest.Secrets, setting)
		}
	}
	found := &reply.Found
	seen := map[string]bool{}
	for _, tool := range found.Tools {
		seen[tool.Name] = true
	}
	var others []catalog.Tool
	for _, raw := range b.Tools {
		if tool, err := catalog.ParseTool(raw); err == nil && !seen[tool.Name] {
			seen[tool.Name], others = true, append(others, tool)
		}
	}
	switch {
	case len(others) == 0:
	case len(found.Tools) == 0:
		found.Tools, reply.Listed = others, true
		found.Notes = append(found.Notes, "These tools are those that its manifest lists, which nothing checks.")
	default:
		found.Complete = false
		found.Notes = append(found.Notes, fmt.Sprintf("Its manifest lists %s that the source does not show, such as %.100s.", plain.Count(len(others), "tool"), others[0].Name))
	}
}
