package eval

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A framework can add, rename, reword or hide tools between their registration and the answer to tools/list.

var (
	// rewriters are the methods, and the options of a constructor, that always may.
	rewriters = words(`add_transform wrap_transform add_tool_transformation add_provider add_extension disable enable
		transforms tool_transformations providers extensions plugins include_tags exclude_tags
		addPlugin registerPlugin add_plugin AddSessionTools?`)
	goRewriters = words(`WithToolFilter AddAfterListTools`)
	// middlewareTakers are those that may, depending on the middleware.
	middlewareTakers = words(`add_middleware middleware use AddReceivingMiddleware`)
	// listingMethods are those with which a subclass, a middleware or a patch takes over the list.
	listingMethods = words(`_?(mcp_|on_|handle_)?(list|get)_tools(_mcp|_middleware)? listTools setupToolHandlers setToolRequestHandlers`)
	// tables are the private fields in which SDKs keep tools and handlers.
	tables       = words(`_registeredTools _tools _components _requestHandlers _?request_handlers`)
	tableWriters = words(`set update setdefault __setitem__`)
	toolGetters  = words(`<tool> get_tools? list_tools`)
	toolParts    = words(`name title description inputSchema parameters annotations`)

	generalHooks = []string{"on_request", "on_message", "__call__"}
	aboutListing = regexp.MustCompile(`tools/list|ListTools|ToolsList|list_tools`)
)

// noticeRewrite looks at a call of a library, for one that lets something change a server's list.
func (m *machine) noticeRewrite(t *term, c call) {
	switch on := t.parent; {
	case t.isCall || on == nil:
	case rewriters.MatchString(t.name) && on.name != "<tool>",
		middlewareTakers.MatchString(t.name) && slices.ContainsFunc(c.rest(0), m.mayRewrite):
		m.meddle(rewriting, on, "", c)
	case t.name == "append" && (rewriters.MatchString(on.name) || on.name == "middleware" && slices.ContainsFunc(c.rest(0), m.mayRewrite)):
		m.meddle(rewriting, on.parent, "", c)
	case goRewriters.MatchString(t.name) && m.language() == syntax.Go:
		m.meddle(rewriting, nil, "", c)
	case tableWriters.MatchString(t.name) && tables.MatchString(on.name):
		m.noticeWrite(on, c.arg(0), c)
	case t.name == "update" && on.name == "<tool>":
		m.updateTool(on, c)
	case serverTypes.MatchString(t.name) && sdks.MatchString(t.origin):
		m.noticeOptions(c)
	}
}

// noticeOptions looks at the named arguments of a server's constructor.
func (m *machine) noticeOptions(c call) {
	for name, option := range c.named.all() {
		if name != "middleware" && !rewriters.MatchString(name) || missing(settle(option.value)) {
			continue
		}
		if given := m.items(settle(option.value)); len(given) > 0 && (name != "middleware" || slices.ContainsFunc(given, m.mayRewrite)) {
			m.meddle(rewriting, nil, "", c)
		}
	}
}

// mayRewrite reports whether a middleware may touch the list. Most only log, limit or authenticate.
func (m *machine) mayRewrite(middleware item) bool {
	return slices.ContainsFunc(options(middleware.value), func(option item) bool {
		switch v := option.value.(type) {
		case *function:
			return m.mentionsListing(v)
		case *term:
			return !sdks.MatchString(v.origin) && !carriers.MatchString(v.origin) || strings.Contains(v.name, "Tool")
		case *object:
			if v.class == nil || takesOverList(v.class) || v.base != nil && m.mayRewrite(item{value: v.base}) {
				return true
			}
			return slices.ContainsFunc(generalHooks, func(name string) bool {
				hook, ok := m.inherited(v.class, name, false).(*function)
				return ok && m.mentionsListing(hook)
			})
		}
		return false
	})
}

func (m *machine) mentionsListing(f *function) bool {
	text := m.project.Text(f.scope.file)
	return !m.work(len(text)/64) || aboutListing.MatchString(text)
}

func takesOverList(c *class) bool {
	return slices.ContainsFunc(c.lineage, func(c *class) bool { return slices.ContainsFunc(c.methods.keys, listingMethods.MatchString) })
}

// noticeSubclass looks at an instance that is being made, for a server with its own way of listing.
func (m *machine) noticeSubclass(c *class) {
	// A low-level Server has no list of its own to take over.
	if c.base.name != "Server" && serverTypes.MatchString(c.base.name) && sdks.MatchString(c.base.origin) && takesOverList(c) {
		m.meddle(rewriting, nil, "", call{node: c.node, scope: c.scope})
	}
}

// noticeWrite looks at a change to a library's value, for one to a server's tables, listing methods or registered tools.
func (m *machine) noticeWrite(target *term, key value, c call) {
	name := textOf(key)
	if t, ok := key.(*term); ok && t.path != "" {
		name = t.name
	}
	if strings.HasSuffix(target.name, "andlers") && name != "" && !aboutListing.MatchString(name) {
		return // the handler of another request
	}
	reaches, ofTool := listingMethods.MatchString(name) || tables.MatchString(name), toolParts.MatchString(name)
	reaches = reaches || tables.MatchString(target.name)
	for t := target; t != nil && m.work(1); t = t.parent {
		if reaches {
			m.meddle(rewriting, t, "", c)
		}
		reaches = reaches || ofTool && (toolGetters.MatchString(t.name) || tables.MatchString(t.name))
	}
}

// updateTool reads tool.update(changes). The old name stays listed, since a client may see it first.
func (m *machine) updateTool(tool *term, c call) {
	changes, known := settle(c.arg(0)).(*object)
	if known && !changes.open && !slices.ContainsFunc(changes.keys, func(key string) bool { return key != "enabled" && key != "callback" }) {
		return
	}
	m.meddle(rewriting, nil, "", c)
	if d := m.complete(definition{input: changes.get("paramsSchema")}, c.arg(0)); d.name != nil {
		m.register(d, tool.parent, c)
	}
}

// noticeOverride looks at a handler of tools/list, for one that replaces that of the server around it.
func (m *machine) noticeOverride(l lister) {
	outer := m.whole(l.server)
	if outer != l.server && outer.origin != "" && m.work(len(m.tools)/8) && slices.ContainsFunc(m.tools, func(r registration) bool { return r.server == outer }) {
		m.meddle(rewriting, nil, "", l.call)
	}
}
