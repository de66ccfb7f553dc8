package gateway

import (
	"net/http"
	"strings"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/plain"
)

// fromServer is the one way out. A response to nothing that is in flight is dropped,
// so no list can reach a client unfiltered.
func (s *session) fromServer(in transport.Incoming) {
	if in.IsResponse() {
		if in.Error != nil && jsonrpc.IsNull([]byte(in.ID)) {
			s.g.config.Log.Warn("the server reported an error, but not for which request", "error", plain.Line(clip(in.Err().Error())))
		}
		s.respond(s.find(in.ID), in)
		return
	}
	if in.Method == "notifications/tools/list_changed" {
		s.forgetTools()
	}
	if to, message := s.route(in); to != nil {
		to.send(message)
	}
}

func (s *session) streaming(id jsonrpc.ID, cue transport.Cue) {
	if c := s.find(id); c != nil {
		c.reply.begin(cue)
	}
}

func (s *session) respond(c *call, in transport.Incoming) {
	if _, ok := s.claim(c); !ok {
		return
	}
	response, status, outcome := in.WithID(c.ID), http.StatusOK, audit.ProtocolError
	if in.Error != nil {
		status = s.errorStatus(in)
	} else if outcome = s.noteResult(c, in.Result); c.treatment == unjudged || c.Method == methodListen {
		if result, err := s.rewrite(c, in.Result); err != nil {
			response = jsonrpc.Failure(c.ID, rpcError(err))
		} else {
			response = jsonrpc.Set(response, "result", result)
		}
	}
	s.settle(c, outcome)
	c.reply.finish(response, status)
}

// errorStatus is the HTTP status for an error response. In a session that is always 200,
// since a client takes a 404 for the session's end.
func (s *session) errorStatus(in transport.Incoming) int {
	if !s.shared() {
		return http.StatusOK
	} else if in.Status != 0 {
		return in.Status
	}
	return statusFor(rpcError(in.Err()))
}

// statusFor is the HTTP status that the modern revision gives an error.
func statusFor(e *jsonrpc.Error) int {
	switch e.Code {
	case jsonrpc.CodeMethodNotFound:
		return http.StatusNotFound
	case jsonrpc.CodeHeaderMismatch, jsonrpc.CodeMissingCapability, jsonrpc.CodeUnsupportedVersion:
		return http.StatusBadRequest
	}
	return http.StatusOK
}

// noteResult tells what kind of result a call got, and remembers what later requests may refer to.
func (s *session) noteResult(c *call, result []byte) audit.Outcome {
	if c.entry == nil {
		return audit.Succeeded
	}
	var kind, isError, task, taskID []byte
	// Where these are ambiguous the call earns no ticket and no task, which is the safe side.
	if jsonrpc.Pick(result, jsonrpc.Into("resultType", &kind), jsonrpc.Into("isError", &isError),
		jsonrpc.Into("task", &task), jsonrpc.Into("taskId", &taskID)) != nil {
		return audit.Succeeded
	}
	resultType, _ := jsonrpc.String(kind)
	if resultType != "task" || taskID == nil {
		taskID = jsonrpc.Get(task, "taskId")
	}
	if id, ok := jsonrpc.String(taskID); ok {
		s.g.tasks.add(c.owner(), id)
		return audit.TaskStarted
	}
	switch {
	case resultType == "input_required":
		s.issueTicket(c, jsonrpc.Get(result, "requestState"))
		return audit.InputRequired
	case string(isError) == "true":
		return audit.ToolError
	}
	return audit.Succeeded
}

// rewrite returns a result as the client is to see it.
func (s *session) rewrite(c *call, result []byte) ([]byte, error) {
	switch {
	case c.internal:
		return result, nil
	case c.Method == methodInitialize:
		return s.g.reviewInstructions(c.Caller, s.noteHandshake(c, result))
	case c.Method == methodDiscover:
		return s.g.reviewInstructions(c.Caller, result)
	case c.Method == methodListen && jsonrpc.Get(result, "_meta", transport.MetaSubscription) != nil:
		return jsonrpc.SetPath(result, []byte(c.ID), "_meta", transport.MetaSubscription), nil
	}
	return s.filter(c, result)
}

// route finds where a request or notification from the server belongs, and puts the client's ids in it.
func (s *session) route(in transport.Incoming) (replier, []byte) {
	if id := jsonrpc.Get(in.Params, "_meta", transport.MetaSubscription); id != nil {
		c := s.find(jsonrpc.ID(id))
		if c == nil {
			return nil, nil
		}
		return c.reply, jsonrpc.SetPath(in.Raw, []byte(c.ID), "params", "_meta", transport.MetaSubscription)
	}
	switch in.Method {
	case "notifications/cancelled": // in the modern revision, how a server ends a subscription
		if c := s.find(jsonrpc.ID(jsonrpc.Get(in.Params, "requestId"))); c != nil && c.Method == methodListen {
			c.reply.send(jsonrpc.SetPath(in.Raw, []byte(c.ID), "params", "requestId"))
			s.end(c, audit.Cancelled, nil)
			return nil, nil
		}
	case "notifications/progress":
		token := jsonrpc.ID(jsonrpc.Get(in.Params, "progressToken"))
		if s.sharesTokens() {
			if c := s.find(token); c != nil && c.progressToken != "" {
				return c.reply, jsonrpc.SetPath(in.Raw, []byte(c.progressToken), "params", "progressToken")
			}
			return nil, nil
		} else if c := s.withToken(token); c != nil && in.Via == "" {
			return c.reply, in.Raw
		}
	}
	return s.nearestStream(in), in.Raw
}

// withToken returns the call that a progress token belongs to. Over stdio there is no need to know.
func (s *session) withToken(token jsonrpc.ID) *call {
	if s.streams == nil {
		return nil
	}
	key := token.Key()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.calls {
		if !c.sent.IsZero() && c.progressToken != "" && c.progressToken.Key() == key {
			return c
		}
	}
	return nil
}

// nearestStream picks the stream for a message that names no request. An HTTP upstream shows which
// request it belongs to. Otherwise the newest is the best guess, and is sure to have a reader.
func (s *session) nearestStream(in transport.Incoming) replier {
	if c := s.find(in.Via); c != nil && !c.internal {
		return c.reply
	}
	isNews := strings.HasSuffix(in.Method, "/list_changed") || in.Method == "notifications/resources/updated"
	if s.streams == nil || in.Status != 0 || isNews && s.streams.listening() {
		return s.unasked
	}
	var newest *call
	candidates := 0
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.calls {
		if !c.sent.IsZero() && !c.internal && c.Method != methodListen {
			if candidates++; newest == nil || c.number > newest.number {
				newest = c
			}
		}
	}
	// In a shared session, a wrong guess would reach another client.
	if newest == nil || s.shared() && (candidates > 1 || isNews || !s.g.local()) {
		return s.unasked
	}
	return newest.reply
}
