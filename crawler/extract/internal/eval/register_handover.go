package eval

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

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
		if found.server = r.whole(server); server == unknown && kind != sharingUnlessOurs {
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
	if server = r.whole(server); server == unknown || r.servers[server] {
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
		if found.server = nil; seen[found] {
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
