package transport

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// A streamableConn speaks Streamable HTTP, of either era.
type streamableConn struct {
	*endpoint
	session  atomic.Pointer[remoteSession]
	fallback atomic.Pointer[sseConn]
	renewing sync.Mutex
	closing  sync.Once
}

// A remoteSession is the outcome of a handshake. Before one, and without one, it is empty.
type remoteSession struct {
	id, version string
	handshake   *Outgoing
	listening   sync.Once
}

func (s *remoteSession) header() http.Header {
	h := make(http.Header, 6)
	if s.id != "" {
		h[HeaderSession] = []string{s.id}
	}
	if s.version != "" {
		h[HeaderVersion] = []string{s.version}
	}
	return h
}

func newStreamableConn(e *endpoint) *streamableConn {
	c := &streamableConn{endpoint: e}
	c.session.Store(new(remoteSession))
	return c
}

func (c *streamableConn) Send(ctx context.Context, m *Outgoing) error {
	if old := c.fallback.Load(); old != nil {
		return old.Send(ctx, m)
	}
	if c.ctx.Err() != nil {
		return notSent(errClosed)
	}
	var err error
	if m.Method == "initialize" && m.Version == "" {
		err = c.initialize(ctx, m)
	} else {
		err = c.sendInSession(ctx, m)
	}
	if reply := rejection(err); reply != nil && m.ID != "" {
		reply.Raw, reply.ID = reply.WithID(m.ID), m.ID
		c.handler.Message(Incoming{reply, m.ID, StatusOf(err)})
		return nil
	}
	return err
}

func (c *streamableConn) initialize(ctx context.Context, m *Outgoing) error {
	err := c.handshake(ctx, m, c.handler, c.session.Store)
	status := StatusOf(err)
	if c.Protocol != Auto || status != http.StatusBadRequest && status != http.StatusNotFound && status != http.StatusMethodNotAllowed {
		return err
	}
	if reply := rejection(err); reply != nil && reply.ID.Answers(m.ID) {
		return err
	}
	old := &sseConn{endpoint: c.endpoint}
	if _, oldErr := old.connect(ctx); StatusOf(oldErr) == http.StatusUnauthorized {
		return oldErr
	} else if oldErr != nil {
		return err
	}
	c.fallback.Store(old)
	return old.Send(ctx, m)
}

// handshake sends initialize, and gives the session to opened before h hears of the result.
func (c *streamableConn) handshake(ctx context.Context, m *Outgoing, h Handler, opened func(*remoteSession)) error {
	resp, err := c.post(ctx, m, new(remoteSession))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	id, next := resp.Header.Get(HeaderSession), h.Message
	h.Message = func(in Incoming) {
		if in.Result != nil && in.ID.Answers(m.ID) {
			version, _ := rawjson.String(rawjson.Get(in.Result, "protocolVersion"))
			opened(&remoteSession{id: id, version: version, handshake: m})
		}
		next(in)
	}
	return c.receive(ctx, resp, m, &remoteSession{id: id}, &h)
}

func (c *streamableConn) sendInSession(ctx context.Context, m *Outgoing) error {
	s := c.session.Load()
	err := c.exchange(ctx, m, s)
	// A 404 for the session is the one failure that shows that the request did not run.
	if s.id == "" || m.ID == "" || StatusOf(err) != http.StatusNotFound {
		return err
	}
	if reply := rejection(err); reply != nil && string(rawjson.Get(reply.Error, "code")) == "-32601" {
		return err
	}
	if s, err = c.renew(ctx, s); err != nil {
		return fmt.Errorf("%w: it forgot the session, and a new handshake failed: %s", ErrNotSent, err.Error())
	}
	return c.exchange(ctx, m, s)
}

// renew replaces a forgotten session, once however many requests found it gone.
func (c *streamableConn) renew(ctx context.Context, forgotten *remoteSession) (*remoteSession, error) {
	c.renewing.Lock()
	defer c.renewing.Unlock()
	if s := c.session.Load(); s != forgotten {
		return s, nil
	}
	var s *remoteSession
	ignore := Handler{Message: func(Incoming) {}, Failed: func(jsonrpc.ID, error) {}}
	if err := c.handshake(ctx, renewal(forgotten.handshake), ignore, func(opened *remoteSession) { s = opened }); err != nil {
		return nil, err
	} else if s == nil {
		return nil, errors.New("the server refused it")
	}
	if err := c.exchange(ctx, initialized, s); err != nil {
		return nil, err
	}
	c.session.Store(s)
	if c.handler.Renewed != nil {
		c.handler.Renewed()
	}
	return s, nil
}

func (c *streamableConn) exchange(ctx context.Context, m *Outgoing, s *remoteSession) error {
	resp, err := c.post(ctx, m, s)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if m.Method == initialized.Method && c.Listen && s.handshake != nil {
		s.listening.Do(func() { c.startListening(s) })
	}
	if m.ID == "" {
		return nil
	}
	return c.receive(ctx, resp, m, s, &c.handler)
}

func (c *streamableConn) post(ctx context.Context, m *Outgoing, s *remoteSession) (*http.Response, error) {
	header := s.header()
	if m.Version != "" {
		header[HeaderVersion], header[HeaderMethod] = []string{m.Version}, []string{m.Method}
		if NameKey(m.Method) != "" {
			header[HeaderName] = []string{EncodeHeader(m.Name)}
		}
	}
	maps.Copy(header, m.Header)
	return c.do(ctx, http.MethodPost, c.url, header, m.Data)
}

// receive reads the response to the request m.
func (c *streamableConn) receive(ctx context.Context, resp *http.Response, m *Outgoing, s *remoteSession, h *Handler) error {
	if isEventStream(resp) {
		if h.Streaming != nil {
			h.Streaming(m.ID, Cue{})
		}
		return c.follow(ctx, resp, m, s, h)
	}
	data, err := jsonrpc.ReadBody(resp.Body, resp.ContentLength, c.MaxSize)
	if err != nil {
		return fmt.Errorf("read the server's reply: %w", err)
	}
	if len(data) == 0 || !h.deliver(data, m.ID, resp.StatusCode) {
		return fmt.Errorf("the server answered HTTP %d without a JSON-RPC reply to the request", resp.StatusCode)
	}
	return nil
}

// Close also asks the server to end the session, which it is free to refuse.
func (c *streamableConn) Close() error {
	c.closing.Do(func() {
		c.cancel()
		if s := c.session.Load(); s.id != "" {
			ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
			defer cancel()
			if resp, err := c.do(ctx, http.MethodDelete, c.url, s.header(), nil); err == nil {
				resp.Body.Close()
			}
		}
	})
	return nil
}
