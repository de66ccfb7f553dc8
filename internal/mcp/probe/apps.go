package probe

import (
	"cmp"
	"context"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// The capabilities that a probe offers. Some servers show a tool only to clients that offer the MCP Apps extension.
const (
	appsExtension = "io.modelcontextprotocol/ui"
	withApps      = `{"extensions":{"` + appsExtension + `":{"mimeTypes":["text/html;profile=mcp-app"]}}}`
	withoutApps   = `{}`
)

// servesApps reports whether the server took up the offer.
func (s *session) servesApps(tools []catalog.Tool) bool {
	return rawjson.Get(s.capabilities, "extensions", appsExtension) != nil || slices.ContainsFunc(tools, func(t catalog.Tool) bool {
		return rawjson.Get(t.Raw, "_meta", "ui") != nil || rawjson.Get(t.Raw, "_meta", "ui/resourceUri") != nil
	})
}

// addFallbacks adds the tools and texts that the server shows only to clients without MCP Apps.
func addFallbacks(ctx context.Context, server transport.Dialer, snapshot *catalog.Snapshot, o Options) {
	other, err := listWithoutApps(ctx, server, o)
	if err != nil {
		snapshot.Complete = false
		snapshot.Notes = append(snapshot.Notes, "the list for clients without MCP Apps could not be read: "+plain.Clip(plain.Line(err.Error()), 300))
		return
	}
	listed := map[string]bool{}
	for _, tool := range snapshot.Tools {
		listed[tool.Name] = true
	}
	for _, tool := range other.Tools {
		if !listed[tool.Name] {
			snapshot.Tools = append(snapshot.Tools, tool)
		}
	}
	known := map[catalog.Digest]bool{}
	for _, text := range snapshot.Texts {
		known[text.Digest] = true
	}
	snapshot.Texts = append(snapshot.Texts, slices.DeleteFunc(other.Texts, func(t catalog.Text) bool { return known[t.Digest] })...)
	if len(snapshot.TextNotes) == 0 {
		snapshot.TextsRead, snapshot.TextNotes = other.TextsRead, other.TextNotes
	}
	if snapshot.Complete && !other.Complete {
		snapshot.Complete, snapshot.Notes = false, other.Notes
	}
}

func listWithoutApps(ctx context.Context, server transport.Dialer, o Options) (*catalog.Snapshot, error) {
	client, err := transport.Connect(server, o.Log)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	s, err := open(ctx, client, withoutApps, cmp.Or(o.Timeout, DefaultTimeout)/2)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.tools(ctx)
	if err == nil {
		s.addTexts(ctx, &Result{Snapshot: snapshot}, o)
	}
	return snapshot, err
}
