package fetch

import (
	"context"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

// requestsPerVisit is about how many requests it takes to list a server's tools and texts.
const requestsPerVisit = 10

// A Visit is a conversation that another client has with one host. Its requests keep to that host's rate and pauses.
type Visit struct {
	// Delay is how much longer the conversation may take for keeping to the rate.
	Delay time.Duration

	next    http.RoundTripper
	from    *transport
	host    *host
	limited atomic.Pointer[Error]
}

// Visit waits until the host of rawURL has room for another conversation, which goes through next. End it after use.
func (c *Client) Visit(ctx context.Context, rawURL string, next http.RoundTripper) (*Visit, error) {
	u, err := url.Parse(rawURL)
	if err != nil {
		return nil, explain(ctx, rawURL, err)
	}
	h := c.transport.host(u, "")
	select {
	case h.visits <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	share := float64(h.limiter.Limit()) / float64(cap(h.visits))
	return &Visit{Delay: time.Duration(requestsPerVisit / share * float64(time.Second)), next: next, from: c.transport, host: h}, nil
}

// End makes room for the next visit. It returns an [*Error] if the host's limit cut this one short.
func (v *Visit) End() error {
	<-v.host.visits
	if e := v.limited.Load(); e != nil {
		return e
	}
	return nil
}

// RoundTrip never sits out a pause, which would use up the conversation's time. It fails, and so does every later request.
func (v *Visit) RoundTrip(req *http.Request) (*http.Response, error) {
	if e := v.limited.Load(); e != nil {
		return nil, e
	}
	h := v.from.host(req.URL, "")
	if e, err := h.admit(req.Context(), 0); err != nil {
		return nil, err
	} else if e != nil {
		v.limited.Store(e)
		return nil, e
	}
	resp, err := v.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if e := h.answered(resp, false); e != nil {
		v.limited.Store(e)
	}
	return resp, nil
}
