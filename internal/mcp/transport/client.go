package transport

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
)

// A Client makes calls on one connection. It answers the server's pings, turns its other requests
// down and ignores its notifications. The handshake, if any, is the caller's to make.
type Client struct {
	conn    Conn
	ready   chan struct{} // closed once conn is set
	ctx     context.Context
	cancel  context.CancelCauseFunc
	lastID  atomic.Int64
	waiting sync.Map      // from an int64 id to a chan outcome
	answers chan struct{} // bounds the answers to the server that are under way
}

type outcome struct {
	result []byte
	err    error
}

// Connect dials a server. The log may be nil.
func Connect(d Dialer, log *slog.Logger) (*Client, error) {
	c := &Client{ready: make(chan struct{}), answers: make(chan struct{}, 16)}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	var err error
	c.conn, err = d.Dial(Handler{
		Message: c.receive,
		Failed:  func(id jsonrpc.ID, err error) { c.settle(id, outcome{err: err}) },
		Closed:  c.cancel,
		Log:     log,
	})
	if err != nil {
		return nil, err
	}
	close(c.ready)
	return c, nil
}

// Call sends a request and returns its raw result. Params may be nil; if their _meta has a protocol
// version, the request gets the modern headers. Errors worth telling apart are *jsonrpc.Error,
// *StatusError, *ExitError, *jsonrpc.TooLargeError and ErrNotSent. The connection outlives a call
// that is given up.
func (c *Client) Call(ctx context.Context, method string, params []byte) ([]byte, error) {
	n := c.lastID.Add(1)
	id, done := jsonrpc.IntID(n), make(chan outcome, 1)
	c.waiting.Store(n, done)
	defer c.waiting.Delete(n)
	go func() {
		if err := c.send(ctx, jsonrpc.Request(id, method, params)); err != nil {
			c.settle(id, outcome{err: err})
		}
	}()
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-c.ctx.Done():
		if len(done) > 0 {
			o := <-done
			return o.result, o.err
		}
		return nil, context.Cause(c.ctx)
	}
}

// Notify sends a notification. Params may be nil.
func (c *Client) Notify(ctx context.Context, method string, params []byte) error {
	sent := make(chan error, 1)
	go func() { sent <- c.send(ctx, jsonrpc.Request("", method, params)) }()
	select {
	case err := <-sent:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Close ends the connection, and waits until a child process is gone.
func (c *Client) Close() error {
	c.cancel(errClosed)
	return c.conn.Close()
}

func (c *Client) send(ctx context.Context, data []byte) error {
	m, err := jsonrpc.Parse(data)
	if err != nil {
		return notSent(err)
	}
	<-c.ready
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	return c.conn.Send(ctx, newOutgoing(m))
}

func (c *Client) receive(in Incoming) {
	if in.IsResponse() {
		c.settle(in.ID, outcome{in.Result, in.Err()})
		return
	} else if !in.IsRequest() {
		return
	}
	answer := jsonrpc.Failure(in.ID, jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "method not found"))
	if in.Method == "ping" {
		answer = jsonrpc.Result(in.ID, []byte("{}"))
	}
	select {
	case c.answers <- struct{}{}:
		go func() {
			_ = c.send(c.ctx, answer) // a broken connection shows in the calls
			<-c.answers
		}()
	default:
	}
}

func (c *Client) settle(id jsonrpc.ID, o outcome) {
	n, _ := id.Int()
	if done, ok := c.waiting.LoadAndDelete(n); ok {
		done.(chan outcome) <- o
	}
}
