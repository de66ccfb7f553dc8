package metrics

import (
	"cmp"
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/toolward/toolward/internal/audit"
)

// calls holds each series by itself, so that counting a call takes no lock and allocates nothing.
type calls struct {
	allowed, denied, observed, unrecorded prometheus.Counter
	outcomes                              map[audit.Outcome]prometheus.Counter
	inFlight                              prometheus.Gauge
	recording, upstream                   prometheus.Histogram
}

func newCalls(f promauto.Factory) *calls {
	decisions := f.NewCounterVec(prometheus.CounterOpts{
		Name: "toolward_gateway_decisions_total",
		Help: "Requests judged: allow, deny, observe (denied, but let through) or unrecorded (refused, as the audit log could not be written or the grant read).",
	}, []string{"decision"})
	outcomes := f.NewCounterVec(prometheus.CounterOpts{Name: "toolward_gateway_outcomes_total", Help: "What became of the requests that were let through."}, []string{"outcome"})
	c := &calls{
		allowed: decisions.WithLabelValues("allow"), denied: decisions.WithLabelValues("deny"),
		observed: decisions.WithLabelValues("observe"), unrecorded: decisions.WithLabelValues("unrecorded"),
		outcomes:  map[audit.Outcome]prometheus.Counter{},
		inFlight:  f.NewGauge(prometheus.GaugeOpts{Name: "toolward_gateway_calls_in_flight", Help: "Requests let through and not yet answered."}),
		recording: f.NewHistogram(prometheus.HistogramOpts{Name: "toolward_gateway_record_seconds", Help: "Time to reserve limits and write the audit log.", Buckets: seconds}),
		upstream:  f.NewHistogram(prometheus.HistogramOpts{Name: "toolward_gateway_upstream_seconds", Help: "Time from forwarding a request to its end.", Buckets: seconds}),
	}
	for _, o := range []audit.Outcome{
		audit.Unknown, audit.Succeeded, audit.ToolError, audit.ProtocolError, audit.InputRequired,
		audit.TaskStarted, audit.Cancelled, audit.TimedOut, audit.Lost, audit.NotSent,
	} {
		c.outcomes[o] = outcomes.WithLabelValues(string(o))
	}
	return c
}

// Ledger returns a ledger that counts what it hands on to another.
func (s *Set) Ledger(next audit.Ledger) audit.Ledger { return ledger{next, s.calls} }

// Unrecorded counts a request that was refused before it could reach a ledger.
func (s *Set) Unrecorded() { s.calls.unrecorded.Inc() }

type ledger struct {
	audit.Ledger
	*calls
}

func (l ledger) Admit(ctx context.Context, entries []*audit.Entry) error {
	start := time.Now()
	err := l.Ledger.Admit(ctx, entries)
	l.recording.Observe(time.Since(start).Seconds())
	for _, e := range entries {
		switch {
		case err != nil:
			l.unrecorded.Inc()
		case e.Observed:
			l.observed.Inc()
			l.inFlight.Inc()
		case e.Passes():
			l.allowed.Inc()
			l.inFlight.Inc()
		default:
			l.denied.Inc()
		}
	}
	return err
}

func (l ledger) Settle(e *audit.Entry) {
	l.inFlight.Dec()
	cmp.Or(l.outcomes[e.Outcome], l.outcomes[audit.Unknown]).Inc()
	if e.Outcome != audit.NotSent {
		l.upstream.Observe(float64(e.Latency) / 1e6)
	}
	l.Ledger.Settle(e)
}
