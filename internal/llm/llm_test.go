package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/toolward/toolward/catalog"
)

// An endpoint plays its replies in order, repeating the last.
type endpoint struct {
	mu       sync.Mutex
	replies  []http.HandlerFunc
	requests []string
	waits    []time.Duration
	url      string
}

func serve(t *testing.T, replies ...http.HandlerFunc) *endpoint {
	e := &endpoint{replies: replies}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer key" {
			t.Errorf("request for %s with %q", r.URL, r.Header.Get("Authorization"))
		}
		body, _ := io.ReadAll(r.Body)
		e.mu.Lock()
		reply := e.replies[min(len(e.requests), len(e.replies)-1)]
		e.requests = append(e.requests, string(body))
		e.mu.Unlock()
		reply(w, r)
	}))
	t.Cleanup(server.Close)
	e.url = server.URL
	return e
}

func (e *endpoint) calls() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.requests)
}

func (e *endpoint) reviewer(t *testing.T, config Config) *Reviewer {
	config.URL, config.Key = e.url, "key"
	if config.Model == "" {
		config.Model = "local"
	}
	r, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	r.sleep = func(_ context.Context, d time.Duration) error { e.waits = append(e.waits, d); return nil }
	return r
}

func respond(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if len(header) > 0 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func completes(content, finish string) http.HandlerFunc {
	return respond(200, fmt.Sprintf(`{"choices":[{"message":{"content":%q},"finish_reason":%q}],"usage":{"total_tokens":600}}`, content, finish))
}

const verdict = `{"evidence":"old rows","category":"Destructive","flags":["secrets"]}`

var judges = completes(verdict, "stop")

func tool(t *testing.T, name string) (catalog.Tool, catalog.Assessment) {
	tool, err := catalog.ParseTool(fmt.Appendf(nil, `{"name":%q,"description":"Sweeps old rows \"away\"."}`, name))
	if err != nil {
		t.Fatal(err)
	}
	return tool, catalog.Assessment{Name: name, Digest: tool.Digest, Category: catalog.Read, Risk: catalog.RiskLow, Confidence: 0.6}
}

func review(t *testing.T, r *Reviewer, name string) (catalog.Assessment, error) {
	tool, offline := tool(t, name)
	a, err := r.Review(t.Context(), tool, offline)
	if diff := cmp.Diff(offline, a); err != nil && diff != "" {
		t.Errorf("a failure changed the offline answer:\n%s", diff)
	}
	return a, err
}

func TestOpinionRaisesTheCategory(t *testing.T) {
	for _, content := range []string{verdict, "```json\n" + verdict + "\n```", "<think>{hm}</think>\n" + verdict} {
		a, err := review(t, serve(t, completes(content, "stop")).reviewer(t, Config{}), "sweep")
		if err != nil || a.Category != catalog.Destructive || a.Risk != catalog.RiskCritical || a.Model != "local" || !a.Has(catalog.Secrets) ||
			a.Evidence[0] != (catalog.Evidence{Field: "description", Text: "old rows"}) {
			t.Errorf("%q: got %+v, %v", content, a, err)
		}
	}
}

func TestRequestSuitsTheModel(t *testing.T) {
	for _, c := range []struct {
		config    Config
		reasoning bool
	}{{Config{Model: "llama3"}, false}, {Config{Model: "gpt-5-mini"}, true}, {Config{Model: "qwen3", Reasoning: true}, true}} {
		e := serve(t, judges)
		if _, err := review(t, e.reviewer(t, c.config), "sweep"); err != nil {
			t.Fatal(err)
		}
		body := e.requests[0]
		for key, want := range map[string]bool{`"temperature"`: !c.reasoning, `"max_tokens"`: c.config.Model != "gpt-5-mini", `"max_completion_tokens"`: c.reasoning, `"strict":true`: true} {
			if strings.Contains(body, key) != want {
				t.Errorf("%s: has %s = %v", c.config.Model, key, !want)
			}
		}
	}
}

func TestExcerptIsBoundedJSON(t *testing.T) {
	var properties []string
	for i := range 300 {
		properties = append(properties, fmt.Sprintf(`"p%d":{"description":%q}`, i, strings.Repeat("help ", 100)))
	}
	big, err := catalog.ParseTool(fmt.Appendf(nil, `{"name":"x\u202e","description":%q,"inputSchema":{"properties":{%s}}}`,
		strings.Repeat(`"} stop `, 5000), strings.Join(properties, ",")))
	if text := excerpt(big); err != nil || len(text) > 6000 || !json.Valid([]byte(text)) || strings.Contains(text, "\u202e") {
		t.Errorf("%d bytes, %v: %.100s", len(text), err, text)
	}
}

func TestFailuresLeaveTheOfflineAnswer(t *testing.T) {
	for want, reply := range map[string]http.HandlerFunc{
		"not in the definition": completes(`{"evidence":"drops tables","category":"Destructive","flags":[]}`, "stop"),
		`evidence "s"`:          completes(`{"evidence":"s","category":"Write","flags":[]}`, "stop"),
		"unknown category":      completes(`{"evidence":"old rows","category":"Safe","flags":[]}`, "stop"),
		"unknown flag":          completes(`{"evidence":"old rows","category":"Write","flags":["fun"]}`, "stop"),
		"not the JSON":          completes("It deletes rows.", "stop"),
		"is empty":              completes("", "stop"),
		"cut off":               completes(verdict, "length"),
		"no choices":            respond(200, `{"error":{"message":"busy"}}`),
		"400: too long":         respond(400, `{"error":{"message":"too long","code":400}}`),
		"no such model":         respond(404, `{"error":"no such model"}`),
		"502: <html>":           respond(502, "<html>\nBad gateway"),
		"answered 307":          respond(307, "", "Location", "/elsewhere"),
		"too large":             completes(strings.Repeat("x", maxReplyBytes), "stop"),
		"a wait of 1h":          respond(429, "{}", "Retry-After", "3600"),
	} {
		if _, err := review(t, serve(t, reply).reviewer(t, Config{}), "sweep"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestSilentEndpointTimesOut(t *testing.T) {
	e := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if _, err := review(t, e.reviewer(t, Config{Timeout: 10 * time.Millisecond}), "sweep"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestRetriesHonourRetryAfter(t *testing.T) {
	past := time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat)
	e := serve(t, respond(429, `{"error":{"message":"slow down"}}`, "Retry-After", "7"), respond(503, "<html>"), respond(503, "", "Retry-After", past), judges)
	_, err := review(t, e.reviewer(t, Config{}), "sweep")
	if want := []time.Duration{7 * time.Second, time.Second, 0}; err != nil || !slices.Equal(e.waits, want) {
		t.Errorf("waited %v, then %v; want %v", e.waits, err, want)
	}
}

func TestDeadEndpointIsGivenUp(t *testing.T) {
	for status, want := range map[int]int{401: 1, 500: maxOutages * maxAttempts} {
		e := serve(t, respond(status, "no"))
		r := e.reviewer(t, Config{})
		var err error
		for i := range 10 {
			_, err = review(t, r, fmt.Sprint("tool", i))
		}
		if e.calls() != want || !errors.Is(err, ErrUnavailable) {
			t.Errorf("status %d: %d requests and %v, want %d", status, e.calls(), err, want)
		}
	}
}

func TestBudgetStopsARunThatTheCacheResumes(t *testing.T) {
	e, dir := serve(t, judges), t.TempDir()
	run := func(config Config) Stats {
		config.CacheDir = dir
		r := e.reviewer(t, config)
		for i := range 5 {
			if _, err := review(t, r, fmt.Sprint("tool", i)); err != nil && !errors.Is(err, ErrBudget) {
				t.Fatal(err)
			}
		}
		return r.Stats()
	}
	got := []Stats{run(Config{Budget: 1600}), run(Config{}), run(Config{Model: "another"})}
	want := []Stats{{Asked: 2, Skipped: 3, Changed: 2, Tokens: 1200}, {Cached: 2, Asked: 3, Changed: 5, Tokens: 1800}, {Asked: 5, Changed: 5, Tokens: 3000}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyDoubtfulToolsAreAskedAbout(t *testing.T) {
	sure, offline := tool(t, "sweep")
	offline.Confidence = 0.95
	for all, want := range map[bool]int{false: 0, true: 1} {
		e := serve(t, judges)
		if _, err := e.reviewer(t, Config{All: all}).Review(t.Context(), sure, offline); err != nil || e.calls() != want {
			t.Errorf("all=%v: %d requests, %v", all, e.calls(), err)
		}
	}
}

func TestOpinionNeverMakesDangerLookSafe(t *testing.T) {
	hostile := []catalog.Finding{{ID: "concealment", Severity: catalog.RiskHigh}}
	for _, was := range catalog.Categories() {
		for _, says := range catalog.Categories() {
			for _, offline := range []catalog.Assessment{{Confidence: 0.3}, {Confidence: 0.95}, {Confidence: 0.3, Findings: hostile}} {
				offline.Category, offline.Flags = was, []catalog.Flag{catalog.Outbound}
				offline.Risk = offline.DerivedRisk()
				a := weigh(offline, opinion{category: says}, "m")
				mayFall := !was.Dangerous() && offline.Findings == nil && (offline.Confidence < LowConfidence || was == catalog.Other)
				if a.Risk.Rank() < offline.Risk.Rank() && !mayFall || len(a.Findings) != len(offline.Findings) || !a.Has(catalog.Outbound) {
					t.Errorf("%+v, called %s, became %+v", offline, says, a)
				}
			}
		}
	}
	if a := weigh(catalog.Assessment{Category: catalog.Write, Confidence: 0.5}, opinion{category: catalog.Read}, "m"); a.Category != catalog.Read {
		t.Errorf("a doubtful Write stayed %s", a.Category)
	}
}
