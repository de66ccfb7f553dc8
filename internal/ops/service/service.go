// Package service runs an HTTP server the way operators expect: with TLS if asked,
// probes for a load balancer, guarded metrics, and a shutdown that lets requests finish.
package service

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/internal/netguard/addr"
)

// DefaultGrace is how long requests in flight get to finish, unless that is configured.
const DefaultGrace = 15 * time.Second

// DefaultStallTimeout is how long a client may stall, unless that is configured.
const DefaultStallTimeout = 30 * time.Second

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
)

// flushTimeout is how long responses get to leave once the calls behind them have ended.
const flushTimeout = time.Second

// Options configure a Server. Only Log is required.
type Options struct {
	CertFile, KeyFile string // both or neither
	// Delay is how long the server goes on taking requests once it has said that it is not ready.
	Delay time.Duration
	Grace time.Duration
	// StallTimeout is how long a client may stall in a body, its own or the response's. Zero means [DefaultStallTimeout].
	StallTimeout time.Duration

	// Ready reports whether requests can be served.
	Ready   func(context.Context) error
	Metrics http.Handler
	// MetricsToken admits to /metrics. Without one, only this machine is admitted, and nobody if Proxied.
	MetricsToken string
	Proxied      bool // strangers may arrive from this machine's own address

	Log *slog.Logger
}

// A Server is a listening socket and what is served on it.
type Server struct {
	options  Options
	listener net.Listener
	tls      *tls.Config
	stopping atomic.Bool
}

// Listen loads the certificate and opens the socket. Call Close when done.
func Listen(ctx context.Context, address string, o Options) (s *Server, err error) {
	s = &Server{options: o}
	if o.CertFile != "" {
		c := &certificate{certFile: o.CertFile, keyFile: o.KeyFile, log: o.Log}
		if err := c.load(); err != nil {
			return nil, err
		}
		s.tls = &tls.Config{GetCertificate: c.get}
	}
	if s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address); err != nil {
		return nil, err
	}
	return s, nil
}

// URL returns the scheme and the address that is listened on.
func (s *Server) URL() string {
	if s.tls != nil {
		return "https://" + s.listener.Addr().String()
	}
	return "http://" + s.listener.Addr().String()
}

// Local reports whether only this machine is meant to reach the server.
func (s *Server) Local() bool {
	return !s.options.Proxied && addr.IsLoopback(s.listener.Addr().String())
}

// Close closes the socket, if Serve has not.
func (s *Server) Close() { _ = s.listener.Close() }

// Serve answers /healthz, /readyz and /metrics itself, and all else with handler, until ctx ends.
// It then stops in steps, calling drain to end the work that outlasts a request, such as streams.
// The context given to drain ends with the grace period.
func (s *Server) Serve(ctx context.Context, handler http.Handler, drain func(context.Context)) (err error) {
	var silent silentConns
	timeout := cmp.Or(s.options.StallTimeout, DefaultStallTimeout)
	server := &http.Server{
		Handler: paced(s.withProbes(handler), timeout), TLSConfig: s.tls, HTTP2: &http.HTTP2Config{WriteByteTimeout: idleTimeout},
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn), ConnState: silent.track,
	}
	server.RegisterOnShutdown(silent.close)
	failed := make(chan error, 1)
	go func() {
		if s.tls != nil {
			failed <- server.ServeTLS(s.listener, "", "")
		} else {
			failed <- server.Serve(s.listener)
		}
	}()
	select {
	case err = <-failed:
	case <-ctx.Done():
		s.stopping.Store(true)
		s.options.Log.Info("shutting down", "delay", s.options.Delay.String(), "grace", s.options.Grace.String())
		time.Sleep(s.options.Delay)
	}

	ctx = context.WithoutCancel(ctx)
	grace, stop := context.WithTimeout(ctx, s.options.Grace)
	defer stop()
	last, stop := context.WithTimeout(ctx, s.options.Grace+flushTimeout)
	defer stop()
	// The socket stays open meanwhile: a call in flight may need its client's answer to a question.
	drain(grace)
	if server.Shutdown(last) != nil {
		s.options.Log.Warn("requests were cut off at the end of the grace period", "grace", s.options.Grace.String())
		err = errors.Join(err, server.Close())
	}
	s.options.Log.Info("stopped serving")
	return err
}

// silentConns are the connections that have sent no request yet. Browsers and
// clients keep such spares, and a shutdown would wait five seconds for them.
type silentConns struct{ conns sync.Map }

func (s *silentConns) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		s.conns.Store(conn, nil)
	} else if _, ok := s.conns.Load(conn); ok {
		s.conns.Delete(conn)
	}
}

func (s *silentConns) close() {
	for conn := range s.conns.Range {
		_ = conn.(net.Conn).Close()
	}
}
