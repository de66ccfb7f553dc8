package api

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/index/search"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/openapi"
)

// A route is one operation: its handler, and all that the reference says of it.
type route struct {
	id, method, path string
	access           access
	handle           func(*server, echo.Context) error

	summary, description string
	parameters           []openapi.Parameter
	body, returns        reflect.Type  // nil for none
	status               int           // of success, if not 200
	problems             []problemKind // besides those that follow from its access
	target, example      string        // a request that works: its path with a query, and its body. See exampleValues
}

const (
	batchExample    = `{"queries":["npm:mcp-mailtrap","tavily-mcp@0.2.22"]}`
	classifyExample = `{"tools":[{"name":"run_sql","description":"Runs any SQL statement."}]}`
	webhookExample  = `{"url":"` + exampleReceiver + `","min_severity":"high"}`
	exampleReceiver = "https://example.com/toolward"
)

func inQuery(name, description string) openapi.Parameter {
	return openapi.Parameter{Name: name, In: "query", Description: description, Schema: &openapi.Schema{Type: "string"}}
}

func inPath(name, description string) openapi.Parameter {
	p := required(inQuery(name, description))
	p.In = "path"
	return p
}

func required(p openapi.Parameter) openapi.Parameter {
	p.Required = true
	return p
}

func routes() []route { return slices.Concat(freeRoutes(), licensedRoutes(), accountRoutes()) }

func freeRoutes() []route {
	version := inQuery("version", "The tools and grade of this version. If they were never obtained, the record says so and has no grade: another version's never stand in.")
	return []route{{
		id: "lookup", method: http.MethodGet, path: "/lookup", access: free, handle: (*server).lookup,
		summary:     "Look up a server",
		description: "Returns the server with that id; else the one with that package; else the one with that repository, URL or name.",
		parameters: []openapi.Parameter{
			required(inQuery("q", "An id such as npm:mcp-mailtrap, a package, a repository, a URL or a name. It may end in @VERSION or ==VERSION.")), version,
		},
		returns: reflect.TypeFor[catalog.Record](), problems: []problemKind{badRequest, notFound, ambiguous},
		target: "/lookup?q={server-id}",
	}, {
		id: "getServer", method: http.MethodGet, path: "/servers/{server}", access: free, handle: (*server).record,
		summary:     "Get a server",
		description: "Slugs never change. That of a merged server returns the record that it became part of, under that record's slug.",
		parameters:  []openapi.Parameter{inPath("server", "The server's slug."), version},
		returns:     reflect.TypeFor[catalog.Record](), problems: []problemKind{notFound},
	}, {
		id: "getTool", method: http.MethodGet, path: "/tools/{digest}", access: free, handle: (*server).definition,
		summary:     "Look up a tool by digest",
		description: "Returns the assessment of one exact definition, present or past, with the first 100 servers that offer it now.",
		parameters:  []openapi.Parameter{inPath("digest", "The definition's digest.")},
		returns:     reflect.TypeFor[catalogdb.Definition](), problems: []problemKind{badRequest, notFound},
	}, {
		id: "search", method: http.MethodGet, path: "/search", access: free, handle: (*server).search,
		summary: "Search",
		description: fmt.Sprintf("Returns the servers and the tools that fit, best first, as the site's search box does. A misspelled query also finds what it stands for, "+
			"which is given in respelled. A total of %d stands for any number above %d.", search.MaxCount+1, search.MaxCount),
		parameters: []openapi.Parameter{
			required(inQuery("q", "A name, package, URL, install command or plain words.")),
			searchCategory.parameter(), searchRisk.parameter(), searchGrade.parameter(), searchAuth.parameter(),
			inQuery("source", "Only servers from this kind of source, such as npm, and their tools."),
			searchSort.parameter(), searchLimit.parameter(), searchOffset.parameter(),
		},
		returns: reflect.TypeFor[SearchResult](), problems: []problemKind{badRequest},
		target: "/search?q=delete&risk=critical",
	}, {
		id: "getStats", method: http.MethodGet, path: "/stats", access: open, handle: (*server).stats,
		summary: "Get the totals", description: "Counts the catalog's servers and tools.",
		returns: reflect.TypeFor[catalogdb.Stats](),
	}, {
		id: "getOpenAPI", method: http.MethodGet, path: "/openapi.json", access: open, handle: (*server).document,
		summary: "Get the OpenAPI document", description: "Describes this API in OpenAPI 3.1, for client generators.",
		returns: reflect.TypeFor[openapi.Document](),
	}}
}

func licensedRoutes() []route {
	return []route{{
		id: "listServers", method: http.MethodGet, path: "/servers", access: licensed, handle: (*server).list,
		summary:     "List servers",
		description: "Pages through every server, without its tools, in order of slug. Servers that come or go meanwhile do not shift the pages.",
		parameters:  []openapi.Parameter{inQuery("cursor", "The cursor of the page before."), listLimit.parameter()},
		returns:     reflect.TypeFor[ServerPage](), problems: []problemKind{badRequest},
		target: "/servers?limit=500",
	}, {
		id: "lookupBatch", method: http.MethodPost, path: "/lookup", access: licensed, handle: (*server).lookupBatch,
		summary:     "Look up many servers",
		description: fmt.Sprintf("Answers up to %d lookups, in order, each with a record or a problem. It counts as one request.", maxBatch),
		body:        reflect.TypeFor[Batch](), returns: reflect.TypeFor[BatchResult](), problems: []problemKind{badRequest, tooLarge},
		example: batchExample,
	}, {
		id: "classify", method: http.MethodPost, path: "/classify", access: licensed, handle: (*server).classify,
		summary: "Classify your own tools",
		description: fmt.Sprintf("Assesses up to %d tools in %d MiB, and grades them as one server. Nothing is stored. "+
			"The body is a tools/list reply or result, an array of tools, or JSON Lines.", maxClassified, maxBody>>20),
		body: reflect.TypeFor[[]catalog.Tool](), returns: reflect.TypeFor[Classification](), problems: []problemKind{badRequest, tooLarge},
		example: classifyExample,
	}, {
		id: exportID, method: http.MethodGet, path: "/export", access: licensed, handle: (*server).export,
		summary: "Export the catalog",
		description: "Streams every record, in order of slug. The header " + cursorHeader + ", and the file's name, give the cursor to follow the change feed from. " +
			"An export that fails part way ends in a broken connection, never in a short file that looks whole.",
		parameters: []openapi.Parameter{
			exportFormat.parameter(), inQuery("after", "Resume after the server with this slug. Keep the cursor of the first attempt."),
		},
		returns: reflect.TypeFor[catalog.Record](), problems: []problemKind{badRequest},
	}, {
		id: "listChanges", method: http.MethodGet, path: "/changes", access: licensed, handle: (*server).changes,
		summary: "Follow the changes",
		description: "Returns each change after a cursor exactly once, oldest first, with the present records of the servers concerned. " +
			"Regrades, overrides, merges and removals are among them.",
		parameters: []openapi.Parameter{
			inQuery("cursor", `From an export or the page before; "now" for the end of the feed. Without one, the feed starts at its beginning.`),
			feedLimit.parameter(), feedRecords.parameter(), feedFormat.parameter(),
		},
		returns: reflect.TypeFor[catalogdb.FeedPage](), problems: []problemKind{badRequest, staleCursor},
		target: "/changes?cursor=now",
	}}
}

func accountRoutes() []route {
	id := []openapi.Parameter{inPath("id", "The webhook's id. The example takes it from WEBHOOK_ID.")}
	return []route{{
		id: "getUsage", method: http.MethodGet, path: "/usage", access: account, handle: (*server).usage,
		summary: "Get your key's usage", description: "Returns the key's terms, and the requests that counted against its quota, by day and by operation.",
		parameters: []openapi.Parameter{inQuery("month", "As in 2026-12. The default is this month.")},
		returns:    reflect.TypeFor[licence.Usage](), problems: []problemKind{badRequest},
	}, {
		id: "createWebhook", method: http.MethodPost, path: "/webhooks", access: account, handle: (*server).addWebhook,
		summary: "Add a webhook", description: "Has the change feed sent to a public URL of yours. The answer holds the signing secret, which is not shown again. " +
			"The example takes the URL from WEBHOOK_URL.",
		body: reflect.TypeFor[WebhookRequest](), returns: reflect.TypeFor[CreatedWebhook](), status: http.StatusCreated,
		problems: []problemKind{badRequest, webhookLimit, staleCursor, tooLarge}, example: webhookExample,
	}, {
		id: "listWebhooks", method: http.MethodGet, path: "/webhooks", access: account, handle: (*server).webhooks,
		summary: "List your webhooks", description: "Shows how far each has got, and why its last attempt failed.",
		returns: reflect.TypeFor[WebhookList](),
	}, {
		id: "resumeWebhook", method: http.MethodPost, path: "/webhooks/{id}/resume", access: account, handle: (*server).resumeWebhook,
		summary: "Resume a webhook", description: "Tries a paused or waiting webhook again at once, from where it stopped.",
		parameters: id, status: http.StatusNoContent, problems: []problemKind{notFound},
	}, {
		id: "deleteWebhook", method: http.MethodDelete, path: "/webhooks/{id}", access: account, handle: (*server).deleteWebhook,
		summary: "Delete a webhook", description: "Stops its messages and forgets its secret.",
		parameters: id, status: http.StatusNoContent, problems: []problemKind{notFound},
	}}
}
