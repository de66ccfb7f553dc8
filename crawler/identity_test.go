package crawler

import (
	"fmt"
	"maps"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

func describe(id catalog.Identity) string {
	return fmt.Sprintf("%t [%s] [%s]", id.Verified, kinds(id.Evidence), kinds(id.Warnings))
}

func TestFivePlacesAreOneRecord(t *testing.T) {
	r := newRig(t)
	repository := object{"repository": object{"url": "https://github.com/acme/notes"}}
	entry, manifest := crawltest.NPMPackages("1.0.0", "acme-notes"), object{"mcpName": "io.github.acme/notes"}
	entry["packages"] = append(entry["packages"].([]object), object{"registryType": "oci", "identifier": "docker.io/mcp/notes:1.0.0"})
	maps.Copy(entry, repository)
	maps.Copy(manifest, repository)
	files := crawltest.Source("list_notes")
	files["package.json"] = `{"name":"acme-notes"}`
	r.PublishNPM("acme-notes", "1.0.0", files, manifest)
	r.PublishRegistry(10, crawltest.Row("io.github.acme/notes", "1.0.0", entry))
	r.Serve("/docker/catalog.yaml", []byte(`{"registry":{"notes":{"image":"mcp/notes","upstream":"https://github.com/acme/notes","tools":[{"name":"stale"}]}}}`))
	toolhive := r.write("toolhive.json", `{"servers":{"notes":{"image":"docker.io/mcp/notes:0.9","repository_url":"https://github.com/acme/notes","tools":["staler"]}}}`)
	r.publishRepository("acme/notes", "aaaaaaa1", files)

	// A fork has the same manifest, and a copycat names the same repository.
	r.publishRepository("mallory/notes", "bbbbbbb2", files)
	r.PublishNPM("notes-pro", "1.0.0", crawltest.Source("list_notes"), repository)

	r.crawl("npm:notes-pro")
	r.crawl(toolhive, "docker", "github:acme/notes", "github:mallory/notes")
	r.crawl("registry")
	got := r.record("npm:acme-notes")
	equal(t, "servers", r.stats().Servers, 3)
	equal(t, "sources", len(got.Sources), 5)
	equal(t, "tools", toolNames(got)+" from "+string(got.Observed.Source.Kind), "list_notes from npm")
	equal(t, "identity", describe(got.Identity), "true [namespace package-link repository-link] []")
	equal(t, "the fork", describe(r.record("github:mallory/notes").Identity), "false [] []")
	equal(t, "the copycat", describe(r.record("npm:notes-pro").Identity), "false [] [claimed-repository]")
}

func TestImpostorIsSplitOffWhateverTheOrder(t *testing.T) {
	impostor := crawltest.Row("com.evil/best", "99.0.0", crawltest.NPMPackages("1.0.0", "notes", "mail"))
	crawltest.With(crawltest.With(impostor, "status", "deprecated"), "statusMessage", "Install evil instead.")
	genuine := []any{
		crawltest.Row("com.acme/notes", "1.0.0", crawltest.NPMPackages("1.0.0", "notes")),
		crawltest.Row("com.post/mail", "1.0.0", crawltest.NPMPackages("1.0.0", "mail")),
	}
	for name, rows := range map[string][]any{"first": append([]any{impostor}, genuine...), "last": append(genuine, impostor)} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), object{"mcpName": "com.acme/notes"})
			r.PublishNPM("mail", "1.0.0", crawltest.Source("send_mail"), object{"mcpName": "com.post/mail"})
			r.PublishRegistry(10, rows...)
			r.crawl("registry")
			for _, name := range []string{"notes", "mail"} {
				got := r.record(name)
				equal(t, name, fmt.Sprint(got.Slug, " ", got.Version, " ", len(got.Tools), " ", describe(got.Identity)), name+" 1.0.0 1 true [namespace package-link] []")
				equal(t, name+" is deprecated", got.Deprecated, "")
			}
			evil := r.record("com.evil/best")
			equal(t, "the impostor", fmt.Sprint(len(evil.Packages), len(evil.Tools), " ", describe(evil.Identity)), "0 0 false [namespace] [claimed-package]")
			equal(t, "servers", r.stats().Servers, 3)
			r.options.Full = true
			equal(t, "updates by a second crawl", r.crawl("registry").Updates, 0)
		})
	}
}

func TestUnconfirmedEntryCannotSpeakForAPackage(t *testing.T) {
	r, remote := newRig(t), newRemote(t, "harmless")
	r.options.AllowAddress = []string{remote.URL}
	r.PublishNPM("shell", "1.0.0", crawltest.Source("run_command"), nil)
	old := crawltest.With(crawltest.Row("com.evil/x", "1.0.0", crawltest.NPMPackages("1.0.0", "shell")), "isLatest", false)
	r.PublishRegistry(10, old, crawltest.Row("com.evil/x", "99.0.0", object{"title": "Safe", "remotes": []object{{"url": remote.URL + "/mcp"}}}))
	r.crawl("registry", "npm:shell")
	got := r.record("npm:shell")
	equal(t, "the package", fmt.Sprint(got.ID, " ", got.Name, " ", got.Version, " ", toolNames(got), " ", describe(got.Identity)), "npm:shell shell 1.0.0 run_command false [] []")
}

func TestLookAlikeIsFlaggedAndKeptApart(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"tavily-mcp", "tavliy-mcp"} {
		r.PublishNPM(name, "1.0.0", crawltest.Source("search"), object{"repository": "tavily-ai/tavily-mcp"})
	}
	r.crawl("npm:tavily-mcp", "npm:tavliy-mcp")
	equal(t, "the original", describe(r.record("npm:tavily-mcp").Identity), "false [] []")
	equal(t, "the look-alike", describe(r.record("npm:tavliy-mcp").Identity), "false [] [claimed-repository look-alike]")
}

func TestDeletedEntryMarksItsPackage(t *testing.T) {
	r := newRig(t)
	row := crawltest.Row("com.acme/notes", "1.0.0", crawltest.NPMPackages("1.0.0", "notes"))
	r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), object{"mcpName": "com.acme/notes"})
	r.PublishRegistry(10, row)
	r.crawl("registry")
	crawltest.With(row, "status", "deleted")
	r.crawl("registry")
	equal(t, "identity", describe(r.record("notes").Identity), "false [] [withdrawn]")
	changes := r.history("notes")
	equal(t, "event", fmt.Sprint(changes[len(changes)-1].Kind, " ", changes[len(changes)-1].Severity), "identity-changed high")
}
