package transport

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// A Protocol is one of the two ways to speak MCP over HTTP.
type Protocol string

// The protocols. Auto tries Streamable, then SSE if the server turns initialize away.
const (
	Auto       Protocol = ""
	Streamable Protocol = "http"
	SSE        Protocol = "sse"
)

// A Remote is a server at a URL.
type Remote struct {
	URL      string
	Protocol Protocol
	Header   http.Header // sent with every request
	// Client makes the requests; its Transport may add credentials. It should have no Timeout,
	// which would cut streams short. Unless it has a rule of its own, it follows only redirects
	// that keep the origin and the method.
	Client  *http.Client
	MaxSize int // of a message; jsonrpc.DefaultMaxSize if zero
	// Listen keeps a GET stream open for what the server sends unasked.
	Listen bool
}

var pooledClient = func() *http.Client {
	pool := http.DefaultTransport.(*http.Transport).Clone()
	pool.MaxIdleConns, pool.MaxIdleConnsPerHost = 256, 256
	return &http.Client{Transport: pool}
}()

// Local implements Dialer.
func (Remote) Local() bool { return false }

// Sessionless implements Dialer.
func (r Remote) Sessionless() bool { return r.Protocol != SSE }

// Dial makes no request yet.
func (r Remote) Dial(h Handler) (Conn, error) {
	u, err := url.Parse(r.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the server's address is not an http or https URL")
	}
	client := *cmp.Or(r.Client, pooledClient)
	if client.CheckRedirect == nil {
		client.CheckRedirect = keepOrigin
	}
	r.Client, r.MaxSize = &client, cmp.Or(r.MaxSize, jsonrpc.DefaultMaxSize)
	e := &endpoint{Remote: r, url: u, handler: h}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	if r.Protocol == SSE {
		return &sseConn{endpoint: e}, nil
	}
	return newStreamableConn(e), nil
}

func keepOrigin(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= 5 || next.Method != earlier[0].Method || !sameOrigin(next.URL, earlier[0].URL) {
		return http.ErrUseLastResponse
	}
	return nil
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}

// An endpoint is what the two HTTP protocols share.
type endpoint struct {
	Remote
	url     *url.URL
	handler Handler
	ctx     context.Context // ends on Close
	cancel  context.CancelFunc
}

var (
	acceptBoth   = []string{"application/json, text/event-stream"}
	acceptEvents = []string{"text/event-stream"}
	contentJSON  = []string{"application/json"}
)

// do makes a request, taking header over. A status other than 2xx is a *StatusError.
func (e *endpoint) do(ctx context.Context, method string, u *url.URL, header http.Header, body []byte) (*http.Response, error) {
	maps.Copy(header, e.Header)
	req := &http.Request{Method: method, URL: u, Header: header, Host: header.Get("Host")}
	if body != nil {
		header["Content-Type"], header["Accept"] = contentJSON, acceptBoth
		req.ContentLength, req.Body = int64(len(body)), io.NopCloser(bytes.NewReader(body))
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	} else {
		header["Accept"] = acceptEvents
	}
	resp, err := e.Client.Do(req.WithContext(ctx))
	if err != nil {
		return nil, requestError(err)
	}
	if resp.StatusCode/100 != 2 {
		defer resp.Body.Close()
		text, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status is the news
		return nil, &StatusError{resp.StatusCode, resp.Header, text}
	}
	if strings.EqualFold(resp.Header.Get("Content-Encoding"), "gzip") {
		unpacked, err := gzip.NewReader(resp.Body)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("unpack the server's reply: %w", err), resp.Body.Close())
		}
		resp.Body, resp.ContentLength = readCloser{unpacked, resp.Body}, -1
	}
	return resp, nil
}

type readCloser struct {
	io.Reader
	io.Closer
}

// requestError drops the URL from err, since a URL may hold a key.
func requestError(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return notSent(err)
	}
	return err
}

func isEventStream(resp *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")
}

// StatusOf returns the HTTP status in err, or 0.
func StatusOf(err error) int {
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e.Status
	}
	return 0
}

// rejection returns the JSON-RPC error in the body of a failed HTTP response, if there is one.
func rejection(err error) *jsonrpc.Message {
	e, ok := errors.AsType[*StatusError](err)
	if !ok || e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden {
		return nil
	}
	if m, err := jsonrpc.ParseLenient(e.Body); err == nil && rawjson.IsObject(m.Error) {
		return m
	}
	return nil
}

// Repeating a handshake uses an id that no caller does.
const renewalID jsonrpc.ID = `"toolward-initialize"`

var initialized = &Outgoing{
	Data:   jsonrpc.Request("", "notifications/initialized", nil),
	Method: "notifications/initialized",
}

func renewal(first *Outgoing) *Outgoing {
	return &Outgoing{Data: rawjson.Set(first.Data, "id", []byte(renewalID)), ID: renewalID, Method: first.Method}
}
