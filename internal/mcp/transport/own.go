package transport

import "github.com/toolward/toolward/internal/mcp/jsonrpc"

// An OwnAnswer is the error of a request that a Conn has answered in the server's place. The server did not run it.
// One of its fields is set.
type OwnAnswer struct {
	Result  []byte
	Failure *jsonrpc.Error
}

func (a *OwnAnswer) Error() string { return "the request was answered without the server" }

func (a *OwnAnswer) Unwrap() error { return ErrNotSent }

// Response returns the answer as the response to a request.
func (a *OwnAnswer) Response(id jsonrpc.ID) []byte {
	if a.Failure != nil {
		return jsonrpc.Failure(id, a.Failure)
	}
	return jsonrpc.Result(id, a.Result)
}
