package gateway

import (
	"errors"
	"io"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
)

// The gateway's own JSON-RPC error codes, outside the range that the protocol reserves.
const (
	codeDenied      = -31001
	codeUpstream    = -31002
	codeTimeout     = -31003
	codeLimit       = -31004
	codeUnavailable = -31005
	// CodeAccountNeeded answers a person who has yet to connect their own account to a server.
	CodeAccountNeeded = -31006
)

var (
	errRevoked  = jsonrpc.Errorf(codeDenied, "Toolward: this grant is no longer valid.")
	errShutdown = jsonrpc.Errorf(codeUnavailable, "Toolward: the gateway is shutting down.")
	errEnded    = jsonrpc.Errorf(codeUnavailable, "Toolward: the session has ended.")

	errInputEnded = jsonrpc.Errorf(codeUnavailable, "Toolward: the client closed the gateway's input, and this request was still waiting.")
)

// rpcError words a failure for the client.
func rpcError(err error) *jsonrpc.Error {
	if tooLarge, ok := errors.AsType[*jsonrpc.TooLargeError](err); ok {
		return jsonrpc.Errorf(codeLimit, "Toolward: %v.", tooLarge)
	}
	if e, ok := err.(*jsonrpc.Error); ok { //nolint:errorlint // a wrapped one describes the upstream's message, not the client's
		return e
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return jsonrpc.Errorf(codeUpstream, "Toolward: the server closed the connection before it had answered (%v).", err)
	}
	return jsonrpc.Errorf(codeUpstream, "Toolward: %v.", err)
}

// mayHaveRun adds to an error that repeating the call may do its work twice.
func mayHaveRun(e *jsonrpc.Error) *jsonrpc.Error {
	return &jsonrpc.Error{Code: e.Code, Message: e.Message + " The call had been forwarded, and may have run.", Data: e.Data}
}
