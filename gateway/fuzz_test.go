package gateway_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/policy"
)

// A witness is both the ledger and the server, so it sees what was judged and what was forwarded.
// As a server it is as lax as any: it matches keys and names in any case, and keeps the last.
type witness struct {
	t       *testing.T
	handler transport.Handler
	mu      sync.Mutex
	allowed []*audit.Entry
}

func (w *witness) Admit(_ context.Context, entries []*audit.Entry) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range entries {
		if e.Passes() {
			w.allowed = append(w.allowed, e)
		}
	}
	return nil
}

func (*witness) Check(context.Context, *audit.Entry) error { return nil }
func (*witness) Settle(*audit.Entry)                       {}
func (*witness) Close() error                              { return nil }

func (*witness) Local() bool       { return false }
func (*witness) Sessionless() bool { return false }

func (w *witness) Dial(h transport.Handler) (transport.Conn, error) {
	w.handler = h
	return w, nil
}

func (w *witness) Send(_ context.Context, out *transport.Outgoing) error {
	var m struct {
		Method string
		Params struct {
			Name      string
			Arguments json.RawMessage
		}
	}
	if _ = json.Unmarshal(out.Data, &m); !json.Valid(out.Data) || bytes.ContainsAny(out.Data, "\r\n") {
		w.t.Errorf("%q is not one line of JSON", out.Data)
	}
	if strings.EqualFold(m.Method, "tools/call") {
		w.run(m.Params.Name, m.Params.Arguments)
	}
	if out.ID != "" {
		reply, _ := jsonrpc.Parse(jsonrpc.Result(out.ID, []byte(`{"protocolVersion":"2025-03-26","tools":`+mockTools+`}`)))
		w.handler.Message(transport.Incoming{Message: reply})
	}
	return nil
}

func (w *witness) run(tool string, arguments json.RawMessage) {
	var read struct{ Amount float64 }
	if _ = json.Unmarshal(arguments, &read); strings.EqualFold(tool, "drop_table") || strings.EqualFold(tool, "pay") && read.Amount > 100 {
		w.t.Errorf("the server ran %s %s", tool, arguments)
	}
	if rawjson.IsNull(arguments) {
		arguments = []byte("{}")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.IndexFunc(w.allowed, func(e *audit.Entry) bool { return e.Tool == tool && bytes.Equal(e.Arguments, arguments) })
	if i < 0 {
		w.t.Errorf("%s %s was forwarded, but not judged", tool, arguments)
		return
	}
	w.allowed = slices.Delete(w.allowed, i, i+1)
}

// FuzzForwardedIsJudged feeds any bytes to a gateway.
func FuzzForwardedIsJudged(f *testing.F) {
	const good = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay","arguments":{"amount":99}}}`
	for _, seed := range append([]string{good, "[" + good + "]", good + "\n" + good}, leaks...) {
		f.Add(seed)
	}
	p, err := policy.Load([]byte(leakPolicy))
	must(f, err)
	f.Fuzz(func(t *testing.T, input string) {
		if len(input) > 32<<10 {
			t.Skip("values this long are not recorded")
		}
		w := &witness{t: t}
		g := gateway.New(gateway.Config{
			Target: gateway.Target{Upstream: w, RecordValues: true}, Ledger: w, Log: slog.New(slog.DiscardHandler),
			Authenticate: func(context.Context, string) (gateway.Caller, error) { return gateway.Caller{Policy: p}, nil },
		})
		// Its own read keeps the handshake ahead of the input, so that batches are accepted.
		handshake := strings.NewReader(`{"jsonrpc":"2.0","id":"h","method":"initialize"}` + "\n")
		must(t, g.ServeStdio(t.Context(), io.MultiReader(handshake, strings.NewReader(input)), io.Discard))
		g.Shutdown(t.Context())
	})
}
