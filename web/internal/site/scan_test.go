package site

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/testenv/scantest"
	"github.com/toolward/toolward/web/internal/router"
)

func TestPastedConfig(t *testing.T) {
	var log strings.Builder
	e, err := router.New(router.Options{Log: slog.New(slog.NewTextHandler(&log, nil))})
	if err != nil {
		t.Fatal(err)
	}
	mountScan(e, scantest.Catalog(t, scantest.Server(t, "npm:files", "1.0.0", scantest.DeleteFile)))
	for _, c := range []struct {
		config, want string
		status       int
	}{
		{`{"mcpServers":{"<i>":{"command":"npx","args":["files"],"env":{"TOKEN":"s3cr3t"}}}}`, `href="/tools/files"`, http.StatusOK},
		{"[mcp_servers.a]\r\ncommand = \"npx\"\r\nargs = [\"other\", \"s3cr3t\"]", "not scanned (unknown)", http.StatusOK},
		{`{"mcpServers":{"a": s3cr3t}}`, "line 1, column 21", http.StatusUnprocessableEntity},
		{`{"mcpServers":{"a":{"command":"toolward","args":["gateway","--","npx","files"]}}}`, "cannot be verified", http.StatusOK},
		{`{}`, "lists no servers", http.StatusUnprocessableEntity},
		{strings.Repeat("s3cr3t", maxConfig/5), "limit of 2 MiB", http.StatusRequestEntityTooLarge},
	} {
		request := httptest.NewRequest(http.MethodPost, "/scan", strings.NewReader(url.Values{"config": {c.config}}.Encode()))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response := httptest.NewRecorder()
		e.ServeHTTP(response, request)
		page := response.Body.String()
		if response.Code != c.status || !strings.Contains(page, c.want) || !slices.Contains([]string{"no-store", "private, no-cache"}, response.Header().Get("Cache-Control")) {
			t.Errorf("%.40s: status %d, or no %q", c.config, response.Code, c.want)
		}
		if strings.Contains(page+log.String(), "s3cr3t") || strings.Contains(page, "<i>") {
			t.Errorf("%.40s: the page or the log repeats the config", c.config)
		}
	}
}
