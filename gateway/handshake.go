package gateway

import (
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
	notice := func(kind string, params []byte) []byte {
		return jsonrpc.Request("", "notifications/"+kind+"/list_changed", params)
	}
	if s.front != httpSessionless {
		for _, kind := range s.agreed().lists {
			s.unasked.send(notice(kind, nil))
		}
	}
	for _, c := range s.inFlight() {
		for _, kind := range listKinds {
			if c.treatment == bySubscription && string(rawjson.Get(c.Params, "notifications", kind+"ListChanged")) == "true" {
				c.reply.send(notice(kind, rawjson.SetPath(nil, []byte(c.ID), "_meta", transport.MetaSubscription)))
			}
		}
	}
}
