package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
)

const (
	defaultRetry = 100 * time.Millisecond
	maxRetry     = 30 * time.Second
	// maxResumes bounds the attempts in a row that bring no new event.
	maxResumes = 5
)

// A position is how far a stream has been read.
type position struct {
	lastID string
	retry  time.Duration
}

// wait pauses before a reconnection, longer after each that failed. It reports false if ctx ends.
func (p position) wait(ctx context.Context, failures int) bool {
	select {
	case <-time.After(min(cmp.Or(p.retry, defaultRetry)<<min(failures, 10), maxRetry)):
		return true
	case <-ctx.Done():
		return false
	}
}

// follow reads the stream that answers m, resuming it where the server allows that.
// It never sends m again.
func (c *streamableConn) follow(ctx context.Context, resp *http.Response, m *Outgoing, s *remoteSession, h *Handler) error {
	var at position
	if c.readEvents(resp.Body, m.ID, &at, h) {
		return nil
	}
	for failures := 0; m.Version == "" && at.lastID != "" && failures < maxResumes && at.wait(ctx, failures); failures++ {
		before := at.lastID
		body, err := c.openStream(ctx, s, at)
		if StatusOf(err)/100 == 4 {
			return fmt.Errorf("the server's stream broke off and cannot be resumed (HTTP %d)", StatusOf(err))
		} else if err != nil {
			continue
		}
		if c.readEvents(body, m.ID, &at, h) {
			return nil
		} else if at.lastID != before {
			failures = -1
		}
	}
	return cmp.Or(context.Cause(ctx), errors.New("the server closed its stream without a reply"))
}

func (c *streamableConn) openStream(ctx context.Context, s *remoteSession, at position) (io.ReadCloser, error) {
	header := s.header()
	if at.lastID != "" {
		header[HeaderLastEvent] = []string{at.lastID}
	}
	resp, err := c.do(ctx, http.MethodGet, c.url, header, nil)
	if err != nil {
		return nil, err
	}
	if !isEventStream(resp) {
		resp.Body.Close()
		return nil, &StatusError{Status: http.StatusNotAcceptable, Header: resp.Header}
	}
	return resp.Body, nil
}

// readEvents delivers a stream's messages until via is answered or the stream ends, and closes it.
func (c *streamableConn) readEvents(body io.ReadCloser, via jsonrpc.ID, at *position, h *Handler) (answered bool) {
	defer body.Close()
	events := jsonrpc.NewEventReader(body, c.MaxSize)
	events.LastID, events.Retry = at.lastID, at.retry
	for !answered {
		event, err := events.Read()
		*at = position{events.LastID, events.Retry}
		if tooLarge, ok := errors.AsType[*jsonrpc.TooLargeError](err); ok {
			answered = h.lost(tooLarge.Outline, via, tooLarge)
		} else if err != nil {
			return false
		} else if event.IsMessage() {
			answered = h.deliver(event.Data, via, http.StatusOK)
		} else if h.Streaming != nil {
			h.Streaming(via, Cue{Resumable: at.lastID != "", Retry: at.retry})
		}
	}
	// The stream should end here, and reading to its end keeps the connection for reuse.
	defer time.AfterFunc(20*time.Millisecond, func() { body.Close() }).Stop()
	_, _ = io.Copy(io.Discard, body)
	return true
}

// startListening opens the stream of unasked messages. It waits a moment for that,
// so that a notice caused by the very next request is not missed.
func (c *streamableConn) startListening(s *remoteSession) {
	tried := make(chan struct{})
	go c.listen(s, sync.OnceFunc(func() { close(tried) }))
	select {
	case <-tried:
	case <-time.After(250 * time.Millisecond):
	}
}

func (c *streamableConn) listen(s *remoteSession, tried func()) {
	var at position
	for failures := 0; ; failures++ {
		began := time.Now()
		body, err := c.openStream(c.ctx, s, at)
		tried()
		switch status := StatusOf(err); {
		case err == nil:
			c.readEvents(body, "", &at, &c.handler)
		case status == http.StatusBadRequest && at.lastID != "":
			at.lastID = "" // the server no longer has that event
		case status/100 == 4 && status != http.StatusConflict && status != http.StatusTooManyRequests:
			return
		}
		if err == nil && time.Since(began) > time.Second {
			failures = 0
		}
		if !at.wait(c.ctx, failures) || c.session.Load() != s {
			return
		}
	}
}
