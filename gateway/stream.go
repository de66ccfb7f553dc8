package gateway

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
)

const (
	keepAlivePeriod = 15 * time.Second
	// writeTimeout is how long a client may leave a stream unread, for each megabyte.
	writeTimeout = 30 * time.Second
	// What one stream keeps for a client that resumes. The latest event is kept whatever its size.
	maxKeptEvents = 256
	maxKeptBytes  = 1 << 20
)

// A stream is the HTTP response to one POST, or a session's channel for unasked messages. A response is
// plain JSON unless there is more to send. In a session, events outlive the connection, so that a GET can resume them.
type stream struct {
	session  *session
	jsonOnly bool // the client takes no events in response to this POST

	mu       sync.Mutex
	w        http.ResponseWriter // nil while no request is attached
	released chan struct{}       // closed to let the attached request return
	written  time.Time
	events   bool        // it has become a stream of events
	over     atomic.Bool // it has had its response; read without the lock too

	number    int  // in its session, once it can be resumed
	primed    bool // the client has been given an id ahead of any event
	kept      [][]byte
	keptBytes int
	last      int // the sequence number of the last event kept
	delivered int // and of the last one written
}

func newStream(w http.ResponseWriter, r *http.Request) *stream {
	jsonOnly := r.Header["Accept"] != nil
	for _, accept := range r.Header["Accept"] {
		jsonOnly = jsonOnly && !strings.Contains(accept, "text/") && !strings.Contains(accept, "*/*")
	}
	return &stream{w: w, released: make(chan struct{}), written: time.Now(), jsonOnly: jsonOnly}
}

var contentJSON = []string{"application/json"}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	h := w.Header()
	h["Content-Type"], h["Content-Length"] = contentJSON, []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // nothing can be done for a client that has gone
}

// resumable is the cue for a stream that the gateway begins of its own accord. Other cues are the server's.
var resumable = transport.Cue{Resumable: true}

func (st *stream) begin(cue transport.Cue) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.beginEvents(cue)
}

func (st *stream) beginEvents(cue transport.Cue) {
	if st.over.Load() || st.jsonOnly || st.w == nil {
		return
	}
	if !st.events {
		st.events = true
		if st.session.front == httpSession {
			st.number = st.session.streams.add(st)
		}
		st.writeHeader()
	}
	var hints []byte
	if cue.Retry > 0 {
		hints = fmt.Appendf(nil, "retry: %d\n\n", cue.Retry.Milliseconds())
	}
	// Clients of older revisions choke on an event with no data.
	if cue.Resumable && st.number != 0 && st.session.agreed().version >= transport.LatestLegacy {
		hints, st.primed = jsonrpc.AppendEvent(hints, st.eventID(st.last), nil), true
	}
	st.write(hints)
}

// streaming makes the response a stream of events if it can be one, and reports whether it is.
func (st *stream) streaming() bool {
	if !st.events {
		st.beginEvents(resumable)
	}
	return st.events
}

func (st *stream) writeHeader() {
	h := st.w.Header()
	h.Set("Content-Type", "text/event-stream")
	h.Set("Cache-Control", "no-cache, no-transform")
	h.Set("X-Accel-Buffering", "no")
}

func (st *stream) eventID(sequence int) string {
	return strconv.Itoa(st.number) + "-" + strconv.Itoa(sequence)
}

// send falls back on the session's stream of unasked messages if this one can carry no more.
func (st *stream) send(message []byte) {
	if unasked := st.session.unasked; !st.trySend(message) && unasked != nil && unasked != replier(st) {
		unasked.send(message)
	}
}

func (st *stream) trySend(message []byte) bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	open := st.streaming() && !st.over.Load()
	if open {
		st.emit(message)
	}
	return open
}

func (st *stream) finish(response []byte, status int) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if response == nil && status == http.StatusOK {
		st.streaming() // a cancelled request ends as a stream with no response in it
	}
	switch {
	case st.over.Load():
	case st.events && response != nil && (st.primed || st.last > 0):
		st.emit(response)
	case st.events && response != nil: // the client has no id to resume from, so there is nothing to keep
		st.write(jsonrpc.AppendEvent(nil, "", response))
	case st.events || st.w == nil:
	case response == nil:
		st.w.WriteHeader(http.StatusAccepted)
	case len(response) > 2<<10: // more than net/http buffers, so writing it can block
		unlimit := st.limitWrite(len(response))
		writeJSON(st.w, status, response)
		unlimit()
	default:
		writeJSON(st.w, status, response)
	}
	st.over.Store(true)
	st.written = time.Now()
	st.release()
}

func (st *stream) emit(message []byte) {
	if st.number == 0 {
		st.write(jsonrpc.AppendEvent(nil, "", message))
		return
	}
	st.last++
	event := jsonrpc.AppendEvent(nil, st.eventID(st.last), message)
	st.kept, st.keptBytes = append(st.kept, event), st.keptBytes+len(event)
	for len(st.kept) > maxKeptEvents || len(st.kept) > 1 && st.keptBytes > maxKeptBytes {
		st.keptBytes -= len(st.kept[0])
		st.kept[0], st.kept = nil, st.kept[1:]
	}
	if st.write(event) {
		st.delivered = st.last
	}
}

// write sends bytes at once. It lets the request go if the client cannot take them.
func (st *stream) write(data []byte) bool {
	if st.w == nil {
		return false
	}
	unlimit := st.limitWrite(len(data))
	_, err := st.w.Write(data)
	if err == nil {
		err = http.NewResponseController(st.w).Flush()
	}
	if st.written = time.Now(); err != nil {
		st.release()
		return false
	}
	unlimit()
	return true
}

// limitWrite keeps a client that has stopped reading from blocking its session for ever.
func (st *stream) limitWrite(size int) (unlimit func()) {
	control := http.NewResponseController(st.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout * time.Duration(1+size>>20))) // not every writer has one
	return func() { _ = control.SetWriteDeadline(time.Time{}) }
}

func (st *stream) release() {
	if st.w != nil {
		st.w = nil
		close(st.released)
	}
}

// detach must be called before the handler that attached w returns.
func (st *stream) detach(w http.ResponseWriter) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.w == w {
		st.release()
	}
}

// attach moves the stream to w and writes the events after a sequence number or, if that
// is negative, those never written. The channel that it returns is closed when w is done with.
func (st *stream) attach(w http.ResponseWriter, after int) <-chan struct{} {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.release()
	st.w, st.released = w, make(chan struct{})
	if after < 0 {
		after = st.delivered
	}
	st.writeHeader()
	st.write([]byte(": ready\n\n"))
	for _, event := range st.kept[len(st.kept)-min(max(st.last-after, 0), len(st.kept)):] {
		st.write(event)
	}
	if st.w != nil {
		st.delivered = st.last
	}
	if st.over.Load() {
		st.release()
	}
	return st.released
}

// keepAlive writes something to a stream that has been quiet, and reports whether a request is attached.
func (st *stream) keepAlive(now time.Time) (attached bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.w != nil && now.Sub(st.written) >= keepAlivePeriod {
		if st.streaming() {
			st.write([]byte(": keep-alive\n\n"))
		}
	}
	return st.w != nil
}
