package gateway

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// maxTogether is how many responses at most wait for one write to the memory.
const maxTogether = 64

// receive takes every message from the server. A response to nothing that is in flight
// is dropped, so no list can reach a client unfiltered.
func (u *upstream) receive(in transport.Incoming) {
	if in.IsResponse() {
		if in.Error != nil && rawjson.IsNull([]byte(in.ID)) {
			u.log.Warn("the server reported an error, but not for which request", "error", plain.Line(clip(in.Err().Error())))
		}
		if c := u.find(in.ID); !c.takeResponse(in) {
			return
		} else if _, piped := u.conn.(transport.Pipe); !piped {
			u.session.advance(answered, c)
		} else if u.answered = append(u.answered, c); len(u.answered) >= maxTogether {
			u.flush()
		}
		return
	}
	if u.flush(); !u.screen(&in) {
		return
	}
	if in.Method == "notifications/tools/list_changed" {
		u.tools.void()
	}
	if to, message := u.route(in); to != nil {
		to.send(message)
	}
}

// flush advances the responses that a pipe has delivered together.
func (u *upstream) flush() {
	if calls := u.answered; len(calls) > 0 {
		u.answered = nil
		u.session.advance(answered, calls...)
	}
}

// route finds where a request or notification from the server belongs, and puts the client's ids in it.
func (u *upstream) route(in transport.Incoming) (replier, []byte) {
	if id := rawjson.Get(in.Params, "_meta", transport.MetaSubscription); id != nil {
		c := u.find(jsonrpc.ID(id))
		if c == nil {
			return nil, nil
		}
		return c.reply, rawjson.SetPath(in.Raw, []byte(c.ID), "params", "_meta", transport.MetaSubscription)
	}
	switch in.Method {
	case methodCancelled: // in the modern revision, how a server ends a subscription
		if c := u.find(jsonrpc.ID(rawjson.Get(in.Params, "requestId"))); c != nil && c.Method == methodListen {
			c.reply.send(rawjson.SetPath(in.Raw, []byte(c.ID), "params", "requestId"))
			c.end(audit.Cancelled, nil)
			return nil, nil
		}
	case methodProgress:
		token := jsonrpc.ID(rawjson.Get(in.Params, "progressToken"))
		if u.mixesClients() {
			if c := u.find(token); c != nil && c.progressToken != "" {
				return c.reply, rawjson.SetPath(in.Raw, []byte(c.progressToken), "params", "progressToken")
			}
			return nil, nil
		} else if c := u.withToken(token); c != nil && in.Via == "" {
			return c.reply, in.Raw
		}
	}
	return u.nearestStream(in), in.Raw
}

// withToken returns the call that a progress token belongs to. Over stdio there is no need to know.
func (u *upstream) withToken(token jsonrpc.ID) *call {
	if u.session.front == overStdio {
		return nil
	}
	for _, c := range u.awaited() {
		if c.progressToken != "" && c.progressToken.Key() == token.Key() {
			return c
		}
	}
	return nil
}

// nearestStream picks the stream for a message that names no request. An HTTP upstream shows which
// request it belongs to. Otherwise the newest is the best guess, and is sure to have a reader.
func (u *upstream) nearestStream(in transport.Incoming) replier {
	if c := u.find(in.Via); c != nil && !c.internal {
		return c.reply
	}
	s := u.session
	isNews := strings.HasSuffix(in.Method, "/list_changed") || in.Method == methodUpdated
	bridged := s.front == routed && s.shared() && in.IsRequest() // a modern client can be asked only through a call
	if s.front == overStdio || in.Status != 0 && !bridged || isNews && (s.front == routed || s.streams.listening()) {
		return s.unasked
	}
	candidates := slices.DeleteFunc(u.awaited(), func(c *call) bool { return c.internal || c.Method == methodListen || bridged && !takesInput(c.Method) })
	// Without sessions, a wrong guess would reach another client.
	if len(candidates) == 0 || s.shared() && (len(candidates) > 1 || isNews || !u.local && !bridged) {
		return s.unasked
	}
	return slices.MaxFunc(candidates, func(a, b *call) int { return cmp.Compare(a.number, b.number) }).reply
}
