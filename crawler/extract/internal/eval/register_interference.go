package eval

import (
	"cmp"
	"fmt"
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

// Code that was not read can add tools to a server that it is given, or that it made.

// An interference is something done to a value that, if it is a server, may change its list.
type interference struct {
	kind   interferenceKind
	server *term // nil if it is sure to be one
	file   string
	line   int32
	by     string // the dependency, if it is known
}

type interferenceKind uint8

const (
	rewriting interferenceKind = iota
	sharing
	sharingUnlessOurs // the value is mounted, which matters if it is not one of the source's own servers
)

// words returns a pattern for a text that is one of these words, or a path below one.
func words(list string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.Join(strings.Fields(list), "|") + `)(/|$)`)
}

var (
	// carriers serve, schedule or observe a server, and give it no tools.
	carriers = words(`mcp-proxy mcp-handler @vercel/mcp-adapter @hono/mcp @smithery/sdk agents/mcp @tmcp @sentry sentry_sdk
		express http https events util assert async_hooks timers
		asyncio anyio atexit signal threading contextlib contextvars functools inspect logging typing weakref dataclasses types
		uvicorn starlette fastapi click typer`)
	// harmless are the functions and methods that only keep, show or test a value.
	harmless = words(`(?i)set get has add push append put delete remove discard store emit resolve log debugf? infof? warn(ing|f)? errorf? trace exception
		id repr hash delattr setTimeout setInterval setImmediate WeakRef WeakSet Proxy registerAppResource`)
	serverTypes = words(serverNames)
	// serverParts are the members through which tools can be given to a server.
	serverParts = words(`server _mcp_server _lowlevel_server MCPServer _tool_manager _?local_provider`)
)

// whole returns the server that t would be a part or a registering method of.
func (r *recognizer) whole(t *term) *term {
	for t.parent != nil && t.parent != unknown && t.path == "" && !t.isCall &&
		(serverParts.MatchString(t.name) || r.registersThrough(t.name)) {
		t = t.parent
	}
	return t
}

func (r *recognizer) knownServer(t *term) bool {
	return r.servers[t] || t.isCall && serverTypes.MatchString(t.name) && sdks.MatchString(t.origin)
}

// noteInterference notes what was done to a value. Whether that is a server may show only later.
func (r *recognizer) noteInterference(kind interferenceKind, server *term, by string, c call) {
	found := interference{kind: kind, file: r.frame.scope.file, by: by}
	if server != nil {
		found.server = r.whole(server)
		if server == unknown && kind != sharingUnlessOurs {
			return
		}
	}
	if c.node != nil && c.scope != nil {
		found.file, found.line = c.scope.file, c.node.Line
	}
	if !r.interfered[found] && r.allocate(termSize) {
		r.interfered[found], r.interferences = true, append(r.interferences, found)
	}
}

// noticeServer notes a value that is given tools. If a dependency made it, it may have had some already.
func (r *recognizer) noticeServer(server *term, c call) {
	server = r.whole(server)
	if server == unknown || r.servers[server] {
		return
	}
	r.servers[server] = true
	if origin := server.origin; origin != "" && origin != globalOrigin && !sdks.MatchString(origin) && !carriers.MatchString(origin) && !r.isStandard(origin) {
		r.noteInterference(sharing, nil, origin, c)
	}
}

// isStandard reports whether an import is Go's standard library.
func (r *recognizer) isStandard(origin string) bool {
	host, _, _ := strings.Cut(origin, "/")
	return r.language() == syntax.Go && host != "" && origin != "plugin" && origin != globalOrigin && !strings.Contains(host, ".")
}

// noticeHandover looks at a call of code that was not read, for a server among its arguments.
func (r *recognizer) noticeHandover(callee *term, c call) {
	var given []*term
	for _, argument := range c.args {
		given = r.possibleServers(given, argument, 2)
	}
	if c.named != nil {
		given = r.possibleServers(given, c.named, 2)
	}
	origin := callee.origin
	builtIn := origin == globalOrigin && callee.path != "" && (callee.parent != nil || r.language() == syntax.Go)
	if len(given) == 0 || builtIn || r.isStandard(origin) || sdks.MatchString(origin) || carriers.MatchString(origin) ||
		harmless.MatchString(callee.name) && (callee.path == "" || origin == globalOrigin || strings.Contains(strings.ToLower(callee.path), "log")) {
		return
	}
	if origin == globalOrigin {
		origin = ""
	}
	for _, server := range given {
		r.noteInterference(sharing, server, origin, c)
	}
}

// possibleServers appends the values in v, to the given depth, that may turn out to be servers.
func (r *recognizer) possibleServers(found []*term, v value, depth int) []*term {
	var inner []item
	switch v := v.(type) {
	case *term:
		if v != unknown && (v.origin == "" || serverLibrary.MatchString(v.origin) || r.servers[v]) {
			found = append(found, v)
		}
	case *choice:
		inner, depth = v.options, depth+1
	case *list:
		inner = v.items
	case *object:
		if v.base != nil {
			found = r.possibleServers(found, v.base, 0)
		}
		for _, key := range v.keys[:min(len(v.keys), maxOptions)] {
			inner = append(inner, item{value: v.get(key)})
		}
	}
	for _, it := range inner[:min(len(inner), maxOptions)] {
		if depth > 0 && r.work(1) {
			found = r.possibleServers(found, it.value, depth-1)
		}
	}
	return found
}

// interferencePlaces returns the places where a server's list is rewritten, and those where a server meets code that was not read.
func (r *recognizer) interferencePlaces() (rewritten, shared []string) {
	seen := map[interference]bool{}
	for _, found := range r.interferences {
		if found.server != nil && r.knownServer(found.server) == (found.kind == sharingUnlessOurs) {
			continue
		}
		found.server = nil
		if seen[found] {
			continue
		}
		seen[found] = true
		place := cmp.Or(found.file, "an unknown place")
		if found.line > 0 {
			place += fmt.Sprint(":", found.line)
		}
		if found.by != "" {
			place += fmt.Sprintf(" (%.100s)", found.by)
		}
		if found.kind == rewriting {
			rewritten = append(rewritten, place)
		} else {
			shared = append(shared, place)
		}
	}
	return rewritten, shared
}
