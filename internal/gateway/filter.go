package gateway

import (
	"fmt"

	"github.com/toolward/toolward/internal/jsonrpc"
	"github.com/toolward/toolward/policy"
)

// filter takes out of a list what the caller may not use. Other results are returned as they are.
func (s *session) filter(c *call, result []byte) ([]byte, error) {
	allows := func(decide func(string) policy.Decision) func(string) bool {
		return func(name string) bool { return c.Observe || decide(name).Outcome == policy.Allow }
	}
	switch c.Method {
	case methodListTools:
		return s.filterTools(c, result)
	case "resources/list":
		return filterBy(result, "resources", "uri", allows(c.Policy.Resource))
	case "resources/templates/list":
		return filterBy(result, "resourceTemplates", "uriTemplate", allows(c.Policy.Resource))
	case "prompts/list":
		return filterBy(result, "prompts", "name", allows(c.Policy.Prompt))
	case "tasks/list":
		return filterBy(result, "tasks", "taskId", func(id string) bool { return s.g.ownsTask(c.owner(), id) })
	}
	return result, nil
}

func (s *session) filterTools(c *call, result []byte) ([]byte, error) {
	// A client of ours over stdio cannot know that its requests go on over HTTP.
	bridging := c.version != "" && c.header == nil && !s.g.local()
	var page []*definition
	filtered, err := filterList(result, "tools", func(raw []byte) bool {
		def := s.g.define(raw)
		if def == nil {
			return c.Observe
		}
		page = append(page, def)
		return (c.Observe || c.Policy.Lists(def.name, def.digest)) && (!bridging || def.mirrorErr == nil)
	})
	if err == nil {
		whole := jsonrpc.IsNull(jsonrpc.Get(c.Params, "cursor")) && nextCursor(c.version, result) == nil
		s.notePage(c.epoch, page, whole, result)
	}
	return filtered, err
}

func filterBy(result []byte, list, key string, keep func(string) bool) ([]byte, error) {
	return filterList(result, list, func(item []byte) bool {
		name, err := pickString(item, key)
		return err == nil && keep(name)
	})
}

func filterList(result []byte, list string, keep func(item []byte) bool) ([]byte, error) {
	items, err := pickList(result, list)
	if err != nil || items == nil {
		return result, err
	}
	var kept [][]byte
	for item := range jsonrpc.Elements(items) {
		if keep(item) {
			kept = append(kept, item)
		}
	}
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
