package gateway

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/toolward/toolward/internal/mcp/transport"
)

const (
	// A finished stream can be resumed for this long, unless this many newer ones have begun.
	resumeWindow   = 2 * time.Minute
	maxKeptStreams = 128
)

// streams are the event streams of an HTTP session.
type streams struct {
	unasked *stream // nil without sessions

	mu       sync.Mutex
	byNumber map[int]*stream
	last     int
}

func newStreams(s *session) *streams {
	all := &streams{byNumber: map[int]*stream{}}
	if s.front == httpSession {
		all.unasked = &stream{session: s, events: true}
		all.unasked.number = all.add(all.unasked)
		s.unasked = all.unasked
	}
	return all
}

// add makes a stream resumable, under the number that it returns.
func (all *streams) add(st *stream) int {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.last++
	all.byNumber[all.last] = st
	if old := all.byNumber[all.last-maxKeptStreams]; old != nil && old.over.Load() {
		delete(all.byNumber, all.last-maxKeptStreams)
	}
	return all.last
}

// listening reports whether the client is reading the stream of unasked messages.
func (all *streams) listening() bool {
	if all.unasked == nil {
		return false
	}
	all.unasked.mu.Lock()
	defer all.unasked.mu.Unlock()
	return all.unasked.w != nil
}

func (all *streams) serveGet(w http.ResponseWriter, r *http.Request) {
	st, after := all.unasked, -1
	if id := r.Header.Get(transport.HeaderLastEvent); id != "" {
		var number int
		_, err := fmt.Sscanf(id, "%d-%d", &number, &after)
		all.mu.Lock()
		st = all.byNumber[number]
		all.mu.Unlock()
		if err != nil || st == nil {
			httpError(w, http.StatusBadRequest, "that stream can no longer be resumed")
			return
		}
	}
	defer st.detach(w)
	select {
	case <-st.attach(w, after):
	case <-r.Context().Done():
	}
}

// keepAlive tends the streams of the session and of its calls, and reports whether the client is reading any.
func (all *streams) keepAlive(now time.Time, calls []*call) (attached bool) {
	for _, c := range calls {
		if st, ok := c.reply.(*stream); ok {
			st.keepAlive(now)
		}
	}
	all.mu.Lock()
	resumable := slices.Collect(maps.Values(all.byNumber))
	all.mu.Unlock()
	for _, st := range resumable {
		attached = st.keepAlive(now) || attached
		if st.stale(now) {
			all.mu.Lock()
			delete(all.byNumber, st.number)
			all.mu.Unlock()
		}
	}
	return attached
}

func (st *stream) stale(now time.Time) bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.over.Load() && now.Sub(st.written) > resumeWindow
}
