package site

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/openapi"
	"github.com/toolward/toolward/templates"
)

// An APIReference is what the page shows.
type APIReference struct {
	FreeRate int
	Routes   []APIRoute
	Problems []APIProblem
	Schemas  map[string]*openapi.Schema
}

// An APIRoute is an operation, with an example of calling it.
type APIRoute struct {
	openapi.Operation
	Method, Path string
	NeedsKey     bool
	Target, Body string // of the example
}

// An APIProblem is a kind of error.
type APIProblem struct {
	Name, Title, Advice string
	Status              int
}

const verifyExample = `import base64, hmac, time

def verified(secret, headers, body):
    sent = headers["Webhook-Timestamp"]
    key = base64.b64decode(secret.removeprefix("whsec_"))
    signed = f"{headers['Webhook-Id']}.{sent}.".encode() + body
    expected = "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    fresh = abs(time.time() - int(sent)) < 300
    return fresh and hmac.compare_digest(expected, headers["Webhook-Signature"])`

func (r APIRoute) command(ctx context.Context) string {
	lines := []string{"curl " + shellQuote(templates.Absolute(ctx, r.Target))}
	if r.NeedsKey {
		lines = append(lines, `-H "Authorization: Bearer $KEY"`)
	}
	if r.Body != "" {
		lines = append(lines, `-H "Content-Type: application/json"`, "-d "+shellQuote(r.Body))
	} else if r.Method != http.MethodGet {
		lines = append(lines, "-X "+r.Method)
	}
	return strings.Join(lines, " \\\n  ")
}

// The variables that an example may hold. The shell fills in no others.
const (
	WebhookID  = "$WEBHOOK_ID"
	WebhookURL = "$WEBHOOK_URL"
)

var quoted = strings.NewReplacer("'", `'\''`, WebhookID, `'"`+WebhookID+`"'`, WebhookURL, `'"`+WebhookURL+`"'`)

func shellQuote(s string) string { return "'" + quoted.Replace(s) + "'" }

// component returns the name of the object that one of content's media types holds, if any does.
func component(content openapi.Content) string {
	for _, media := range content {
		if name := media.Schema.Component(); name != "" {
			return name
		}
	}
	return ""
}

func (r APIRoute) takes() string {
	if r.RequestBody == nil {
		return ""
	}
	return component(r.RequestBody.Content)
}

func (r APIRoute) returns() string {
	return component(r.Responses["200"].Content) + component(r.Responses["201"].Content)
}

func (r APIRoute) statuses() string { return strings.Join(slices.Sorted(maps.Keys(r.Responses)), ", ") }

// valuesLabel names the values of a schema that has no parts.
func valuesLabel(s *openapi.Schema) string {
	switch {
	case len(s.Enum) > 0:
		return strings.Join(s.Enum, ", ")
	case s.Default != nil:
		return fmt.Sprintf("%d to %d; default %d", *s.Minimum, *s.Maximum, *s.Default)
	case s.Format != "":
		return s.Format
	}
	return s.Type
}

func sortedNames(schemas map[string]*openapi.Schema) []string {
	return slices.Sorted(maps.Keys(schemas))
}
