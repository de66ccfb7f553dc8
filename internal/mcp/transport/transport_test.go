package transport

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
)

// The gateway's tests cover these transports in depth. Here are the Client, and what only it shows.

func connect(t *testing.T, d Dialer) *Client {
	c, err := Connect(d, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func serve(t *testing.T, h http.HandlerFunc) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

const hello = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}`

func TestOfficialServer(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "s", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "only", InputSchema: map[string]any{"type": "object"}}, nil)
	get := func(*http.Request) *mcp.Server { return server }
	for name, handler := range map[string]http.Handler{
		"events": mcp.NewStreamableHTTPHandler(get, nil),
		"json":   mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{JSONResponse: true}),
		"sse":    mcp.NewSSEHandler(get, nil),
		"modern": mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: true}),
	} {
		t.Run(name, func(t *testing.T) {
			c := connect(t, Remote{URL: serve(t, handler.ServeHTTP), Listen: true})
			params := fmt.Appendf(nil, `{"_meta":{%q:%q,%q:{}}}`, MetaVersion, Modern, MetaCapabilities)
			if name != "modern" {
				params = nil
				_, err := c.Call(t.Context(), "initialize", []byte(hello))
				if err = errors.Join(err, c.Notify(t.Context(), "notifications/initialized", nil)); err != nil {
					t.Fatal(err)
				}
			}
			if list, err := c.Call(t.Context(), "tools/list", params); err != nil || !strings.Contains(string(list), `"only"`) {
				t.Errorf("got %s, %v", list, err)
			}
		})
	}
}

func TestErrorsCanBeToldApart(t *testing.T) {
	call := func(status int) error {
		_, err := connect(t, Remote{URL: serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32022,"message":"no"}}`)
		})}).Call(t.Context(), "server/discover", nil)
		return err
	}
	if e, ok := errors.AsType[*StatusError](call(401)); !ok || e.Header.Get("WWW-Authenticate") != "Bearer" {
		t.Errorf("401 gave %v", e)
	}
	if e, ok := errors.AsType[*jsonrpc.Error](call(400)); !ok || e.Code != jsonrpc.CodeUnsupportedVersion {
		t.Errorf("400 gave %v", e)
	}
}

func TestCredentialsStayOnTheirOrigin(t *testing.T) {
	var reached atomic.Bool
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", elsewhere)
	})
	for _, protocol := range []Protocol{Streamable, SSE} {
		_, err := connect(t, Remote{URL: url + "?key=secret", Protocol: protocol}).Call(t.Context(), "initialize", []byte(hello))
		if err == nil || reached.Load() || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v; the other origin was reached: %v", protocol, err, reached.Load())
		}
	}
}

func TestHeaderEncoding(t *testing.T) {
	for value, isPlain := range map[string]bool{"a b": true, "": true, " a": false, "é": false, "a\nb": false, "=?base64?YQ==?=": false} {
		encoded := EncodeHeader(value)
		if decoded, ok := DecodeHeader(encoded); !ok || decoded != value || (encoded == value) != isPlain {
			t.Errorf("%q travels as %q and comes back as %q", value, encoded, decoded)
		}
	}
}
