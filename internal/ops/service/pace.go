package service

import (
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// stride is how many bytes a client must move to be given the whole timeout again.
	stride = 1 << 20
	// chunk is the most that is written under one deadline.
	chunk = 64 << 10

	largeBody      = 4 << 20
	maxLargeBodies = 8 // that are being received at once; others wait
)

// A pace is the time that a client has left. It runs only while the server waits for the client,
// so a stream that is quiet, or a call that waits for approval, may last for ever.
type pace struct {
	timeout, spent time.Duration
}

// step runs one read or write, under a deadline that it sets.
func (p *pace) step(setDeadline func(time.Time) error, move func() (int, error)) (int, error) {
	start := time.Now()
	_ = setDeadline(start.Add(p.timeout - p.spent)) // fails only where there is no connection to hold
	n, err := move()
	earned := time.Duration(float64(p.timeout) * float64(n) / stride)
	p.spent = max(p.spent+time.Since(start)-earned, 0)
	return n, err
}

// paced cuts off a client that stalls, or only trickles, in sending a body or in reading a response.
func paced(next http.Handler, timeout time.Duration) http.Handler {
	large := make(chan struct{}, maxLargeBodies)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		if r.ContentLength != 0 {
			if r.ProtoMajor == 1 { // net/http itself waits for a body that the handler leaves unread
				_ = control.SetReadDeadline(time.Now().Add(timeout))
			}
			r = r.WithContext(r.Context()) // a copy, since net/http looks at the type of the original's body
			body := &pacedBody{ReadCloser: r.Body, pace: pace{timeout: timeout}, request: r, control: control, large: large}
			defer body.release()
			r.Body = body
		}
		next.ServeHTTP(&pacedWriter{ResponseWriter: w, pace: pace{timeout: timeout}, control: control}, r)
		_ = control.SetWriteDeadline(time.Now().Add(2 * timeout)) // for the rest of the body, and then what is still buffered
	})
}

type pacedBody struct {
	io.ReadCloser
	pace
	request *http.Request
	control *http.ResponseController
	large   chan struct{}

	received int
	isLarge  atomic.Bool // it has a place in large
	ended    error
}

func (b *pacedBody) Read(p []byte) (int, error) {
	if b.ended != nil {
		return 0, b.ended
	}
	if b.received > largeBody && !b.isLarge.Load() {
		select {
		case b.large <- struct{}{}:
			b.isLarge.Store(true)
		case <-b.request.Context().Done():
			return 0, b.request.Context().Err()
		}
	}
	n, err := b.step(b.control.SetReadDeadline, func() (int, error) { return b.ReadCloser.Read(p) })
	if b.received, b.ended = b.received+n, err; err != nil {
		b.release()
	}
	// A deadline that passed would cancel a request whose body is whole, and in HTTP/2 end one that nobody is waiting for.
	if errors.Is(err, io.EOF) || b.request.ProtoMajor > 1 {
		_ = b.control.SetReadDeadline(time.Time{})
	}
	return n, err
}

func (b *pacedBody) release() {
	if b.isLarge.Swap(false) {
		<-b.large
	}
}

type pacedWriter struct {
	http.ResponseWriter
	pace
	control *http.ResponseController
	own     bool // the handler has set a deadline, which stands in for the pace
}

func (w *pacedWriter) Write(p []byte) (written int, err error) {
	for first := true; err == nil && (first || written < len(p)); first = false {
		var n int
		n, err = w.send(func() (int, error) { return w.ResponseWriter.Write(p[written:min(written+chunk, len(p))]) })
		written += n
	}
	return written, err
}

func (w *pacedWriter) send(move func() (int, error)) (int, error) {
	if w.own {
		return move()
	}
	n, err := w.step(w.control.SetWriteDeadline, move)
	if err == nil {
		_ = w.control.SetWriteDeadline(time.Time{}) // in HTTP/2 it would end a stream that is only quiet
	}
	return n, err
}

// The methods that an [http.ResponseController] looks for.

func (w *pacedWriter) FlushError() error {
	_, err := w.send(func() (int, error) { return 0, w.control.Flush() })
	return err
}

func (w *pacedWriter) SetWriteDeadline(deadline time.Time) error {
	w.own = !deadline.IsZero()
	return w.control.SetWriteDeadline(deadline)
}

func (w *pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
