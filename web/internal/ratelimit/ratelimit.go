// Package ratelimit counts requests by caller, in memory. It is not API.
package ratelimit

import (
	"math"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/internal/text/plain"
)

// maxCallers bounds memory. Past it, newcomers share one count until old windows end.
const maxCallers = 200_000

// A Limiter admits so many requests from each caller in a window that opens
// with that caller's first request. It is safe for concurrent use.
type Limiter struct {
	limit  int
	window time.Duration
	now    func() time.Time

	mu     sync.Mutex
	counts map[string]count
	swept  time.Time
}

type count struct {
	used int
	ends time.Time
}

// A Result is the answer to one request.
type Result struct {
	Allowed   bool
	Limit     int
	Remaining int
	Reset     time.Duration // until the window ends
}

// New returns a limiter of limit requests in each window.
func New(limit int, window time.Duration) *Limiter {
	return &Limiter{limit: limit, window: window, now: time.Now, counts: map[string]count{}}
}

// Take counts one request of a caller, who is named by any key, such as an [Address].
func (l *Limiter) Take(key string) Result { return l.TakeOf(key, l.limit) }

// TakeOf is [Limiter.Take] for a caller with a limit of their own.
func (l *Limiter) TakeOf(key string, limit int) Result {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	l.sweep(now)
	if _, known := l.counts[key]; !known && len(l.counts) >= maxCallers {
		key = ""
	}
	c := l.counts[key]
	if !now.Before(c.ends) {
		c = count{ends: now.Add(l.window)}
	}
	allowed := c.used < limit
	if allowed {
		c.used++
	}
	l.counts[key] = c
	return Result{Allowed: allowed, Limit: limit, Remaining: max(limit-c.used, 0), Reset: c.ends.Sub(now)}
}

func (l *Limiter) sweep(now time.Time) {
	if now.Sub(l.swept) < min(l.window, time.Minute) {
		return
	}
	l.swept = now
	for key, c := range l.counts {
		if !now.Before(c.ends) {
			delete(l.counts, key)
		}
	}
}

// Middleware limits requests by [Address].
func (l *Limiter) Middleware(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if err := l.Take(Address(c)).Apply(c); err != nil {
			return err
		}
		return next(c)
	}
}

// Apply sets the response's rate-limit headers, and returns a 429 error if the request was refused.
func (r Result) Apply(c echo.Context) error {
	seconds := int(math.Ceil(r.Reset.Seconds()))
	header := c.Response().Header()
	header.Set("RateLimit-Limit", strconv.Itoa(r.Limit))
	header.Set("RateLimit-Remaining", strconv.Itoa(r.Remaining))
	header.Set("RateLimit-Reset", strconv.Itoa(seconds))
	if r.Allowed {
		return nil
	}
	header.Set("Retry-After", strconv.Itoa(seconds))
	wait := plain.Count(seconds, "second")
	if seconds > 120 {
		wait = plain.Count((seconds+59)/60, "minute")
	}
	return echo.NewHTTPError(http.StatusTooManyRequests, "You have reached the limit of "+plain.Count(r.Limit, "request")+". Try again in "+wait+".")
}

// Address names the sender of a request: an IPv4 address, or the /64 of an IPv6
// one, since one subscriber holds all of that.
func Address(c echo.Context) string {
	address, err := netip.ParseAddr(c.RealIP())
	if err != nil {
		return c.RealIP()
	}
	if address = address.Unmap(); address.Is4() {
		return address.String()
	}
	network, _ := address.Prefix(64) // fails only for a length that IPv6 lacks
	return network.String()
}
