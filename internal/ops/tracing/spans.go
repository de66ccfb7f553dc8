package tracing

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// maxText bounds a name or an id that a client chose.
const maxText = 128

// A ledger makes an entry's spans once its request has ended. They hold names and kinds, and none of
// the entry's arguments, message, chain or resource, since any of those can quote a value.
type ledger struct {
	audit.Ledger
	tracer trace.Tracer
}

func (l ledger) Admit(ctx context.Context, entries []*audit.Entry) error {
	err := l.Ledger.Admit(ctx, entries)
	now := time.Now()
	for _, e := range entries {
		switch e.Request.Decided = now; {
		case !e.Passes():
			l.export(e, "denied")
		case err != nil:
			refused := *e
			refused.Observe = false
			refused.Decide(audit.Denial(audit.RuleStore, ""))
			l.export(&refused, "denied")
		}
	}
	return err
}

func (l ledger) Settle(e *audit.Entry) {
	l.export(e, failureOf(e))
	l.Ledger.Settle(e)
}

// failureOf returns the error.type of a request that was let through, or "" if it did not fail.
func failureOf(e *audit.Entry) string {
	switch {
	case e.Outcome == audit.Succeeded, e.Outcome == audit.InputRequired, e.Outcome == audit.TaskStarted:
		return ""
	case e.Request.ErrorCode != 0:
		return strconv.Itoa(e.Request.ErrorCode)
	}
	return string(e.Outcome)
}

func (l ledger) export(e *audit.Entry, failure string) {
	name, described := describe(e)
	decision := decisionOf(e)
	start := trace.WithTimestamp(cmp.Or(e.Request.Arrived, e.Request.Decided))
	ctx, span := l.tracer.Start(parentOf(e.Request), name, start, trace.WithSpanKind(trace.SpanKindServer), trace.WithAttributes(described...), trace.WithAttributes(decision...))
	defer span.End()
	_, deciding := l.tracer.Start(ctx, "toolward.decide", start, trace.WithAttributes(decision...))
	deciding.End(trace.WithTimestamp(e.Request.Decided))
	if failure != "" {
		span.SetAttributes(semconv.ErrorTypeKey.String(failure))
		span.SetStatus(codes.Error, "") // a server's own message may repeat an argument
	}
	if e.Request.ErrorCode != 0 {
		span.SetAttributes(semconv.RPCResponseStatusCode(failure))
	}
}

// parentOf returns a context with the trace that a request's _meta names, if any.
func parentOf(r audit.Request) context.Context {
	carrier, w3c := propagation.MapCarrier{}, propagation.TraceContext{}
	for _, field := range w3c.Fields() {
		carrier[field], _ = rawjson.String(rawjson.Get(r.Meta, field))
	}
	return w3c.Extract(context.Background(), carrier)
}

// describe returns a request's span name and attributes, by the semantic conventions for MCP.
func describe(e *audit.Entry) (name string, attributes []attribute.KeyValue) {
	name, transport := text(e.Method), semconv.NetworkTransportTCP
	if e.Request.Piped {
		transport = semconv.NetworkTransportPipe
	}
	attributes = present(semconv.McpMethodNameKey.String(name), transport,
		semconv.JSONRPCRequestID(text(strings.Trim(e.Request.ID, `"`))), semconv.McpProtocolVersion(text(e.Request.Revision)), semconv.McpSessionID(e.Session),
		attribute.String("toolward.organization", e.Organization), attribute.String("toolward.server", e.Server), attribute.String("toolward.grant", e.Grant))
	switch e.Method {
	case "tools/call":
		return name + " " + text(e.Tool), append(attributes, semconv.GenAIOperationNameExecuteTool, semconv.GenAIToolName(text(e.Tool)))
	case "prompts/get":
		return name + " " + text(e.Target), append(attributes, semconv.GenAIPromptName(text(e.Target)))
	}
	return name, attributes
}

func decisionOf(e *audit.Entry) []attribute.KeyValue {
	decision := string(e.Decision)
	if e.Observed {
		decision = "observe"
	}
	attributes := present(attribute.String("toolward.decision", decision), attribute.String("toolward.rule", text(e.Rule)),
		attribute.String("toolward.policy.digest", e.Policy), attribute.String("toolward.approver", e.Approver))
	if len(e.Effects) > 0 {
		attributes = append(attributes, attribute.StringSlice("toolward.effects", strings.Fields(e.EffectNames())))
	}
	return attributes
}

// present returns those of some string attributes that have a value.
func present(all ...attribute.KeyValue) (attributes []attribute.KeyValue) {
	for _, a := range all {
		if a.Value.AsString() != "" {
			attributes = append(attributes, a)
		}
	}
	return attributes
}

// text makes a client's words fit to export. One string that is not UTF-8 would cost the whole batch.
func text(s string) string { return plain.Line(strings.ToValidUTF8(plain.Clip(s, maxText), "")) }
