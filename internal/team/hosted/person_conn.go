package hosted

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// replayID is that of a client's handshake when it is repeated. The gateway's own ids are numbers.
const replayID jsonrpc.ID = `"toolward-account"`

var errAccountChanged = errors.New("your account was disconnected or connected anew")

// A personalConn outlasts its person's accounts, so that a client need not start again when they connect one.
// It opens a link for the account that they have, repeats the client's handshake there, and answers by itself while they have none.
type personalConn struct {
	*person
	handler transport.Handler
	opening sync.Mutex // held while a link is opened
	ending  sync.WaitGroup

	state     sync.Mutex
	link      *link
	handshake *transport.Outgoing // of a legacy client
	told      string              // the account that the client's lists are of
	lead      string              // the id of the elicitation that the client was last given
	closed    bool
}

// A link is a connection to the server with one account.
type link struct {
	transport.Conn
	owner    *personalConn
	account  string
	replayed chan error

	mu      sync.Mutex
	pending map[jsonrpc.ID]bool
	used    time.Time
	dropped bool
}

func (c *personalConn) Send(ctx context.Context, m *transport.Outgoing) error {
	m, led := c.afterLead(ctx, m)
	s, err := c.standing(ctx)
	if err != nil {
		return err
	}
	c.state.Lock()
	if m.Method == methodInitialize {
		c.handshake, c.told = m, s.account
	}
	l := c.link
	c.state.Unlock()
	switch {
	case m.ID == "" && (l == nil || l.account != s.account):
		return nil // it is about a link that has gone
	case m.ID == "":
		if m.Method == "notifications/cancelled" { // the server need not answer that request
			l.settle(jsonrpc.ID(rawjson.Get(m.Data, "params", "requestId")))
		}
		return l.Send(ctx, m)
	case s.dialer == nil:
		return c.standIn(ctx, m, s, led)
	}
	if l, err = c.linkFor(ctx, s, m); err == nil {
		if err = l.Send(ctx, m); err != nil {
			l.settle(m.ID)
			if m.Method == methodInitialize {
				c.drop(l, err)
			}
		}
	}
	if s.why = c.refusal(err); s.why != "" {
		return c.standIn(ctx, m, s, led)
	}
	return err
}

// linkFor returns a link with the standing's account, on which the request counts as pending.
func (c *personalConn) linkFor(ctx context.Context, s standing, m *transport.Outgoing) (*link, error) {
	c.opening.Lock()
	defer c.opening.Unlock()
	c.state.Lock()
	old, handshake := c.link, c.handshake
	c.state.Unlock()
	if old != nil && old.account == s.account && old.expect(m.ID) {
		return old, nil
	}
	c.drop(old, errAccountChanged)
	l, err := c.open(s)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", transport.ErrNotSent, err)
	}
	if handshake != nil && m.Method != methodInitialize {
		err = l.replay(ctx, handshake)
	}
	if err == nil && !l.expect(m.ID) {
		err = errAccountChanged
	}
	if err != nil {
		c.drop(l, err)
		return nil, fmt.Errorf("%w: %w", transport.ErrNotSent, err)
	}
	l.settle(replayID)
	return l, nil
}

// open returns a link that counts as busy until replayID is settled.
func (c *personalConn) open(s standing) (l *link, err error) {
	l = &link{owner: c, account: s.account, replayed: make(chan error, 1), pending: map[jsonrpc.ID]bool{replayID: true}}
	if c.Local() {
		if err := c.hub.people.makeRoom(l); err != nil {
			return nil, err
		}
	}
	c.state.Lock()
	defer c.state.Unlock()
	if c.closed {
		err = errClosed
	} else {
		l.Conn, err = s.dialer.Dial(l.handler())
	}
	if err != nil {
		c.hub.people.forget(l)
		return nil, err
	}
	c.link = l
	return l, nil
}

// drop ends a link, which may be nil, and fails the requests that wait on it.
func (c *personalConn) drop(l *link, why error) {
	c.state.Lock()
	defer c.state.Unlock()
	if l == nil || c.link != l {
		return
	}
	c.link = nil
	l.mu.Lock()
	pending := l.pending
	l.pending, l.dropped = nil, true
	l.mu.Unlock()
	c.hub.people.forget(l)
	l.endReplay(why)
	c.ending.Go(func() {
		delete(pending, replayID)
		for id := range pending {
			c.handler.Failed(id, why)
		}
		l.Close()
	})
}

// follow ends a link whose account has gone, and tells the client once its person has connected another.
func (c *personalConn) follow(ctx context.Context) {
	c.state.Lock()
	l := c.link
	c.state.Unlock()
	s, err := c.standing(ctx)
	if err != nil {
		return // the next request reads it again
	}
	if l != nil && l.account != s.account {
		c.drop(l, errAccountChanged)
	}
	c.state.Lock()
	news, lead := s.account != "" && s.account != c.told && c.handshake != nil, c.lead
	if c.told = s.account; news {
		c.lead = ""
	}
	c.state.Unlock()
	if news && lead != "" {
		c.say(jsonrpc.Request("", "notifications/elicitation/complete", rawjson.Set(nil, "elicitationId", rawjson.Quote(lead))), "")
	}
	if news {
		c.say(jsonrpc.Request("", "notifications/tools/list_changed", nil), "")
	}
}

func (c *personalConn) Close() error {
	c.hub.people.conns.Delete(c)
	c.state.Lock()
	l := c.link
	c.closed = true
	c.state.Unlock()
	c.drop(l, errClosed)
	c.ending.Wait()
	return nil
}

// handler passes on what the server sends, until the link is dropped.
func (l *link) handler() transport.Handler {
	h, next := l.owner.handler, l.owner.handler
	h.Message = func(in transport.Incoming) {
		switch {
		case !in.IsResponse() && !l.isDropped():
			next.Message(in)
		case !in.IsResponse():
		case in.ID.Answers(replayID):
			l.endReplay(in.Err())
		case l.settle(in.ID):
			next.Message(in)
		}
	}
	h.Failed = func(id jsonrpc.ID, err error) {
		if id.Answers(replayID) {
			l.endReplay(err)
		} else if l.settle(id) {
			next.Failed(id, err)
		}
	}
	h.Closed = func(err error) {
		if l.endReplay(err); !l.isDropped() {
			next.Closed(err)
		}
	}
	return h
}

func (l *link) replay(ctx context.Context, handshake *transport.Outgoing) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	err := l.Send(ctx, &transport.Outgoing{Data: rawjson.Set(handshake.Data, "id", []byte(replayID)), ID: replayID, Method: handshake.Method})
	if err == nil {
		select {
		case err = <-l.replayed:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err != nil {
		return err
	}
	const initialized = "notifications/initialized"
	return l.Send(ctx, &transport.Outgoing{Data: jsonrpc.Request("", initialized, nil), Method: initialized})
}

func (l *link) endReplay(err error) {
	select {
	case l.replayed <- err:
	default:
	}
}

// expect counts a request as pending, unless the link has been dropped.
func (l *link) expect(id jsonrpc.ID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.dropped {
		l.pending[id] = true
	}
	return !l.dropped
}

// settle counts a request as answered, and reports whether the link is still in use.
func (l *link) settle(id jsonrpc.ID) bool {
	if n, ok := id.Int(); ok { // as the gateway wrote it
		id = jsonrpc.IntID(n)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.pending, id)
	l.used = time.Now()
	return !l.dropped
}

func (l *link) isDropped() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.dropped
}

// idleSince returns when the link was last used, or now while a request is pending.
func (l *link) idleSince(now time.Time) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.pending) > 0 {
		return now
	}
	return cmp.Or(l.used, now)
}
