package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
)

const sseConnectTimeout = 10 * time.Second

// An sseConn speaks the transport of 2024-11-05, in which a session lasts as long as one GET
// stream. When that ends, the next message opens another and repeats the handshake.
type sseConn struct {
	*endpoint
	mu        sync.Mutex
	stream    *sseStream
	handshake *Outgoing
}

type sseStream struct {
	post    *url.URL
	ctx     context.Context // ends with the stream
	cancel  context.CancelFunc
	waiting sync.Map // from a request's jsonrpc.ID to a channel that its response closes
}

func (c *sseConn) Send(ctx context.Context, m *Outgoing) error {
	stream, err := c.connect(ctx)
	if err != nil {
		return notSent(err)
	}
	if m.Method == "initialize" {
		c.mu.Lock()
		c.handshake = m
		c.mu.Unlock()
	}
	return c.exchange(ctx, stream, m)
}

func (c *sseConn) exchange(ctx context.Context, stream *sseStream, m *Outgoing) error {
	answered := make(chan struct{})
	if m.ID != "" {
		stream.waiting.Store(waitKey(m.ID), answered)
		defer stream.waiting.Delete(waitKey(m.ID))
	}
	resp, err := c.do(ctx, http.MethodPost, stream.post, http.Header{}, m.Data)
	if err != nil {
		return err
	}
	_, _ = io.CopyN(io.Discard, resp.Body, 4<<10) // only to keep the connection
	resp.Body.Close()
	if m.ID == "" {
		return nil
	}
	select {
	case <-answered:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-stream.ctx.Done():
		if _, unanswered := stream.waiting.Load(waitKey(m.ID)); unanswered {
			return errors.New("the server closed its stream without a reply")
		}
		return nil
	}
}

func waitKey(id jsonrpc.ID) jsonrpc.ID {
	if n, ok := id.Int(); ok {
		return jsonrpc.IntID(n)
	}
	return id.Key()
}

func (s *sseStream) answer(id jsonrpc.ID) {
	if answered, ok := s.waiting.LoadAndDelete(waitKey(id)); ok {
		close(answered.(chan struct{}))
	}
}

// connect returns the open stream, opening one if need be.
func (c *sseConn) connect(ctx context.Context) (*sseStream, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stream != nil && c.stream.ctx.Err() == nil {
		return c.stream, nil
	}
	ctx, cancel := context.WithTimeout(ctx, sseConnectTimeout)
	defer cancel()
	stream := new(sseStream)
	stream.ctx, stream.cancel = context.WithCancel(c.ctx)
	defer context.AfterFunc(ctx, stream.cancel)()
	err := c.open(stream)
	if err == nil && c.handshake != nil {
		err = c.renew(ctx, stream)
	}
	if err != nil {
		stream.cancel()
		return nil, err
	}
	c.stream = stream
	return stream, nil
}

func (c *sseConn) open(stream *sseStream) error {
	resp, err := c.do(stream.ctx, http.MethodGet, c.url, http.Header{}, nil)
	if err != nil {
		return err
	}
	context.AfterFunc(stream.ctx, func() { resp.Body.Close() })
	events := jsonrpc.NewEventReader(resp.Body, c.MaxSize)
	if !isEventStream(resp) {
		return errors.New("the server did not answer with a stream of events")
	}
	first, err := events.Read()
	for err == nil && len(first.Data) == 0 {
		first, err = events.Read()
	}
	if err != nil || first.Name != "endpoint" {
		return errors.New("the server's stream did not begin by naming an endpoint")
	}
	stream.post, err = c.url.Parse(strings.TrimSpace(string(first.Data)))
	if err != nil || !sameOrigin(stream.post, c.url) {
		return errors.New("the server named an endpoint on another origin")
	}
	go c.read(stream, events)
	return nil
}

func (c *sseConn) renew(ctx context.Context, stream *sseStream) error {
	for _, m := range []*Outgoing{renewal(c.handshake), initialized} {
		if err := c.exchange(ctx, stream, m); err != nil {
			return fmt.Errorf("repeat the handshake: %w", err)
		}
	}
	if c.handler.Renewed != nil {
		c.handler.Renewed()
	}
	return nil
}

func (c *sseConn) read(stream *sseStream, events *jsonrpc.EventReader) {
	defer stream.cancel()
	h := c.handler
	h.Message = func(in Incoming) {
		if in.ID != renewalID {
			c.handler.Message(in)
		}
		if in.IsResponse() {
			stream.answer(in.ID)
		}
	}
	h.Failed = func(id jsonrpc.ID, err error) {
		c.handler.Failed(id, err)
		stream.answer(id)
	}
	for {
		event, err := events.Read()
		if tooLarge, ok := errors.AsType[*jsonrpc.TooLargeError](err); ok {
			h.lost(tooLarge.Outline, "", tooLarge)
		} else if err != nil {
			return
		} else if event.IsMessage() {
			h.deliver(event.Data, "", 0)
		}
	}
}

func (c *sseConn) Close() error {
	c.cancel()
	return nil
}
