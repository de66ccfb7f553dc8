package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/openapi"
)

// A contract checks replies against the OpenAPI document, more strictly than
// that asks of clients: a member that the document does not name is a fault.
type contract struct {
	document openapi.Document
	text     []byte

	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

var theContract = sync.OnceValue(func() *contract {
	c := &contract{document: describe(routes()).document, compiler: jsonschema.NewCompiler()}
	c.text, _ = json.Marshal(c.document)
	closed := bytes.ReplaceAll(c.text, []byte(`"properties":{`), []byte(`"additionalProperties":false,"properties":{`))
	root, err := jsonschema.UnmarshalJSON(bytes.NewReader(closed))
	c.compiler.AssertFormat()
	if err := errors.Join(err, c.compiler.AddResource("urn:api", root)); err != nil {
		panic(err)
	}
	return c
})

var placeholder = regexp.MustCompile(`\{\w+\}`)

func (c *contract) find(request *http.Request) (path string, operation openapi.Operation) {
	for path, item := range c.document.Paths {
		if matched, _ := regexp.MatchString("^"+placeholder.ReplaceAllString(path, "[^/]+")+"$", request.URL.EscapedPath()); matched {
			return path, item[strings.ToLower(request.Method)]
		}
	}
	return "", operation
}

func (c *contract) check(request *http.Request, r reply) error {
	path, operation := c.find(request)
	status := strconv.Itoa(r.status)
	documented, ok := operation.Responses[status]
	if !ok {
		return fmt.Errorf("status %s is not documented", status)
	}
	for name := range request.URL.Query() {
		if !slices.ContainsFunc(operation.Parameters, func(p openapi.Parameter) bool { return p.Name == name }) {
			return fmt.Errorf("parameter %s is not documented", name)
		}
	}
	for name, header := range documented.Headers {
		if header.Required && r.header.Get(name) == "" {
			return fmt.Errorf("header %s is missing", name)
		}
	}
	media, _, _ := mime.ParseMediaType(r.header.Get("Content-Type"))
	if _, ok := documented.Content[media]; !ok && (len(r.body) > 0 || len(documented.Content) > 0) {
		return fmt.Errorf("media type %q is not documented", media)
	}
	if !strings.HasSuffix(media, "json") {
		return nil
	}
	return c.validate(r.body, "paths", path, strings.ToLower(request.Method), "responses", status, "content", media, "schema")
}

// validate checks each line of body against the schema at a place in the document.
func (c *contract) validate(body []byte, place ...string) error {
	pointer := "urn:api#"
	for _, key := range place {
		pointer += "/" + strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(key)
	}
	c.mu.Lock()
	schema, err := c.compiler.Compile(pointer)
	c.mu.Unlock()
	if err != nil {
		return err
	}
	for line := range bytes.Lines(body) {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(line))
		if err := errors.Join(err, schema.Validate(value)); err != nil {
			return err
		}
	}
	return nil
}

// TestEveryDocumentedResponse provokes each status of each operation. site.do holds every reply to the document.
func TestEveryDocumentedResponse(t *testing.T) {
	t.Parallel()
	receiver := newReceiver(t)
	s := newSite(t, Options{FreeRate: 1000, Guard: must(netguard.New(receiver))(t)}).stock()
	check(t, s.Catalog.SetOverride(t.Context(), "acme-files", "read_file", catalog.Execute, "It runs a hook."))
	hook := decode[CreatedWebhook](s.do("POST /webhooks", s.key, hookTo(receiver)))
	digest, huge, stale := string(newTool(t, "read_file", "").Digest), strings.Repeat(" ", maxBody+1), "999-000000000000"
	_, spent := s.issue(licence.Terms{Rate: 1})
	s.do("GET /usage", spent, "").want(http.StatusOK)

	met := map[string]bool{}
	try := func(line, key, body string, headers ...string) reply {
		r := s.do(line, key, body, headers...)
		method, target, _ := strings.Cut(line, " ")
		_, operation := theContract().find(must(http.NewRequestWithContext(t.Context(), method, Prefix+target, nil))(t))
		met[operation.ID+" "+strconv.Itoa(r.status)] = true
		return r
	}
	requests := [][2]string{
		{"GET /lookup?q=@acme/files&version=1.0.0"}, {"GET /lookup"}, {"GET /lookup?q=nothing"}, {"GET /lookup?q=Notes"},
		{"GET /servers/acme-files"}, {"GET /servers/silent"}, {"GET /servers/nothing"},
		{"GET /tools/" + digest}, {"GET /tools/xyz"}, {"GET /tools/" + strings.Repeat("0", 64)},
		{"GET /search?q=file"}, {"GET /search?q=zzzz"}, {"GET /search"}, {"GET /stats"}, {"GET /openapi.json"},
		{"GET /servers?limit=2"}, {"GET /servers?limit=0"},
		{"POST /lookup", `{"queries":["@acme/files","Notes","nothing",""]}`}, {"POST /lookup", batchExample}, {"POST /lookup", "{"}, {"POST /lookup", huge},
		{"POST /classify", classifyExample}, {"POST /classify", "{"}, {"POST /classify", huge},
		{"GET /export"}, {"GET /export?format=csv"}, {"GET /export?format=xml"},
		{"GET /changes"}, {"GET /changes?cursor=now"}, {"GET /changes?cursor=x"}, {"GET /changes?cursor=" + stale},
		{"GET /usage"}, {"GET /usage?month=x"}, {"GET /webhooks"},
		{"POST /webhooks", "{}"}, {"POST /webhooks", huge}, {"POST /webhooks", fmt.Sprintf(`{"url":%q,"cursor":%q}`, receiver, stale)},
		{"POST /webhooks/" + hook.ID + "/resume"}, {"POST /webhooks/x/resume"}, {"DELETE /webhooks/" + hook.ID}, {"DELETE /webhooks/x"},
	}
	for range licence.MaxWebhooks + 1 {
		requests = append(requests, [2]string{"POST /webhooks", hookTo(receiver)})
	}
	for _, request := range requests {
		if r := try(request[0], s.key, request[1]); r.header.Get("ETag") != "" {
			try(request[0], s.key, "", "If-None-Match", r.header.Get("ETag"))
		}
		try(request[0], "wrong", "")
		try(request[0], spent, "")
	}
	for _, item := range theContract().document.Paths {
		for _, operation := range item {
			for status := range operation.Responses {
				if !met[operation.ID+" "+status] {
					t.Errorf("no request made %s answer %s", operation.ID, status)
				}
			}
		}
	}
	if served := bytes.TrimSpace(s.get("/openapi.json").body); !bytes.Equal(served, theContract().text) {
		t.Error("the served document is not the one that was tested")
	}
}

func TestContractNoticesAWrongReply(t *testing.T) {
	good := string(must(json.Marshal(catalogdb.Offer{Server: "a", Tool: "b", Category: catalog.Read, Risk: catalog.RiskLow}))(t))
	check(t, theContract().validate([]byte(good), "components", "schemas", "Offer"))
	for _, edit := range [][2]string{{`"Read"`, `"Peek"`}, {`"tool":"b",`, ``}, {`{`, `{"extra":1,`}, {`"a"`, `null`}} {
		if bad := strings.Replace(good, edit[0], edit[1], 1); theContract().validate([]byte(bad), "components", "schemas", "Offer") == nil {
			t.Errorf("accepted %s", bad)
		}
	}
}

func TestEveryNoteIsInTheDocument(t *testing.T) {
	for key, note := range notes {
		if !bytes.Contains(theContract().text, must(json.Marshal(note))(t)) {
			t.Errorf("the note on %s describes nothing", key)
		}
	}
}

func TestExampleBodiesFitTheDocument(t *testing.T) {
	for _, r := range routes() {
		if r.body != nil {
			if err := theContract().validate([]byte(r.example), "paths", Prefix+r.path, "post", "requestBody", "content", mediaJSON, "schema"); err != nil || r.example == "" {
				t.Errorf("%s: example %q: %v", r.id, r.example, err)
			}
		}
	}
}

func TestReferencePageCoversTheAPIAndItsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{FreeRate: 77})
	response, err := http.Get(s.url + referencePath)
	check(t, err)
	defer response.Body.Close()
	page := must(goquery.NewDocumentFromReader(response.Body))(t)
	targets := page.Find(`a[href^="#"]`).Map(func(_ int, a *goquery.Selection) string { return a.AttrOr("href", "") })
	for _, r := range routes() {
		targets = append(targets, "#"+r.id)
	}
	for _, k := range problemKinds {
		targets = append(targets, "#"+k.name)
	}
	for _, target := range targets {
		if n := page.Find(target).Length(); n != 1 {
			t.Errorf("%d elements are %s", n, target)
		}
	}
	if !strings.Contains(page.Find("#access").Text(), "77 requests") {
		t.Error("the page does not give this site's free rate")
	}
}
