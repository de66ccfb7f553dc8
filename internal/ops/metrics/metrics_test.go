package metrics

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/internal/audit"
)

type brittleLedger struct {
	audit.Ledger
	err error
}

func (l brittleLedger) Admit(context.Context, []*audit.Entry) error { return l.err }
func (brittleLedger) Settle(*audit.Entry)                           {}

func expect(t *testing.T, s *Set, lines ...string) {
	t.Helper()
	w := httptest.NewRecorder()
	s.Handler().ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, line := range lines {
		if !strings.Contains(w.Body.String(), "\n"+line+"\n") {
			t.Errorf("no line %q in:\n%s", line, w.Body)
		}
	}
	if strings.Contains(strings.ToLower(w.Body.String()), "private") {
		t.Errorf("a caller's text is in the metrics:\n%s", w.Body)
	}
}

func TestCalls(t *testing.T) {
	s := New(slog.New(slog.DiscardHandler))
	entry := func(decision audit.Verdict, observed bool) *audit.Entry {
		return &audit.Entry{Record: audit.Record{Organization: "private", Server: "private", Grant: "private", Tool: "private", Rule: "private", Decision: decision, Observed: observed}}
	}
	entries := []*audit.Entry{entry(audit.Allowed, false), entry(audit.Allowed, false), entry(audit.Denied, true), entry(audit.Denied, false)}
	l, full := s.Ledger(brittleLedger{}), errors.New("disk full")
	if err := l.Admit(t.Context(), entries); err != nil {
		t.Fatal(err)
	}
	if err := s.Ledger(brittleLedger{err: full}).Admit(t.Context(), entries[:1]); !errors.Is(err, full) {
		t.Errorf("the ledger's error became %v", err)
	}
	entries[0].Outcome, entries[0].Latency, entries[1].Outcome = audit.Succeeded, 500_000, audit.NotSent
	l.Settle(entries[0])
	l.Settle(entries[1])
	expect(t, s, `toolward_gateway_decisions_total{decision="allow"} 2`, `toolward_gateway_decisions_total{decision="deny"} 1`,
		`toolward_gateway_decisions_total{decision="observe"} 1`, `toolward_gateway_decisions_total{decision="unrecorded"} 1`,
		`toolward_gateway_outcomes_total{outcome="ok"} 1`, `toolward_gateway_outcomes_total{outcome="not_sent"} 1`,
		`toolward_gateway_calls_in_flight 1`, `toolward_gateway_upstream_seconds_sum 0.5`, `toolward_gateway_upstream_seconds_count 1`)

	if n := testing.AllocsPerRun(100, func() { _ = l.Admit(t.Context(), entries[:1]); l.Settle(entries[0]) }); n > 0 {
		t.Errorf("counting a call allocates %v times", n)
	}
}

func TestCallersCannotMakeLabels(t *testing.T) {
	var logged strings.Builder
	s, e := New(slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))), echo.New()
	e.Use(s.Requests())
	e.GET("/tools/:server", func(echo.Context) error { return errors.New("broken") })
	for i := range 3 {
		for _, r := range [][2]string{{"GET", "/tools/private%d?private"}, {"GET", "/private%d"}, {"BREW", "/tools/private%d"}} {
			e.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(r[0], fmt.Sprintf(r[1], i), nil))
		}
	}
	expect(t, s, `toolward_http_requests_total{route="/tools/:server",status="500"} 3`, `toolward_http_requests_total{route="unmatched",status="404"} 3`)
	if got := logged.String(); strings.Count(got, "\n") != 9 || strings.Contains(got, "private") {
		t.Errorf("want 9 lines without paths, got:\n%s", got)
	}
}

func BenchmarkCountCall(b *testing.B) {
	l := New(slog.Default()).Ledger(brittleLedger{})
	entries := []*audit.Entry{{Record: audit.Record{Decision: audit.Allowed, Outcome: audit.Succeeded, Latency: 900}}}
	b.ReportAllocs()
	for b.Loop() {
		_ = l.Admit(b.Context(), entries)
		l.Settle(entries[0])
	}
}
