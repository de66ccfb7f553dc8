package api

import (
	"encoding/json"
	"reflect"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/licence/webhook"
	"github.com/toolward/toolward/internal/openapi"
	pages "github.com/toolward/toolward/templates/site"
)

func newReflector() *openapi.Reflector {
	grade := openapi.OrNull(openapi.Keywords(pages.Grades()...))
	grade.Description = "Null if the server's tools are unknown, which does not mean safe."
	return &openapi.Reflector{Notes: notes, Given: map[reflect.Type]*openapi.Schema{
		reflect.TypeFor[time.Time]():         {Type: "string", Format: "date-time"},
		reflect.TypeFor[openapi.Document]():  {Type: "object"},
		reflect.TypeFor[catalog.Tool]():      {Type: "object", Description: "The definition as its server gave it in tools/list. It is untrusted text."},
		reflect.TypeFor[json.RawMessage]():   {},
		reflect.TypeFor[catalog.TextKind]():  openapi.Keywords(catalog.TextKinds()...),
		reflect.TypeFor[catalog.Digest]():    {Type: "string", Pattern: digestForm.String(), Description: "Identifies the exact definition."},
		reflect.TypeFor[catalog.Grade]():     grade,
		reflect.TypeFor[catalog.Category]():  openapi.Keywords(catalog.Categories()...),
		reflect.TypeFor[catalog.Risk]():      openapi.Keywords(catalog.Risks()...),
		reflect.TypeFor[catalog.Posture]():   openapi.Keywords(pages.Postures()...),
		reflect.TypeFor[catalog.Method]():    openapi.Keywords(pages.Methods()...),
		reflect.TypeFor[webhook.EventType](): openapi.Keywords(webhook.Changed, webhook.Reset),
	}}
}

// notes say what a Go type and a field's name leave unsaid.
var notes = map[string]string{
	"Record":                   "All that the catalog holds about a server. Its names and descriptions were written by others.",
	"Summary":                  "A record without its tools and texts.",
	"Summary.slug":             "Its name in paths. It never changes and is never reused.",
	"Summary.observed":         "How and when the tools were obtained. Null if they are unknown.",
	"Summary.tools_unknown":    "Why the tools are unknown.",
	"Summary.categories":       "Counts of its tools.",
	"Summary.risk":             "That of its riskiest tool, or of a finding of high severity or above in its texts.",
	"Server.id":                "A scheme and a name, such as npm:@scope/name.",
	"Server.aliases":           "Its ids in other sources.",
	"Server.versions":          "Newest first.",
	"Server.sources":           "Where the record came from.",
	"Server.failures":          "Why the latest attempts to get the tools fell short.",
	"Facts.deprecated":         "The publisher's message.",
	"Facts.warnings":           "Oddities in a source's data.",
	"Facts.advisories_checked": "If false, the lack of advisories means nothing.",
	"Grading.score":            "From 100 down to 0, which is left out.",
	"Identity":                 "How far a server is known to be what it says it is.",
	"Auth.secrets":             "The names of the secrets that it asks for.",
	"Source.terms":             "Its terms of reuse, where known.",
	"Sighting.complete":        "If false, the server may have more tools; notes say why.",
	"Sighting.names_only":      "The source gave no descriptions or schemas, so the assessments rest on names alone.",
	"Sighting.conditional":     "Tools that are offered only under some condition.",
	"Sighting.texts_read":      "The kinds of text that are known in full. The server may have text of any other kind that was not examined.",
	"Sighting.text_notes":      "Why an attempt to read a kind of text fell short.",

	"TextEntry":          "A server's instructions, or one of its prompts, resources or resource templates, examined.",
	"Text.name":          "The prompt's name, the URI or the URI template. It is empty for instructions.",
	"Text.definition":    "As its server gave it: a string for instructions, and otherwise an object. It is untrusted text.",
	"TextEntry.findings": "Signs that it is hostile, the worst first.",

	"Entry":                 "One of a server's tools, assessed.",
	"Assessment":            "What is concluded from one definition.",
	"Assessment.category":   "The worst that the tool can do when called as documented.",
	"Assessment.confidence": "In the category, from 0 to 1.",
	"Assessment.flags":      "Any of secrets, untrusted, outbound and high-stakes.",
	"Assessment.signals":    "Ordinary properties that are worth a rule.",
	"Assessment.findings":   "Signs that the definition is hostile.",
	"Assessment.model":      "The language model whose second opinion was weighed.",
	"Assessment.override":   "Present if the operator chose the category.",
	"Evidence":              "Words of the definition that a conclusion rests on.",
	"Offer":                 "A definition's place on one server, by slugs, with any override applied.",
	"Tool":                  "A tool in a list of results. server and slug are slugs.",

	"Entry.code":               "Present if the source of this version was read. The category, flags and risk include what it shows.",
	"CodeReview":               "What a tool's handler was seen to do, set against its definition. Its quotations are untrusted text.",
	"CodeReview.findings":      "Points on which the code does more than the definition says, the worst first. They are no claim about intent.",
	"CodeReview.version":       "That of the source.",
	"CodeReview.raised":        "Present if the code shows a worse category than the definition does. The confidence is then that in the category which it was.",
	"CodeReview.flags":         "Those that the code shows.",
	"Code.complete":            "If false, the handler may do more; unread says why.",
	"CodeEffect":               "One thing that a handler may do, on some path through it.",
	"CodeEffect.kind":          "exec, fs-read, fs-write, fs-delete, network, sql or env. More may be added.",
	"CodeEffect.subject":       "The command, path, URL, SQL or variable, with ‹name› where an argument stands and … for any other unknown part.",
	"CodeEffect.unchecked":     "The arguments that become part of the subject with no test, escape or narrow type seen on the way.",
	"CodeEffect.via":           "The source's functions that lead to the call, the outermost first.",
	"CodeEffect.interpreter":   "shell or eval. It is absent for a program that is started with a list of arguments.",
	"CodeEffect.host":          "Present if the code fixes the host, or gives it as a default.",
	"CodeEffect.host_declared": "A setting can replace the host, or the project's README or manifest names it.",
	"CodeEffect.carries":       "The variables, and the results of other effects, that a request to a fixed host holds.",
	"CodePlace.text":           "The code there, shortened, with what looks like a key left out.",

	"Change.sequence": "Rises through the feed, with gaps.",
	"Change.server":   "A slug.",
	"Change.kind": "server-added, server-updated, server-merged (into the slug in after), server-removed, tool-added, tool-removed, tool-reworded, " +
		"text-added, text-removed, text-reworded, schema-widened, schema-changed, effect-added, risk-raised, auth-changed, identity-changed, regraded or overridden. More may be added.",
	"Sighting.via":                "Present if this is the word of another Toolward: the site that obtained the tools, and then those that passed them on.",
	"Identity.via":                "Present if this, and the server's other facts, are the word of another Toolward. It is in the same order as observed.via.",
	"Override.by":                 "Present if it was made by the operator of another Toolward.",
	"Copy":                        "The facts of a record, for another Toolward to assess.",
	"Artifact":                    "What a record is worth as the answer to a lookup of one package, image or address. The lowest hold answers.",
	"SourceStats":                 "The servers that one kind of source lists. A server is read if its tools are known, complete if all are, and failed if an attempt found none.",
	"SourceStats.reasons":         "Why the others are not complete, the commonest first.",
	"SourceStats.last_crawl":      "Null if none is recorded.",
	"Crawl.partial":               "The directory was not read to its end. It gave listed servers, of total if it says.",
	"FeedPage.records":            "Store each under its slug, replacing what you have.",
	"FeedPage.removed":            "Delete these slugs, if you have them.",
	"FeedPage.cursor":             "Where the next request starts. Save it with the page's records.",
	"FeedPage.more":               "If false, you have caught up.",
	"ServerPage.cursor":           "Present if there is a next page.",
	"Batch.queries":               "Each as the q of a single lookup.",
	"Answer":                      "Has either a record or a problem.",
	"Candidate.id":                "A query that finds this server.",
	"Problem":                     "An error, in the form of RFC 9457.",
	"Problem.type":                "Leads to the kind's entry in the reference. It is about:blank if the status says it all.",
	"Classification.classifier":   "The classifier's version.",
	"Terms.rate":                  "Requests a minute.",
	"Terms.quota":                 "Requests in a calendar month, UTC. 0 is no limit.",
	"WebhookRequest.min_severity": "Leave out changes below this. The default, low, leaves out none.",
	"WebhookRequest.cursor":       "Where in the feed to start. The default is now.",
	"Delivery.cursor":             "All before it has been delivered.",
	"Delivery.failures":           "Failed attempts in a row.",
	"Event":                       "The body of a webhook's message.",
	"Event.type":                  "After catalog.reset, a copy of the catalog needs a new export.",
	"Event.removed":               "Slugs that have left the catalog. Empty unless min_severity is low.",
}
