package fetch

import (
	"cmp"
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
	// givenUpFor is how long a host is left alone that has refused after every pause.
	givenUpFor = 15 * time.Minute
	maxVisits  = 1000

	// npm allows about ten searches in a minute, and GitHub as many without a token.
	searchPace  = 7 * time.Second
	searchBurst = 2
)

// A host is what is known about one origin, or about a lane of it.
type host struct {
	limiter *rate.Limiter
	second  time.Duration
	visits  chan struct{} // holds a token for each [Visit]

	mu      sync.Mutex
	alive   bool      // it has answered
	until   time.Time // no request goes out before this
	reason  *Error    // why not; unless it allows a retry, requests fail with it instead of waiting
	strikes int       // pauses since the last request that was not refused

	robotsMu sync.Mutex
	robots   *robotstxt.RobotsData
}

func newHost(u *url.URL, lane Lane, o Options) *host {
	limit, burst := rate.Limit(cmp.Or(o.Rate, DefaultRate)), 1
	if addr.IsLoopback(u.Host) && (o.Rate == 0 || lane != "") {
		limit = rate.Inf
	} else if lane != "" {
		limit, burst = rate.Every(searchPace), searchBurst
	}
	// Each visit gets a request a second, if the rate allows.
	return &host{limiter: rate.NewLimiter(limit, burst), second: o.Second, visits: make(chan struct{}, int(max(1, min(limit, maxVisits))))}
}

// admit waits for the host's turn. It returns a refusal instead of sitting out a pause that is longer than patience.
func (h *host) admit(ctx context.Context, patience time.Duration) (refusal *Error, err error) {
	for waited := false; ; {
		h.mu.Lock()
		pause, reason := time.Until(h.until), h.reason
		h.mu.Unlock()
		switch {
		case pause > 0 && (!reason.Retry || pause > patience):
			unsent := *reason
			unsent.Unsent = true
			return &unsent, nil
		case pause > 0:
			select {
			case <-ctx.Done():
				return nil, ctx.Err()
			case <-time.After(pause):
			}
			waited = false
		case waited:
			return nil, nil
		default: // a pause may begin while this waits, hence the loop
			if err := h.limiter.Wait(ctx); err != nil {
				return nil, err
			}
			waited = true
		}
	}
}

// answered starts any pause that a reply calls for, and returns the error for a request that was one too many.
func (h *host) answered(resp *http.Response, quota bool) *Error {
	l, now, longest := readLimit(resp, quota), time.Now(), maxPause
	if quota {
		longest = maxQuotaPause
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.alive = true
	paused := now.Before(h.until) // then the request went out before the pause began, and says nothing new
	if !l.refused && !paused {
		h.strikes = 0
	}
	e := &Error{Host: resp.Request.URL.Host, Reason: "allows no more requests for now", Status: http.StatusTooManyRequests}
	switch {
	case l.refused:
		e = statusError(resp.Request.URL, resp.StatusCode)
		if floor := now.Add(l.floor(h.strikes, h.second)); !paused && floor.After(l.until) {
			l.until = floor
		}
		if !paused {
			h.strikes++
		}
	case !quota || l.until.IsZero():
		return nil
	}
	e.Limited, e.Transient, e.Retry, e.RetryAt = true, true, true, l.until
	if l.until.Sub(now) > longest {
		e.Retry, e.Reason = false, e.Reason+" and asks for a pause until "+l.until.UTC().Format(time.DateTime)+" UTC"
	} else if h.strikes > maxStrikes {
		e.Retry, e.Reason, l.until, h.strikes = false, e.Reason+" after every pause", now.Add(givenUpFor), 0
	}
	if l.until.After(h.until) {
		h.until, h.reason = l.until, e
	}
	if !l.refused {
		return nil
	}
	return cmp.Or(h.reason, e)
}

func (h *host) failed(u *url.URL, err error) *Error {
	h.mu.Lock()
	defer h.mu.Unlock()
	e := transportError(u, err, h.alive)
	if e.Transient && !e.Retry {
		h.until, h.reason = time.Now().Add(downFor), e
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
	if e := statusError(page, resp.StatusCode); e.Transient {
		e.Reason += " for its robots.txt"
		return nil, e
	}
	robots, err := robotstxt.FromResponse(resp)
	if err != nil {
		return nil, &Error{Host: page.Host, Reason: "has a robots.txt that cannot be read", Cause: err}
	}
	return robots, nil
}
