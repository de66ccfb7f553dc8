// Package fetch is the crawler's HTTP client. It is polite (a rate for each
// host, Retry-After, robots.txt, conditional requests, an honest User-Agent)
// and wary (the address guard, and limits on time and size). It is not API.
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"net/http"
	"net/url"
	"time"

	"github.com/gocolly/colly/v2"

	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/ops/version"
)

// Limits and defaults.
const (
	MaxDocument    = 64 << 20  // bytes of a page or of metadata, once decompressed
	MaxDownload    = 128 << 20 // bytes of an archive
	DefaultRate    = 10        // requests a second to one host
	DefaultTimeout = 30 * time.Second
)

// agentName is what robots.txt calls this crawler.
const agentName = "Toolward"

// UserAgent is sent with every request.
var UserAgent = agentName + "/" + version.String() + " (MCP server catalog)"

// Options configure a [Client].
type Options struct {
	Guard *netguard.Guard
	// Rate is the most requests a second to one host. Zero means
	// [DefaultRate] for other machines, and no limit for this one.
	Rate float64
	// Timeout is how long a host may stay silent, before its reply or within it.
	Timeout time.Duration
	// Second is the unit of the pauses that the client chooses itself. The default is a second.
	Second time.Duration
}

// A Client makes requests. It is safe for concurrent use.
type Client struct {
	http      *http.Client
	collector *colly.Collector
	transport *transport
}

// New returns a client that knows nothing yet about any host.
func New(o Options) *Client {
	o.Timeout, o.Second = cmp.Or(o.Timeout, DefaultTimeout), cmp.Or(o.Second, time.Second)
	t := &transport{next: o.Guard.Transport(), options: o}
	client := &http.Client{Transport: t, CheckRedirect: netguard.CheckRedirect}
	// Not NewCollector, which lets COLLY_* variables change all of this.
	collector := &colly.Collector{}
	collector.Init()
	collector.SetClient(client)
	collector.AllowURLRevisit = true
	collector.ParseHTTPErrorResponse = true
	collector.MaxBodySize = 0 // colly would cut a body silently; the transport refuses it instead
	return &Client{http: client, collector: collector, transport: t}
}

// Close drops idle connections.
func (c *Client) Close() {
	(&http.Client{Transport: c.transport.next}).CloseIdleConnections()
}

// A Request is a GET, or a POST of JSON if it has a Body.
type Request struct {
	URL           string
	Body          []byte
	Accept        string
	Authorization string
	// Since makes the request conditional.
	Since Validator
	// Robots makes the request, and each redirect, obey robots.txt. It is for pages written for people.
	Robots bool
	Lane   Lane
	// Quota is for a service that allows so many requests an hour, as GitHub does. Its reset is waited for.
	Quota bool
	// Large lets a document have [MaxDownload] bytes.
	Large bool
}

// A Lane is a kind of request that a host limits apart from the others, so that its pauses hold up nothing else.
type Lane string

// Search is the lane of searches, which go out at a slow pace.
const Search Lane = "search"

// A Validator identifies one state of a document.
type Validator struct {
	ETag     string `json:"etag,omitempty"`
	Modified string `json:"modified,omitempty"`
}

// A Response is a successful reply.
type Response struct {
	URL         *url.URL // after redirects
	Body        []byte
	Validator   Validator
	NotModified bool // the document is as Request.Since says, and there is no Body
}

// Get fetches a page or metadata. Its errors are an [*Error], unless ctx ends.
func (c *Client) Get(ctx context.Context, r Request) (*Response, error) {
	collector := c.collector.Clone()
	t := terms{limit: MaxDocument, robots: r.Robots, lane: r.Lane, quota: r.Quota}
	if r.Large {
		t.limit = MaxDownload
	}
	collector.Context = withTerms(ctx, t)
	var reply *colly.Response
	collector.OnResponseHeaders(func(r *colly.Response) {
		// colly would unpack what is labelled as gzip, with no limit on its size.
		r.Headers.Del("Content-Encoding")
		if gzipped(r.Headers.Get("Content-Type")) {
			r.Headers.Del("Content-Type")
		}
		if gzipped(r.Request.URL.Path) {
			r.Request.Abort()
		}
	})
	collector.OnResponse(func(r *colly.Response) { reply = r })
	method, body := http.MethodGet, io.Reader(nil)
	if r.Body != nil {
		method, body = http.MethodPost, bytes.NewReader(r.Body)
	}
	if err := collector.Request(method, r.URL, body, nil, r.header()); err != nil {
		return nil, explain(ctx, r.URL, err)
	}
	notModified := reply.StatusCode == http.StatusNotModified && r.Since != Validator{}
	if !notModified && reply.StatusCode/100 != 2 {
		return nil, statusError(reply.Request.URL, reply.StatusCode)
	}
	return &Response{
		URL:         reply.Request.URL,
		Body:        reply.Body,
		Validator:   Validator{ETag: reply.Headers.Get("ETag"), Modified: reply.Headers.Get("Last-Modified")},
		NotModified: notModified,
	}, nil
}

// Download fetches an archive byte for byte, which colly does not promise.
func (c *Client) Download(ctx context.Context, r Request) ([]byte, error) {
	body, err := c.open(ctx, r, MaxDownload, "identity")
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, explain(ctx, r.URL, err)
	}
	return data, nil
}

// Stream fetches a document of any size, for a caller that holds little of it at once. The errors of its reads are an [*Error] too.
func (c *Client) Stream(ctx context.Context, r Request) (io.ReadCloser, error) {
	return c.open(ctx, r, math.MaxInt64, "")
}

func (c *Client) open(ctx context.Context, r Request, limit int64, encoding string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(withTerms(ctx, terms{limit: limit, quota: r.Quota}), http.MethodGet, r.URL, nil)
	if err != nil {
		return nil, explain(ctx, r.URL, err)
	}
	if req.Header = r.header(); encoding != "" {
		req.Header.Set("Accept-Encoding", encoding)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, explain(ctx, r.URL, err)
	}
	if resp.StatusCode != http.StatusOK {
		resp.Body.Close()
		return nil, statusError(resp.Request.URL, resp.StatusCode)
	}
	return resp.Body, nil
}

func (r Request) header() http.Header {
	h := http.Header{"User-Agent": {UserAgent}}
	for key, value := range map[string]string{
		"Accept":            r.Accept,
		"Authorization":     r.Authorization,
		"If-None-Match":     r.Since.ETag,
		"If-Modified-Since": r.Since.Modified,
	} {
		if value != "" {
			h.Set(key, value)
		}
	}
	if r.Body != nil {
		h.Set("Content-Type", "application/json")
	}
	return h
}
