// Package transport connects to an MCP server as its client, over stdio, Streamable HTTP or the
// older SSE transport, and carries raw messages both ways. A Conn suits a relay; a Client
// adds calls that wait for their results.
package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// A Dialer opens connections to one server. Child and Remote are Dialers.
type Dialer interface {
	// Dial returns without waiting for the server to say anything.
	Dial(Handler) (Conn, error)
	// Local reports whether the server is a process of ours.
	Local() bool
	// Sessionless reports whether legacy requests can reach the server without a connection of their own.
	Sessionless() bool
}

// A Conn is one connection to a server. It is safe for concurrent use.
type Conn interface {
	// Send sends a message. The response to a request goes to the Handler, before or after Send
	// returns; if Send fails there will be none. Over HTTP, Send lasts as long as the
	// exchange does, and ending ctx breaks that off.
	Send(ctx context.Context, m *Outgoing) error
	// Close ends the connection and waits until a child process is gone. It may be repeated,
	// but not called from the Handler.
	Close() error
}

// A Pipe is a Conn that delivers messages in order and never waits for a response.
type Pipe interface {
	Conn
	// SendAll sends several messages in one write.
	SendAll([]*Outgoing) error
}

// An Outgoing message comes with what HTTP mirrors into headers.
type Outgoing struct {
	Data   []byte
	ID     jsonrpc.ID // set for requests only
	Method string
	// Version is the protocol version in the _meta of a modern request, and empty for a legacy one.
	Version string
	Name    string      // the value for Mcp-Name
	Header  http.Header // more headers, such as Mcp-Param-*
}

// newOutgoing describes a message for sending.
func newOutgoing(m *jsonrpc.Message) *Outgoing {
	out := &Outgoing{Data: m.Raw, Method: m.Method}
	if m.IsRequest() {
		out.ID = m.ID
	}
	out.Version, _ = rawjson.String(rawjson.Get(m.Params, "_meta", MetaVersion))
	if key := NameKey(m.Method); key != "" {
		out.Name, _ = rawjson.String(rawjson.Get(m.Params, key))
	}
	return out
}

// An Incoming message is one from the server.
type Incoming struct {
	*jsonrpc.Message
	Via    jsonrpc.ID // the request whose HTTP response carried it, if any
	Status int        // of that HTTP response
}

// A Cue is what a server has said about resuming a stream.
type Cue struct {
	Resumable bool          // it has given an id to resume from
	Retry     time.Duration // how long to wait before reconnecting
}

// A Handler receives what a server sends. The messages of one stream arrive in order, and the
// next waits until the function returns; those of different streams arrive concurrently.
type Handler struct {
	Message func(Incoming)
	// Failed reports a request that will get no response, although Send did not fail.
	Failed func(jsonrpc.ID, error)
	// Closed reports, once, that a child process has ended.
	Closed func(error)

	// The others are optional.

	// Streaming reports that the response to a request has begun as a stream of events,
	// and then each event in it that holds no message.
	Streaming func(jsonrpc.ID, Cue)
	// Idle reports that a Pipe has delivered all the messages that it has read.
	Idle func()
	// Renewed reports that the server forgot the session, and that a new one has replaced it.
	Renewed func()
	// Log takes notes of what was skipped.
	Log *slog.Logger
}

// deliver passes on the message, or the batch, in data. It reports whether that answered via.
func (h *Handler) deliver(data []byte, via jsonrpc.ID, status int) (answered bool) {
	elements, isBatch := jsonrpc.SplitBatch(data)
	if !isBatch {
		elements = [][]byte{data}
	}
	for _, element := range elements {
		m, err := jsonrpc.ParseLenient(element)
		if err != nil {
			h.log().Warn("skipped server output that is not a message", "text", excerpt(element))
			if bytes.Contains(element, []byte(`"jsonrpc"`)) {
				answered = h.lost(jsonrpc.Salvage(element), via, fmt.Errorf("the server's reply is malformed: %w", err)) || answered
			}
			continue
		}
		answered = answered || m.IsResponse() && via != "" && m.ID.Answers(via)
		h.Message(Incoming{m, via, status})
	}
	return answered
}

// lost fails the request that an unusable message was meant to answer, and reports whether that is via.
func (h *Handler) lost(o jsonrpc.Outline, via jsonrpc.ID, err error) bool {
	id := cmp.Or(o.ID, via)
	if o.Method != "" || id == "" {
		h.log().Warn("dropped a message from the server", "method", excerpt([]byte(o.Method)), "error", err)
		return false
	}
	h.Failed(id, err)
	return via != "" && id.Answers(via)
}

func (h *Handler) log() *slog.Logger { return cmp.Or(h.Log, slog.New(slog.DiscardHandler)) }

func excerpt(data []byte) string {
	return plain.Clip(plain.Line(string(data[:min(len(data), 1024)])), 200)
}

// ErrNotSent is wrapped by the errors after which it is certain that the server got nothing.
var ErrNotSent = errors.New("the server cannot be reached")

func notSent(err error) error { return fmt.Errorf("%w: %w", ErrNotSent, err) }

var errClosed = errors.New("the connection is closed")

// A StatusError is an HTTP response that is neither a success nor a JSON-RPC error.
// A 401 or 403 is always one.
type StatusError struct {
	Status int
	Header http.Header
	Body   []byte // at most 64 KiB of it
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("the server answered HTTP %d %s", e.Status, http.StatusText(e.Status))
}
