package gateway_test

import (
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// TestMain lets this binary be a stdio server: a child that only relays to the mock in its parent.
func TestMain(m *testing.M) {
	if address := os.Getenv("MOCK_ADDRESS"); address != "" {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			os.Exit(2)
		}
		go func() {
			_, _ = io.Copy(conn, os.Stdin)
			os.Exit(0)
		}()
		_, _ = io.Copy(os.Stdout, conn)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// The transports that a mock can be behind.
const (
	backStdio  = "stdio"
	backJSON   = "json"   // Streamable HTTP, answering in plain JSON where it can
	backStream = "stream" // Streamable HTTP, always in events
	backSSE    = "sse"
)

const mockTools = `[
	{"name":"echo","inputSchema":{"type":"object","properties":{"message":{"type":"string"}}}},
	{"name":"pay","inputSchema":{"type":"object"}},
	{"name":"slow","inputSchema":{"type":"object"}},
	{"name":"drop_table","inputSchema":{"type":"object"}}]`

// A mock is a scripted MCP server. Its tools echo their arguments, but "slow" waits for release.
type mock struct {
	tools    atomic.Value // a JSON array
	release  chan struct{}
	version  string
	gzip     bool
	lineEnd  string
	script   func(*request) bool                           // reports whether it has handled a request
	hijack   func(http.ResponseWriter, *http.Request) bool // likewise
	children atomic.Int64                                  // that are running

	mu       sync.Mutex
	got      []*request
	sessions map[string]*peer
	opened   int
}

// A peer is one session or connection.
type peer struct {
	unasked chan string
	gone    chan struct{}
	hangUp  func()
	shaken  atomic.Bool
}

func newPeer() *peer {
	p := &peer{unasked: make(chan string, 1024), gone: make(chan struct{})}
	p.hangUp = sync.OnceFunc(func() { close(p.gone) })
	return p
}

// A request is a message that reached the mock.
type request struct {
	*jsonrpc.Message
	peer   *peer
	header http.Header
	send   func(string) // on the request's own stream
	done   <-chan struct{}
}

func (r *request) result(result string) { r.send(string(jsonrpc.Result(r.ID, []byte(result)))) }

func (r *request) calls(tool string) bool {
	return r.Method == "tools/call" && text(r.Params, "name") == tool
}

func text(value []byte, path ...string) string {
	value = rawjson.Get(value, path...)
	if s, ok := rawjson.String(value); ok {
		return s
	}
	return string(value)
}

func (m *mock) handle(r *request) {
	switch {
	case m.script != nil && m.script(r), !r.IsRequest():
	case r.Method == "initialize" && r.peer.shaken.Swap(true):
		r.send(string(jsonrpc.Failure(r.ID, jsonrpc.Errorf(-32600, "already initialized"))))
	case r.Method == "initialize":
		r.result(fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{"tools":{}},"serverInfo":{"name":"mock","version":"1"}}`,
			cmp.Or(m.version, text(r.Params, "protocolVersion"))))
	case r.Method == "tools/list":
		r.result(`{"tools":` + strings.ReplaceAll(m.tools.Load().(string), "\n", "") + `}`)
	case r.Method == "tools/call":
		if r.calls("slow") {
			select {
			case <-m.release:
			case <-r.done:
				return
			}
		}
		r.result(fmt.Sprintf(`{"content":[{"type":"text","text":%s}]}`, rawjson.Quote(text(r.Params, "arguments"))))
	default:
		r.result(`{}`)
	}
}

func (m *mock) accept(data []byte, r *request) *request {
	var err error
	if r.Message, err = jsonrpc.ParseLenient(data); err != nil {
		r.Message = &jsonrpc.Message{Raw: data, Method: "unreadable"}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.got = append(m.got, r)
	return r
}

// received returns the messages with a method, which is "" for responses.
func (m *mock) received(method string) []*request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.got), func(r *request) bool { return r.Method != method })
}

func (m *mock) open() (string, *peer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.opened++
	id, p := "upstream-"+strconv.Itoa(m.opened), newPeer()
	m.sessions[id] = p
	return id, p
}

// forget drops every session and connection.
func (m *mock) forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.sessions {
		p.hangUp()
	}
	clear(m.sessions)
}

func (m *mock) start(t *testing.T, back string, maxSize int) transport.Dialer {
	defer t.Cleanup(m.forget)
	if back != backStdio {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { m.serveHTTP(w, r, back) }))
		t.Cleanup(server.Close)
		return transport.Remote{URL: server.URL, MaxSize: maxSize, Listen: true, Header: http.Header{"X-Key": {"upstream secret"}}}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go m.serveLines(conn)
		}
	}()
	return transport.Child{MaxSize: maxSize, Command: func() (*exec.Cmd, error) {
		cmd := exec.Command(os.Args[0])
		cmd.Env = append(os.Environ(), "MOCK_ADDRESS="+listener.Addr().String(), "GORACE=atexit_sleep_ms=0")
		return cmd, nil
	}}
}

func (m *mock) serveLines(conn net.Conn) {
	m.children.Add(1)
	defer m.children.Add(-1)
	_, p := m.open()
	defer p.hangUp()
	go func() {
		defer conn.Close()
		p.pump(nil, func(line string) { _, _ = io.WriteString(conn, line+cmp.Or(m.lineEnd, "\n")) })
	}()
	lines := jsonrpc.NewLineReader(conn, 1<<30)
	for line, err := lines.Read(); err == nil; line, err = lines.Read() {
		go m.handle(m.accept(line, &request{peer: p, send: p.send, done: p.gone}))
	}
}

func (p *peer) send(message string) { p.unasked <- message }

func (p *peer) pump(stop <-chan struct{}, write func(string)) {
	for {
		select {
		case message := <-p.unasked:
			write(message)
		case <-p.gone:
			return
		case <-stop:
			return
		}
	}
}

func (m *mock) writeEvents(w http.ResponseWriter, format string, args ...any) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", cmp.Or(m.lineEnd, "\n")))
	w.(http.Flusher).Flush()
}

func (m *mock) serveHTTP(w http.ResponseWriter, r *http.Request, back string) {
	if m.hijack != nil && m.hijack(w, r) {
		return
	}
	id := cmp.Or(r.URL.Query().Get("session"), r.Header.Get("Mcp-Session-Id"))
	m.mu.Lock()
	p := m.sessions[id]
	m.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	event := func(message string) { m.writeEvents(w, "data: %s\n\n", message) }
	switch {
	case id != "" && p == nil:
		w.WriteHeader(http.StatusNotFound)
	case back == backSSE && r.Method == http.MethodGet:
		id, p = m.open()
		m.writeEvents(w, "event: endpoint\ndata: /?session=%s\n\n", id)
		p.pump(r.Context().Done(), event)
	case back == backSSE && p == nil:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case back == backSSE:
		go m.handle(m.accept(body, &request{peer: p, header: r.Header, send: p.send, done: p.gone}))
		w.WriteHeader(http.StatusAccepted)
	case r.Method == http.MethodGet:
		m.writeEvents(w, ": open\n\n")
		p.pump(r.Context().Done(), event)
	case r.Method == http.MethodDelete:
		p.hangUp()
	default:
		m.servePost(w, m.accept(body, &request{peer: p, header: r.Header, done: r.Context().Done()}), back == backStream)
	}
}

func (m *mock) servePost(w http.ResponseWriter, r *request, streaming bool) {
	if r.Method == "initialize" {
		var id string
		id, r.peer = m.open()
		w.Header().Set("Mcp-Session-Id", id)
	}
	r.send = func(message string) {
		if streaming = streaming || jsonrpc.Salvage([]byte(message)).Method != ""; streaming {
			m.writeEvents(w, "data: %s\n\n", message)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if !m.gzip {
			_, _ = io.WriteString(w, message)
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		packer := gzip.NewWriter(w)
		_, _ = io.WriteString(packer, message)
		packer.Close()
	}
	if !r.IsRequest() {
		w.WriteHeader(http.StatusAccepted)
	}
	m.handle(r)
}
