package probe

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// textLists are the lists, other than that of tools, whose words reach the model.
var textLists = map[catalog.TextKind]transport.List{
	catalog.Prompt:           {Method: "prompts/list", Member: "prompts", MaxItems: maxTexts, MaxSize: maxTextsSize},
	catalog.Resource:         {Method: "resources/list", Member: "resources", MaxItems: maxTexts, MaxSize: maxTextsSize},
	catalog.ResourceTemplate: {Method: "resources/templates/list", Member: "resourceTemplates", MaxItems: maxTexts, MaxSize: maxTextsSize},
}

// addTexts gives the result's snapshot the server's instructions, prompts and resources. Each list has
// a sixth of the time. One that fails costs nothing else, and is named in the snapshot's TextNotes.
func (s *session) addTexts(ctx context.Context, result *Result, o Options) {
	snapshot, timeout := result.Snapshot, cmp.Or(o.Timeout, DefaultTimeout)/6
	snapshot.TextsRead = append(snapshot.TextsRead, catalog.Instructions)
	if text, err := catalog.ParseText(catalog.Instructions, rawjson.Quote(s.instructions)); err == nil && s.instructions != "" {
		snapshot.Texts = append(snapshot.Texts, text)
	}
	result.Prompts = s.addList(ctx, snapshot, catalog.Prompt, "prompts", timeout)
	result.Resources = s.addList(ctx, snapshot, catalog.Resource, "resources", timeout)
	s.addList(ctx, snapshot, catalog.ResourceTemplate, "resources", timeout)
}

// addList asks only for what the server declares, as a client does.
func (s *session) addList(ctx context.Context, snapshot *catalog.Snapshot, kind catalog.TextKind, capability string, timeout time.Duration) Offer {
	var items [][]byte
	var err error
	support := Unsupported
	if s.declares(capability) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		items, err = s.list(ctx, textLists[kind])
		if len(items) == 0 && (codeOf(err) == jsonrpc.CodeMethodNotFound || transport.StatusOf(err) == http.StatusNotFound) {
			err = nil
		} else {
			support = Supported
		}
	}
	unreadable, seen := 0, map[string]bool{}
	for _, item := range items {
		if text, err := catalog.ParseText(kind, item); err != nil {
			unreadable++
		} else if !seen[string(text.Raw)] { // pages may overlap
			seen[string(text.Raw)], snapshot.Texts = true, append(snapshot.Texts, text)
		}
	}
	// The notes are published, so they hold nothing of the server's own error.
	switch {
	case err != nil && len(items) == 0:
		snapshot.TextNotes = append(snapshot.TextNotes, fmt.Sprintf("Its %ss could not be listed.", kind))
	case err != nil:
		snapshot.TextNotes = append(snapshot.TextNotes, fmt.Sprintf("Its list of %ss was not read beyond the first %s.", kind, plain.Number(len(items))))
	case unreadable > 0:
		snapshot.TextNotes = append(snapshot.TextNotes, fmt.Sprintf("%s of its %ss could not be read.", plain.Number(unreadable), kind))
	default:
		snapshot.TextsRead = append(snapshot.TextsRead, kind)
		return Offer{support, len(seen)}
	}
	return Offer{Failed, len(seen)}
}
