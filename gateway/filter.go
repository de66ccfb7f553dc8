package gateway

import (
	"fmt"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/policy"
)

// filter takes out of a list what the caller may not use, or is not to be shown. Other results are returned as they are.
func (s *session) filter(c *call, result []byte) ([]byte, error) {
	texts := func(kind catalog.TextKind, list, key string, decide func(string) policy.Decision) ([]byte, error) {
		return filterList(result, list, func(items [][]byte) [][]byte {
			return s.g.shownTexts(c.Caller, kind, keepNamed(items, key, func(name string) bool { return c.Observe || decide(name).Outcome == policy.Allow }))
		})
	}
	switch c.Method {
	case methodListTools:
		return s.filterTools(c, result)
	case "resources/list":
		return texts(catalog.Resource, "resources", "uri", c.Policy.Resource)
	case "resources/templates/list":
		return texts(catalog.ResourceTemplate, "resourceTemplates", "uriTemplate", c.Policy.Resource)
	case "prompts/list":
		return texts(catalog.Prompt, "prompts", "name", c.Policy.Prompt)
	case "tasks/list":
		return filterList(result, "tasks", func(items [][]byte) [][]byte {
			return keepNamed(items, "taskId", func(id string) bool { return s.g.ownsTask(c.owner(), id) })
		})
	}
	return result, nil
}

func (s *session) filterTools(c *call, result []byte) ([]byte, error) {
	// A client of ours over stdio cannot know that its requests go on over HTTP.
	bridging := c.version != "" && c.header == nil && !s.g.local()
	var page []*definition
	filtered, err := filterList(result, "tools", func(items [][]byte) [][]byte {
		for _, raw := range items {
			if def := s.g.define(raw); def != nil {
				page = append(page, def)
			}
		}
		withheld := s.g.withheldTools(c.Policy, page)
		return slices.DeleteFunc(items, func(raw []byte) bool {
			def := s.g.define(raw)
			shown := c.Observe || def != nil && c.Policy.Lists(def.name, def.digest) && withheld[def.digest] == ""
			return !shown || bridging && def != nil && def.mirrorErr != nil
		})
	})
	if err == nil {
		whole := jsonrpc.IsNull(jsonrpc.Get(c.Params, "cursor")) && nextCursor(c.version, result) == nil
		s.notePage(c.epoch, page, whole, result)
	}
	return filtered, err
}

func keepNamed(items [][]byte, key string, keep func(name string) bool) [][]byte {
	return slices.DeleteFunc(items, func(item []byte) bool {
		name, err := pickString(item, key)
		return err != nil || !keep(name)
	})
}

func filterList(result []byte, list string, keep func(items [][]byte) [][]byte) ([]byte, error) {
	items, err := pickList(result, list)
	if err != nil || items == nil {
		return result, err
	}
	kept := keep(slices.Collect(jsonrpc.Elements(items)))
	if jsonrpc.Get(result, "cacheScope") != nil {
		result = jsonrpc.Set(result, "cacheScope", []byte(`"private"`))
	}
	return jsonrpc.Set(result, list, jsonrpc.Array(kept)), nil
}

func pickList(result []byte, list string) (items []byte, err error) {
	if err := jsonrpc.Pick(result, jsonrpc.Into(list, &items)); err != nil {
		return nil, fmt.Errorf("the server's list is ambiguous: %w", err)
	}
	if !jsonrpc.IsObject(result) || !jsonrpc.IsNull(items) && !jsonrpc.IsArray(items) {
		return nil, fmt.Errorf("the server's %q is not a list", list)
	}
	return items, nil
}

// nextCursor returns the cursor of a list's next page, or nil on the last.
// Only in the modern revision is the empty string a cursor.
func nextCursor(version string, result []byte) []byte {
	cursor := jsonrpc.Get(result, "nextCursor")
	if jsonrpc.IsNull(cursor) || version == "" && string(cursor) == `""` {
		return nil
	}
	return cursor
}
