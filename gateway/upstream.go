package gateway

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// notifyTimeout bounds the delivery of a message that gets no response.
const notifyTimeout = 30 * time.Second

// A server is a Target, with what all sessions know of it.
type server struct {
	Target
	local       bool // it is a child process
	log         *slog.Logger
	definitions definitions
	tickets     tickets
	tasks       recent // by their ids
	links       recent // resources that tools have linked to
}

// An upstream is one session's connection to a server. It numbers the requests that it sends, whatever ids the client gave them.
type upstream struct {
	*server
	session *session
	tools   toolCache
	closed  atomic.Bool // nothing more is to be sent

	answered []*call // the responses since a child's pipe was last idle; only its reader uses them

	dialing sync.Once
	conn    transport.Conn
	dialErr error

	mu    sync.Mutex
	calls map[int64]*call // that await a response, by number
	last  int64
}

func newUpstream(to *server, of *session) *upstream {
	return &upstream{server: to, session: of, calls: map[int64]*call{}}
}

// connect returns the connection, which is made on first use.
func (u *upstream) connect() (transport.Conn, error) {
	u.dialing.Do(func() {
		h := transport.Handler{
			Message: u.receive,
			Failed:  func(id jsonrpc.ID, err error) { u.find(id).fail(err) },
			Closed:  func(err error) { u.flush(); u.session.close(err) },
			Idle:    u.flush,
			Renewed: u.tools.void,
			Log:     u.log,
			Streaming: func(id jsonrpc.ID, cue transport.Cue) {
				if c := u.find(id); c != nil {
					c.reply.begin(cue)
				}
			},
		}
		if u.session.front == overStdio && u.local {
			h.Message = func(in transport.Incoming) { u.session.output.hold(); u.receive(in) }
			h.Idle = func() { u.flush(); u.session.output.release() }
		}
		if u.conn, u.dialErr = u.Upstream.Dial(h); u.dialErr != nil {
			u.dialErr = fmt.Errorf("%w: %w", transport.ErrNotSent, u.dialErr)
		}
	})
	return u.conn, u.dialErr
}

// disconnect returns once a child process is gone. No connection is made after it.
func (u *upstream) disconnect() {
	u.dialing.Do(func() { u.dialErr = transport.ErrNotSent })
	if u.conn != nil {
		u.conn.Close()
	}
}

// forward hands each upstream its calls, in order.
func (s *session) forward(calls []*call) {
	for len(calls) > 0 {
		u, n := calls[0].upstream, 1
		for n < len(calls) && calls[n].upstream == u {
			n++
		}
		u.send(calls[:n])
		calls = calls[n:]
	}
}

// send forwards calls that have been admitted. Over a pipe they take one write.
func (u *upstream) send(calls []*call) {
	conn, err := u.connect()
	calls = onward(calls, u.number)
	if pipe, ok := conn.(transport.Pipe); ok {
		messages := make([]*transport.Outgoing, len(calls))
		for i, c := range calls {
			messages[i] = c.outgoing()
		}
		err = pipe.SendAll(messages)
	} else if err == nil {
		for _, c := range calls {
			if c.inline {
				c.exchange(conn)
			} else {
				go c.exchange(conn)
			}
		}
	}
	if err != nil {
		for _, c := range calls {
			c.fail(err)
		}
	}
}

// number counts a call as sent. If it is no longer wanted, it gives back its charges instead and reports false.
func (u *upstream) number(c *call) (wanted bool) {
	u.mu.Lock()
	u.last++
	c.number, c.sentAt = u.last, time.Now()
	if wanted = !u.closed.Load() && c.phase.CompareAndSwap(unsent, sent); wanted {
		u.calls[c.number] = c
	}
	u.mu.Unlock()
	if !wanted {
		c.settle(audit.NotSent)
	}
	return wanted
}

func (u *upstream) forget(c *call) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.calls, c.number)
}

// find returns the call that the server knows by id, or nil.
func (u *upstream) find(id jsonrpc.ID) *call {
	n, ok := id.Int()
	if !ok {
		return nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.calls[n]
}

// awaited returns the calls that the server has yet to answer.
func (u *upstream) awaited() []*call {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Collect(maps.Values(u.calls))
}

func (c *call) exchange(conn transport.Conn) {
	if err := conn.Send(c.ctx, c.outgoing()); err != nil {
		c.fail(err)
	}
}

// outgoing is the message that was judged, under the gateway's id.
func (c *call) outgoing() *transport.Outgoing {
	id := jsonrpc.IntID(c.number)
	out := &transport.Outgoing{Data: c.WithID(id), ID: id, Method: c.Method, Version: c.revision, Name: c.name, Header: c.mirrors}
	if out.Header == nil {
		out.Header = c.passedHeaders()
	}
	if c.upstream.mixesClients() && c.progressToken != "" {
		out.Data = rawjson.SetPath(out.Data, []byte(id), "params", "_meta", "progressToken")
	}
	return out
}

// mixesClients reports whether the messages for several clients come back on one stream.
// Behind a router they are taken to, so that no server can report progress for another.
func (u *upstream) mixesClients() bool {
	return u.session.front == httpSessionless && u.local || u.session.front == routed
}

// notify sends a message that gets no response.
func (u *upstream) notify(out *transport.Outgoing) {
	ctx, cancel := context.WithTimeout(context.Background(), notifyTimeout)
	defer cancel()
	conn, err := u.connect()
	if err == nil {
		err = conn.Send(ctx, out)
	}
	if err != nil {
		u.log.Warn("could not pass a message to the server", "method", plain.Line(clip(out.Method)), "error", err)
	}
}
