//go:build e2e && unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/wait"
)

// A countingServer is an MCP server that counts the calls that reach it. Its tools differ only in name.
type countingServer struct {
	url   string
	calls atomic.Int64
}

func newCountingServer(tb testing.TB) *countingServer {
	s := new(countingServer)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var m struct {
			ID     json.RawMessage
			Method string
		}
		if json.NewDecoder(r.Body).Decode(&m) != nil || m.ID == nil {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		if m.Method == "tools/call" {
			s.calls.Add(1)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, map[string]string{
			"initialize": `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"counting","version":"1"}}`,
			"tools/list": `{"tools":[{"name":"echo","inputSchema":{"type":"object"}},` +
				`{"name":"limited","inputSchema":{"type":"object"}},{"name":"guarded","inputSchema":{"type":"object"}}]}`,
			"tools/call": `{"content":[{"type":"text","text":"it ran"}]}`,
		}[m.Method])
	}))
	tb.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func limitPolicy(tb testing.TB, limit int) string {
	path := filepath.Join(tb.TempDir(), "policy.json")
	must(0, os.WriteFile(path, fmt.Appendf(nil, `{"version": "1", "default": "deny", "validate_arguments": true,
		"tools": {"echo": {"limits": [{"counter": "echo", "window": "hour", "max": %d}]}}}`, limit), 0o600))
	return path
}

func startLimitedGateway(tb testing.TB, in *e2etest.Installation, upstream *countingServer, limit int) (string, *e2etest.Process) {
	p := e2etest.Start(tb, in.Command("gateway", "--policy", limitPolicy(tb, limit), "--name", "counting", "--listen", "127.0.0.1:0", "--upstream", upstream.url))
	return p.Await(`(http://127\.0\.0\.1:\d+/mcp)`)[1], p
}

// callUntilLimit has callers, spread over the gateways, call until the limit denies each.
// It counts in unavailable the calls that are denied because a store is away.
func callUntilLimit(tb testing.TB, gateways []string, callers int, unavailable *atomic.Int64) {
	var all sync.WaitGroup
	for i := range callers {
		all.Go(func() {
			client, session := &http.Client{Transport: new(http.Transport)}, ""
			defer client.CloseIdleConnections()
			post := func(message string) string {
				request := must(http.NewRequestWithContext(tb.Context(), http.MethodPost, gateways[i%len(gateways)], strings.NewReader(`{"jsonrpc":"2.0",`+message+`}`)))
				request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
				if session != "" {
					request.Header.Set("Mcp-Session-Id", session)
				}
				response, err := client.Do(request)
				if err != nil {
					return err.Error()
				}
				defer response.Body.Close()
				if id := response.Header.Get("Mcp-Session-Id"); id != "" {
					session = id
				}
				body, _ := io.ReadAll(response.Body) // a reply that broke off is reported as it is
				return string(body)
			}
			post(`"id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
			post(`"method":"notifications/initialized"`)
			for n := 1; ; n++ {
				switch reply := post(fmt.Sprintf(`"id":%d,"method":"tools/call","params":{"name":"echo","arguments":{}}`, n)); {
				case strings.Contains(reply, "it ran"):
				case strings.Contains(reply, `"rule":"store"`) && unavailable != nil:
					unavailable.Add(1)
				default:
					if !strings.Contains(reply, "is reached") && tb.Context().Err() == nil {
						tb.Errorf("caller %d got %s", i, reply)
					}
					return
				}
			}
		})
	}
	all.Wait()
}

// A storeSet is an installation with the servers that it uses, which are nil if it does not.
type storeSet struct {
	*e2etest.Installation
	postgres, redis *e2etest.Server
}

var storeKinds = []string{"sqlite", "postgres", "postgres+redis", "sqlite+redis"}

func installOn(tb testing.TB, kind string) storeSet {
	s := storeSet{Installation: e2etest.Install(tb)}
	if strings.Contains(kind, "postgres") {
		s.Installation, s.postgres = installOnPostgres(tb)
	}
	if strings.Contains(kind, "redis") {
		s.redis = e2etest.StartRedis(tb)
		s.Env = append(s.Env, "TOOLWARD_COUNTERS="+s.redis.URL)
	}
	return s
}

func (s storeSet) twoGateways(t *testing.T, upstream *countingServer, limit int) (urls []string) {
	for range 2 {
		url, process := startLimitedGateway(t, s.Installation, upstream, limit)
		urls = append(urls, url)
		t.Cleanup(func() {
			for _, server := range []*e2etest.Server{s.postgres, s.redis} {
				if server != nil && strings.Contains(process.Output(), server.Password) {
					t.Error("a gateway printed a password")
				}
			}
		})
	}
	return urls
}

func (s storeSet) allowedInLog() int64 {
	return int64(strings.Count(s.Run("log", "--json", "--decision", "allow"), `"tools/call"`))
}

func TestStoresAdmitExactlyTheLimit(t *testing.T) {
	const limit = 1000
	for _, kind := range storeKinds {
		t.Run(kind, func(t *testing.T) {
			s, upstream := installOn(t, kind), newCountingServer(t)
			callUntilLimit(t, s.twoGateways(t, upstream, limit), 64, nil)
			if ran, recorded := upstream.calls.Load(), s.allowedInLog(); ran != limit || recorded != limit {
				t.Errorf("%d calls ran and %d are in the log, under a limit of %d", ran, recorded, limit)
			}
		})
	}
}

// TestStoresComeBackUnderLoad takes a server away while 64 callers work toward a limit.
func TestStoresComeBackUnderLoad(t *testing.T) {
	const limit, callers = 4000, 64
	postgres := func(s storeSet) *e2etest.Server { return s.postgres }
	counters := func(s storeSet) *e2etest.Server { return s.redis }
	for name, c := range map[string]struct {
		kind     string
		victim   func(storeSet) *e2etest.Server
		end      func(*e2etest.Server)
		snapshot bool // Redis comes back with counts that are out of date, rather than with none
	}{
		"postgres stops":             {kind: "postgres", victim: postgres, end: (*e2etest.Server).Stop},
		"postgres crashes":           {kind: "postgres", victim: postgres, end: (*e2etest.Server).Crash},
		"postgres crashes, by redis": {kind: "postgres+redis", victim: postgres, end: (*e2etest.Server).Crash},
		"redis loses everything":     {kind: "postgres+redis", victim: counters, end: (*e2etest.Server).Crash},
		"redis loads a snapshot":     {kind: "postgres+redis", victim: counters, end: (*e2etest.Server).Crash, snapshot: true},
		"redis stops, by sqlite":     {kind: "sqlite+redis", victim: counters, end: (*e2etest.Server).Stop},
	} {
		t.Run(name, func(t *testing.T) {
			s, upstream := installOn(t, c.kind), newCountingServer(t)
			gateways, ended := s.twoGateways(t, upstream, limit), make(chan struct{})
			var unavailable atomic.Int64
			go func() { callUntilLimit(t, gateways, callers, &unavailable); close(ended) }()
			t.Cleanup(func() { <-ended })

			wait.Until(t, "the first calls", func() bool { return upstream.calls.Load() > 200 })
			if c.snapshot {
				client := redis.NewClient(must(redis.ParseURL(s.redis.URL)))
				must(0, client.Save(t.Context()).Err())
				client.Close()
			}
			saved := upstream.calls.Load()
			wait.Until(t, "more calls", func() bool { return upstream.calls.Load() > saved+200 })
			c.end(c.victim(s))
			wait.Until(t, "calls to be denied", func() bool { return unavailable.Load() > 2*callers })
			c.victim(s).Start()
			wait.Until(t, "the limit to be reached", func() bool {
				select {
				case <-ended:
					return true
				default:
					return false
				}
			})

			// A call that was being counted at the moment of the fault is denied, and may stay counted.
			ran, recorded := upstream.calls.Load(), s.allowedInLog()
			if t.Logf("%d calls ran, %d are in the log, %d were denied meanwhile", ran, recorded, unavailable.Load()); ran > limit || ran < limit-callers || recorded < ran {
				t.Errorf("want nearly %d calls, no more, and each in the log", limit)
			}
		})
	}
}
