package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/ops/service"
	"github.com/toolward/toolward/internal/ops/tracing"
)

// serviceFlags are the settings of the commands that keep running: serve and gateway.
type serviceFlags struct {
	service.Options
	level, format string
	collector     string
	stderr        io.Writer
}

func (f *serviceFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.level, "log-level", "info", "the least `level` to log: debug, info, warn or error")
	flags.StringVar(&f.format, "log-format", "text", "`format` of the log on standard error: text or json")
	flags.StringVar(&f.CertFile, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `file`")
	flags.StringVar(&f.KeyFile, "tls-key", "", "PEM `file` with the certificate's key")
	flags.StringVar(&f.MetricsToken, "metrics-token", "", "bearer `token` for /metrics (default: only this machine may read them)")
	flags.StringVar(&f.collector, "otlp-endpoint", "", "export a span for each call and decision to the OpenTelemetry collector at this OTLP/HTTP `URL`")
	flags.DurationVar(&f.StallTimeout, "stall-timeout", service.DefaultStallTimeout, "how long an HTTP client may stall in sending or reading, and a request may wait for its turn")
	flags.DurationVar(&f.Delay, "shutdown-delay", 0, "how long to go on taking requests after /readyz has begun to fail")
	flags.DurationVar(&f.Grace, "shutdown-grace", service.DefaultGrace, "how long HTTP requests in flight get to finish at shutdown")
}

// apply checks the flags and makes the log.
func (f *serviceFlags) apply(stderr io.Writer) error {
	var level slog.Level
	switch {
	case level.UnmarshalText([]byte(f.level)) != nil:
		return usageErrorf("--log-level must be debug, info, warn or error")
	case (f.CertFile == "") != (f.KeyFile == ""):
		return usageErrorf("--tls-cert and --tls-key go together")
	case min(f.Delay, f.Grace) < 0:
		return usageErrorf("--shutdown-delay and --shutdown-grace cannot be negative")
	case f.StallTimeout <= 0:
		return usageErrorf("--stall-timeout must be more than 0")
	}
	f.stderr, f.MetricsToken = stderr, strings.TrimSpace(f.MetricsToken)
	switch f.format = strings.ToLower(f.format); f.format {
	case "text":
		f.Log = slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: level}))
	case "json":
		f.Log = slog.New(slog.NewJSONHandler(stderr, &slog.HandlerOptions{Level: level}))
	default:
		return usageErrorf("--log-format must be text or json")
	}
	return nil
}

// traces returns the exporter of spans, or nil if none is wanted. Only a process that listens heeds the standard
// variables: a gateway over stdio inherits those that are meant for its client or its server.
func (f *serviceFlags) traces(ctx context.Context, listens bool) (*tracing.Exporter, error) {
	if f.collector == "" && (!listens || os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")+os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "") {
		return nil, nil
	}
	exporter, err := tracing.New(ctx, f.collector, f.Log)
	if err != nil {
		return nil, usageErrorf("--otlp-endpoint: %w", err)
	}
	return exporter, nil
}

func (f *serviceFlags) listen(ctx context.Context, address string) (*service.Server, error) {
	server, err := service.Listen(ctx, address, f.Options)
	if _, ok := errors.AsType[*net.OpError](err); ok {
		err = fmt.Errorf("%w; choose another address with --listen", err)
	}
	return server, err
}

// announce gives the operator a URL whatever the log's level: after a sentence, or in a record of a JSON log.
func (f *serviceFlags) announce(sentence, url string) {
	if f.format == "json" {
		slog.New(slog.NewJSONHandler(f.stderr, nil)).Info(sentence, "url", url)
	} else {
		fmt.Fprintln(f.stderr, sentence, url)
	}
}

// stateReady only reads. Were a failed write to make a process unready, a full disk would take the catalog down with the gateway.
func stateReady(ctx context.Context, state *statedb.Store) error {
	_, err := state.Records(ctx, ledgerdb.Filter{AllOrganizations: true, Limit: 1})
	return err
}
