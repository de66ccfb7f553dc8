package gateway

import (
	"fmt"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// A server that takes each person's own account answers their calls with a link until they have connected one.
// If it cannot even list its tools, a router lists one in their place, so that the agent learns of the server.
const connectTool = "connect_account"

func (r *Route) lacksAccount(err error) bool {
	return r.Connect != "" && (codeOf(err) == CodeAccountNeeded || codeOf(err) == jsonrpc.CodeOpenURL)
}

// placeholder has only the route's words, since those of an error may be the server's, and have had no review.
func (r *Route) placeholder() []byte {
	return fmt.Appendf(nil, `{"name":%q,"description":%s,"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true,"openWorldHint":false}}`,
		r.prefix.name(connectTool), rawjson.Quote(r.Connect))
}

// answerPlaceholder answers a call of the placeholder, and reports false for any other.
func (k *connection) answerPlaceholder(c *call, route *Route, name string) bool {
	if route.Connect == "" || c.treatment != byTool || name != connectTool {
		return false
	}
	listed := k.items(c, route, routedLists[methodListTools])
	if len(listed) != 1 || string(listed[0]) != string(route.placeholder()) {
		return false
	}
	c.succeed(toolFailure(route.Connect))
	return true
}

func toolFailure(text string) []byte {
	return fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}],"isError":true}`, rawjson.Quote(text))
}

// openedState is the request state of a call whose client has been asked to open links.
const openedState = `"toolward-opened"`

// askToOpen gives a modern client a legacy server's demand that links be opened first. The client repeats
// the call as soon as the person agrees, which is often too early, so the repeat gets the demand as text.
func (r *relay) askToOpen(c *call, e *jsonrpc.Error) {
	result, text := rawjson.Set([]byte(`{"resultType":"input_required"}`), "requestState", []byte(openedState)), e.Message
	asks := 0
	for link := range rawjson.Elements(rawjson.Get(e.Data, "elicitations")) {
		request := rawjson.Set([]byte(`{"method":"elicitation/create"}`), "params", r.conn.showRequest(methodElicit, rawjson.Without(link, "elicitationId")))
		result = rawjson.SetPath(result, request, "inputRequests", fmt.Sprint(asks))
		address, _ := rawjson.String(rawjson.Get(link, "url"))
		if text += "\n" + address; asks == maxHeld {
			break
		}
		asks++
	}
	switch {
	case asks > 0 && takesInput(c.Method) && string(rawjson.Get(c.Params, "requestState")) != openedState:
		c.succeed(result)
	case c.treatment == byTool:
		c.succeed(toolFailure(text))
	default:
		c.reject(e)
	}
}
