package gateway

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// A router's client and one of its servers may be of different eras. This file translates between them.

const (
	// parkedPrefix begins the request states that stand for a legacy server's waiting call.
	parkedPrefix = "toolward-input-"
	// codeNoResource is the legacy error for a resource that does not exist.
	codeNoResource = -32002
)

// modernParams adds what a legacy client said once, in its handshake.
func (k *connection) modernParams(params []byte) []byte {
	meta := rawjson.Set(rawjson.Get(params, "_meta"), transport.MetaVersion, rawjson.Quote(transport.Modern))
	capabilities := k.client.capabilities
	if extensions := rawjson.Get(capabilities, "extensions"); extensions != nil {
		capabilities = rawjson.Set(capabilities, "extensions", rawjson.Without(extensions, extensionTasks))
	}
	meta = rawjson.Set(rawjson.Set(meta, transport.MetaCapabilities, capabilities), transport.MetaClientInfo, k.client.infoOrOurs())
	if level := k.routing.level(); level != nil {
		meta = rawjson.Set(meta, transport.MetaLogLevel, level)
	}
	return rawjson.Set(params, "_meta", meta)
}

func legacyParams(params []byte) []byte {
	meta := rawjson.Without(rawjson.Get(params, "_meta"), transport.MetaVersion, transport.MetaCapabilities, transport.MetaClientInfo, transport.MetaLogLevel)
	return rawjson.Set(rawjson.Without(params, "task", "inputResponses", "requestState"), "_meta", meta)
}

// completed adds what a modern result must have. Whatever a router answers depends on who asks.
func completed(method string, result []byte) []byte {
	if rawjson.Get(result, "resultType") == nil {
		result = rawjson.Set(result, "resultType", []byte(`"complete"`))
	}
	if _, isList := routedLists[method]; (isList || method == methodDiscover || method == methodRead) && !needsInput(result) {
		if rawjson.Get(result, "ttlMs") == nil {
			result = rawjson.Set(result, "ttlMs", []byte("0"))
		}
		result = rawjson.Set(result, "cacheScope", []byte(`"private"`))
	}
	return result
}

// legacyResult takes out what legacy clients reject. Their structured content is always an object.
func legacyResult(result []byte) []byte {
	if rawjson.IsObject(rawjson.Get(result, "structuredContent")) {
		return rawjson.Without(result, "resultType")
	}
	return rawjson.Without(result, "resultType", "structuredContent")
}

func legacyTool(tool []byte) []byte {
	if kind, _ := rawjson.String(rawjson.Get(tool, "outputSchema", "type")); kind != "object" {
		return rawjson.Without(tool, "outputSchema")
	}
	return tool
}

func errorIn(era transport.Era, e *jsonrpc.Error) *jsonrpc.Error {
	if era == transport.ModernEra && e.Code == codeNoResource {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: e.Message, Data: e.Data}
	}
	return e
}

// takesInput reports whether a method's result may be input_required.
func takesInput(method string) bool {
	return method == methodCall || method == methodGetPrompt || method == methodRead
}

func needsInput(result []byte) bool {
	kind, _ := rawjson.String(rawjson.Get(result, "resultType"))
	return kind == "input_required"
}

func (k *connection) showInputRequests(result []byte) []byte {
	for key, request := range rawjson.Members(rawjson.Get(result, "inputRequests")) {
		if method, _ := rawjson.String(rawjson.Get(request, "method")); method == methodElicit && rawjson.Get(request, "params") != nil {
			result = rawjson.SetPath(result, k.showRequest(method, rawjson.Get(request, "params")), "inputRequests", key, "params")
		}
	}
	return result
}

// askByRequests puts a modern server's input_required to a legacy client as requests, and repeats the call with the answers.
func (r *relay) askByRequests(result []byte) {
	c, params := r.first, r.params
	if r.rounds++; r.rounds > maxRounds {
		c.reject(jsonrpc.Errorf(codeLimit, "Toolward: the server asked for input more than %d times.", maxRounds))
		return
	}
	for key, request := range rawjson.Members(rawjson.Get(result, "inputRequests")) {
		method, _ := rawjson.String(rawjson.Get(request, "method"))
		answer := c.askClient(method, rawjson.Get(request, "params"))
		if answer == nil {
			c.reject(jsonrpc.Errorf(codeUpstream, "Toolward: the server needs an answer to %.100q, and the client gave none.", method))
			return
		}
		params = rawjson.SetPath(params, answer, "inputResponses", key)
	}
	if state := rawjson.Get(result, "requestState"); state != nil {
		params = rawjson.Set(params, "requestState", state)
	}
	// Time has passed, so the repeat is judged under the policy of this moment.
	var err error
	r.from.token = c.session.lastToken()
	if r.from.Caller, err = r.conn.authenticate(c.ctx, r.from.token); err != nil {
		c.reject(errRevoked)
	} else if _, err := jsonrpc.Parse(jsonrpc.Request(c.ID, c.Method, params)); err != nil { // parts of it are the server's words
		c.reject(rpcError(err))
	} else if c.ctx.Err() == nil {
		r.call(params, true)
	}
}

// askClient returns a legacy client's result for a request, or nil if it gives none in time.
func (c *call) askClient(method string, params []byte) []byte {
	if !isInputMethod(method) {
		return nil
	}
	if mode, _ := rawjson.String(rawjson.Get(params, "mode")); mode == "url" && rawjson.Get(params, "elicitationId") == nil {
		params = rawjson.Set(params, "elicitationId", rawjson.Quote(newLabel()))
	}
	answers, retract := c.put(method, params)
	defer retract()
	select {
	case answer := <-answers:
		return answer
	case <-c.ctx.Done():
	case <-time.After(c.config().Timeout):
	}
	return nil
}

// askByResult puts a legacy server's request to a modern client as input_required, and keeps the server's call waiting
// for the client's retry. It reports false if m is no such request.
func (r *relay) askByResult(m *jsonrpc.Message) bool {
	first := r.first
	if !m.IsRequest() || !isInputMethod(m.Method) || first.era == transport.LegacyEra || !takesInput(first.Method) {
		return false
	}
	r.mu.Lock()
	full := len(r.queued) >= maxHeld
	if !full {
		r.queued = append(r.queued, m)
	}
	r.mu.Unlock()
	r.park()
	return !full
}

// park sends the client away for the input that is queued, unless it is away already.
func (r *relay) park() {
	r.mu.Lock()
	c := r.outer
	if c == nil || r.queued == nil || r.over {
		r.mu.Unlock()
		return
	}
	asked, inner := r.queued, r.inner
	r.outer, r.asked, r.queued, r.parkedAt = nil, asked, nil, time.Now()
	r.mu.Unlock()

	state, routing := parkedPrefix+rand.Text(), r.conn.routing
	routing.mu.Lock()
	room := len(routing.parked) < routing.config().MaxInFlight
	if room {
		routing.parked[state] = r
	}
	routing.mu.Unlock()
	if !room {
		inner.abandon(audit.Cancelled, nil, nil)
		c.reject(mayHaveRun(jsonrpc.Errorf(codeLimit, "Toolward: the limit of %d calls that wait for input has been reached.", routing.config().MaxInFlight)))
		return
	}
	result := fmt.Appendf(nil, `{"resultType":"input_required","requestState":%q}`, state)
	for i, m := range asked {
		request := rawjson.Set(nil, "method", rawjson.Quote(m.Method))
		request = rawjson.Set(request, "params", rawjson.Without(r.conn.showRequest(m.Method, m.Params), "_meta"))
		result = rawjson.SetPath(result, request, "inputRequests", strconv.Itoa(i))
	}
	c.succeed(result)
}

// resumeParked gives a retry's answers to the server that waits for them, and makes the retry wait for that
// call's response. It reports false if c is no such retry.
func (r *routing) resumeParked(c *call) bool {
	if !r.shared() {
		return false
	}
	state, _ := rawjson.String(rawjson.Get(c.Params, "requestState"))
	if !strings.HasPrefix(state, parkedPrefix) {
		return false
	}
	r.mu.Lock()
	parked := r.parked[state]
	same := parked != nil && parked.first.Method == c.Method && parked.first.name == c.name && digest(parked.first.arguments) == digest(c.arguments)
	if same {
		delete(r.parked, state)
	}
	r.mu.Unlock()
	if !same {
		c.reject(jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "invalid params: no such call is waiting for this requestState; it may have expired or been answered"))
		return true
	}
	parked.resume(c)
	return true
}

func (r *relay) resume(c *call) {
	r.mu.Lock()
	asked, inner, over, response := r.asked, r.inner, r.over, r.response
	r.outer, r.asked = c, nil
	r.mu.Unlock()
	if over {
		r.deliver(c, response)
		return
	}
	r.follow(c, inner)
	for i, m := range asked {
		answer := jsonrpc.Failure(m.ID, jsonrpc.Errorf(jsonrpc.CodeInternal, "the client gave no answer"))
		if given := rawjson.Get(c.Params, "inputResponses", strconv.Itoa(i)); rawjson.IsObject(given) {
			answer = jsonrpc.Result(m.ID, given)
		}
		r.conn.tell(c.token, answer)
	}
	r.park()
}

// expire cancels a call whose client has not come back in time, and reports whether it has.
func (r *relay) expire() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	expired := time.Since(r.parkedAt) > ticketLife
	if expired {
		go r.inner.abandon(audit.TimedOut, nil, nil)
	}
	return expired
}
