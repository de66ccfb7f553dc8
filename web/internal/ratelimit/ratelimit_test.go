package ratelimit

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/labstack/echo/v4"
)

func stopped(limit int) (*Limiter, *time.Time) {
	l, now := New(limit, time.Minute), time.Unix(1_000_000, 0)
	l.now = func() time.Time { return now }
	return l, &now
}

func TestAdmitsExactlyTheLimitInEachWindow(t *testing.T) {
	l, now := stopped(60)
	for range 2 {
		var admitted atomic.Int64
		var callers sync.WaitGroup
		for range 200 {
			callers.Go(func() {
				if l.Take("a").Allowed {
					admitted.Add(1)
				}
			})
		}
		callers.Wait()
		*now = now.Add(59 * time.Second)
		if late := l.Take("a"); admitted.Load() != 60 || late != (Result{Limit: 60, Reset: time.Second}) {
			t.Errorf("admitted %d, then %+v", admitted.Load(), late)
		}
		*now = now.Add(time.Second)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	l, now := stopped(1)
	for i := range maxCallers + 10 {
		l.Take(strconv.Itoa(i))
	}
	if len(l.counts) > maxCallers+1 || l.Take("0").Allowed {
		t.Errorf("a flood left %d counts, or reset an old one", len(l.counts))
	}
	*now = now.Add(time.Minute)
	if !l.Take("new").Allowed || len(l.counts) != 1 {
		t.Errorf("%d counts outlived their windows", len(l.counts))
	}
}

func TestMiddlewareCountsByNetwork(t *testing.T) {
	l, _ := stopped(1)
	e := echo.New()
	e.GET("/", func(echo.Context) error { return nil }, l.Middleware)
	for _, tt := range []struct{ from, retryAfter string }{
		{"192.0.2.1:1", ""}, {"192.0.2.2:1", ""}, {"[::ffff:192.0.2.1]:2", "60"},
		{"[2001:db8::1]:1", ""}, {"[2001:db8::2]:1", "60"}, {"[2001:db8:0:1::1]:1", ""},
	} {
		request, response := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.RemoteAddr = tt.from
		e.ServeHTTP(response, request)
		if got := response.Header().Get("Retry-After"); got != tt.retryAfter || (response.Code == http.StatusTooManyRequests) != (got != "") {
			t.Errorf("%s: status %d, Retry-After %q", tt.from, response.Code, got)
		}
	}
}
