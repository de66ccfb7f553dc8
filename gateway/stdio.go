package gateway

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
)

const (
	// maxGathered is how many lines that have already arrived are admitted in one write.
	maxGathered = 128
	// lastAnswersWait is how long requests get once the input has ended. A client that
	// pipes them in has ended it before the server has even started.
	lastAnswersWait = 30 * time.Second
	// handshakeWait is how long a request that is sent right behind initialize waits for its result.
	handshakeWait = 10 * time.Second
)

// ServeStdio serves one client until its input ends and its requests are answered, or until ctx
// ends, which are no errors, or until the session ends for another reason, such as the server's exit.
// If ctx ends before the input, requests may still be in flight: Shutdown lets them finish.
func (g *Gateway) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	caller, err := g.config.Authenticate(ctx, "")
	if err != nil {
		return err
	}
	w := &stdioWriter{out: bufio.NewWriterSize(out, 64<<10)}
	s, err := g.session(sessionKey{caller.owner(), newLabel()}, origin{Caller: caller, front: overStdio}, func(s *session) { s.unasked, s.output = w, w })
	if err != nil {
		return err
	}
	for _, u := range s.upstreams {
		if _, err := u.connect(); err != nil {
			s.close(err)
			return err
		}
	}
	ended := make(chan error, 1)
	go func() { ended <- s.readStdio(caller, jsonrpc.NewLineReader(in, g.config.MaxSize)) }()
	select {
	case err := <-ended:
		return errors.Join(err, s.answerLast(ctx))
	case <-s.done:
		return s.ended
	case <-ctx.Done():
		return nil
	}
}

// answerLast ends a session whose input has ended. It is an error if the server's exit cost an answer.
func (s *session) answerLast(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lastAnswersWait)
	defer cancel()
	s.drain(ctx)
	s.close(errInputEnded)
	if exit := s.fatalExit.Load(); exit != nil {
		return exit
	}
	return nil
}

func (s *session) readStdio(caller Caller, lines *jsonrpc.LineReader) error {
	var arrivals []arrival
	var opening chan struct{} // closed once initialize is answered; nil unless that is still to be waited for
	for {
		line, err := lines.Read()
		if opening != nil && err == nil && awaitsHandshake(line) {
			select {
			case <-opening:
			case <-time.After(handshakeWait):
			}
			opening = nil
		}
		if tooLarge, ok := errors.AsType[*jsonrpc.TooLargeError](err); ok {
			arrivals = append(arrivals, arrival{outline: tooLarge.Outline, err: tooLarge, reply: s.output})
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read from the client: %w", err)
		} else if len(bytes.TrimSpace(line)) > 0 {
			arrivals = append(arrivals, s.split(line, s.output)...)
		}
		if last := len(arrivals) - 1; last >= 0 && arrivals[last].outline.Method == methodInitialize {
			opening = make(chan struct{})
			arrivals[last].reply = watched{arrivals[last].reply, opening}
		} else if lines.Ready() && len(arrivals) < maxGathered {
			continue
		}
		current, err := s.gateway.config.Authenticate(context.Background(), "")
		if err != nil { // with no policy, everything that is judged is denied
			s.gateway.config.Log.Error("could not check the grant", "error", err)
			current = Caller{Organization: caller.Organization, Grant: caller.Grant}
		}
		s.receive(origin{Caller: current, front: overStdio}, arrivals, false)
		clear(arrivals)
		arrivals = arrivals[:0]
	}
}

// awaitsHandshake reports whether a line is a request or a batch. Their treatment depends on the
// handshake, and neither their denial nor the gateway's own tools/list may overtake it.
func awaitsHandshake(line []byte) bool {
	o := jsonrpc.Salvage(line)
	return !o.IsResponse() && !strings.HasPrefix(o.Method, "notifications/")
}

// A watched replier tells when its request has been answered.
type watched struct {
	replier
	answered chan<- struct{}
}

func (w watched) finish(response []byte, status int) {
	w.replier.finish(response, status)
	close(w.answered)
}

// A stdioWriter writes messages as lines. A client that has gone is noticed by the end of its input.
type stdioWriter struct {
	mu   sync.Mutex
	out  *bufio.Writer
	held bool
}

func (w *stdioWriter) begin(transport.Cue) {}

func (w *stdioWriter) finish(response []byte, _ int) { w.send(response) }

func (w *stdioWriter) send(message []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if message != nil {
		_, _ = w.out.Write(message)
		_ = w.out.WriteByte('\n')
	}
	if !w.held {
		_ = w.out.Flush()
	}
}

// hold gathers messages until release, so that a burst from the server costs one write.
func (w *stdioWriter) hold() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = true
}

func (w *stdioWriter) release() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = false
	_ = w.out.Flush()
}
