package probe

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/testenv/oauthtest"
	"github.com/toolward/toolward/internal/text/rawjson"
)

func remote(t *testing.T, h http.Handler, o Options) (Result, error) {
	server := httptest.NewServer(h)
	defer server.Close()
	o.Client = server.Client()
	return Remote(t.Context(), server.URL+"/mcp", o)
}

// mock answers a method with results[method], or with results[method+" "+cursor]; anything else gets a bare 404.
func mock(results map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m, err := jsonrpc.Parse(body)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		result := results[strings.TrimSpace(m.Method+" "+string(rawjson.Get(m.Params, "cursor")))]
		w.Header().Set("Content-Type", "application/json")
		switch {
		case result == "":
			w.WriteHeader(http.StatusNotFound)
		case strings.HasPrefix(result, `{"code"`):
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":%s}`, m.ID, result)
		default:
			_, _ = w.Write(jsonrpc.Result(m.ID, []byte(result)))
		}
	}
}

func TestRemoteSpeaksEveryEra(t *testing.T) {
	server := func(*http.Request) *mcp.Server { return sevenTools() }
	stateless := mcp.NewStreamableHTTPHandler(server, &mcp.StreamableHTTPOptions{Stateless: true})
	for name, h := range map[string]http.Handler{
		"sessions":  mcp.NewStreamableHTTPHandler(server, nil),
		"stateless": stateless,
		"old SSE":   mcp.NewSSEHandler(server, nil),
		"modern only": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get(transport.HeaderVersion) != transport.Modern {
				http.Error(w, "modern only", http.StatusBadRequest)
				return
			}
			stateless.ServeHTTP(w, r)
		}),
	} {
		r, err := remote(t, h, Options{})
		if err != nil || names(r) != "a b c d e f g" || !r.Snapshot.Complete || r.Name != "seven" || r.Auth.Posture != catalog.AuthNone {
			t.Errorf("%s: got %s, %+v, %v", name, names(r), r, err)
		}
		if (r.Protocol == transport.Modern) != (name == "modern only") {
			t.Errorf("%s: spoke %s", name, r.Protocol)
		}
	}
}

func TestLists(t *testing.T) {
	const first = `{"tools":[{"name":"a"}],"nextCursor":"2"}`
	for name, c := range map[string]struct {
		results  map[string]string
		tools    string
		complete bool
		err      string
	}{
		"page two fails":       {map[string]string{"tools/list": first}, "a", false, "broke off after 1 tool"},
		"page one fails":       {map[string]string{"tools/list": `{"code":-32603,"message":"no\ndatabase"}`}, "no snapshot", false, "no database"},
		"no array":             {map[string]string{"tools/list": `{}`}, "no snapshot", false, "no array of tools"},
		"two arrays":           {map[string]string{"tools/list": `{"tools":[],"Tools":[{"name":"a"}]}`}, "no snapshot", false, "tools/list"},
		"nothing readable":     {map[string]string{"tools/list": `{"tools":[7]}`}, "no snapshot", false, "no definition could be read"},
		"cursor repeats":       {map[string]string{"tools/list": first, `tools/list "2"`: first}, "a", false, "repeated a page cursor"},
		"pages overlap":        {map[string]string{"tools/list": first, `tools/list "2"`: `{"tools":[{"name":"a"},{"name":"b"}]}`}, "a b", true, ""},
		"one name, two tools":  {map[string]string{"tools/list": `{"tools":[{"name":"a"},{"name":"a","title":"A"}]}`}, "a", false, ""},
		"a nameless tool":      {map[string]string{"tools/list": `{"tools":[{},{"name":"a"}]}`}, "a", false, ""},
		"legacy empty cursor":  {map[string]string{"tools/list": `{"tools":[{"name":"a"}],"nextCursor":""}`}, "a", true, ""},
		"declared but missing": {map[string]string{"tools/list": `{"code":-32601,"message":"?"}`}, "no snapshot", false, "tools/list"},
		"has no tools":         {map[string]string{"initialize": `{"capabilities":{}}`, "tools/list": `{"code":-32601,"message":"?"}`}, "", true, ""},
		"odd schemas": {map[string]string{"tools/list": `{"tools":[{"name":"a","inputSchema":{}},{"name":"b","inputSchema":{"anyOf":[]}},` +
			`{"name":"c","inputSchema":{"properties":[]}},{"name":"d","inputSchema":{"type":"object"}}]}`}, "a b c d", true, ""},
		"modern empty cursor": {map[string]string{
			"initialize": `{"code":-32601,"message":"?"}`, "server/discover": `{}`,
			"tools/list": `{"tools":[{"name":"a"}],"nextCursor":""}`, `tools/list ""`: `{"tools":[{"name":"b"}]}`,
		}, "a b", true, ""},
		"from the future": {map[string]string{
			"initialize": `{"code":-32601,"message":"?"}`, "server/discover": `{"code":-32022,"message":"unsupported version"}`,
		}, "no snapshot", false, "unsupported version"},
	} {
		if c.results["initialize"] == "" {
			c.results["initialize"] = legacyHello
		}
		r, err := remote(t, mock(c.results), Options{})
		if names(r) != c.tools || (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("%s: got %q, %v; want %q, %q", name, names(r), err, c.tools, c.err)
		} else if s := r.Snapshot; s != nil && (s.Complete != c.complete || s.Complete != (len(s.Notes) == 0)) {
			t.Errorf("%s: complete = %t with notes %q", name, s.Complete, s.Notes)
		}
	}
}

func TestEndlessListStops(t *testing.T) {
	results := map[string]string{"initialize": legacyHello, "tools/list": `{"tools":[{"name":"a"}],"nextCursor":0}`}
	for i := range 1000 {
		results[fmt.Sprint("tools/list ", i)] = fmt.Sprintf(`{"tools":[],"nextCursor":%d}`, i+1)
	}
	if r, err := remote(t, mock(results), Options{}); !strings.Contains(fmt.Sprint(err), "more than 1,000 pages") || r.Snapshot.Complete {
		t.Errorf("got %+v, %v", r.Snapshot, err)
	}
}

func TestDefinitionsAreKeptAsSent(t *testing.T) {
	const tool = `{"name":"a","zz":1,"inputSchema":{"maximum":9007199254740993}}`
	r, err := remote(t, mock(map[string]string{"initialize": legacyHello, "tools/list": `{"tools":[` + tool + `]}`}), Options{})
	if err != nil || string(r.Snapshot.Tools[0].Raw) != tool {
		t.Errorf("got %+v, %v", r.Snapshot, err)
	}
}

func TestUnsupportedPromptsDoNotFailTheScan(t *testing.T) {
	for hello, resources := range map[string]Support{legacyHello: Unsupported, `{"capabilities":{"tools":{},"prompts":{},"resources":{}}}`: Failed} {
		r, err := remote(t, mock(map[string]string{
			"initialize": hello, "tools/list": `{"tools":[{"name":"a"}]}`, "resources/list": `{"code":-32603,"message":"broken"}`,
		}), Options{})
		if err != nil || names(r) != "a" || r.Prompts.Support != Unsupported || r.Resources.Support != resources {
			t.Errorf("got %+v, %v", r, err)
		}
	}
}

func TestPosture(t *testing.T) {
	for _, place := range []string{oauthtest.AtPointer, oauthtest.AtRoot, oauthtest.Nowhere} {
		server := oauthtest.New(t, http.NotFoundHandler(), oauthtest.Options{Metadata: place})
		r, err := Remote(t.Context(), server.URL, Options{Client: http.DefaultClient})
		if !errors.Is(err, ErrNeedsCredentials) || r.Auth.Posture != catalog.AuthOAuth || r.Snapshot != nil {
			t.Errorf("metadata at %s: got %+v, %v", place, r, err)
		}
	}
	keyed := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") == "" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		mock(map[string]string{"initialize": legacyHello, "tools/list": `{"tools":[{"name":"a"}]}`})(w, r)
	})
	if r, err := remote(t, keyed, Options{}); !errors.Is(err, ErrNeedsCredentials) || r.Auth.Posture != catalog.AuthAPIKey {
		t.Errorf("without the key: got %+v, %v", r, err)
	}
	if r, err := remote(t, keyed, Options{Header: http.Header{"x-api-key": {"k"}}}); err != nil || r.Auth.Posture != catalog.AuthUnknown {
		t.Errorf("with the key: got %+v, %v", r, err)
	}
}

func TestRemoteIsGuardedByDefault(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was reached") }))
	defer server.Close()
	if _, err := Remote(t.Context(), server.URL, Options{}); !errors.Is(err, netguard.ErrBlocked) {
		t.Errorf("got %v", err)
	}
}
