package gateway_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

func TestFirstMessageMayBeACall(t *testing.T) {
	over(t, bothFronts, newBacks, func(r *rig) {
		r.useTool("echo", `{"rate_limit":{"max":1,"window":3600}}`)
		c := r.connectModern("local")
		invalid := c.call("echo", `{"message":5}`)
		c.wantDenial(invalid, "schema")
		c.want("resultType", invalid.get("result", "resultType"), "complete")
		c.want("version of the gateway's own request", text(r.awaitForwarded("tools/list", 1).Params, "_meta", transport.MetaVersion), transport.Modern)
		c.wantAllowed("echo", "{}")
		r.connectModern("local").wantDenied("echo", "{}", "rate_limit") // with no sessions, the grant is one
		r.wantForwarded("initialize", 0)
	})
}

func TestInputRequiredIsChargedOnce(t *testing.T) {
	over(t, bothFronts, newBacks, func(r *rig) {
		r.useTool("pay", "{"+perHour(1)+"}")
		r.mock.script = func(m *request) bool {
			state := text(m.Params, "requestState")
			asks := m.calls("pay") && len(state) < 2
			if asks {
				m.result(fmt.Sprintf(`{"resultType":"input_required","requestState":"%ss"}`, state))
			}
			return asks
		}
		c := r.connectModern("local")
		retry := func(c *client, amount, state string) reply {
			return c.request("tools/call", fmt.Sprintf(`{"name":"pay","arguments":{"n":%s},"requestState":%q,"inputResponses":{}}`, amount, state))
		}
		const amount = "9007199254740992"
		c.want("first round", c.call("pay", `{"n":`+amount+`}`).get("result", "requestState"), "s")
		c.wantDenial(retry(c, amount, "ss"), "limits[0]")
		c.wantDenial(retry(c, "9007199254740993", "s"), "limits[0]")
		c.want("second round", retry(c, amount, "s").get("result", "requestState"), "ss")
		c.want("last round", retry(c, amount, "ss").said(), `{"n":`+amount+`}`)
		c.wantDenial(retry(c, amount, "ss"), "limits[0]")
		r.wantForwarded("tools/call", 3)
	})
}

func TestEndlessRoundsAreCharged(t *testing.T) {
	over(t, []string{frontStdio}, []string{backJSON}, func(r *rig) {
		r.useTool("pay", "{"+perHour(1)+"}")
		r.mock.script = func(m *request) bool {
			if m.calls("pay") {
				m.result(`{"resultType":"input_required","requestState":"s"}`)
			}
			return m.calls("pay")
		}
		c := r.connectModern("local")
		for range 30 {
			c.request("tools/call", `{"name":"pay","requestState":"s"}`)
		}
		r.wantForwarded("tools/call", 17)
	})
}

const mirroredTools = `[{"name":"é","inputSchema":{"properties":{"region":{"type":"string","x-mcp-header":"Region"},` +
	`"deep":{"properties":{"n":{"type":"integer","x-mcp-header":"N"}}}}}},` +
	`{"name":"flawed","inputSchema":{"properties":{"a":{"type":"object","x-mcp-header":"A"}}}}]`

func TestBridgeMakesHeaders(t *testing.T) {
	over(t, []string{frontStdio}, []string{backJSON}, func(r *rig) {
		r.mock.tools.Store(mirroredTools)
		c := r.connectModern("local")
		c.wantAllowed("é", `{"region":" eu\n","deep":{"n":4.0}}`)
		for name, want := range map[string]string{
			"Mcp-Protocol-Version": transport.Modern, "Mcp-Method": "tools/call", "Mcp-Name": "=?base64?w6k=?=",
			"Mcp-Param-Region": "=?base64?IGV1Cg==?=", "Mcp-Param-N": "4",
		} {
			c.want(name, r.mock.received("tools/call")[0].header.Get(name), want)
		}
		c.want("tools", c.tools(), "é")
	})
}

func TestHeadersMustMatchTheBody(t *testing.T) {
	over(t, []string{frontHTTP}, newBacks, func(r *rig) {
		r.mock.tools.Store(mirroredTools)
		c := r.connectModern("local")
		const params = `{"name":"é","arguments":{"region":"eu"}}`
		for _, headers := range [][]string{
			{}, {"Mcp-Param-Region", "us"}, {"Mcp-Param-Region", "eu", "Mcp-Param-N", "1"}, {"Mcp-Param-Region", "eu", "Mcp-Name", "flawed"},
			{"Mcp-Param-Region", "eu", "Mcp-Method", "ping"}, {"Mcp-Param-Region", "eu", "Mcp-Protocol-Version", "2025-11-25"},
		} {
			m := c.request("tools/call", params, headers...)
			c.want(fmt.Sprint(headers), fmt.Sprint(m.status, " ", m.get("error", "code")), "400 -32020")
		}
		c.want("matching", c.request("tools/call", params, "Mcp-Param-Region", "eu", "Mcp-Param-Other", "x").said(), `{"region":"eu"}`)
		r.wantForwarded("tools/call", 1)
		if r.back != backStdio {
			c.want("unknown header", r.mock.received("tools/call")[0].header.Get("Mcp-Param-Other"), "x")
		}
	})
}

func TestFilteredListIsPrivate(t *testing.T) {
	over(t, bothFronts, newBacks, func(r *rig) {
		r.use(hideDrop)
		r.mock.script = func(m *request) bool {
			m.result(`{"resultType":"complete","tools":[{"name":"drop_table"}],"ttlMs":5,"cacheScope":"public"}`)
			return true
		}
		c := r.connectModern("local")
		c.want("list", c.request("tools/list", "{}").get("result"), `{"resultType":"complete","tools":[],"ttlMs":5,"cacheScope":"private"}`)
	})
}

func TestSubscriptionsCarryTheClientsID(t *testing.T) {
	over(t, bothFronts, newBacks, func(r *rig) {
		r.mock.script = func(m *request) bool {
			if m.Method == "subscriptions/listen" {
				m.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{"_meta":{%q:%s}}}`, transport.MetaSubscription, m.ID))
				<-m.done
			}
			return m.Method == "subscriptions/listen"
		}
		c := r.connectModern("local")
		c.send(c.message(`"mine"`, "subscriptions/listen", `{"notifications":{"toolsListChanged":true}}`))
		c.want("acknowledged", c.next().get("params", "_meta", transport.MetaSubscription), "mine")
		r.use(hideDrop)
		c.want("change of policy", c.incoming("notifications/tools/list_changed").get("params", "_meta", transport.MetaSubscription), "mine")
	})
}

func TestClientsSharingAChildStayApart(t *testing.T) {
	over(t, []string{frontHTTP}, []string{backStdio}, func(r *rig) {
		r.mock.script = func(m *request) bool {
			if m.calls("slow") {
				m.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%s}}`,
					rawjson.Get(m.Params, "_meta", "progressToken"), rawjson.Get(m.Params, "arguments", "n")))
			}
			return false
		}
		clients := []*client{r.connectModern("local"), r.connectModern("local")}
		for n, c := range clients {
			c.send(c.message(3, "tools/call", fmt.Sprintf(`{"name":"slow","arguments":{"n":%d},"_meta":{"progressToken":"p"}}`, n)))
			c.want("progress", c.next().get("params"), fmt.Sprintf(`{"progressToken":"p","progress":%d}`, n))
		}
		close(r.mock.release)
		for n, c := range clients {
			c.want("result", c.response(3).said(), fmt.Sprintf(`{"n":%d}`, n))
			c.want("children", r.mock.children.Load(), int64(1))
		}
	})
}

func TestHangingUpCancels(t *testing.T) {
	over(t, []string{frontHTTP}, newBacks, func(r *rig) {
		c := r.connectModern("local")
		c.want("GET", c.do(r.Context(), http.MethodGet, "", c.headerFor("{}")), http.StatusMethodNotAllowed)
		c.send(c.callMessage(1, "slow", "{}"))
		call := r.awaitForwarded("tools/call", 1)
		c.hangUp()
		if r.back == backStdio {
			c.want("cancelled id", text(r.awaitForwarded("notifications/cancelled", 1).Params, "requestId"), string(call.ID))
		} else {
			<-call.done
		}
		r.wantLog("slow allow default cancelled")
	})
}
