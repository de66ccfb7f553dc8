package main

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/toolward/toolward/internal/testenv/wait"
)

// A spanCollector takes spans as an OTLP/HTTP collector does.
type spanCollector struct {
	url   string
	mu    sync.Mutex
	sent  []byte
	spans []*otlp.Span
}

func newSpanCollector(t *testing.T) *spanCollector {
	c, mux := new(spanCollector), http.NewServeMux()
	mux.HandleFunc("POST /v1/traces", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var batch collector.ExportTraceServiceRequest
		if err := proto.Unmarshal(body, &batch); err != nil {
			t.Error(err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.sent = append(c.sent, body...)
		for _, service := range batch.GetResourceSpans() {
			for _, scope := range service.GetScopeSpans() {
				c.spans = append(c.spans, scope.GetSpans()...)
			}
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// span waits for the one that has a name and these string attributes.
func (c *spanCollector) span(t *testing.T, name string, want map[string]string) (found *otlp.Span) {
	t.Helper()
	wait.Until(t, fmt.Sprint("there is a span ", name, want), func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return slices.ContainsFunc(c.spans, func(s *otlp.Span) bool {
			missing := maps.Clone(want)
			for _, a := range s.GetAttributes() {
				if missing[a.GetKey()] == a.GetValue().GetStringValue() {
					delete(missing, a.GetKey())
				}
			}
			found = s
			return s.GetName() == name && len(missing) == 0
		})
	})
	return found
}

func TestCallsAndDecisionsAreTracedWithoutValues(t *testing.T) {
	const traceID, parentID = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	f, c := newGatewayFleet(t, `{"deny_if":[{"conditions":[{"path":"args.to","op":"eq","value":"Mallory Ltd"}]}]}`), newSpanCollector(t)
	cmd := f.command("gateway", "--policy", "policy.json", "--name", "bank", "--log-values", "--otlp-endpoint", c.url, "--upstream", f.upstream)
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"pay","arguments":{"to":"Corner Shop"},"_meta":{"traceparent":"00-` + traceID + `-` + parentID + `-01"}}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"pay","arguments":{"to":"Mallory Ltd"},"_meta":{"traceparent":7}}}
{"jsonrpc":"2.0","id":3,"method":"resources/read","params":{"uri":"file:///Payroll.txt"}}
`)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	call := c.span(t, "tools/call pay", map[string]string{
		"mcp.method.name": "tools/call", "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "pay", "jsonrpc.request.id": "a",
		"mcp.protocol.version": "2025-11-25", "network.transport": "pipe", "toolward.server": "bank", "toolward.decision": "allow",
	})
	decision := c.span(t, "toolward.decide", map[string]string{"toolward.decision": "allow"})
	if hex.EncodeToString(call.GetTraceId()) != traceID || hex.EncodeToString(call.GetParentSpanId()) != parentID || call.GetKind() != otlp.Span_SPAN_KIND_SERVER ||
		call.GetStatus().GetCode() != otlp.Status_STATUS_CODE_UNSET || !bytes.Equal(decision.GetParentSpanId(), call.GetSpanId()) || decision.GetEndTimeUnixNano() > call.GetEndTimeUnixNano() {
		t.Errorf("the call is\n%v\nand its decision\n%v", call, decision)
	}
	denied := c.span(t, "tools/call pay", map[string]string{"toolward.decision": "deny", "toolward.rule": "deny_if[0]", "error.type": "denied"})
	if denied.GetStatus().GetCode() != otlp.Status_STATUS_CODE_ERROR || len(denied.GetParentSpanId()) > 0 {
		t.Errorf("the denied call is %v", denied)
	}
	c.span(t, "resources/read", map[string]string{"jsonrpc.request.id": "3"})
	for _, value := range []string{"Corner Shop", "Mallory", "Payroll"} {
		if bytes.Contains(c.sent, []byte(value)) {
			t.Errorf("%s was exported", value)
		}
	}
}

func TestTheHostedGatewayTakesItsCollectorFromTheStandardVariable(t *testing.T) {
	f, c := newGatewayFleet(t, hundredADay), newSpanCollector(t)
	path, token := f.host()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", c.url)
	process, site := f.serve("--upstream-allow", "127.0.0.1")
	f.pay(site+path, token)
	f.must(process.Signal(syscall.SIGTERM))
	c.span(t, "tools/call pay", map[string]string{"network.transport": "tcp", "toolward.organization": "example", "toolward.grant": "agent", "toolward.decision": "allow"})
}

func TestACollectorThatIsGoneCostsNoCall(t *testing.T) {
	f, gone := newGatewayFleet(t, hundredADay), httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	path, token := f.host()
	_, site := f.serve("--upstream-allow", "127.0.0.1", "--otlp-endpoint", gone.URL)
	if got := f.pay(site+path, token); !strings.Contains(got, "paid") {
		t.Error(got)
	}
	f.wantSaid(false, "serve --listen 127.0.0.1:0 --otlp-endpoint 127.0.0.1:4318", "--otlp-endpoint", "http or https URL")
}
