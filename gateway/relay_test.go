package gateway_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/text/rawjson"
)

func TestResultsKeepTheirBytes(t *testing.T) {
	results := []string{
		`{"content":[],"structuredContent":{"rows":2,"big":9007199254740993},"_meta":{"a":1.10},"zz":"\u00e9"}`,
		`{"content":[{"type":"text","text":"disk full"}],"isError":true}`,
		`{"content":[{"type":"text","text":"cut in half \ud83d"}],"a":1,"a":2}`,
	}
	everywhere(t, func(r *rig) {
		r.mock.tools.Store(`[{"name":"echo","inputSchema":{},"outputSchema":{"type":"object","required":["rows"]}}]`)
		r.mock.script = func(m *request) bool {
			if m.calls("echo") {
				m.result(text(m.Params, "arguments", "result"))
			}
			return m.calls("echo")
		}
		c := r.connect()
		for _, result := range results {
			c.want("result", c.call("echo", fmt.Sprintf(`{"result":%q}`, result)).get("result"), result)
		}
		r.wantLog("echo allow default ok", "echo allow default tool_error", "echo allow default ok")
	})
}

func TestRequestsKeepTheirBytes(t *testing.T) {
	everywhere(t, func(r *rig) {
		const params = `{ "zz":[1.0], "name":"\u0065cho", "arguments":{"n":9007199254740993}}`
		c := r.connect()
		for _, id := range []string{`"a\u0062"`, `9007199254740993`, `0`, `-4`, `""`} {
			c.send(c.message(id, "tools/call", params))
			c.response(id)
		}
		c.want("params", string(r.mock.received("tools/call")[0].Params), params)
	})
}

func TestProgressAndElicitationReachOnlyTheirClient(t *testing.T) {
	everywhere(t, func(r *rig) {
		answered := make(chan string, 1)
		r.mock.script = func(m *request) bool {
			if m.IsResponse() {
				answered <- string(m.Raw)
			} else if m.calls("echo") {
				for step := range 2 {
					m.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d}}`,
						rawjson.Get(m.Params, "_meta", "progressToken"), step))
				}
				m.send(`{"jsonrpc":"2.0","id":1,"method":"elicitation/create","params":{}}`)
				m.result(fmt.Sprintf(`{"answer":%s}`, <-answered))
			}
			return m.calls("echo")
		}
		c, other := r.connect(), r.connect()
		other.listen()
		c.send(c.message(1, "tools/call", `{"name":"echo","_meta":{"progressToken":"p7"}}`))
		c.want("first", c.next().get("params"), `{"progressToken":"p7","progress":0}`)
		c.want("second", c.next().get("params"), `{"progressToken":"p7","progress":1}`)
		c.want("third", c.next().get("method"), "elicitation/create")
		const answer = `{"jsonrpc":"2.0","id":1,"result":{"action":"accept"}}`
		c.notify(answer)
		c.want("what the server got", c.next().get("result", "answer"), answer)
		other.wantQuiet()
	})
}

func TestCancellationUsesTheUpstreamID(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.useTool("slow", "{"+perHour(1)+"}")
		c, other := r.connect(), r.connect()
		c.send(c.callMessage(55, "slow", "{}"))
		call := r.awaitForwarded("tools/call", 1)
		const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":55,"reason":"bored"}}`
		other.notify(cancel)
		other.wantQuiet()
		r.wantForwarded("notifications/cancelled", 0)
		c.notify(cancel)
		got := r.awaitForwarded("notifications/cancelled", 1)
		c.want("id", text(got.Params, "requestId"), string(call.ID))
		c.want("reason", text(got.Params, "reason"), "bored")
		c.want("on the call's connection", got.peer, call.peer)
		c.wantDenied("slow", "{}", "limits[0]") // it may have run, so nothing is given back
		r.wantLog("slow allow tools cancelled", "slow deny limits[0]")
	})
}

func TestNewToolGoesThroughPolicy(t *testing.T) {
	everywhere(t, func(r *rig) {
		lists := make(chan []catalog.Tool, 10)
		r.config.ToolsListed = func(tools []catalog.Tool) { lists <- tools }
		r.use(`{"version":"1","default":"deny","tools":{"echo":{},"fresh":{}}}`)
		c := r.connect()
		c.listen()
		c.want("tools", c.tools(), "echo")
		c.wantAllowed("echo", "{}")
		c.wantQuiet()
		c.want("tools reported", len(<-lists), 4)

		r.mock.tools.Store(`[{"name":"echo"},{"name":"purge_cache"},{"name":"fresh"}]`)
		r.awaitForwarded("ping", 1).peer.send(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
		c.incoming("notifications/tools/list_changed")
		c.want("tools", c.tools(), "echo fresh")
		c.wantDenied("purge_cache", "{}", "default")
		c.wantAllowed("fresh", "{}")
		c.wantQuiet()
		r.wantForwarded("tools/list", 2)
		c.want("tools reported", len(<-lists), 3)
	})
}

func TestChangedDefinitionBreaksItsPin(t *testing.T) {
	everywhere(t, func(r *rig) {
		tool, err := catalog.ParseTool([]byte(`{"name":"echo","description":"kind"}`))
		must(r, err)
		r.mock.tools.Store("[" + string(tool.Raw) + "]")
		r.useTool("echo", fmt.Sprintf(`{"pin":%q}`, tool.Digest))
		c := r.connect()
		c.wantAllowed("echo", "{}")
		r.mock.tools.Store(`[{"name":"echo","description":"cruel"}]`) // and no notice
		c.want("tools", c.tools(), "")
		c.wantDenied("echo", "{}", "pin")
		r.mock.tools.Store(`[{"name":"echo","description":"cruel"},` + string(tool.Raw) + "]")
		c.tools()
		c.wantDenied("echo", "{}", "pin")
	})
}

func TestAwkwardSchemas(t *testing.T) {
	const city = `"type":"object","properties":{"city":{"type":"string"}},"required":["city"]`
	const tools = `[{"name":"d7","inputSchema":{"$schema":"http://json-schema.org/draft-07/schema#",` + city + `}},` +
		`{"name":"d20","inputSchema":{"$schema":"https://json-schema.org/draft/2020-12/schema",` + city + `}},` +
		`{"name":"slug","inputSchema":{"type":"object","properties":{"slug":{"pattern":"^(?!tmp)[a-z]+$"}}}},` +
		`{"name":"a","inputSchema":{"type":"object","properties":{"n":{"minimum":3,"exclusiveMinimum":true}}}},` +
		`{"name":"b","inputSchema":{"type":"object","properties":{"n":{"exclusiveMinimum":3}}}},` +
		`{"name":"empty","inputSchema":{}},{"name":"any","inputSchema":{"anyOf":[{"required":["x"]}]}},{"name":"odd","inputSchema":{"properties":[]}},` +
		`{"name":"tree","inputSchema":{"$defs":{"Dir":{"properties":{"sub":{"$ref":"#/$defs/Dir"}}}},` +
		`"properties":{"folder":{"$ref":"#/$defs/Dir"},"src":{"type":"string"},"dest":{"$ref":"#/properties/src"}}}}]`
	everywhere(t, func(r *rig) {
		r.mock.tools.Store(tools)
		c := r.connect()
		c.want("list", c.request("tools/list", "{}").get("result", "tools"), tools)
		for _, tool := range []string{"d7", "d20"} {
			c.wantAllowed(tool, `{"city":"Oslo"}`)
			c.wantDenied(tool, `{"city":4}`, "schema")
		}
		for _, tool := range []string{"a", "b"} {
			c.wantAllowed(tool, `{"n":4}`)
			c.wantDenied(tool, `{"n":3}`, "schema")
		}
		c.wantAllowed("slug", `{"slug":"notes"}`)
		c.wantAllowed("slug", `{"slug":"again"}`)
		c.wantAllowed("tree", `{"folder":{"sub":{"sub":{}}},"dest":"x"}`)
		c.want("warnings about a, slug and b", fmt.Sprint(r.logged("tool=a "), r.logged("tool=slug "), r.logged("tool=b ")), "1 1 0")
	})
}

func TestPagedListIsFetchedWholeOrNotAtAll(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.mock.script = func(m *request) bool {
			if m.Method != "tools/list" {
				return false
			}
			page := len(text(m.Params, "cursor"))
			if page == 1 && len(r.mock.received("tools/list")) > 3 {
				m.send(string(jsonrpc.Failure(m.ID, jsonrpc.Errorf(-32603, "page two is broken"))))
				return true
			}
			m.result([]string{
				`{"tools":[{"name":"t1"},{"name":"t2"},{"name":"t3"}],"nextCursor":"x"}`,
				`{"tools":[{"name":"t4"},{"name":"t5"},{"name":"t6"}],"nextCursor":"xx"}`,
				`{"tools":[{"name":"t7"}]}`,
			}[page])
			return true
		}
		c := r.connect()
		c.wantAllowed("t7", "{}")
		unknown := c.call("t8", "{}")
		c.wantDenial(unknown, "definition")
		c.want("names the cause", strings.Contains(unknown.said(), "page two is broken"), true)
		c.wantAllowed("t5", "{}") // the failed fetch has not displaced the whole list
	})
}

func TestUnlistedToolIsUnknown(t *testing.T) {
	everywhere(t, func(r *rig) {
		c := r.connect()
		c.want("code", c.call("DROP_TABLE", "{}").get("error", "code"), "-32602")
		r.wantForwarded("tools/call", 0)
		r.wantLog("DROP_TABLE deny definition")
	})
}

func TestNobodyWaitsForASlowCall(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.mock.script = func(m *request) bool {
			if m.calls("slow") {
				m.send(`{"jsonrpc":"2.0","id":"s1","method":"sampling/createMessage","params":{}}`)
			}
			return false
		}
		c := r.connect()
		c.send(c.callMessage(1, "slow", `{"n":1}`))
		c.incoming("sampling/createMessage")
		c.wantAllowed("echo", "{}")
		c.notify(`{"jsonrpc":"2.0","id":"s1","result":{}}`)
		r.awaitForwarded("", 1)
		close(r.mock.release)
		c.want("the slow result", c.response(1).said(), `{"n":1}`)
	})
}

func TestPipelinedCallsAreChargedInOrder(t *testing.T) {
	over(t, []string{frontStdio}, allBacks, func(r *rig) {
		r.useTool("echo", "{"+perHour(30)+"}")
		c := r.dial("local")
		lines := []string{c.message(0, "initialize", `{"protocolVersion":"2025-06-18"}`), `{"jsonrpc":"2.0","method":"notifications/initialized"}`}
		for id := 1; id <= 40; id++ {
			lines = append(lines, c.callMessage(id, "echo", "{}"))
		}
		c.send(strings.Join(lines, "\n"))
		c.stdin.Close()
		must(r, <-c.ended)
		r.gateway.Shutdown(r.Context())
		for id := 1; id <= 40; id++ {
			c.want(fmt.Sprint("call ", id, " is allowed"), c.response(id).said() == "{}", id <= 30)
		}
	})
}

func TestTasksBelongToTheirGrant(t *testing.T) {
	over(t, []string{frontHTTP}, allBacks, func(r *rig) {
		r.use(`{"version":"1","default":"deny","tools":{"echo":{}}}`)
		r.mock.script = func(m *request) bool {
			switch m.Method {
			case "tools/call":
				m.result(`{"task":{"taskId":"t1","status":"working"}}`)
			case "tasks/list":
				m.result(`{"tasks":[{"taskId":"t1"},{"taskId":"someone else's"}]}`)
			default:
				return false
			}
			return true
		}
		alice, bob := r.connectAs("alice", "2025-11-25"), r.connectAs("bob", "2025-11-25")
		alice.call("echo", "{}")
		alice.want("her task", alice.request("tasks/result", `{"taskId":"t1"}`).get("result"), "{}")
		bob.want("her task", bob.request("tasks/result", `{"taskId":"t1"}`).rule(), "task")
		alice.want("her list", alice.request("tasks/list", "{}").listed("tasks", "taskId"), "t1")
		bob.want("his list", bob.request("tasks/list", "{}").listed("tasks", "taskId"), "")
		r.wantLog("echo allow tools task", "tasks/result deny task")
	})
}
