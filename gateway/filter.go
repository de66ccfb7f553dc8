package gateway

import (
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/policy"
)

// The functions in this file take out of a list what the caller may not use, or is not to be shown.

func (c *call) filterTools(result []byte) ([]byte, error) {
	u := c.upstream
	// A client of ours over stdio cannot know that its requests go on over HTTP.
	bridging := c.era == transport.ModernEra && c.lacksMirrors() && !u.local
	var page []*definition
	filtered, err := filterList(result, "tools", func(items [][]byte) [][]byte {
		page = u.defineAll(items)
		withheld := u.withheldTools(c.Policy, page)
		return slices.DeleteFunc(items, func(raw []byte) bool {
			def := u.define(raw)
			shown := c.Observe || def != nil && c.Policy.Lists(def.name, def.digest) && withheld[def.digest] == ""
			return !shown || bridging && def != nil && def.mirrorErr != nil
		})
	})
	if err == nil {
		whole := rawjson.IsNull(rawjson.Get(c.Params, "cursor")) && c.era.NextCursor(result) == nil
		u.notePage(c.epoch, page, whole, result)
	}
	return filtered, err
}

func (c *call) filterTexts(result []byte) ([]byte, error) {
	kind, list, key, decide := catalog.Prompt, "prompts", "name", c.Policy.Prompt
	switch c.Method {
	case methodListResources:
		kind, list, key, decide = catalog.Resource, "resources", "uri", c.judgeResource
	case methodListTemplates:
		kind, list, key, decide = catalog.ResourceTemplate, "resourceTemplates", "uriTemplate", c.judgeResource
	}
	return filterList(result, list, func(items [][]byte) [][]byte {
		return c.shownTexts(kind, keepNamed(items, key, func(name string) bool { return c.Observe || decide(name).Outcome == policy.Allow }))
	})
}

func (c *call) filterTasks(result []byte) ([]byte, error) {
	return filterList(result, "tasks", func(items [][]byte) [][]byte { return keepNamed(items, "taskId", c.ownsTask) })
}

func keepNamed(items [][]byte, key string, keep func(name string) bool) [][]byte {
	return slices.DeleteFunc(items, func(item []byte) bool {
		name, err := pickString(item, key)
		return err != nil || !keep(name)
	})
}

func filterList(result []byte, list string, keep func(items [][]byte) [][]byte) ([]byte, error) {
	items, err := transport.PageItems(result, list)
	if err != nil || items == nil {
		return result, err
	}
	kept := keep(slices.Collect(rawjson.Elements(items)))
	if rawjson.Get(result, "cacheScope") != nil {
		result = rawjson.Set(result, "cacheScope", []byte(`"private"`))
	}
	return rawjson.Set(result, list, rawjson.Array(kept)), nil
}
