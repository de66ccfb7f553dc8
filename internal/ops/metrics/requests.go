package metrics

import (
	"cmp"
	"log/slog"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
)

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
