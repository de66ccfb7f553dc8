package gateway

import (
	"cmp"
	"net/http"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// takeResponse claims c for the server's response, and reports false if something else has ended it. c may be nil.
func (c *call) takeResponse(in transport.Incoming) bool {
	if _, ok := c.claim(); !ok {
		return false
	}
	c.response, c.status, c.outcome = in.WithID(c.ID), http.StatusOK, audit.ProtocolError
	if in.Error == nil {
		c.result, c.outcome = in.Result, c.noteResult(in.Result)
	} else if c.session.front == httpSessionless { // in a session, a client would take a 404 for the session's end
		c.status = cmp.Or(in.Status, statusFor(rpcError(in.Err())))
	}
	if in.Error != nil && c.entry != nil {
		c.entry.Request.ErrorCode = rpcError(in.Err()).Code
	}
	return true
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
func (c *call) noteResult(result []byte) audit.Outcome {
	if c.entry == nil {
		return audit.Succeeded
	}
	c.noteLinks(result)
	var kind, isError, task, taskID []byte
	// Where these are ambiguous the call earns no ticket and no task, which is the safe side.
	if rawjson.Pick(result, rawjson.Into("resultType", &kind), rawjson.Into("isError", &isError),
		rawjson.Into("task", &task), rawjson.Into("taskId", &taskID)) != nil {
		return audit.Succeeded
	}
	resultType, _ := rawjson.String(kind)
	if resultType != "task" || taskID == nil {
		taskID = rawjson.Get(task, "taskId")
	}
	if id, ok := rawjson.String(taskID); ok {
		c.upstream.tasks.add(c.owner(), id)
		return audit.TaskStarted
	}
	switch {
	case resultType == "input_required":
		c.issueTicket(rawjson.Get(result, "requestState"))
		return audit.InputRequired
	case string(isError) == "true":
		return audit.ToolError
	}
	return audit.Succeeded
}

// A resultReader returns a result as the client is to see it. An error takes the result's place.
type resultReader func(c *call, result []byte) ([]byte, error)

// readerOf returns what reads the results of a method, or nil if they pass unread.
func readerOf(method string) resultReader {
	switch method {
	case methodInitialize:
		return (*call).readHandshake
	case methodDiscover:
		return (*call).reviewInstructions
	case methodListen:
		return (*call).restoreSubscription
	case methodListTools:
		return (*call).filterTools
	case methodListResources, methodListTemplates, methodListPrompts:
		return (*call).filterTexts
	case methodListTasks:
		return (*call).filterTasks
	}
	return nil
}

// readResult passes a result through its reader. A reader may be slow, so it gets a goroutine of its own,
// and the server's other messages go by meanwhile. Only the handshake has to reach the client before those.
func (c *call) readResult() (goesOn bool) {
	reader := readerOf(c.Method)
	if reader == nil || c.result == nil || c.internal {
		return true
	}
	rewrite := func() {
		if result, err := reader(c, c.result); err != nil {
			c.response = jsonrpc.Failure(c.ID, rpcError(err))
		} else {
			c.response = rawjson.Set(c.response, "result", result)
		}
	}
	if c.Method != methodInitialize && c.session.spawn(func() { rewrite(); c.session.advance(read, c) }) {
		return false
	}
	rewrite()
	return true
}

// restoreSubscription puts the client's id in the result that ends a subscription.
func (c *call) restoreSubscription(result []byte) ([]byte, error) {
	if rawjson.Get(result, "_meta", transport.MetaSubscription) == nil {
		return result, nil
	}
	return rawjson.SetPath(result, []byte(c.ID), "_meta", transport.MetaSubscription), nil
}

// deliver records the outcome, and sends the response.
func (c *call) deliver() {
	c.settle(c.outcome)
	c.finish(c.response, c.status)
}
