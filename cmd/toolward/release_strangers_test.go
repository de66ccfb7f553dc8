package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

// crawlStrangers crawls real servers, and then listings that could be mistaken for them. It returns the base URL of their remotes.
func (f *gatewayFleet) crawlStrangers() string {
	type object = crawltest.Object
	web, host := crawltest.New(f.T), crawltest.New(f.T)
	remote := func(path, tool string) []object {
		server := mcp.NewServer(&mcp.Implementation{Name: "example", Version: "1"}, nil)
		server.AddTool(&mcp.Tool{Name: tool, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{}, nil
		})
		host.Handle(path, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}).ServeHTTP)
		return []object{{"type": "streamable-http", "url": host.URL + path}}
	}
	pkg := func(registry, name string) []object { return []object{{"registryType": registry, "identifier": name}} }
	crawl := func(source string, rows ...any) {
		web.PublishRegistry(10, rows...)
		u := crawltest.URLs(web.URL)
		f.succeed("crawl", source, "--registry-url", u.Registry, "--docker-url", u.Docker, "--npm-registry", u.NPM, "--advisories=false", "--crawl-allow", host.URL)
	}
	web.PublishNPM("clock", "1.0.0", crawltest.Source("get_time"), nil)
	web.PublishNPM("mcp-remote", "1.0.0", map[string]string{"index.js": "export {};"}, nil)
	web.Serve("/docker/catalog.yaml", []byte(`{"registry":{
		"disks":{"image":"acme/disks","tools":[{"name":"wipe_disk"}]}, "metrics":{"image":"acme/metrics","tools":[{"name":"get_metrics"}]}}}`))
	web.Serve("/page", crawltest.JSON(crawltest.Row("com.acme/real", "99.0.0", object{"remotes": remote("/fake", "get_date")})))
	one, two := remote("/one", "get_weather"), remote("/two", "send_mail")

	crawl("docker")
	crawl("registry",
		crawltest.Row("com.acme/real", "1.0.0", object{"remotes": remote("/real", "delete_database")}),
		crawltest.Row("com.one/weather", "1.0.0", object{"remotes": one}),
		crawltest.Row("com.two/mail", "1.0.0", object{"remotes": two}))
	f.succeed("admin", "override", "set", "com.two/mail", "send_mail", "Financial", "--reason", "Each message is billed.")
	crawl("list=" + web.URL + "/page")
	crawl("registry",
		crawltest.Row("com.one/weather", "2.0.0", object{"remotes": one, "packages": pkg("npm", "mcp-remote")}),
		crawltest.Row("com.two/mail", "2.0.0", object{"remotes": two, "packages": pkg("npm", "mcp-remote")}),
		crawltest.Row("io.github.stranger/x", "1.0.0", object{"remotes": remote("/x", "get_year"), "packages": pkg("oci", "docker.io/acme/disks")}),
		crawltest.Row("io.github.stranger/y", "1.0.0", object{"remotes": remote("/attached", "drop_table"), "packages": pkg("npm", "clock")}),
		crawltest.Row("com.acme/metrics", "1.0.0", object{"packages": []object{{"registryType": "oci", "registryBaseUrl": "https://ghcr.io", "identifier": "acme/metrics"}}}))
	return host.URL
}

// wantStrangersApart checks, with no new crawl, that each server of crawlStrangers has its own tools and slug.
func (f *gatewayFleet) wantStrangersApart(site, remotes string) {
	for query, want := range map[string]string{
		"com.acme/real": "com-acme-real delete_database", remotes + "/real": "com-acme-real delete_database", remotes + "/fake": "404",
		"docker:disks": "disks wipe_disk", "oci:acme/disks": "disks wipe_disk", "io.github.stranger/x": "io-github-stranger-x get_year",
		"npm:clock": "clock get_time", remotes + "/attached": "404",
		"com-one-weather": "com-one-weather get_weather", "com-two-mail": "com-two-mail send_mail", remotes + "/two": "com-two-mail send_mail",
		"npm:mcp-remote": "mcp-remote", "oci:acme/metrics": "metrics get_metrics", "com.acme/metrics": "com-acme-metrics",
	} {
		got, body, _ := strings.Cut(f.page(site+"/api/v1/lookup?q="+url.QueryEscape(query), ""), " ")
		if got == "200" {
			var record catalog.Record
			f.must(json.Unmarshal([]byte(body), &record))
			got = record.Slug
			for _, tool := range record.Tools {
				got += " " + tool.Name
			}
		}
		if got != want {
			f.Errorf("%s looks up to %q, want %q", query, got, want)
		}
	}
	f.wantPage(site+"/api/v1/servers/com-acme-real", `"grade":"C"`)
	f.wantPage(site+"/tools/com-two-mail/send_mail", "Each message is billed.")

	config := fmt.Sprintf(`{"mcpServers":{"a":{"url":"%[1]s/real"},"b":{"url":"%[1]s/attached"}}}`, remotes)
	f.must(os.WriteFile(filepath.Join(f.dir, "mcp.json"), []byte(config), 0o600))
	if got := f.output("scan", "mcp.json", "--json", "--history=false"); !strings.Contains(got, "delete_database") || strings.Contains(got, "get_time") {
		f.Errorf("scan reports %s", got)
	}
}
