// Package tracing exports a gateway's calls and decisions as OpenTelemetry spans.
package tracing

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/ops/version"
)

// lastExportWait is how long the spans that are still queued get at shutdown.
const lastExportWait = 2 * time.Second

// An Exporter sends spans to a collector in the background. A collector that is slow or gone delays no call.
type Exporter struct{ provider *sdk.TracerProvider }

// New returns an exporter for the collector at an OTLP/HTTP base URL. Without one, the standard OTEL_ variables name it.
func New(ctx context.Context, collector string, log *slog.Logger) (*Exporter, error) {
	var options []otlptracehttp.Option
	if collector != "" {
		u, err := url.Parse(collector)
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, errors.New("the collector must be an http or https URL, such as http://127.0.0.1:4318")
		}
		options = append(options, otlptracehttp.WithEndpointURL(strings.TrimSuffix(strings.TrimRight(collector, "/"), "/v1/traces")+"/v1/traces"))
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("could not export spans", "error", err) }))
	exporter, err := otlptracehttp.New(ctx, options...)
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(semconv.ServiceName("toolward"), semconv.ServiceVersion(version.String())), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	return &Exporter{sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))}, nil
}

// Ledger returns a ledger that traces what it hands on to another. A nil exporter traces nothing.
func (e *Exporter) Ledger(next audit.Ledger) audit.Ledger {
	if e == nil {
		return next
	}
	return ledger{next, e.provider.Tracer("github.com/toolward/toolward/gateway")}
}

// Close sends the spans that are queued, as far as that can be done soon. e may be nil.
func (e *Exporter) Close() {
	if e == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), lastExportWait)
	defer cancel()
	if err := e.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}
