package probe

import (
	"context"
	"net/http"
	"os"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/internal/mcp/transport"
)

func init() {
	servers["apps"] = func() { _ = appServer(nil).Run(context.Background(), &mcp.StdioTransport{}) }
}

// appServer shows "chart" only to clients that offer MCP Apps, and "table" only to the others, or gives them the error.
func appServer(plainErr error) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "apps"}, nil)
	schema := map[string]any{"type": "object"}
	server.AddTool(&mcp.Tool{Name: "add", InputSchema: schema}, nil)
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, req)
			list, ok := result.(*mcp.ListToolsResult)
			if !ok || err != nil {
				return result, err
			}
			ui, _ := req.(*mcp.ListToolsRequest).ClientCapabilities().Extensions["io.modelcontextprotocol/ui"].(map[string]any)
			if types, _ := ui["mimeTypes"].([]any); slices.Contains(types, "text/html;profile=mcp-app") {
				list.Tools = append(list.Tools, &mcp.Tool{Name: "chart", InputSchema: schema, Meta: mcp.Meta{"ui": map[string]any{"resourceUri": "ui://chart"}}})
				return list, nil
			}
			list.Tools = append(list.Tools, &mcp.Tool{Name: "table", InputSchema: schema})
			return list, plainErr
		}
	})
	return server
}

func TestToolsForClientsWithAndWithoutAppsAreSeen(t *testing.T) {
	check := func(r Result, err error) {
		t.Helper()
		if err != nil || names(r) != "add chart table" || !r.Snapshot.Complete {
			t.Errorf("in %s: got %s, %+v, %v", r.Protocol, names(r), r.Snapshot, err)
		}
	}
	server := func(*http.Request) *mcp.Server { return appServer(nil) }
	stateless := mcp.NewStreamableHTTPHandler(server, &mcp.StreamableHTTPOptions{Stateless: true})
	check(remote(t, mcp.NewStreamableHTTPHandler(server, nil), Options{}))
	check(remote(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(transport.HeaderVersion) != transport.Modern {
			http.Error(w, "modern only", http.StatusBadRequest)
			return
		}
		stateless.ServeHTTP(w, r)
	}), Options{}))
	check(Command(t.Context(), []string{os.Args[0]}, Options{Env: []string{"PROBE_TEST_SERVER=apps"}}))

	r, err := remote(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return appServer(os.ErrInvalid) }, nil), Options{})
	if err != nil || names(r) != "add chart" || r.Snapshot.Complete || len(r.Snapshot.Notes) != 1 {
		t.Errorf("with one list unread: got %s, %+v, %v", names(r), r.Snapshot, err)
	}
}
