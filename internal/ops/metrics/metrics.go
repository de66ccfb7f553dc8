// Package metrics counts what a process does, for Prometheus.
//
// Every label takes its values from a list fixed in the program. No organization, grant, server,
// tool or path is ever one: callers can neither swell the metrics nor learn of each other from them.
package metrics

import (
	"cmp"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/toolward/toolward/internal/ops/version"
)

// seconds are the buckets of every duration, from a write of the audit log to a slow tool.
var seconds = []float64{.00025, .001, .0025, .01, .025, .1, .25, 1, 2.5, 10, 60}

// A Set is the metrics of one process. It is safe for concurrent use.
type Set struct {
	registry *prometheus.Registry
	factory  promauto.Factory
	calls    *calls
	log      *slog.Logger
}

// New returns a set that describes the process, and the gateway's calls once there is a [Set.Ledger].
func New(log *slog.Logger) *Set {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	s := &Set{registry: registry, factory: promauto.With(registry), log: log}
	s.factory.NewGauge(prometheus.GaugeOpts{
		Name: "toolward_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version.String()},
	}).Set(1)
	s.calls = newCalls(s.factory)
	return s
}

// Handler serves the metrics to whoever asks. Those that cannot be read are left out, and logged.
func (s *Set) Handler() http.Handler {
	return promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{
		ErrorHandling:       promhttp.ContinueOnError,
		ErrorLog:            slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		DisableCompression:  true, // a compressor is a megabyte, and the page is a few kilobytes
		MaxRequestsInFlight: 8,
	})
}

// Requests returns middleware that counts and times requests, and logs each at the debug level. Call it once.
// A request is known by its route, such as /tools/:server, as its path is the caller's text and may hold a token.
func (s *Set) Requests() echo.MiddlewareFunc {
	total := s.factory.NewCounterVec(prometheus.CounterOpts{Name: "toolward_http_requests_total", Help: "Requests answered."}, []string{"route", "status"})
	durations := s.factory.NewHistogramVec(prometheus.HistogramOpts{Name: "toolward_http_request_seconds", Help: "Time to answer a request.", Buckets: seconds}, []string{"route"})
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			start := time.Now()
			if err := next(c); err != nil {
				c.Error(err) // the status is known only once the error has been answered
			}
			route, status, took := cmp.Or(c.Path(), "unmatched"), c.Response().Status, time.Since(start)
			total.WithLabelValues(route, strconv.Itoa(status)).Inc()
			durations.WithLabelValues(route).Observe(took.Seconds())
			if r := c.Request(); s.log.Enabled(r.Context(), slog.LevelDebug) {
				s.log.Debug("request", "method", r.Method, "route", route, "status", status, "seconds", took.Seconds(), "address", c.RealIP())
			}
			return nil
		}
	}
}
