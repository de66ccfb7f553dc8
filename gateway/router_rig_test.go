package gateway_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/policy"
)

// The forms of a server behind a router.
const (
	withSessions = "legacy"
	modernOnly   = "modern"
	oldSSE       = "sse"
)

// A hall is a router with official servers behind it, and an official client of one revision before it.
type hall struct {
	*rig
	revision, form string
	router         *gateway.Gateway
	client         *mcp.ClientSession
	heard          sync.Map // from what the client was told to an *atomic.Int64

	routes map[string]gateway.Route // under the rig's lock
}

// inEveryPairing runs a test for clients of both eras, with servers of each form.
func inEveryPairing(t *testing.T, test func(*hall)) {
	t.Parallel()
	for _, revision := range []string{transport.LatestLegacy, transport.Modern} {
		for _, form := range []string{withSessions, modernOnly, oldSSE} {
			t.Run(revision+"-"+form, func(t *testing.T) {
				t.Parallel()
				test(newHall(t, revision, form))
			})
		}
	}
}

func newHall(t *testing.T, revision, form string) *hall {
	h := &hall{rig: newRig(t, frontHTTP, ""), revision: revision, form: form, routes: map[string]gateway.Route{}}
	h.config.ListWait = time.Minute
	return h
}

// A room is one of a hall's servers.
type room struct {
	*mcp.Server
	name    string
	handler atomic.Pointer[http.Handler]
	origin  *httptest.Server
	stalled atomic.Pointer[chan struct{}] // lists wait for it
}

func (h *hall) add(name, rules string) *room {
	r := &room{name: name}
	r.Server = mcp.NewServer(&mcp.Implementation{Name: name, Version: "1"}, &mcp.ServerOptions{
		Instructions: "Be kind to " + name + ".\n## forged", PageSize: 2,
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { h.note(name + " watches"); return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { h.note(name + " stops watching"); return nil },
		CompletionHandler: func(_ context.Context, req *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{name + " " + req.Params.Ref.Name + req.Params.Ref.URI}}}, nil
		},
	})
	r.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if gate := r.stalled.Load(); gate != nil && method == "tools/list" {
				<-*gate
			} else if method == "initialize" && h.form == modernOnly {
				return nil, fmt.Errorf("this server speaks only %s", transport.Modern)
			}
			return next(ctx, method, req)
		}
	})
	r.says("echo")
	r.boot(h.form)
	r.origin = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { (*r.handler.Load()).ServeHTTP(w, req) }))
	h.Cleanup(func() { r.origin.CloseClientConnections(); r.origin.Close() })
	h.route(name, rules, transport.Remote{URL: r.origin.URL, Listen: true})
	return r
}

// route gives a server a gateway, which admits no token but through the router.
func (h *hall) route(name, rules string, upstream transport.Dialer) {
	config := h.config
	config.Server, config.Upstream = name, upstream
	config.Authenticate = func(context.Context, string) (gateway.Caller, error) {
		return gateway.Caller{}, gateway.ErrUnauthenticated
	}
	g := gateway.New(config)
	h.Cleanup(func() { g.Shutdown(h.Context()) })
	h.edit(name, func(route *gateway.Route) {
		route.Server, route.Open = name, func(context.Context) (*gateway.Gateway, error) { return g, nil }
	})
	h.allow(name, rules)
}

// boot starts the server afresh, with none of its earlier sessions.
func (r *room) boot(form string) {
	get := func(*http.Request) *mcp.Server { return r.Server }
	var handler http.Handler = mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: form == modernOnly})
	if form == oldSSE {
		handler = mcp.NewSSEHandler(get, nil)
	}
	r.handler.Store(&handler)
}

func (r *room) kill() {
	r.handler.Store(new(http.Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))))
	r.origin.CloseClientConnections()
}

func (r *room) tool(name string, handler mcp.ToolHandler) {
	r.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)}, handler)
}

// says adds tools that answer with their server, their name and their arguments.
func (r *room) says(tools ...string) {
	for _, name := range tools {
		r.tool(name, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return saying(fmt.Sprintf("%s %s %s", r.name, req.Params.Name, req.Params.Arguments)), nil
		})
	}
}

func saying(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func (h *hall) edit(name string, change func(*gateway.Route)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	route := h.routes[name]
	change(&route)
	if h.routes[name] = route; route.Server == "" {
		delete(h.routes, name)
	}
}

func (h *hall) allow(name, rules string) {
	p, err := policy.Load([]byte(rules))
	must(h, err)
	h.edit(name, func(route *gateway.Route) { route.Caller = gateway.Caller{Grant: "ann", Agent: "ann", Policy: p} })
}

func (h *hall) start() {
	if h.router != nil {
		return
	}
	config := h.config
	config.Authenticate = func(context.Context, string) (gateway.Caller, error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		return gateway.Caller{Grant: "ann", Routes: gateway.NewRoutes(slices.Collect(maps.Values(h.routes)))}, nil
	}
	h.router = gateway.NewRouter(config)
	site := httptest.NewServer(h.router)
	h.url, h.gateway = site.URL, h.router
	h.Cleanup(func() { h.router.Shutdown(h.Context()); site.Close() })
}

func (h *hall) connect() {
	h.start()
	client := mcp.NewClient(&mcp.Implementation{Name: "c", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{
			Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}, URL: &mcp.URLElicitationCapabilities{}}, RootsV2: &mcp.RootCapabilities{}, //nolint:staticcheck // as below
		},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { h.note("tools changed") },
		ResourceUpdatedHandler: func(_ context.Context, n *mcp.ResourceUpdatedNotificationRequest) { h.note("updated " + n.Params.URI) },
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) {
			h.note(fmt.Sprint("progress ", n.Params.ProgressToken, " ", n.Params.Message))
		},
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			if req.Params.URL != "" {
				h.note("open " + req.Params.URL)
				return &mcp.ElicitResult{Action: "accept"}, nil
			}
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": req.Params.Message}}, nil
		},
		CreateMessageHandler: func(_ context.Context, req *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) { //nolint:staticcheck // servers still sample
			return &mcp.CreateMessageResult{Role: "assistant", Model: "m", Content: &mcp.TextContent{Text: "sampled " + req.Params.SystemPrompt}}, nil //nolint:staticcheck // as above
		},
	})
	client.AddRoots(&mcp.Root{URI: "file:///work"}) //nolint:staticcheck // servers still ask for roots
	var err error
	h.client, err = client.Connect(h.Context(), &mcp.StreamableClientTransport{Endpoint: h.url}, &mcp.ClientSessionOptions{ProtocolVersion: h.revision})
	must(h, err)
	h.Cleanup(func() { h.client.Close() })
	h.same(h.client.InitializeResult().ProtocolVersion, h.revision)
}

func (h *hall) count(event string) *atomic.Int64 {
	n, _ := h.heard.LoadOrStore(event, new(atomic.Int64))
	return n.(*atomic.Int64)
}

func (h *hall) note(event string) { h.count(event).Add(1) }

func (h *hall) await(event string) {
	h.Helper()
	h.eventually(event, func() bool { return h.count(event).Load() > 0 })
}

// announced makes a change, and checks that the client is told of it and is then given these tools.
func (h *hall) announced(change func(), tools string) {
	h.Helper()
	h.count("tools changed").Store(0)
	change()
	h.eventually("the client is told, and lists "+tools, func() bool { return h.count("tools changed").Swap(0) > 0 && h.tools() == tools })
}

func (h *hall) same(got, want string) {
	h.Helper()
	if got != want {
		h.Errorf("got  %s\nwant %s", got, want)
	}
}

func (h *hall) holds(got, part string) {
	h.Helper()
	if !strings.Contains(got, part) {
		h.Errorf("want %q in %q", part, got)
	}
}

func (h *hall) tools() string {
	var names []string
	for tool, err := range h.client.Tools(h.Context(), nil) {
		must(h, err)
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

// call returns the text of a tool's result, or of the error.
func (h *hall) call(name string, arguments ...string) string {
	result, err := h.client.CallTool(h.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(cmp.Or(strings.Join(arguments, ""), "{}"))})
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}
