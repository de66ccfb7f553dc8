package gateway_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/internal/mcp/transport"
)

// TestOfficialPeersFindTheirEra has the official client, which tries the modern revision first, meet
// the official server in each of its forms.
func TestOfficialPeersFindTheirEra(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "s", Version: "1"}, nil)
	for _, name := range []string{"echo", "drop_table"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, in map[string]int) (*mcp.CallToolResult, map[string]int, error) {
			return nil, in, nil
		})
	}
	get := func(*http.Request) *mcp.Server { return server }
	forms := map[string]http.Handler{
		"stateful":  mcp.NewStreamableHTTPHandler(get, nil),
		"stateless": mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: true}),
		"sse":       mcp.NewSSEHandler(get, nil),
	}
	over(t, bothFronts, []string{"stateful", "stateless", "sse"}, func(r *rig) {
		upstream := httptest.NewServer(forms[r.back])
		r.Cleanup(upstream.Close)
		r.config.Upstream = transport.Remote{URL: upstream.URL, Listen: true}
		r.use(hideDrop)
		r.start()
		var via mcp.Transport = &mcp.StreamableClientTransport{Endpoint: r.url}
		if r.front == frontStdio {
			in, stdin := io.Pipe()
			stdout, out := io.Pipe()
			go r.gateway.ServeStdio(r.Context(), in, out) //nolint:errcheck // the calls show any failure
			via = &mcp.IOTransport{Reader: stdout, Writer: stdin}
		}
		changed := make(chan struct{}, 8)
		options := &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} }}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "c", Version: "1"}, options).Connect(r.Context(), via, nil)
		must(r, err)
		defer session.Close()
		if got := session.InitializeResult().ProtocolVersion; (got == transport.Modern) != (r.back == "stateless") {
			r.Errorf("the revision is %s", got)
		}
		for tool, denied := range map[string]bool{"echo": false, "drop_table": true} {
			result, err := session.CallTool(r.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]int{"n": 1}})
			if err != nil || result.IsError != denied {
				r.Errorf("%s: got %+v, %v", tool, result, err)
			}
		}
		r.use(allowAll)
		r.gateway.Refresh(r.Context())
		r.eventually("the client hears of the new policy", func() bool { return len(changed) > 0 })
		if list, err := session.ListTools(r.Context(), nil); err != nil || len(list.Tools) != 2 {
			r.Errorf("got %+v, %v; want both tools", list, err)
		}
	})
}
