package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/search"
	"github.com/toolward/toolward/internal/licence/webhook"
	"github.com/toolward/toolward/internal/openapi"
	pages "github.com/toolward/toolward/templates/site"
	"github.com/toolward/toolward/web/internal/router"
)

const (
	referencePath = "/docs/api"
	exportID      = "export"
	keyScheme     = "licenceKey"
)

// A reference is the API described twice from the same routes: for programs and for people.
type reference struct {
	document openapi.Document
	page     pages.APIReference
}

func (s *server) document(c echo.Context) error { return respond(c, s.reference.document) }

func (s *server) referencePage(c echo.Context) error {
	page := s.reference.page
	page.FreeRate, page.Routes = s.FreeRate, slices.Clone(page.Routes)
	values, err := s.exampleValues(c.Request().Context())
	if err != nil {
		return err
	}
	for i, r := range page.Routes {
		page.Routes[i].Target, page.Routes[i].Body = values.Replace(r.Target), values.Replace(r.Body)
	}
	return router.Render(c, http.StatusOK, pages.APIPage(page))
}

func describe(routes []route) reference {
	types := newReflector()
	document := openapi.Document{
		OpenAPI: "3.1.0",
		Info: openapi.Info{Title: "Toolward API", Version: "1",
			Description: "What MCP servers' tools can do. Objects may gain members. Names and descriptions are other people's text."},
		Servers:  []openapi.Server{{URL: "/"}},
		Paths:    map[string]openapi.PathItem{},
		Webhooks: map[string]openapi.PathItem{"changes": {"post": webhookOperation(types)}},
	}
	var page pages.APIReference
	for _, r := range routes {
		path, operation := Prefix+r.path, r.operation(types)
		if document.Paths[path] == nil {
			document.Paths[path] = openapi.PathItem{}
		}
		document.Paths[path][strings.ToLower(r.method)] = operation
		page.Routes = append(page.Routes, pages.APIRoute{
			Method: r.method, Path: path, Operation: operation, NeedsKey: r.needsKey(), Target: Prefix + cmp.Or(r.target, r.path), Body: r.example,
		})
	}
	for _, k := range problemKinds {
		page.Problems = append(page.Problems, pages.APIProblem{Name: k.name, Status: k.status, Title: k.title, Advice: k.advice})
	}
	page.Schemas = types.Components
	document.Components = openapi.Components{Schemas: types.Components, SecuritySchemes: map[string]openapi.SecurityScheme{
		keyScheme: {Type: "http", Scheme: "bearer", Description: "A licence key, from the site's operator."},
	}}
	return reference{document, page}
}

// exampleValues fills the examples in with a server and a tool of this catalog, so that they work as shown.
// What only the caller knows comes from the shell's variables.
func (s *server) exampleValues(ctx context.Context) (*strings.Replacer, error) {
	server, digest := catalog.Summary{Slug: "SLUG", Server: catalog.Server{ID: "ID"}}, "DIGEST" // while the catalog is empty
	tools, err := s.Catalog.SearchTools(ctx, search.Query{Limit: 1})
	if err != nil {
		return nil, err
	}
	for _, tool := range tools.Hits {
		if owner, entry, err := s.Catalog.Tool(ctx, tool.Server, tool.Slug); err == nil {
			server, digest = owner, string(entry.Tool.Digest)
		} else if !errors.Is(err, db.ErrNotFound) {
			return nil, err
		}
	}
	batch, err := json.Marshal(Batch{Queries: []string{server.Slug}})
	return strings.NewReplacer(
		"{server-id}", strings.NewReplacer("%3A", ":", "%2F", "/", "%40", "@").Replace(url.QueryEscape(server.ID)), "{server}", server.Slug, "{digest}", digest,
		batchExample, string(batch), "{id}", pages.WebhookID, exampleReceiver, pages.WebhookURL,
	), err
}

func (r route) needsKey() bool { return r.access == licensed || r.access == account }

func (r route) operation(types *openapi.Reflector) openapi.Operation {
	o := openapi.Operation{
		ID: r.id, Tags: []string{string(r.access)}, Summary: r.summary, Description: r.description, Parameters: r.parameters,
		Responses: r.failures(types.Schema(reflect.TypeFor[Problem]())),
	}
	o.Responses[strconv.Itoa(cmp.Or(r.status, http.StatusOK))] = r.success(types)
	if r.method == http.MethodGet {
		o.Responses["304"] = openapi.Response{Description: "Unchanged since the ETag given in If-None-Match."}
	}
	if r.body != nil {
		schema := types.Schema(r.body)
		if schema.Type == "array" { // tools also come wrapped, as tools/list gives them
			schema = &openapi.Schema{AnyOf: []*openapi.Schema{schema, {Type: "object"}}}
		}
		o.RequestBody = &openapi.RequestBody{Required: true, Content: openapi.Content{mediaJSON: {Schema: schema}}}
	}
	if r.needsKey() {
		o.Security = []map[string][]string{{keyScheme: {}}}
	} else if r.access == free {
		o.Security = []map[string][]string{{}, {keyScheme: {}}}
	}
	return o
}

func (r route) success(types *openapi.Reflector) openapi.Response {
	response := openapi.Response{Description: http.StatusText(cmp.Or(r.status, http.StatusOK)), Headers: map[string]openapi.Header{}}
	add := func(when bool, name, kind, description string, always bool) {
		if when {
			response.Headers[name] = openapi.Header{Description: description, Required: always, Schema: &openapi.Schema{Type: kind}}
		}
	}
	limited, charged := r.access != open, r.access == free || r.access == licensed
	add(r.method == http.MethodGet, "ETag", "string", "Send it back in If-None-Match.", true)
	add(limited, "RateLimit-Limit", "integer", "Requests allowed in a minute.", true)
	add(limited, "RateLimit-Remaining", "integer", "Requests left in this minute.", true)
	add(limited, "RateLimit-Reset", "integer", "Seconds until this minute ends.", true)
	add(charged, "Quota-Limit", "integer", "The key's monthly quota, if it has one.", false)
	add(charged, "Quota-Remaining", "integer", "Requests left this month.", false)
	add(charged, "Quota-Reset", "integer", "Seconds until the quota renews.", false)
	add(r.id == exportID, cursorHeader, "string", "Where to follow the change feed from.", true)
	if r.id == exportID {
		response.Description = "In JSON Lines, the schema is that of each line."
		response.Content = openapi.Content{mediaLines: {Schema: types.Schema(r.returns)}, mediaCSV: {Schema: &openapi.Schema{Type: "string"}}}
	} else if r.returns != nil {
		response.Content = openapi.Content{mediaJSON: {Schema: types.Schema(r.returns)}}
	}
	return response
}

func (r route) failures(problem *openapi.Schema) map[string]openapi.Response {
	kinds := slices.Concat(r.problems, map[access][]problemKind{
		free:     {unauthorized, rateLimited, quotaExceeded},
		licensed: {unauthorized, rateLimited, quotaExceeded},
		account:  {unauthorized, rateLimited},
	}[r.access])
	responses := map[string]openapi.Response{}
	for _, k := range kinds {
		status := strconv.Itoa(k.status)
		response := openapi.Response{
			Description: strings.TrimSpace(responses[status].Description + " " + k.title + "."),
			Content:     openapi.Content{mediaProblem: {Schema: problem}},
		}
		if k.status == http.StatusTooManyRequests {
			response.Headers = map[string]openapi.Header{"Retry-After": {Description: "Seconds to wait.", Required: true, Schema: &openapi.Schema{Type: "integer"}}}
		}
		responses[status] = response
	}
	return responses
}

func webhookOperation(types *openapi.Reflector) openapi.Operation {
	o := openapi.Operation{
		ID: "receiveChanges", Summary: "Receive changes", Description: "Messages come in order and at least once.",
		RequestBody: &openapi.RequestBody{Required: true, Content: openapi.Content{mediaJSON: {Schema: types.Schema(reflect.TypeFor[webhook.Event]())}}},
		Responses: map[string]openapi.Response{
			"2XX": {Description: "Accepted."}, "410": {Description: "Pauses the webhook."}, "default": {Description: "The message will be sent again."},
		},
	}
	headers := map[string]string{
		"Webhook-Id":        "The same in each attempt at one message.",
		"Webhook-Timestamp": "The time of this attempt, in Unix seconds.",
		"Webhook-Signature": `"v1," and the base64 of the HMAC-SHA256 of id.timestamp.body, keyed with the base64-decoded secret without its "whsec_".`,
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		o.Parameters = append(o.Parameters, openapi.Parameter{Name: name, In: "header", Description: headers[name], Required: true, Schema: &openapi.Schema{Type: "string"}})
	}
	return o
}
