package gateway

import (
	"slices"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// A handshake is what a legacy client and the server agreed on. It is zero before that.
type handshake struct {
	version string
	elicits bool     // the client can put a form to a person
	lists   []string // those of listKinds that the server offers
}

// listKinds are the lists that a policy filters, by the name of their capability.
var listKinds = []string{"tools", "resources", "prompts"}

// readHandshake returns the result of initialize, now promising notices of changed lists:
// a change of policy changes them, even if the server never does.
func (c *call) readHandshake(result []byte) ([]byte, error) {
	h := handshake{elicits: canElicit(rawjson.Get(c.Params, "capabilities"))}
	h.version, _ = rawjson.String(rawjson.Get(result, "protocolVersion"))
	for _, kind := range listKinds {
		if rawjson.IsObject(rawjson.Get(result, "capabilities", kind)) {
			h.lists = append(h.lists, kind)
			result = rawjson.SetPath(result, []byte("true"), "capabilities", kind, "listChanged")
		}
	}
	c.session.mu.Lock()
	c.session.handshake = h
	c.session.mu.Unlock()
	return c.reviewInstructions(result)
}

func (s *session) agreed() handshake {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.handshake
}

// announceChange tells the session's clients that their lists may have changed.
func (s *session) announceChange() {
	for _, kind := range listKinds {
		s.announce(kind)
	}
}

// announce is announceChange for one of listKinds.
func (s *session) announce(kind string) {
	method := "notifications/" + kind + "/list_changed"
	if s.front == routed {
		s.unasked.send(jsonrpc.Request("", method, nil))
		return
	}
	if s.front != httpSessionless && slices.Contains(s.agreed().lists, kind) {
		s.unasked.send(jsonrpc.Request("", method, nil))
	}
	for _, c := range s.inFlight() {
		if c.takesNotices() && c.wantsChanges(kind) {
			c.reply.send(jsonrpc.Request("", method, c.inSubscription(nil)))
		}
	}
}

func (c *call) wantsChanges(kind string) bool {
	return string(rawjson.Get(c.Params, "notifications", kind+"ListChanged")) == "true"
}

// inSubscription marks a notice's params as belonging to the listen c.
func (c *call) inSubscription(params []byte) []byte {
	return rawjson.SetPath(params, []byte(c.ID), "_meta", transport.MetaSubscription)
}
