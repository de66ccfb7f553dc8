package gateway

import (
	"bytes"
	"strings"

	"github.com/toolward/toolward/internal/guard/pathvalue"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/policy"
)

// scene returns a policy.Call that says only how the server sees files.
func (c *call) scene() policy.Call {
	u := c.upstream
	scene := policy.Call{Resolve: u.Resolve, Home: u.Home, Bases: u.Bases, Trace: c.trace}
	// The holder of an organization's grant is the one whom the policy confines, and so has no say in its folders.
	if roots := c.session.roots.Load(); roots != nil && c.Organization == "" {
		scene.ClientRoots = *roots
	}
	return scene
}

// noteRoots remembers the folders in a client's answer to roots/list. An agent cannot make its client send one.
func (s *session) noteRoots(result []byte) {
	listed := rawjson.Get(result, "roots")
	if !rawjson.IsArray(listed) || s.front == httpSessionless {
		return
	}
	var roots []string
	for root := range rawjson.Elements(listed) {
		if uri, _ := rawjson.String(rawjson.Get(root, "uri")); strings.HasPrefix(uri, "file:") && len(roots) < 100 {
			roots = append(roots, pathvalue.Expand(uri, ""))
		}
	}
	s.roots.Store(&roots)
}

func (c *call) judgeResource(uri string) policy.Decision {
	return c.Policy.ResourceFor(uri, c.upstream.links.has(c.owner(), uri) || c.isView(uri), c.scene())
}

// noteLinks remembers the resources that a tool's result links to.
func (c *call) noteLinks(result []byte) {
	if c.treatment != byTool || !bytes.Contains(result, []byte(`"resource_link"`)) {
		return
	}
	for content := range rawjson.Elements(rawjson.Get(result, "content")) {
		if uri, ok := rawjson.String(rawjson.Get(content, "uri")); ok && string(rawjson.Get(content, "type")) == `"resource_link"` {
			c.upstream.links.add(c.owner(), uri)
		}
	}
}

// isView reports whether a resource is the user interface of a tool that the caller is shown, by the last list that was seen.
func (c *call) isView(uri string) bool {
	if !strings.HasPrefix(uri, "ui://") {
		return false
	}
	for _, def := range c.upstream.definitions.latest() {
		if def.view == uri && c.Policy.Lists(def.name, def.digest) && len(c.upstream.withheldTools(c.Policy, []*definition{def})) == 0 {
			return true
		}
	}
	return false
}

// viewPaths are the places in a tool's _meta that are in use for the URI of its user interface.
var viewPaths = [][]string{{"ui", "resourceUri"}, {"ui/resourceUri"}, {"openai/outputTemplate"}}

// viewOf returns the URI of a tool's user interface.
func viewOf(tool []byte) string {
	meta := rawjson.Get(tool, "_meta")
	for _, path := range viewPaths {
		if uri, ok := rawjson.String(rawjson.Get(meta, path...)); ok {
			return uri
		}
	}
	return ""
}
