package hosted

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/oauth"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/rawjson"
)

const (
	methodInitialize = "initialize"

	leadKey = "toolward_account"
	// leadPrefix begins the request state of a lead. The rest is the account that was of no use, if there was one.
	leadPrefix = "toolward-account-"
	// leadWait is how long a repeated request waits for a person who has agreed to open the link. Clients give up after a minute.
	leadWait = 45 * time.Second
)

// AccountPath returns the path of the page on which a member connects their account to a server.
func AccountPath(s team.Server) string {
	return "/console/orgs/" + s.Organization + "/servers/" + s.Name + "/account"
}

// connectAdvice is what /mcp lists in place of a server whose tools nobody's account has shown yet.
func (h *Hub) connectAdvice(pass *Pass) string {
	if pass.Grant.Holder == "" {
		return "Toolward: " + heldByNobody(pass.Server)
	}
	return fmt.Sprintf("Toolward: %s takes your own account, and its tools appear once you connect one. Tell the person to open %s, signed in as %s.",
		pass.Server.Name, h.URL+AccountPath(pass.Server), pass.Grant.Holder)
}

func heldByNobody(s team.Server) string {
	return s.Name + " takes each person's own account, and this grant is held by nobody. An admin can issue one that a person holds."
}

// refusal words an error that only connecting again can mend, and is "" for any other.
func (c *personalConn) refusal(err error) string {
	if lack, ok := errors.AsType[*oauth.ScopeError](err); ok {
		return fmt.Sprintf("at %s, %v.", c.server.Name, lack)
	} else if errors.Is(err, oauth.ErrLoginNeeded) {
		return "your login to " + c.server.Name + " has lapsed."
	} else if transport.StatusOf(err) == http.StatusUnauthorized {
		return c.server.Name + " has refused your account."
	}
	return ""
}

// standIn answers for a server that cannot be reached as this person. It lets the client start, and shows it the
// accepted tools, because clients show what a call says and hide why a server failed to start.
func (c *personalConn) standIn(ctx context.Context, m *transport.Outgoing, s standing, led bool) error {
	var result []byte
	switch m.Method {
	case methodInitialize:
		version, _ := rawjson.String(rawjson.Get(m.Data, "params", "protocolVersion"))
		result = fmt.Appendf(nil, `{"protocolVersion":%q,"capabilities":{"tools":{}},"serverInfo":{"name":%s,"version":"0"}}`, transport.AgreeOn(version), rawjson.Quote(c.server.Name))
	case "ping", "logging/setLevel":
		result = []byte("{}")
	case "tools/list":
		var err error
		if result, err = c.acceptedList(ctx, m); err != nil {
			return err
		}
	}
	if result == nil {
		return c.leadTo(m, s, led)
	}
	c.say(jsonrpc.Result(m.ID, result), m.ID)
	return nil
}

// acceptedList returns a result of tools/list, or nil if no tools are known.
func (c *personalConn) acceptedList(ctx context.Context, m *transport.Outgoing) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	tools, err := c.hub.teams.AcceptedTools(ctx, c.server.ID)
	if err != nil || len(tools) == 0 {
		return nil, err
	}
	raw := make([][]byte, len(tools))
	for i, tool := range tools {
		raw[i] = tool.Raw
	}
	var result []byte
	if m.Version != "" {
		result = []byte(`{"resultType":"complete","ttlMs":0,"cacheScope":"private"}`)
	}
	return rawjson.Set(result, "tools", rawjson.Array(raw)), nil
}

// say gives the gateway a message as if from the server.
func (c *personalConn) say(message []byte, via jsonrpc.ID) {
	if m, err := jsonrpc.ParseLenient(message); err == nil {
		c.handler.Message(transport.Incoming{Message: m, Via: via, Status: http.StatusOK})
	} else if via != "" {
		c.handler.Failed(via, err)
	}
}

// leadTo answers a request with the link to the person's page: as an elicitation if the client opens links
// and has not just been given one, else as a tool's result, else as an error. The link names the person, and admits nobody.
func (c *personalConn) leadTo(m *transport.Outgoing, s standing, led bool) *transport.OwnAnswer {
	text := "Toolward: " + s.why + " Nothing was run."
	var elicitation []byte
	if s.user != "" {
		link := c.hub.URL + AccountPath(c.server) + "?for=" + s.user
		text += fmt.Sprintf(" Tell the person to open %s, signed in as %s, and then try again.", link, c.holder)
		if !led && c.opensLinks(m) {
			elicitation = fmt.Appendf(nil, `{"mode":"url","url":%s,"message":%s}`, rawjson.Quote(link), rawjson.Quote("Toolward: "+s.why+" Open the console to set that right."))
		}
	}
	switch {
	case elicitation != nil && m.Version == "":
		c.state.Lock()
		if c.lead == "" {
			c.lead = team.NewID()
		}
		elicitation = rawjson.Set(elicitation, "elicitationId", rawjson.Quote(c.lead))
		c.state.Unlock()
		return &transport.OwnAnswer{Failure: &jsonrpc.Error{Code: jsonrpc.CodeOpenURL, Message: text, Data: fmt.Appendf(nil, `{"elicitations":[%s]}`, elicitation)}}
	case elicitation != nil && slices.Contains([]string{"tools/call", "prompts/get", "resources/read"}, m.Method):
		return &transport.OwnAnswer{Result: fmt.Appendf(nil, `{"resultType":"input_required","requestState":%q,"inputRequests":{%q:{"method":"elicitation/create","params":%s}}}`,
			leadPrefix+s.account, leadKey, elicitation)}
	case m.Method != "tools/call":
		return &transport.OwnAnswer{Failure: &jsonrpc.Error{Code: gateway.CodeAccountNeeded, Message: text}}
	}
	result := fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}],"isError":true}`, rawjson.Quote(text))
	if m.Version != "" {
		result = rawjson.Set(result, "resultType", []byte(`"complete"`))
	}
	return &transport.OwnAnswer{Result: result}
}

func (c *personalConn) opensLinks(m *transport.Outgoing) bool {
	capabilities := rawjson.Get(m.Data, "params", "_meta", transport.MetaCapabilities)
	c.state.Lock()
	defer c.state.Unlock()
	if m.Version == "" && c.handshake != nil {
		capabilities = rawjson.Get(c.handshake.Data, "params", "capabilities")
	}
	return rawjson.IsObject(rawjson.Get(capabilities, "elicitation", "url"))
}

// afterLead takes a modern client's answer to a lead out of its repeated request, and reports whether there was one.
// Clients repeat it as soon as the person agrees to open the link, so it waits for them to finish.
func (c *personalConn) afterLead(ctx context.Context, m *transport.Outgoing) (_ *transport.Outgoing, led bool) {
	if m.Version == "" {
		return m, false
	}
	params := rawjson.Get(m.Data, "params")
	state, _ := rawjson.String(rawjson.Get(params, "requestState"))
	useless, led := strings.CutPrefix(state, leadPrefix)
	if !led {
		return m, false
	}
	action, _ := rawjson.String(rawjson.Get(params, "inputResponses", leadKey, "action"))
	for deadline := time.Now().Add(leadWait); action == "accept" && ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(syncPeriod / 2) {
		if s, err := c.standing(ctx); err != nil || s.account != "" && s.account != useless {
			break
		}
	}
	first := *m
	first.Data = rawjson.Set(m.Data, "params", rawjson.Without(params, "inputResponses", "requestState"))
	return &first, true
}
