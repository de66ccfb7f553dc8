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
	toolGetters  = words(`get_tools? list_tools`)
	toolParts    = words(`name title description inputSchema parameters annotations`)

	generalHooks = []string{"on_request", "on_message", "__call__"}
	aboutListing = regexp.MustCompile(`tools/list|ListTools|ToolsList|list_tools`)
)

// noticeRewrite looks at a call of a library, for one that lets something change a server's list.
func (r *recognizer) noticeRewrite(t *term, c call) {
	switch on := t.parent; {
	case t.isCall || on == nil:
	case rewriters.MatchString(t.name) && !r.handles[on],
		middlewareTakers.MatchString(t.name) && slices.ContainsFunc(c.rest(0), r.mayRewrite):
		r.noteInterference(rewriting, on, "", c)
	case t.name == "append" && (rewriters.MatchString(on.name) || on.name == "middleware" && slices.ContainsFunc(c.rest(0), r.mayRewrite)):
		r.noteInterference(rewriting, on.parent, "", c)
	case goRewriters.MatchString(t.name) && r.language() == syntax.Go:
		r.noteInterference(rewriting, nil, "", c)
	case tableWriters.MatchString(t.name) && tables.MatchString(on.name):
		r.noticeWrite(on, c.arg(0), c)
	case serverTypes.MatchString(t.name) && sdks.MatchString(t.origin):
		r.noticeOptions(c)
	}
}

// noticeOptions looks at the named arguments of a server's constructor.
func (r *recognizer) noticeOptions(c call) {
	for name, option := range c.named.all() {
		if name != "middleware" && !rewriters.MatchString(name) || missing(settle(option.value)) {
			continue
		}
		if given := r.items(settle(option.value)); len(given) > 0 && (name != "middleware" || slices.ContainsFunc(given, r.mayRewrite)) {
			r.noteInterference(rewriting, nil, "", c)
		}
	}
}

// mayRewrite reports whether a middleware may touch the list. Most only log, limit or authenticate.
func (r *recognizer) mayRewrite(middleware item) bool {
	return slices.ContainsFunc(options(middleware.value), func(option item) bool {
		switch v := option.value.(type) {
		case *function:
			return r.mentionsListing(v)
		case *term:
			return !sdks.MatchString(v.origin) && !carriers.MatchString(v.origin) || strings.Contains(v.name, "Tool")
		case *object:
			if v.class == nil || takesOverList(v.class) || v.base != nil && r.mayRewrite(item{value: v.base}) {
				return true
			}
			return slices.ContainsFunc(generalHooks, func(name string) bool {
				hook, ok := v.class.inherited(name, false).(*function)
				return ok && r.mentionsListing(hook)
			})
		}
		return false
	})
}

func (r *recognizer) mentionsListing(f *function) bool {
	text := r.project.Text(f.scope.file)
	return !r.work(len(text)/64) || aboutListing.MatchString(text)
}

func takesOverList(c *class) bool {
	return slices.ContainsFunc(c.lineage, func(c *class) bool { return slices.ContainsFunc(c.methods.keys, listingMethods.MatchString) })
}

// noticeInstance looks at an instance that is being made, for a server with its own way of listing.
func (r *recognizer) noticeInstance(c *class) {
	// A low-level Server has no list of its own to take over.
	if c.base.name != "Server" && serverTypes.MatchString(c.base.name) && sdks.MatchString(c.base.origin) && takesOverList(c) {
		r.noteInterference(rewriting, nil, "", call{node: c.node, scope: c.scope})
	}
}

// noticeWrite looks at a change to a library's value, for one to a server's tables, listing methods or registered tools.
func (r *recognizer) noticeWrite(target *term, key value, c call) {
	name := textOf(key)
	if t, ok := key.(*term); ok && t.path != "" {
		name = t.name
	}
	if strings.HasSuffix(target.name, "andlers") && name != "" && !aboutListing.MatchString(name) {
		return // the handler of another request
	}
	reaches, ofTool := listingMethods.MatchString(name) || tables.MatchString(name), toolParts.MatchString(name)
	reaches = reaches || tables.MatchString(target.name)
	for t := target; t != nil && r.work(1); t = t.parent {
		if reaches {
			r.noteInterference(rewriting, t, "", c)
		}
		reaches = reaches || ofTool && (r.handles[t] || toolGetters.MatchString(t.name) || tables.MatchString(t.name))
	}
}

// updateTool reads tool.update(changes). The old name stays listed, since a client may see it first.
func (r *recognizer) updateTool(tool *term, c call) {
	changes, known := settle(c.arg(0)).(*object)
	if known && !changes.open && !slices.ContainsFunc(changes.keys, func(key string) bool { return key != "enabled" && key != "callback" }) {
		return
	}
	r.noteInterference(rewriting, nil, "", c)
	if d := r.complete(definition{input: changes.get("paramsSchema")}, c.arg(0)); d.name != nil {
		r.register(d, tool.parent, c)
	}
}

// noticeOverride looks at a handler of tools/list, for one that replaces that of the server around it.
func (r *recognizer) noticeOverride(l lister) {
	outer := r.whole(l.server)
	if outer != l.server && outer.origin != "" && r.work(len(r.tools)/8) && slices.ContainsFunc(r.tools, func(tool registration) bool { return tool.server == outer }) {
		r.noteInterference(rewriting, nil, "", l.call)
	}
}

func (r *recognizer) noticeSet(target, key value) {
	if t, ok := target.(*term); ok {
		r.noticeWrite(t, key, call{})
	} else if listingMethods.MatchString(textOf(key)) {
		r.noticeWrite(serverIn(target), key, call{})
	}
}
