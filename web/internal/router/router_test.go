package router

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/templates"
)

func serve(t *testing.T, options Options, path string, headers ...string) *httptest.ResponseRecorder {
	t.Helper()
	options.Log = slog.New(slog.DiscardHandler)
	e, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	e.GET("/who", func(c echo.Context) error {
		return c.String(http.StatusOK, c.RealIP()+" "+templates.Absolute(c.Request().Context(), "/"))
	})
	e.GET("/fail", func(echo.Context) error { return errors.New("secret") })
	e.GET("/panic", func(echo.Context) error { panic("secret") })
	request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	e.ServeHTTP(response, request)
	return response
}

func TestForwardedAddressIsBelievedOnlyFromATrustedProxy(t *testing.T) {
	for want, options := range map[string]Options{
		"192.0.2.1 http://example.com/":    {},
		"192.0.2.1 https://tools.example/": {TrustedProxies: []string{"198.51.100.1"}, PublicURL: "https://tools.example/"},
		"10.0.0.2 http://example.com/":     {TrustedProxies: []string{"192.0.2.1"}},
		"203.0.113.9 http://example.com/":  {TrustedProxies: []string{"192.0.2.0/24", "10.0.0.0/8"}},
	} {
		if got := serve(t, options, "/who", "X-Forwarded-For", "198.51.100.7, 203.0.113.9, 10.0.0.2").Body.String(); got != want {
			t.Errorf("%+v: got %q, want %q", options, got, want)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, options := range []Options{{PublicURL: "tools.example"}, {PublicURL: "https://a.example/sub"}, {TrustedProxies: []string{"proxy"}}} {
		if _, err := New(options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}

func TestErrorsSuitTheCallerAndRevealNothing(t *testing.T) {
	for _, tt := range []struct {
		path, accept string
		status       int
		mediaType    string
	}{
		{"/nothing", "*/*", 404, "text/html"},
		{"/api/v1/nothing", "text/html", 404, "application/problem+json"},
		{"/nothing.json", "*/*", 404, "application/problem+json"},
		{"/static/../page.go", "", 404, "text/html"},
		{"/fail", "application/json", 500, "application/problem+json"},
		{"/panic", "", 500, "text/html"},
	} {
		got := serve(t, Options{}, tt.path, "Accept", tt.accept)
		if got.Code != tt.status || !strings.HasPrefix(got.Header().Get("Content-Type"), tt.mediaType) ||
			strings.Contains(got.Body.String(), "secret") || got.Header().Get("Content-Security-Policy") != contentSecurityPolicy {
			t.Errorf("%s: %d %v\n%s", tt.path, got.Code, got.Header(), got.Body)
		}
	}
}

func TestOnlyTheCurrentVersionOfAFileIsCachedForEver(t *testing.T) {
	for path, immutable := range map[string]bool{templates.AssetPath("site.css"): true, "/static/site.css?v=old": false} {
		got := serve(t, Options{}, path)
		if !strings.Contains(got.Body.String(), ".masthead") || strings.Contains(got.Header().Get("Cache-Control"), "immutable") != immutable {
			t.Errorf("%s: %d %v", path, got.Code, got.Header())
		}
	}
}

func TestAHostCanMisleadNobodyButItsSender(t *testing.T) {
	const public = "https://tools.example"
	for _, c := range []struct{ publicURL, site, link, cache string }{
		{"", "http://other.example:8080", "http://other.example:8080/", "private"},
		{"", "http://[::1]:8080", "http://[::1]:8080/", "private"},
		{"", "http://a$(b).localhost", "", "no-store"},
		{"", "http://a'b;c.example", "", "no-store"},
		{public, "http://a$(b).localhost", public + "/", ""},
	} {
		got := serve(t, Options{PublicURL: c.publicURL}, c.site+"/who")
		refused := got.Code == http.StatusBadRequest && !strings.Contains(got.Body.String(), c.site)
		if refused != (c.link == "") || !strings.HasSuffix(got.Body.String(), c.link) || got.Header().Get("Cache-Control") != c.cache {
			t.Errorf("%+v: %d %v %.100s", c, got.Code, got.Header(), got.Body)
		}
	}
}
