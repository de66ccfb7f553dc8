package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gocolly/colly/v2"

	"github.com/toolward/toolward/internal/netguard"
)

// An Error is a request that failed.
type Error struct {
	Host string
	// Reason names no host, path or credential, and so can be published.
	Reason string
	Status int // of the reply, if there was one
	// Transient means that the fault may pass, so that a later crawl should ask again.
	Transient bool
	// Retry means that asking again within this crawl, no sooner than RetryAt, is worthwhile.
	Retry   bool
	RetryAt time.Time
	// Limited means that the host has had too many requests, and Unsent that this one was therefore kept back.
	Limited, Unsent bool
	Cause           error
}

func (e *Error) Error() string {
	message := strings.TrimSpace(e.Host + " " + e.Reason)
	if e.Cause != nil {
		message += ": " + e.Cause.Error()
	}
	return message
}

func (e *Error) Unwrap() error { return e.Cause }

// Status returns the HTTP status that err reports, or 0.
func Status(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return 0
}

// Garbled returns the error for a reply that is not what the API promises. A
// reply that was cut short looks the same, so it is worth another try.
func (r *Response) Garbled(cause error) error {
	return &Error{Host: r.URL.Host, Reason: "sent a reply that cannot be read", Transient: true, Retry: true, Cause: cause}
}

func explain(ctx context.Context, rawURL string, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the URL, which may hold a credential
	}
	u, parseErr := url.Parse(rawURL)
	switch {
	case parseErr != nil || u.Host == "":
		return &Error{Reason: "has no valid URL"}
	case errors.Is(err, colly.ErrAbortedAfterHeaders):
		return &Error{Host: u.Host, Reason: "sent an archive instead of a document"}
	}
	return &Error{Host: u.Host, Reason: "could not be read", Cause: err}
}

func transportError(u *url.URL, err error, answeredBefore bool) *Error {
	switch {
	case errors.Is(err, netguard.ErrBlocked):
		return &Error{Host: u.Host, Reason: "is not a public address", Cause: err}
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return &Error{Host: u.Host, Reason: "broke off its reply", Transient: true, Retry: true}
	}
	return &Error{Host: u.Host, Reason: "cannot be reached", Transient: true, Retry: answeredBefore, Cause: err}
}

func statusError(u *url.URL, status int) *Error {
	passing := status >= 500 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
	return &Error{Host: u.Host, Status: status, Reason: strings.TrimSpace(fmt.Sprintf("answered %d %s", status, http.StatusText(status))), Transient: passing, Retry: passing}
}

func gzipped(typeOrPath string) bool {
	s := strings.ToLower(typeOrPath)
	return strings.HasSuffix(s, ".xml.gz") || !strings.HasPrefix(s, "/") && strings.Contains(s, "gzip")
}
