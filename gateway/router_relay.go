package gateway

import (
	"bytes"
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// A relay ties a client's request to the call that a router has made of it, and is that call's replier.
type relay struct {
	conn   *connection
	first  *call // the client's request
	from   origin
	params []byte // in the server's names and era
	rounds int    // of input that a legacy client has given a modern server

	mu    sync.Mutex
	inner *call
	outer *call // the request to answer; nil while a modern client is away getting input

	// What a legacy server has sent for a modern client.
	asked    []*jsonrpc.Message // its requests that the client is getting input for
	queued   []*jsonrpc.Message // and those that came since
	response []byte
	over     bool
	parkedAt time.Time
}

func newRelay(k *connection, c *call, route *Route) *relay {
	return &relay{conn: k, first: c, outer: c, from: k.origin(c, route)}
}

func (r *relay) start(params []byte, inline bool) {
	k, c := r.conn, r.first
	switch {
	case k.modern && c.era == transport.LegacyEra:
		params = k.modernParams(rawjson.Without(params, "task"))
	case !k.modern && c.era == transport.ModernEra:
		params, inline = legacyParams(params), false // the response to the client may come long before the server's
	}
	r.params = params
	r.call(params, inline)
}

// call starts the request on its judged path.
func (r *relay) call(params []byte, inline bool) {
	c := r.first
	inner := r.conn.newCall(r.from, c.ID, c.Method, params, r)
	if inner == nil {
		return
	}
	inner.inline = inline
	r.mu.Lock()
	r.inner = inner
	r.mu.Unlock()
	r.follow(c, inner)
	inner.session.advance(arrived, inner)
}

// follow cancels the inner call if the client's request ends without a response.
func (r *relay) follow(outer, inner *call) {
	context.AfterFunc(outer.ctx, func() {
		var params []byte
		if given := outer.cancellation.Load(); given != nil {
			params = *given
		}
		inner.abandon(audit.Cancelled, nil, params)
	})
}

func (r *relay) current() *call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.outer
}

func (r *relay) begin(cue transport.Cue) {
	if c := r.current(); c != nil {
		c.reply.begin(cue)
	}
}

func (r *relay) send(message []byte) {
	if m, err := jsonrpc.ParseLenient(message); err == nil && !r.askByResult(m) {
		r.conn.hear(m, r.current())
	}
}

func (r *relay) finish(response []byte, _ int) {
	r.mu.Lock()
	c := r.outer
	if r.over = true; c == nil {
		r.response = response
	}
	r.mu.Unlock()
	if c != nil {
		r.deliver(c, response)
	}
}

// deliver answers the client, in the names and the era that it knows.
func (r *relay) deliver(c *call, response []byte) {
	k := r.conn
	if response == nil {
		c.end(audit.Cancelled, nil)
		return
	}
	if c != r.first {
		response = rawjson.Set(response, "id", []byte(c.ID))
	}
	if !k.modern && c.era == transport.LegacyEra && !mayName(response) && !bytes.Contains(response, []byte(`"error"`)) {
		c.answer(response, http.StatusOK)
		return
	}
	result, err := readResponse(response)
	if codeOf(err) == jsonrpc.CodeOpenURL && c.era == transport.ModernEra {
		r.askToOpen(c, rpcError(err))
		return
	} else if err != nil {
		k.check(err)
		c.reject(errorIn(c.era, rpcError(err)))
		return
	}
	if k.modern && needsInput(result) {
		if result = k.showInputRequests(result); c.era == transport.LegacyEra {
			go r.askByRequests(result)
			return
		}
	}
	if mayName(result) {
		result = k.prefix.showResult(result)
	}
	if k.modern && c.era == transport.LegacyEra {
		result = legacyResult(result)
	}
	c.succeed(result)
}

// hear takes a request or a notification from the server. If it belongs to a client's request, that is c.
func (k *connection) hear(m *jsonrpc.Message, c *call) {
	to, shared := k.routing.session.unasked, k.routing.shared()
	if c != nil {
		to = c.reply
	}
	params := k.prefix.showTask(m.Params)
	switch kind, isChange := strings.CutSuffix(strings.TrimPrefix(m.Method, "notifications/"), "/list_changed"); {
	case m.IsRequest():
		k.hearRequest(m, to)
		return
	case isChange:
		k.listChanged(kind)
		return
	case m.Method == methodUpdated:
		k.resourceUpdated(m.Params)
		return
	case to == nil || m.Method == methodAcknowledged:
		return
	case m.Method == methodProgress:
		if c == nil || c.progressToken == "" {
			return
		}
		params = rawjson.Set(params, "progressToken", []byte(c.progressToken))
	case m.Method == methodCancelled:
		if shared {
			return
		}
		params = rawjson.Set(params, "requestId", k.showID(rawjson.Get(params, "requestId")))
	case m.Method == methodLog:
		if shared && !wantsLog(c.meta, params) {
			return
		}
		logger, _ := rawjson.String(rawjson.Get(params, "logger"))
		params = rawjson.Set(params, "logger", rawjson.Quote(strings.TrimSuffix(k.server+"/"+logger, "/")))
	case strings.HasPrefix(m.Method, "notifications/tasks"):
		params = k.prefix.showResult(m.Params)
	}
	to.send(jsonrpc.Request("", m.Method, params))
}

func wantsLog(meta, params []byte) bool {
	wanted := severity(rawjson.Get(meta, transport.MetaLogLevel))
	return wanted >= 0 && severity(rawjson.Get(params, "level")) >= wanted
}

func isInputMethod(method string) bool {
	return method == methodSample || method == methodElicit || method == methodListRoots
}

// hearRequest passes a server's request to a legacy client, under an id that leads the answer back.
func (k *connection) hearRequest(m *jsonrpc.Message, to replier) {
	var answer []byte
	switch {
	case m.Method == methodPing:
		answer = jsonrpc.Result(m.ID, []byte("{}"))
	case !isInputMethod(m.Method):
		answer = jsonrpc.Failure(m.ID, jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "method not found"))
	case k.routing.shared():
		answer = jsonrpc.Failure(m.ID, jsonrpc.Errorf(codeUnavailable, "Toolward: this client can be asked only during a call, and it is not known which call this request belongs to."))
	default:
		params := k.showRequest(m.Method, m.Params)
		if token := rawjson.Get(params, "_meta", "progressToken"); token != nil {
			params = rawjson.SetPath(params, k.showID(token), "_meta", "progressToken")
		}
		to.send(jsonrpc.Request(jsonrpc.ID(k.showID([]byte(m.ID))), m.Method, params))
		return
	}
	go k.tell(k.session.lastToken(), answer)
}

// showRequest names the server in a question, since the client knows only of Toolward.
func (k *connection) showRequest(method string, params []byte) []byte {
	if method == methodElicit {
		params = editString(params, func(message string) string { return k.server + ": " + message }, "message")
	}
	return k.prefix.showTask(params)
}

// showID makes an id or a progress token of the server's distinct from those of all other connections.
func (k *connection) showID(id []byte) []byte { return rawjson.Quote(k.label + " " + string(id)) }

// asker reverses showID. The connection is nil if it has ended.
func (r *routing) asker(shown jsonrpc.ID) (*connection, jsonrpc.ID) {
	text, _ := rawjson.String([]byte(shown))
	label, id, _ := strings.Cut(text, " ")
	// The client could have put anything there, so it must be an id and no more.
	if m, err := jsonrpc.Parse(jsonrpc.Result(jsonrpc.ID(id), []byte("{}"))); err != nil || string(m.ID) != id || r.shared() {
		return nil, ""
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.links {
		l.mu.Lock()
		k := l.conn
		l.mu.Unlock()
		if k != nil && k.label == label {
			return k, jsonrpc.ID(id)
		}
	}
	return nil, ""
}

// passAnswer gives a client's response to the server that asked.
func (r *routing) passAnswer(from origin, shown jsonrpc.ID, response []byte) {
	if k, id := r.asker(shown); k != nil {
		k.tell(from.token, k.prefix.restoreTask(rawjson.Set(response, "id", []byte(id))))
	}
}
