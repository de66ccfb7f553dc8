package probe

import (
	"context"
	"errors"
	"fmt"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/text/plain"
)

// The limits on one list.
const (
	maxPages    = 1000
	maxItems    = 20_000
	maxListSize = 64 << 20
	maxNotes    = 20

	maxTexts     = 1000 // prompts, resources or resource templates
	maxTextsSize = 4 << 20
)

// A list is one that a server gives in pages.
type list struct {
	method, member string
	items, size    int // the most that are read
}

// list returns the items on every page. With an error it returns those so far.
func (s *session) list(ctx context.Context, l list) (items [][]byte, err error) {
	params, size, held, seen := []byte("{}"), 0, 0, map[string]bool{}
	for range maxPages {
		page, err := s.call(ctx, l.method, params)
		if err != nil {
			return items, err
		}
		var array, next []byte
		if err := jsonrpc.Pick(page, jsonrpc.Into(l.member, &array), jsonrpc.Into("nextCursor", &next)); err != nil {
			return items, fmt.Errorf("%s: %w", l.method, err)
		}
		if !jsonrpc.IsArray(array) && string(array) != "null" { // null is how Go servers write an empty list
			return items, fmt.Errorf("%s: the result has no array of %s", l.method, l.member)
		}
		for item := range jsonrpc.Elements(array) {
			if size += len(item); size > l.size {
				return items, fmt.Errorf("the list is larger than %d MiB", l.size>>20)
			}
			if len(items) == l.items {
				return items, fmt.Errorf("the list has more than %s %s", plain.Number(l.items), l.member)
			}
			items = append(items, item)
		}
		// The items and the cursor hold on to their whole page.
		if held += len(page); held > maxListSize {
			return items, fmt.Errorf("the list is larger than %d MiB", maxListSize>>20)
		}
		// Only in the modern era is the empty string a cursor.
		if jsonrpc.IsNull(next) || string(next) == `""` && !s.modern {
			return items, nil
		}
		if seen[string(next)] {
			return items, errors.New("the server repeated a page cursor")
		}
		seen[string(next)], params = true, jsonrpc.Set([]byte("{}"), "cursor", next)
	}
	return items, fmt.Errorf("the list has more than %s pages", plain.Number(maxPages))
}

// tools asks even a server that declares none, since some forget to.
func (s *session) tools(ctx context.Context) (*catalog.Snapshot, error) {
	items, err := s.list(ctx, list{"tools/list", "tools", maxItems, maxListSize})
	if len(items) == 0 && codeOf(err) == jsonrpc.CodeMethodNotFound && !s.declares("tools") {
		err = nil
	}
	tools, notes := parseTools(items)
	if len(tools) == 0 && err != nil {
		return nil, err
	} else if len(tools) == 0 && len(notes) > 0 {
		return nil, fmt.Errorf("tools/list: no definition could be read: %s", notes[0])
	}
	if len(notes) > maxNotes {
		notes = append(notes[:maxNotes], fmt.Sprintf("and %s more", plain.Number(len(notes)-maxNotes)))
	}
	if err != nil {
		err = fmt.Errorf("the list broke off after %s: %w", plain.Count(len(tools), "tool"), err)
		notes = append(notes, err.Error())
	}
	return &catalog.Snapshot{Sighting: catalog.Sighting{Complete: len(notes) == 0, Notes: notes}, Tools: tools}, err
}

// parseTools drops exact repeats, since pages may overlap, and notes all else that it leaves out.
func parseTools(items [][]byte) (tools []catalog.Tool, notes []string) {
	digests := map[string]catalog.Digest{}
	for i, item := range items {
		tool, err := catalog.ParseTool(item)
		earlier, repeated := digests[tool.Name]
		switch {
		case err != nil:
			notes = append(notes, fmt.Sprintf("entry %d was left out: %s", i+1, plain.Clip(plain.Line(err.Error()), 200)))
		case !repeated:
			tools, digests[tool.Name] = append(tools, tool), tool.Digest
		case earlier != tool.Digest:
			notes = append(notes, fmt.Sprintf("%q is defined in two ways; the first was kept", plain.Clip(tool.Name, 200)))
		}
	}
	return tools, notes
}
