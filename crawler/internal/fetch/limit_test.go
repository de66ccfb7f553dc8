package fetch

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A recorder plays a distant host in a bubble, where time passes at once, and notes when each request came.
type recorder struct {
	handler http.HandlerFunc
	began   time.Time
	mu      sync.Mutex
	times   []time.Duration
}

func (r *recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.times = append(r.times, time.Since(r.began).Round(time.Millisecond))
	w := httptest.NewRecorder()
	r.handler(w, req)
	resp := w.Result()
	resp.Request = req
	return resp, nil
}

const distant = "https://service.example/"

func record(handler http.HandlerFunc) (*Client, *recorder) {
	c, r := New(Options{}), &recorder{handler: handler, began: time.Now()}
	c.transport.next = r
	return c, r
}

func TestPauses(t *testing.T) {
	for name, c := range map[string]struct {
		request Request
		handler http.HandlerFunc
		want    string
	}{
		"a 429 that asks for no pause": {Request{}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		}, "[0s 1s 3s 7s]"},
		"a secondary limit": {Request{Quota: true}, func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "You have exceeded a secondary rate limit.", http.StatusForbidden)
		}, "[0s 1m0s 3m0s]"},
		"a lack of rights": {Request{Quota: true}, func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "Repository access blocked", http.StatusForbidden)
		}, "[0s 100ms 200ms 300ms]"},
		"a quota that is used up, by a clock that is behind": {Request{Quota: true}, func(w http.ResponseWriter, _ *http.Request) {
			theirs := time.Now().Add(-24 * time.Hour)
			w.Header().Set("Date", theirs.UTC().Format(http.TimeFormat))
			w.Header().Set("X-Ratelimit-Remaining", "0")
			w.Header().Set("X-Ratelimit-Reset", fmt.Sprint(theirs.Add(time.Hour).Unix()))
		}, "[0s 1h0m0s]"},
		"searches": {Request{Lane: Search}, func(http.ResponseWriter, *http.Request) {}, "[0s 100ms 7s 14s]"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, seen := record(c.handler)
				c.request.URL = distant
				for range 4 {
					_, err := client.Get(t.Context(), c.request)
					if e, ok := errors.AsType[*Error](err); ok && e.Unsent && e.Retry && len(seen.times) < 3 {
						time.Sleep(time.Until(e.RetryAt))
					}
				}
				if got := fmt.Sprint(seen.times); got != c.want {
					t.Errorf("requests went out at %s, want %s", got, c.want)
				}
			})
		})
	}
}

func TestAPausedSearchHoldsUpNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, seen := record(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/search" {
				w.Header().Set("Retry-After", "50")
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})
		_, refused := client.Get(t.Context(), Request{URL: distant + "search", Lane: Search})
		if _, err := client.Get(t.Context(), Request{URL: distant}); refused == nil || err != nil || seen.times[1] > time.Second {
			t.Errorf("got %v, %v at %v", refused, err, seen.times)
		}
	})
}

func TestVisitsShareTheHostsRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, seen := record(func(http.ResponseWriter, *http.Request) {})
		var all sync.WaitGroup
		for range 40 {
			all.Go(func() {
				visit, err := client.Visit(t.Context(), distant, seen)
				if err != nil {
					t.Error(err)
					return
				}
				began := time.Now()
				for range requestsPerVisit {
					if resp, err := visit.RoundTrip(httptest.NewRequestWithContext(t.Context(), http.MethodPost, distant, nil)); err == nil {
						resp.Body.Close()
					}
				}
				if took := time.Since(began); visit.End() != nil || took > visit.Delay+time.Millisecond {
					t.Errorf("a visit waited %v, and was allowed %v", took, visit.Delay)
				}
			})
		}
		all.Wait()
		if last := slices.Max(seen.times); len(seen.times) != 400 || last != 399*time.Second/DefaultRate {
			t.Errorf("%d requests went out in %v", len(seen.times), last)
		}
	})
}
