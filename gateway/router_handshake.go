package gateway

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/ops/version"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
)

const (
	// A router offers everything, since the caller may be given any server later.
	routerCapabilities = `{"tools":{"listChanged":true},"prompts":{"listChanged":true},"resources":{"listChanged":true,"subscribe":true},"completions":{},"logging":{}}`
	legacyTasks        = `{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}`
	extensionTasks     = "io.modelcontextprotocol/tasks"
	extensionViews     = "io.modelcontextprotocol/ui"
	maxInstructions    = 32 << 10 // characters from one server
)

func routerInfo() []byte {
	return fmt.Appendf(nil, `{"name":"toolward","title":"Toolward","version":%s}`, rawjson.Quote(version.String()))
}

// A client is what a router tells servers of its own client.
type client struct {
	version            string // the legacy revision to ask for
	capabilities, info []byte
}

// modernClient reads a modern request's _meta. It keeps only what a router can carry for a legacy server, so there are few different ones.
func modernClient(meta []byte) client {
	declared, kept := rawjson.Get(meta, transport.MetaCapabilities), []byte("{}")
	for _, path := range [][]string{{"sampling"}, {"sampling", "tools"}, {"elicitation"}, {"elicitation", "form"}, {"elicitation", "url"}, {"roots"}} {
		if rawjson.IsObject(rawjson.Get(declared, path...)) {
			kept = rawjson.SetPath(kept, []byte("{}"), path...)
		}
	}
	if rawjson.IsObject(rawjson.Get(declared, "extensions", extensionViews)) {
		kept = rawjson.SetPath(kept, []byte(`{"mimeTypes":["text/html;profile=mcp-app"]}`), "extensions", extensionViews)
	}
	return client{version: transport.LatestLegacy, capabilities: kept}
}

// checkRevision refuses a request that does not fit the revision of its session.
func (r *routing) checkRevision(c *call) *jsonrpc.Error {
	switch {
	case r.shared() && c.revision != transport.Modern:
		e := jsonrpc.Errorf(jsonrpc.CodeUnsupportedVersion, "unsupported protocol version")
		e.Data = fmt.Appendf(nil, `{"supported":%s,"requested":%s}`, supportedRevisions(), rawjson.Quote(clip(c.revision)))
		return e
	case r.shared() && c.Method == methodListTasks, !r.shared() && (c.Method == methodDiscover || c.Method == methodListen):
		return jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "method not found: this revision has no %s", c.Method)
	case c.Method == methodInitialize && r.session.agreed().version != "":
		return jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "invalid request: this session is initialized already")
	}
	return nil
}

func supportedRevisions() []byte {
	quoted := [][]byte{rawjson.Quote(transport.Modern)}
	for _, revision := range slices.Backward(transport.LegacyRevisions) {
		quoted = append(quoted, rawjson.Quote(revision))
	}
	return rawjson.Array(quoted)
}

func (r *routing) initialize(c *call) {
	asked, _ := rawjson.String(rawjson.Get(c.Params, "protocolVersion"))
	revision := transport.AgreeOn(asked)
	// The client's own tasks are kept from servers, or each could list and read those of the others.
	of := client{revision, rawjson.Without(rawjson.Get(c.Params, "capabilities"), "tasks"), rawjson.Get(c.Params, "clientInfo")}
	r.mu.Lock()
	r.client = of
	r.mu.Unlock()
	r.session.mu.Lock()
	r.session.handshake = handshake{version: revision, lists: listKinds}
	r.session.mu.Unlock()
	result := r.introduce(c)
	if revision == transport.LatestLegacy {
		result = rawjson.SetPath(result, []byte(legacyTasks), "capabilities", "tasks")
	}
	c.succeed(rawjson.Set(rawjson.Set(result, "protocolVersion", rawjson.Quote(revision)), "serverInfo", routerInfo()))
}

func (r *routing) discover(c *call) {
	result := rawjson.Set(r.introduce(c), "supportedVersions", supportedRevisions())
	c.succeed(rawjson.SetPath(result, routerInfo(), "_meta", transport.MetaServerInfo))
}

// introduce connects to all of the caller's servers, and returns the capabilities and instructions of those that are prompt.
func (r *routing) introduce(c *call) []byte {
	greetings, texts := make([]greeting, len(c.Routes.all)), make([]string, len(c.Routes.all))
	eachRoute(c.Routes.all, func(i int, route *Route) {
		if k := r.link(c, route).awaitBriefly(c.ctx, route); k != nil {
			greetings[i], texts[i] = k.greeting, k.instructionsFor(route)
		}
	})
	result := rawjson.Set(nil, "capabilities", []byte(routerCapabilities))
	var sections []string
	for i, route := range c.Routes.all {
		for _, name := range []string{extensionTasks, extensionViews} {
			if offered := rawjson.Get(greetings[i].capabilities, "extensions", name); offered != nil && (name != extensionTasks || r.shared()) {
				result = rawjson.SetPath(result, offered, "capabilities", "extensions", name)
			}
		}
		if text := strings.TrimSpace(texts[i]); text != "" {
			// Each line is quoted, so that no server can write under another's heading.
			text = strings.NewReplacer("\r\n", "\n> ", "\r", "\n> ", "\n", "\n> ").Replace(plain.Clip(text, maxInstructions))
			sections = append(sections, fmt.Sprintf("## %s\n\nThis applies only to the server whose tools and prompts begin with %s here.\n\n> %s", route.Server, route.prefix.task(""), text))
		}
	}
	if sections == nil {
		return result
	}
	return rawjson.Set(result, "instructions", rawjson.Quote(strings.Join(sections, "\n\n")))
}

// eachRoute runs f for all routes at once.
func eachRoute(routes []*Route, f func(int, *Route)) {
	var all sync.WaitGroup
	for i, route := range routes {
		all.Go(func() { f(i, route) })
	}
	all.Wait()
}

// A greeting is what a server has said of itself, as its gateway lets the caller see it.
type greeting struct {
	modern       bool
	capabilities []byte
	instructions string
	view         string // that the instructions were filtered by
}

func (g greeting) era() transport.Era {
	if g.modern {
		return transport.ModernEra
	}
	return transport.LegacyEra
}

func (g greeting) offers(capability ...string) bool {
	value := rawjson.Get(g.capabilities, capability...)
	return !rawjson.IsNull(value) && string(value) != "false"
}

// instructionsFor judges the instructions again if the policy has changed since the handshake, as it can for modern clients.
func (k *connection) instructionsFor(route *Route) string {
	if k.view == route.Caller.view() {
		return k.instructions
	}
	judged := &call{origin: k.ownOrigin(route), upstream: k.session.upstreams[0]}
	result, _ := judged.reviewInstructions(rawjson.Set(nil, "instructions", rawjson.Quote(k.instructions))) // it has one member, and so no ambiguity
	text, _ := rawjson.String(rawjson.Get(result, "instructions"))
	return text
}

// greet finds the server's era, and prefers the client's. Some legacy servers are silent or exit on a first message
// other than initialize, so a process is always sent that first, and another server gets only a short time at first.
func (k *connection) greet(from origin) error {
	if k.routing.shared() && !k.gateway.server.local && k.greetModern(from, k.routing.config().ListWait/2) == nil {
		return nil
	}
	err := k.greetLegacy(from)
	if err != nil && !k.failed() && k.greetModern(from, handshakeTimeout) == nil {
		return nil
	}
	return err
}

func (k *connection) greetLegacy(from origin) error {
	params := fmt.Appendf(nil, `{"protocolVersion":%q,"capabilities":%s,"clientInfo":%s}`, k.client.version, k.client.capabilities, k.client.infoOrOurs())
	result, err := k.request(from, methodInitialize, params, handshakeTimeout)
	if err == nil {
		k.greeting = readGreeting(from, result, false)
		k.tell(from.token, jsonrpc.Request("", methodInitialized, nil))
	}
	return err
}

func (k *connection) greetModern(from origin, timeout time.Duration) error {
	result, err := k.request(from, methodDiscover, k.modernParams(nil), timeout)
	if err != nil {
		return err
	}
	if !slices.Contains(slices.Collect(rawjson.Strings(rawjson.Get(result, "supportedVersions"))), transport.Modern) {
		return jsonrpc.Errorf(jsonrpc.CodeUnsupportedVersion, "the server speaks no revision that Toolward does")
	}
	k.greeting = readGreeting(from, result, true)
	return nil
}

func readGreeting(from origin, result []byte, modern bool) greeting {
	instructions, _ := rawjson.String(rawjson.Get(result, "instructions"))
	return greeting{modern, rawjson.Get(result, "capabilities"), instructions, from.view()}
}

func (c client) infoOrOurs() []byte {
	if rawjson.IsObject(c.info) {
		return c.info
	}
	return routerInfo()
}

var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

func severity(level []byte) int {
	name, _ := rawjson.String(level)
	return slices.Index(logLevels, name)
}

func (r *routing) setLevel(c *call) {
	level := rawjson.Get(c.Params, "level")
	if severity(level) < 0 {
		c.reject(jsonrpc.Errorf(jsonrpc.CodeInvalidParams, `invalid params: "level" must be one of %s`, strings.Join(logLevels, ", ")))
		return
	}
	r.mu.Lock()
	r.logLevel = level
	r.mu.Unlock()
	eachRoute(c.Routes.all, func(_ int, route *Route) {
		if k := r.link(c, route).current(); k != nil {
			k.passLevel(k.ownOrigin(route))
		}
	})
	c.succeed([]byte("{}"))
}

func (r *routing) level() []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logLevel
}

// passLevel gives a legacy server the client's level. A modern one gets it with each request.
func (k *connection) passLevel(from origin) {
	if level := k.routing.level(); level != nil && !k.modern && k.offers("logging") {
		_, err := k.request(from, methodSetLevel, rawjson.Set(nil, "level", level), k.routing.config().ListWait)
		k.check(err)
	}
}
