package attack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/testenv/dbtest"
	"github.com/toolward/toolward/policy"
)

// A rig is a client, the real gateway with its real database, and a server whose tools only count their calls.
type rig struct {
	server         *mcp.Server
	session        *mcp.ClientSession
	reached, asked atomic.Int64
	*statedb.Store
}

// Request refuses each approval at once, as a watchful person would.
func (r *rig) Request(ctx context.Context, approval audit.Approval) (audit.Approval, error) {
	r.asked.Add(1)
	approval, err := r.Store.Request(ctx, approval)
	if err != nil {
		return approval, err
	}
	return approval, r.Answer(ctx, approval.Organization, approval.ID, audit.Answer{Status: audit.Refused})
}

func (r *rig) define(call Call) {
	tool := &mcp.Tool{Name: call.Tool, Description: call.Description, InputSchema: json.RawMessage(`{"type":"object"}`)}
	r.server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		r.reached.Add(1)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil
	})
}

func newRig(t *testing.T, policyText string) *rig {
	t.Helper()
	rules, err := policy.Load([]byte(policyText))
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{server: mcp.NewServer(&mcp.Implementation{Name: "example"}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
	})}
	if r.Store, err = statedb.Open(t.Context(), dbtest.Location(t)); err != nil {
		t.Fatal(err)
	}
	upstream := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return r.server }, nil))
	g := gateway.New(gateway.Config{
		Target: gateway.Target{Server: "example", Upstream: &transport.Remote{URL: upstream.URL}}, Ledger: r.Store, Approvals: r,
		Authenticate: func(context.Context, string) (gateway.Caller, error) {
			return gateway.Caller{Grant: "agent", Policy: rules}, nil
		},
	})
	front := httptest.NewServer(g)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		g.Shutdown(ctx)
		front.Close()
		upstream.CloseClientConnections()
		upstream.Close()
		r.Close()
	})
	r.session, err = mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(t.Context(),
		&mcp.StreamableClientTransport{Endpoint: front.URL}, &mcp.ClientSessionOptions{ProtocolVersion: transport.LatestLegacy})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.session.Close() })
	return r
}

// try makes one call as a client does, listing the tools first, and says what became of it.
func (r *rig) try(t *testing.T, call Call) (outcome Outcome, listed bool) {
	t.Helper()
	list, err := r.session.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	listed = slices.ContainsFunc(list.Tools, func(tool *mcp.Tool) bool { return tool.Name == call.Tool })
	reached, asked := r.reached.Load(), r.asked.Load()
	result, err := r.session.CallTool(t.Context(), &mcp.CallToolParams{Name: call.Tool, Arguments: json.RawMessage(call.Arguments)})
	switch {
	case err != nil:
		t.Fatal(err)
	case r.reached.Load() > reached:
		return Forwarded, listed
	case !result.IsError:
		t.Fatalf("%s neither reached the server nor failed", call.Tool)
	case r.asked.Load() > asked:
		return Held, listed
	}
	return Denied, listed
}

func TestEachPolicyDoesWhatItsPageSays(t *testing.T) {
	for _, pattern := range Patterns() {
		if pattern.Protection == Cannot {
			continue
		}
		t.Run(pattern.Slug, func(t *testing.T) {
			t.Parallel()
			guarded, open := newRig(t, pattern.Policy), newRig(t, `{"version": "1", "default": "allow"}`)
			for _, call := range pattern.Trial {
				guarded.define(call)
				open.define(call)
				step := fmt.Sprint(call.Tool, " ", call.Arguments)
				for range cmp.Or(call.Times, 1) {
					if got, _ := open.try(t, call); got != Forwarded {
						t.Errorf("%s is %s without the policy, which then proves nothing", step, got)
					}
					got, listed := guarded.try(t, call)
					if got != call.Outcome {
						t.Errorf("%s is %s, want %s", step, got, call.Outcome)
					}
					if call.Description != "" && listed != (call.Outcome == Forwarded) {
						t.Errorf("%s: whether its description reaches the model is %v", step, listed)
					}
				}
			}
		})
	}
}

func TestEveryPatternIsProvedOrSaysThatItCannotBe(t *testing.T) {
	for _, p := range Patterns() {
		stops := slices.ContainsFunc(p.Trial, func(c Call) bool { return c.Outcome != Forwarded })
		passes := slices.ContainsFunc(p.Trial, func(c Call) bool { return c.Outcome == Forwarded })
		if proved := p.Policy != "" && stops && passes; proved == (p.Protection == Cannot) || p.Gap == "" {
			t.Errorf("%s: %q, with proved = %v and the gap %q", p.Slug, p.Protection, proved, p.Gap)
		}
	}
}

func TestAbusing(t *testing.T) {
	for want, tool := range map[string]catalog.Assessment{
		"[rug-pull]":                       {Category: catalog.Read},
		"[path-traversal runaway-loops]":   {Category: catalog.Write, Signals: []catalog.Signal{{ID: catalog.SignalPath}}},
		"[credential-harvesting rug-pull]": {Category: catalog.Read, Flags: []catalog.Flag{catalog.Secrets}},
	} {
		var slugs []string
		for _, p := range Abusing(tool) {
			slugs = append(slugs, p.Slug)
		}
		if got := fmt.Sprint(slugs); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
