package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/toolward/toolward/internal/netguard"
)

const (
	// maxConnect is short, so that a host that cannot be reached is soon reported.
	maxConnect = 8 * time.Second
	// maxTransfer bounds one request, against a host that sends a byte now and then.
	maxTransfer = 10 * time.Minute
	// waitedOut is the longest pause, in seconds, that a request sits out. In a longer one it fails, so that its worker can do other things.
	waitedOut = 60
)

// terms are what the transport must know about a request, on every hop.
type terms struct {
	limit  int64
	robots bool
	lane   Lane
	quota  bool
}

type termsKey struct{}

func withTerms(ctx context.Context, t terms) context.Context {
	return context.WithValue(ctx, termsKey{}, t)
}

// A transport applies manners and limits below the client, so that they hold for redirects too.
type transport struct {
	next    http.RoundTripper
	options Options
	hosts   sync.Map // origin and lane to *host
}

func (t *transport) host(u *url.URL, lane Lane) *host {
	origin := netguard.Origin(u) + " " + string(lane)
	h, ok := t.hosts.Load(origin)
	if !ok {
		h, _ = t.hosts.LoadOrStore(origin, newHost(u, lane, t.options))
	}
	return h.(*host)
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	terms, _ := req.Context().Value(termsKey{}).(terms)
	h, timeout := t.host(req.URL, terms.lane), t.options.Timeout
	if terms.robots {
		if err := t.checkRobots(req.Context(), h, req.URL); err != nil {
			return nil, err
		}
	}
	for _, gate := range slices.Compact([]*host{h, t.host(req.URL, "")}) {
		if refusal, err := gate.admit(req.Context(), waitedOut*t.options.Second); err != nil {
			return nil, err
		} else if refusal != nil {
			return nil, refusal
		}
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	silence := time.AfterFunc(timeout, func() { cancel(fmt.Errorf("no answer in %v", timeout)) })
	b := &body{ctx: ctx, url: req.URL, limit: terms.limit, deadline: time.Now().Add(maxTransfer)}
	b.heard = func() { silence.Reset(timeout) }
	b.release = func() { silence.Stop(); cancel(nil) }

	connecting := time.AfterFunc(maxConnect, func() { cancel(fmt.Errorf("no connection in %v", maxConnect)) })
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connecting.Stop() }}
	resp, err := t.next.RoundTrip(req.WithContext(httptrace.WithClientTrace(ctx, trace)))
	connecting.Stop()
	if err != nil {
		defer b.release()
		if req.Context().Err() != nil {
			return nil, err
		}
		return nil, h.failed(req.URL, cmp.Or(context.Cause(ctx), err))
	}
	b.ReadCloser, resp.Body = resp.Body, b
	if refusal := h.answered(resp, terms.quota); refusal != nil {
		b.Close()
		return nil, refusal
	}
	if resp.ContentLength > terms.limit {
		b.Close()
		return nil, b.tooLarge()
	}
	return resp, nil
}

// A body fails when it grows too large or falls silent.
type body struct {
	io.ReadCloser
	ctx            context.Context
	url            *url.URL
	limit, read    int64
	deadline       time.Time
	heard, release func()
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.heard()
	switch b.read += int64(n); {
	case b.read > b.limit:
		return 0, b.tooLarge()
	case time.Now().After(b.deadline):
		return 0, &Error{Host: b.url.Host, Reason: fmt.Sprintf("took more than %v to send its reply", maxTransfer), Transient: true, Retry: b.limit > MaxDownload} // a stream can be resumed
	case err != nil && !errors.Is(err, io.EOF):
		return n, &Error{Host: b.url.Host, Reason: "broke off its reply", Transient: true, Retry: true, Cause: cmp.Or(context.Cause(b.ctx), err)}
	}
	return n, err
}

func (b *body) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

func (b *body) tooLarge() error {
	return &Error{Host: b.url.Host, Reason: fmt.Sprintf("sent more than the limit of %d MiB", b.limit>>20)}
}
