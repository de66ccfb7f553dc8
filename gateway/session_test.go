package gateway_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
)

func TestClientsWithTheSameIDStayApart(t *testing.T) {
	everywhere(t, func(r *rig) {
		a, b := r.connect(), r.connect() // the mock refuses a second handshake on one connection
		a.send(a.callMessage(3, "slow", `{"colour":"red"}`))
		b.send(b.callMessage(3, "slow", `{"colour":"blue"}`))
		r.awaitForwarded("tools/call", 2)
		close(r.mock.release)
		a.want("a", a.response(3).said(), `{"colour":"red"}`)
		b.want("b", b.response(3).said(), `{"colour":"blue"}`)
		r.wantForwarded("initialize", 2)
	})
}

func TestIDReusedInFlight(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.useTool("slow", "{"+perHour(1)+"}")
		c := r.connect()
		c.send(c.callMessage(8, "slow", `{"n":1}`))
		r.awaitForwarded("tools/call", 1)
		c.send(c.message("8.0", "tools/list", "{}"))
		c.wantError(c.next(), "still in flight")
		close(r.mock.release)
		c.want("the first", c.response(8).said(), `{"n":1}`)
		c.wantDenied("slow", "{}", "limits[0]")
		c.send(c.callMessage(8, "echo", "{}"))
		c.want("once it is free", c.response(8).said(), "{}")
	})
}

func TestForgottenSessionIsRenewed(t *testing.T) {
	over(t, bothFronts, httpBacks, func(r *rig) {
		c := r.connect()
		c.wantAllowed("echo", `{"n":1}`)
		r.mock.forget()
		if r.back == backSSE { // its stream has just been closed, as an idle one is
			r.eventually("a ping gets through", func() bool { return c.request("ping", "{}").get("result") != "" })
		}
		c.wantAllowed("echo", `{"n":2}`)
		c.want("session in the second handshake", r.awaitForwarded("initialize", 2).header.Get("Mcp-Session-Id"), "")
		r.wantForwarded("initialize", 2)
		r.wantForwarded("tools/call", 2)
		c.wantQuiet()
	})
}

func TestServerPicksTheVersion(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.mock.version = "2025-06-18"
		for i, offer := range []string{"2025-11-25", "1999-01-01"} {
			c := r.connectAs("local", offer)
			c.want("version", c.header.Get("Mcp-Protocol-Version"), "2025-06-18")
			c.wantQuiet()
			if r.back == backJSON || r.back == backStream {
				c.want("header upstream", r.awaitForwarded("ping", i+1).header.Get("Mcp-Protocol-Version"), "2025-06-18")
			}
		}
	})
}

func TestChildrenEndWithTheirSessions(t *testing.T) {
	over(t, []string{frontHTTP}, []string{backStdio}, func(r *rig) {
		r.config.IdleTimeout = 2 * time.Second
		var last *client
		for i := range 30 {
			if last = r.connect(); i%2 == 0 {
				last.want("DELETE", last.do(r.Context(), http.MethodDelete, "", last.header), http.StatusNoContent)
			}
		}
		r.eventually("no child is left", func() bool { return r.mock.children.Load() == 0 })
		last.send(last.message(1, "ping", "{}"))
		last.want("status", last.next().status, http.StatusNotFound)
	})
}

func TestServerDiesWithCallsInFlight(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.mock.script = func(m *request) bool {
			if m.calls("slow") {
				<-m.peer.gone
				if r.back == backJSON || r.back == backStream {
					panic(http.ErrAbortHandler)
				}
			}
			return m.calls("slow")
		}
		c := r.connect()
		c.send(c.callMessage(1, "slow", "{}"))
		c.send(c.callMessage(2, "slow", "{}"))
		r.awaitForwarded("tools/call", 2)
		r.mock.forget()
		c.wantError(c.response(1), "Toolward: the server")
		c.wantError(c.response(2), "Toolward")
		r.wantForwarded("tools/call", 2) // neither is tried again
		r.wantLog("slow allow default lost", "slow allow default lost")
		if r.front == frontStdio && r.back == backStdio {
			c.want("why it ends", fmt.Sprint(<-c.ended), "the server exited (exit status 1)")
		}
	})
}

func TestTimeoutCancelsUpstream(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.config.Timeout = time.Second
		c := r.connect()
		c.wantError(c.call("slow", "{}"), "timeout of 1s")
		c.want("cancelled id", text(r.awaitForwarded("notifications/cancelled", 1).Params, "requestId"), string(r.mock.received("tools/call")[0].ID))
		r.wantLog("slow allow default timeout")
	})
}

func TestHTTPFailuresBecomeErrors(t *testing.T) {
	over(t, bothFronts, httpBacks, func(r *rig) {
		var status atomic.Int64
		r.mock.hijack = func(w http.ResponseWriter, req *http.Request) bool {
			failing := status.Load() != 0 && req.Method == http.MethodPost
			if failing {
				http.Error(w, "<html>no</html>", int(status.Load()))
			}
			return failing
		}
		c := r.connect()
		c.wantAllowed("echo", "{}")
		for _, code := range []int64{403, 502, 401} {
			status.Store(code)
			m := c.call("echo", "{}")
			c.wantError(m, fmt.Sprint("HTTP ", code))
			c.want("a status that the client could take for its own", m.status > http.StatusOK, false)
		}
		status.Store(0)
		c.wantAllowed("echo", "{}")
	})
}

// A flaky transport fails as if the server could not be reached, while down is set.
type flaky struct{ down atomic.Bool }

func (f *flaky) RoundTrip(r *http.Request) (*http.Response, error) {
	if f.down.Load() {
		return nil, transport.ErrNotSent
	}
	return http.DefaultTransport.RoundTrip(r)
}

func TestCallThatWasNeverSentIsRefunded(t *testing.T) {
	over(t, bothFronts, httpBacks, func(r *rig) {
		r.useTool("echo", "{"+perHour(1)+"}")
		network, remote := new(flaky), r.mock.start(r.T, r.back, 0).(transport.Remote)
		remote.Client = &http.Client{Transport: network}
		r.config.Upstream = remote
		c := r.connect()
		c.tools()
		network.down.Store(true)
		c.wantError(c.call("echo", "{}"), "cannot be reached")
		network.down.Store(false)
		c.wantAllowed("echo", "{}")
		r.wantLog("echo allow tools not_sent", "echo allow tools ok")
	})
}

func TestUpstreamStreamIsResumed(t *testing.T) {
	over(t, bothFronts, []string{backStream}, func(r *rig) {
		r.use(`{"version":"1","default":"allow","hide":["drop_table"]}`)
		var armed atomic.Bool
		var id atomic.Value
		r.mock.hijack = func(w http.ResponseWriter, req *http.Request) bool {
			if req.Header.Get("Last-Event-ID") == "e1" {
				r.mock.writeEvents(w, "id: e2\ndata: %s\n\n", jsonrpc.Result(id.Load().(jsonrpc.ID), []byte(`{"tools":[{"name":"echo"},{"name":"drop_table"}]}`)))
				return true
			} else if req.Method != http.MethodPost || !armed.Swap(false) {
				return false
			}
			body, _ := jsonrpc.ReadBody(req.Body, req.ContentLength, 1<<20)
			id.Store(jsonrpc.Salvage(body).ID)
			r.mock.writeEvents(w, "id: e1\nretry: 5\ndata:\n\n: a comment\n\n")
			return true
		}
		c := r.connect()
		c.wantQuiet()
		armed.Store(true)
		c.want("tools", c.tools(), "echo")
	})
}

func TestUnaskedStreamReconnects(t *testing.T) {
	over(t, bothFronts, []string{backJSON}, func(r *rig) {
		var opened atomic.Int64
		r.mock.hijack = func(w http.ResponseWriter, req *http.Request) bool {
			closes := req.Method == http.MethodGet && opened.Add(1) == 1
			if closes {
				r.mock.writeEvents(w, ": idle, so goodbye\n\n")
			}
			return closes
		}
		c := r.connect()
		c.listen()
		c.wantAllowed("echo", "{}")
		r.awaitForwarded("tools/call", 1).peer.send(`{"jsonrpc":"2.0","method":"notifications/message","params":{}}`)
		c.incoming("notifications/message")
	})
}

func TestClientResumesItsStream(t *testing.T) {
	over(t, []string{frontHTTP}, allBacks, func(r *rig) {
		r.mock.script = func(m *request) bool {
			if m.calls("slow") {
				m.send(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1}}`)
			}
			return false
		}
		c := r.connect()
		c.send(c.message(1, "tools/call", `{"name":"slow","arguments":{},"_meta":{"progressToken":1}}`))
		seen := c.next().eventID
		c.hangUp() // which is no cancellation
		close(r.mock.release)
		r.wantLog("slow allow default ok")
		c.lifetime = r.Context()
		c.listen("Last-Event-ID", seen)
		c.want("what was missed", c.next().said(), "{}")
		r.wantForwarded("notifications/cancelled", 0)
	})
}

func TestSessionsAreBoundToTheirGrant(t *testing.T) {
	over(t, []string{frontHTTP}, allBacks, func(r *rig) {
		alice, bob := r.connectAs("alice", "2025-11-25"), r.connectAs("bob", "2025-11-25")
		bob.send(bob.message(1, "ping", "{}"), "Mcp-Session-Id", alice.header.Get("Mcp-Session-Id"))
		bob.want("her session with his token", bob.next().status, http.StatusNotFound)

		alice.listen()
		alice.send(alice.callMessage(1, "slow", "{}"))
		r.awaitForwarded("tools/call", 1)
		r.mu.Lock()
		r.revoked = "alice"
		r.mu.Unlock()
		r.gateway.Revoke("", "alice")
		alice.wantError(alice.response(1), "no longer valid")
		alice.incoming("end of stream")
		alice.send(alice.message(2, "ping", "{}"))
		alice.want("afterwards", alice.next().status, http.StatusUnauthorized)
		bob.wantAllowed("echo", "{}")
	})
}

func TestClientCredentialsStayBehind(t *testing.T) {
	over(t, []string{frontHTTP}, httpBacks, func(r *rig) {
		c := r.connectAs("client-secret", "2025-11-25")
		c.request("ping", "{}", "Cookie", "client-secret")
		for _, m := range append(r.mock.received("initialize"), r.mock.received("ping")...) {
			c.want("has the client's secret", strings.Contains(fmt.Sprint(m.header), "client-secret"), false)
			c.want("the upstream's own", m.header.Get("X-Key"), "upstream secret")
		}
	})
}

func TestHostAndOrigin(t *testing.T) {
	over(t, []string{frontHTTP}, []string{backJSON}, func(r *rig) {
		r.config.Hosts, r.config.Origins = []string{"gw.example"}, []string{"https://app.example"}
		c := r.connect()
		for headers, want := range map[string]int{
			"Host evil.example": 403, "Host localhost.evil.example": 403, "Host localhost:1": 200, "Host [::1]:1": 200, "Host GW.example:443": 200,
			"Origin http://evil.example": 403, "Origin null": 403, "Origin http://localhost:6274": 200, "Origin https://app.example": 200,
			"Host gw.example Origin http://localhost": 403, "Content-Type text/plain": 415, "Mcp-Protocol-Version 1999-01-01": 400,
		} {
			c.send(c.message(1, "ping", "{}"), strings.Fields(headers)...)
			c.want(headers, c.next().status, want)
		}
	})
}

func TestLimitsNameThemselves(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.config.Limits = gateway.Limits{MaxInFlight: 2, MaxSessions: 1}
		c := r.connect()
		c.send(`{"jsonrpc":"2.0","id":9,"method":"ping","params":{"a":` + strings.Repeat("[", 20000) + strings.Repeat("]", 20000) + "}}")
		c.wantError(c.response(9), "limit of 10000 levels")
		c.send(c.callMessage(1, "slow", "{}"))
		c.send(c.callMessage(2, "slow", "{}"))
		r.awaitForwarded("tools/call", 2)
		c.wantError(c.call("echo", "{}"), "limit of 2 requests in flight")
		if r.front == frontHTTP {
			c.wantError(r.dial("local").request("initialize", "{}"), "limit of 1 open sessions")
		}
	})
}

func TestShutdownSaysWhichCallsMayHaveRun(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.useTool("pay", needsApproval)
		c := r.connect()
		c.send(c.callMessage(1, "slow", "{}"))
		r.awaitForwarded("tools/call", 1)
		c.send(c.callMessage(2, "pay", "{}"))
		r.awaitPending(1)
		over, end := context.WithCancel(r.Context())
		end()
		r.gateway.Shutdown(over)
		for id, forwarded := range map[int]bool{1: true, 2: false} {
			said := c.response(id).get("error")
			c.want("says why", strings.Contains(said, "shutting down"), true)
			c.want("may have run", strings.Contains(said, "may have run"), forwarded)
		}
		c.want("warnings", r.logged(`cut off, and may have run" calls=1`), 1)
	})
}

func TestShutdownDrains(t *testing.T) {
	everywhere(t, func(r *rig) {
		c := r.connect()
		c.send(c.callMessage(1, "slow", "{}"))
		r.awaitForwarded("tools/call", 1)
		stopped := make(chan struct{})
		go func() {
			r.gateway.Shutdown(context.Background())
			close(stopped)
		}()
		r.eventually("new requests are refused", func() bool { return strings.Contains(c.request("ping", "{}").get("error"), "shutting down") })
		close(r.mock.release)
		c.want("the call in flight", c.response(1).said(), "{}")
		<-stopped
	})
}
