package fetch

import (
	"context"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/temoto/robotstxt"
	"golang.org/x/time/rate"

	"github.com/toolward/toolward/internal/netguard/addr"
)

const (
	// downFor is how long a host that has never answered is not tried again,
	// so that a thousand packages on a dead registry cost one timeout.
	downFor       = time.Minute
	maxCrawlDelay = 30 * time.Second
	maxRobots     = 1 << 20
)

// A host is what is known about one origin.
type host struct {
	limiter *rate.Limiter

	mu      sync.Mutex
	alive   bool      // it has answered
	until   time.Time // no request goes out before this
	refusal *Error    // if set, requests before until fail with it instead of waiting

	robotsMu sync.Mutex
	robots   *robotstxt.RobotsData
}

func newHost(u *url.URL, perSecond float64) *host {
	limit := rate.Limit(perSecond)
	if perSecond <= 0 {
		limit = DefaultRate
		if addr.IsLoopback(u.Host) {
			limit = rate.Inf
		}
	}
	return &host{limiter: rate.NewLimiter(limit, 1)}
}

// admit waits for the host's turn.
func (h *host) admit(ctx context.Context) error {
	for waited := false; ; {
		h.mu.Lock()
		pause, refusal := time.Until(h.until), h.refusal
		h.mu.Unlock()
		switch {
		case pause > 0 && refusal != nil:
			return refusal
		case pause > 0:
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(pause):
			}
			waited = false
		case waited:
			return nil
		default: // a pause may begin while this waits, hence the loop
			if err := h.limiter.Wait(ctx); err != nil {
				return err
			}
			waited = true
		}
	}
}

func (h *host) answered(resp *http.Response) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.alive = true
	if until, _ := pauseAsked(resp.StatusCode, resp.Header, time.Now()); until.After(h.until) {
		h.until, h.refusal = until, nil
		if time.Until(until) > maxPause {
			h.refusal = statusError(resp.Request.URL, resp.StatusCode, resp.Header)
		}
	}
}

func (h *host) failed(u *url.URL, err error) *Error {
	h.mu.Lock()
	defer h.mu.Unlock()
	e := transportError(u, err, h.alive)
	if e.Transient && !e.Retry {
		h.until, h.refusal = time.Now().Add(downFor), e
	}
	return e
}

// checkRobots is here, and not left to colly, because colly does not check where a redirect leads.
func (t *transport) checkRobots(ctx context.Context, h *host, u *url.URL) error {
	h.robotsMu.Lock()
	defer h.robotsMu.Unlock()
	if h.robots == nil {
		robots, err := t.readRobots(ctx, u)
		if err != nil {
			return err
		}
		h.robots = robots
		if delay := min(robots.FindGroup(agentName).CrawlDelay, maxCrawlDelay); delay > 0 {
			h.limiter.SetLimit(min(h.limiter.Limit(), rate.Every(delay)))
		}
	}
	if !h.robots.TestAgent(u.RequestURI(), agentName) {
		return &Error{Host: u.Host, Reason: "forbids this page in its robots.txt"}
	}
	return nil
}

// readRobots follows RFC 9309: a missing file allows everything, and a failing server nothing for now.
func (t *transport) readRobots(ctx context.Context, page *url.URL) (*robotstxt.RobotsData, error) {
	address := url.URL{Scheme: page.Scheme, User: page.User, Host: page.Host, Path: "/robots.txt"}
	req, err := http.NewRequestWithContext(withTerms(ctx, terms{limit: maxRobots}), http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", UserAgent)
	resp, err := (&http.Client{Transport: t}).Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if e := statusError(page, resp.StatusCode, resp.Header); e.Transient {
		e.Reason += " for its robots.txt"
		return nil, e
	}
	robots, err := robotstxt.FromResponse(resp)
	if err != nil {
		return nil, &Error{Host: page.Host, Reason: "has a robots.txt that cannot be read", Cause: err}
	}
	return robots, nil
}
