package eval

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// Code that was not read can add tools to a server that it is given, or that it made.

// A meddling is something done to a value that, if it is a server, may change its list.
type meddling struct {
	kind   meddlingKind
	server *term // nil if it is sure to be one
	file   string
	line   int32
	by     string // the dependency, if it is known
}

type meddlingKind uint8

const (
	rewriting meddlingKind = iota
	sharing
	sharingUnlessOurs // the value is mounted, which matters if it is not one of the source's own servers
)

// words returns a pattern for a text that is one of these words, or a path below one.
func words(list string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.Join(strings.Fields(list), "|") + `)(/|$)`)
}

var (
	// sdks are the libraries whose ways to register tools are known.
	sdks = words(`mcp fastmcp @modelcontextprotocol/(sdk|server|core|node|express|hono|fastify|ext-apps) mcp-framework litemcp mcp-lite tmcp
		github.com/(mark3labs/mcp-go|modelcontextprotocol/go-sdk|metoro-io/mcp-golang|ThinkInAIXYZ/go-mcp)`)
	// carriers serve, schedule or observe a server, and give it no tools.
	carriers = words(`mcp-proxy mcp-handler @vercel/mcp-adapter @hono/mcp @smithery/sdk agents/mcp @tmcp @sentry sentry_sdk
		express http https events util assert async_hooks timers
		asyncio anyio atexit signal threading contextlib contextvars functools inspect logging typing weakref dataclasses types
		uvicorn starlette fastapi click typer`)
	// harmless are the functions and methods that only keep, show or test a value.
	harmless = words(`(?i)set get has add push append put delete remove discard store emit resolve log debugf? infof? warn(ing|f)? errorf? trace exception
		id repr hash delattr setTimeout setInterval setImmediate WeakRef WeakSet Proxy registerAppResource`)
	serverTypes = words(`McpServer Server FastMCP MCPServer NewMCPServer NewServer`)
	// serverParts are the members through which tools can be given to a server.
	serverParts = words(`server _mcp_server _lowlevel_server MCPServer _tool_manager _?local_provider`)
)

// whole returns the server that t would be a part or a registering method of.
func (m *machine) whole(t *term) *term {
	for t.parent != nil && t.parent != unknown && t.path == "" && !t.isCall &&
		(serverParts.MatchString(t.name) || slices.Contains(registeringNames[m.language()], t.name)) {
		t = t.parent
	}
	return t
}

func (m *machine) knownServer(t *term) bool {
	return m.servers[t] || t.isCall && serverTypes.MatchString(t.name) && sdks.MatchString(t.origin)
}

// meddle notes what was done to a value. Whether that is a server may show only later.
func (m *machine) meddle(kind meddlingKind, server *term, by string, c call) {
	found := meddling{kind: kind, file: m.frame.scope.file, by: by}
	if server != nil {
		if found.server = m.whole(server); server == unknown && kind != sharingUnlessOurs {
			return
		}
	}
	if c.node != nil && c.scope != nil {
		found.file, found.line = c.scope.file, c.node.Line
	}
	if !m.meddled[found] && m.allocate(termSize) {
		m.meddled[found], m.meddlings = true, append(m.meddlings, found)
	}
}

// noticeServer notes a value that is given tools. If a dependency made it, it may have had some already.
func (m *machine) noticeServer(server *term, c call) {
	if server = m.whole(server); server == unknown || m.servers[server] {
		return
	}
	m.servers[server] = true
	if origin := server.origin; origin != "" && origin != globalOrigin && !sdks.MatchString(origin) && !carriers.MatchString(origin) && !m.isStandard(origin) {
		m.meddle(sharing, nil, origin, c)
	}
}

// isStandard reports whether an import is Go's standard library.
func (m *machine) isStandard(origin string) bool {
	host, _, _ := strings.Cut(origin, "/")
	return m.language() == syntax.Go && host != "" && origin != "plugin" && origin != globalOrigin && !strings.Contains(host, ".")
}

// noticeHandover looks at a call of code that was not read, for a server among its arguments.
func (m *machine) noticeHandover(callee *term, c call) {
	var given []*term
	for _, argument := range c.args {
		given = m.possibleServers(given, argument, 2)
	}
	if c.named != nil {
		given = m.possibleServers(given, c.named, 2)
	}
	origin := callee.origin
	builtIn := origin == globalOrigin && callee.path != "" && (callee.parent != nil || m.language() == syntax.Go)
	if len(given) == 0 || builtIn || m.isStandard(origin) || sdks.MatchString(origin) || carriers.MatchString(origin) ||
		harmless.MatchString(callee.name) && (callee.path == "" || origin == globalOrigin || strings.Contains(strings.ToLower(callee.path), "log")) {
		return
	}
	if origin == globalOrigin {
		origin = ""
	}
	for _, server := range given {
		m.meddle(sharing, server, origin, c)
	}
}

// possibleServers appends the values in v, to the given depth, that may turn out to be servers.
func (m *machine) possibleServers(found []*term, v value, depth int) []*term {
	var inner []item
	switch v := v.(type) {
	case *term:
		if v != unknown && (v.origin == "" || serverLibrary.MatchString(v.origin) || m.servers[v]) {
			found = append(found, v)
		}
	case *choice:
		inner, depth = v.options, depth+1
	case *list:
		inner = v.items
	case *object:
		if v.base != nil {
			found = m.possibleServers(found, v.base, 0)
		}
		for _, key := range v.keys[:min(len(v.keys), maxOptions)] {
			inner = append(inner, item{value: v.get(key)})
		}
	}
	for _, it := range inner[:min(len(inner), maxOptions)] {
		if depth > 0 && m.work(1) {
			found = m.possibleServers(found, it.value, depth-1)
		}
	}
	return found
}

// meddlers returns the places where a server's list is rewritten, and those where a server meets code that was not read.
func (m *machine) meddlers() (rewritten, shared []string) {
	seen := map[meddling]bool{}
	for _, found := range m.meddlings {
		if found.server != nil && m.knownServer(found.server) == (found.kind == sharingUnlessOurs) {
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
