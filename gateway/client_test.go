package gateway_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/testenv/wait"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// A client sends text as it is given, and queues all that comes back.
type client struct {
	*rig
	header   http.Header
	stdin    *os.File
	ended    chan error // what ServeStdio returned
	inbox    chan reply
	meta     string // makes requests modern
	lastID   int
	skipped  []reply // by await
	lifetime context.Context
	hangUp   context.CancelFunc
}

// A reply is a message to a client.
type reply struct {
	raw     []byte
	status  int
	header  http.Header
	eventID string
}

func (m reply) String() string            { return fmt.Sprintf("%.600s", m.raw) }
func (m reply) get(path ...string) string { return text(m.raw, path...) }
func (m reply) rule() string {
	return cmp.Or(m.get("result", "_meta", "toolward/denial", "rule"), m.get("error", "data", "rule"))
}

// said returns the text of a tool's result.
func (m reply) said() string {
	for content := range rawjson.Elements(rawjson.Get(m.raw, "result", "content")) {
		return text(content, "text")
	}
	return ""
}

func (m reply) listed(list, key string) string {
	var names []string
	for item := range rawjson.Elements(rawjson.Get(m.raw, "result", list)) {
		names = append(names, text(item, key))
	}
	return strings.Join(names, " ")
}

// dial returns a client that has not shaken hands.
func (r *rig) dial(grant string) *client {
	r.start()
	c := &client{rig: r, inbox: make(chan reply, 4096), lastID: 1000, header: http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Authorization": {"Bearer " + grant},
	}}
	c.lifetime, c.hangUp = context.WithCancel(r.Context())
	if r.front == frontHTTP {
		return c
	}
	in, stdin, err := os.Pipe()
	must(r, err)
	stdout, out, err := os.Pipe()
	must(r, err)
	r.Cleanup(func() { _, _, _, _ = in.Close(), stdin.Close(), stdout.Close(), out.Close() })
	c.stdin, c.ended = stdin, make(chan error, 1)
	go func() { c.ended <- r.gateway.ServeStdio(r.Context(), in, out) }()
	go func() {
		lines := jsonrpc.NewLineReader(stdout, 1<<30)
		for line, err := lines.Read(); err == nil; line, err = lines.Read() {
			c.inbox <- reply{raw: line}
		}
	}()
	return c
}

func (r *rig) connect() *client { return r.connectAs("local", transport.LatestLegacy) }

func (r *rig) connectAs(grant, version string) *client {
	r.Helper()
	c := r.dial(grant)
	m := c.request("initialize", fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{"elicitation":{}},"clientInfo":{"name":"t","version":"1"}}`, version))
	if m.get("result") == "" {
		r.Fatalf("initialize: %s", m)
	}
	c.header.Set("Mcp-Session-Id", m.header.Get("Mcp-Session-Id"))
	c.header.Set("Mcp-Protocol-Version", m.get("result", "protocolVersion"))
	c.notify(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c
}

func (r *rig) connectModern(grant string) *client {
	c := r.dial(grant)
	c.meta = fmt.Sprintf(`{%q:%q,%q:{"elicitation":{}}}`, transport.MetaVersion, transport.Modern, transport.MetaCapabilities)
	return c
}

// do makes an HTTP request. What its response holds goes to the inbox.
func (c *client) do(ctx context.Context, method, body string, header http.Header) (status int) {
	req, _ := http.NewRequestWithContext(ctx, method, c.url, strings.NewReader(body))
	req.Header, req.Host = header, header.Get("Host")
	resp, err := http.DefaultClient.Do(req) //nolint:bodyclose // the goroutine closes it
	if err != nil {
		return 0
	}
	go func() {
		defer resp.Body.Close()
		if resp.Header.Get("Content-Type") != "text/event-stream" {
			if data, _ := io.ReadAll(resp.Body); len(data) > 0 {
				c.inbox <- reply{data, resp.StatusCode, resp.Header, ""}
			}
			return
		}
		events := jsonrpc.NewEventReader(resp.Body, 1<<30)
		for event, err := events.Read(); err == nil; event, err = events.Read() {
			if event.IsMessage() {
				c.inbox <- reply{event.Data, resp.StatusCode, resp.Header, events.LastID}
			}
		}
		if method == http.MethodGet {
			c.inbox <- reply{raw: []byte(`{"method":"end of stream"}`)}
		}
	}()
	return resp.StatusCode
}

// headerFor returns the headers to send a message with, which some pairs of name and value override.
func (c *client) headerFor(message string, pairs ...string) http.Header {
	header := maps.Clone(c.header)
	if c.meta != "" {
		method := text([]byte(message), "method")
		header.Set("Mcp-Protocol-Version", transport.Modern)
		header.Set("Mcp-Method", method)
		header.Set("Mcp-Name", transport.EncodeHeader(text([]byte(message), "params", transport.NameKey(method))))
	}
	for pair := range slices.Chunk(pairs, 2) {
		header.Set(pair[0], pair[1])
	}
	return header
}

// send does not wait for anything.
func (c *client) send(message string, headers ...string) {
	if c.front == frontHTTP {
		go c.do(c.lifetime, http.MethodPost, message, c.headerFor(message, headers...))
		return
	}
	_, err := io.WriteString(c.stdin, message+cmp.Or(c.mock.lineEnd, "\n"))
	must(c, err)
}

// notify sends a message that must be taken in before the next one.
func (c *client) notify(message string) {
	if c.front == frontStdio {
		c.send(message)
	} else if status := c.do(c.lifetime, http.MethodPost, message, c.headerFor(message)); status != http.StatusAccepted {
		c.Fatalf("HTTP %d for %s, want 202", status, message)
	}
}

// listen opens the stream of unasked messages.
func (c *client) listen(headers ...string) {
	if c.front == frontHTTP {
		if status := c.do(c.lifetime, http.MethodGet, "", c.headerFor("{}", headers...)); status != http.StatusOK {
			c.Fatalf("GET: HTTP %d", status)
		}
	}
}

func (c *client) message(id any, method, params string) string {
	raw := []byte(params)
	for key, value := range rawjson.Members([]byte(c.meta)) {
		raw = rawjson.SetPath(raw, value, "_meta", key)
	}
	return string(jsonrpc.Request(jsonrpc.ID(fmt.Sprint(id)), method, raw))
}

func (c *client) callMessage(id any, tool, arguments string) string {
	return c.message(id, "tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

func (c *client) request(method, params string, headers ...string) reply {
	c.Helper()
	c.lastID++
	c.send(c.message(c.lastID, method, params), headers...)
	return c.response(c.lastID)
}

func (c *client) call(tool, arguments string) reply {
	c.Helper()
	return c.request("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

func (c *client) tools() string { return c.request("tools/list", "{}").listed("tools", "name") }

func (c *client) next() reply {
	c.Helper()
	return c.await(func(reply) bool { return true })
}

func (c *client) response(id any) reply {
	c.Helper()
	return c.await(func(m reply) bool { return string(rawjson.Get(m.raw, "id")) == fmt.Sprint(id) && m.get("method") == "" })
}

func (c *client) incoming(method string) reply {
	c.Helper()
	return c.await(func(m reply) bool { return m.get("method") == method })
}

func (c *client) await(wanted func(reply) bool) reply {
	c.Helper()
	for {
		if i := slices.IndexFunc(c.skipped, wanted); i >= 0 {
			m := c.skipped[i]
			c.skipped = slices.Delete(c.skipped, i, i+1)
			return m
		}
		select {
		case m := <-c.inbox:
			c.skipped = append(c.skipped, m)
		case <-time.After(wait.Timeout):
			c.Fatalf("gave up waiting for a message; others that came: %v", c.skipped)
		}
	}
}

// wantQuiet checks that no message has come but those that were waited for.
func (c *client) wantQuiet() {
	c.Helper()
	if c.request("ping", "{}"); len(c.skipped) > 0 {
		c.Errorf("unexpected messages: %v", c.skipped)
	}
}

func (c *client) wantAllowed(tool, arguments string) {
	c.Helper()
	if m := c.call(tool, arguments); m.said() != arguments {
		c.Errorf("%s %.100s: got %s, want its echo", tool, arguments, m)
	}
}

func (c *client) wantDenied(tool, arguments, rule string) {
	c.Helper()
	c.wantDenial(c.call(tool, arguments), rule)
}

func (c *client) wantDenial(m reply, rule string) {
	c.Helper()
	if m.rule() != rule || m.get("result", "isError") != "true" || c.front == frontHTTP && m.status != http.StatusOK {
		c.Errorf("got HTTP %d, %s; want a denial by %s", m.status, m, rule)
	}
}

func (c *client) wantError(m reply, part string) {
	c.Helper()
	if !strings.Contains(m.get("error", "message"), part) || m.get("error") == "" {
		c.Errorf("got %s, want an error with %q", m, part)
	}
}

func (c *client) want(what string, got, want any) {
	c.Helper()
	if got != want {
		c.Errorf("%s: got %v, want %v", what, got, want)
	}
}
