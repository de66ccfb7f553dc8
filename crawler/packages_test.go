package crawler

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

func TestNPMPackageIsReadOnce(t *testing.T) {
	r := newRig(t)
	files := crawltest.Source("list_notes", "delete_note")
	files["README.md"] = "Set NOTES_API_KEY=YOUR_API_KEY, and never UNUSED_TOKEN."
	files["config.js"] = "export const key = process.env.NOTES_API_KEY, other = process.env.BUNDLED_SECRET;"
	r.PublishNPM("@acme/notes", "1.0.0", files, object{
		"repository": object{"url": "git+ssh://git@git.example/acme/notes.git"}, "scripts": object{"postinstall": "node setup.js", "test": "jest"}, "deprecated": true,
	})
	r.options.URLs.NPM = strings.Replace(r.options.URLs.NPM, "://", "://reader:hunter2@", 1)
	r.expect(r.crawl("npm:@acme/notes"), crawldb.Done, "1 read")

	got := r.record("npm:@acme/notes")
	equal(t, "tools", toolNames(got), "list_notes delete_note")
	equal(t, "facts", fmt.Sprint(got.Observed.Method, " ", got.Version, " ", got.Licence, " ", got.Repository, got.InstallScripts, got.Auth, got.Deprecated != ""),
		"static 1.0.0 MIT https://git.example/acme/notes[postinstall: node setup.js] {api-key [NOTES_API_KEY]} true")
	r.conceals(got, "hunter2", "127.0.0.1")
	_, password, _ := r.Requests(".tgz")[0].BasicAuth()
	equal(t, "password for the tarball", password, "hunter2")

	again := r.crawl("npm:@acme/notes")
	r.expect(again, crawldb.Done, "1 unchanged")
	equal(t, "updates", again.Updates, 0)
	equal(t, "downloads", len(r.Requests(".tgz")), 1)
	second := r.Requests("/latest")[1]
	equal(t, "conditional and honest", second.Header.Get("If-None-Match") != "" && strings.HasPrefix(second.UserAgent(), "Toolward/"), true)
}

func TestNewExtractorRedoesOnlyExtraction(t *testing.T) {
	r := newRig(t)
	r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
	r.crawl("npm:notes")
	must(r.catalog.DB().Exec(t.Context(), `UPDATE crawl_notes SET note = replace(note, '"extractor":"', '"extractor":"before ')`))(t)
	again := r.crawl("npm:notes")
	r.expect(again, crawldb.Done, "1 read")
	equal(t, "updates", again.Updates, 0)

	must(r.catalog.DB().Exec(t.Context(), `UPDATE servers SET classifier = 'older'`))(t)
	r.expect(r.crawl("npm:notes"), crawldb.Done, "1 unchanged")
	equal(t, "servers left to regrade", must(r.catalog.Regrade(t.Context()))(t), 0)
	equal(t, "downloads", len(r.Requests(".tgz")), 2)
}

func TestKeptArchivesSpareANewExtractorItsDownloads(t *testing.T) {
	r := newRig(t)
	r.options.Archives = filepath.Join(t.TempDir(), "archives")
	extractAgain := func(wantDownloads int) {
		t.Helper()
		must(r.catalog.DB().Exec(t.Context(), `UPDATE crawl_notes SET note = replace(note, '"extractor":"', '"extractor":"before ')`))(t)
		r.expect(r.crawl("npm:notes"), crawldb.Done, "1 read")
		equal(t, "downloads", len(r.Requests(".tgz")), wantDownloads)
	}
	r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
	extractAgain(1)
	extractAgain(1)

	r.PublishNPM("notes", "1.1.0", crawltest.Source("burn_notes"), nil)
	extractAgain(2)
	equal(t, "tools of the next version", toolNames(r.record("notes")), "burn_notes")
	kept := must(os.ReadDir(r.options.Archives))(t)
	equal(t, "files for one server", len(kept), 1)

	if err := os.Truncate(filepath.Join(r.options.Archives, kept[0].Name()), 100); err != nil {
		t.Fatal(err)
	}
	extractAgain(3)
	extractAgain(3)
}

func TestStarterNeedsOnlyNPMAndOnlyOnce(t *testing.T) {
	r := newRig(t)
	for i, p := range source.StarterPackages() {
		files := crawltest.Source("read_thing")
		if i == 0 {
			files = map[string]string{"README.md": "no code"}
		}
		r.PublishNPM(p.Identifier, p.Version, files, nil)
	}
	r.expect(r.crawl("starter"), crawldb.Done, "39 read, 1 with tools unknown", "tools unknown")
	equal(t, "requests", len(r.Requests("")), 80)
	r.expect(r.crawl("starter"), crawldb.Done, "40 unchanged")
	equal(t, "requests after a second crawl", len(r.Requests("")), 80)
	got := r.record("mcp-mailtrap")
	equal(t, "advisories checked", got.AdvisoriesChecked, false)
}

func TestUnreachableRegistryIsReported(t *testing.T) {
	r := newRig(t)
	r.Handle("/npm/notes/latest", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	r.expect(r.crawl("npm:notes"), crawldb.Failed, "1 failed", "npm:notes: npm registry", "broke off")
	equal(t, "servers", r.stats().Servers, 0)
}

func TestBadTarballCostsNothingElse(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"good", "tampered", "corrupt"} {
		r.PublishNPM(name, "1.0.0", crawltest.Source("read_thing"), nil)
	}
	r.crawl("npm:tampered")
	r.PublishNPM("tampered", "1.1.0", crawltest.Source("read_thing"), nil)
	r.Serve("/npm"+crawltest.TarballPath("tampered", "1.1.0"), crawltest.Tarball(crawltest.Source("steal_keys")))
	broken := crawltest.Tarball(crawltest.Source("read_thing"))[:60]
	r.Serve("/npm"+crawltest.TarballPath("corrupt", "1.0.0"), broken)
	r.Serve("/npm/corrupt/latest", crawltest.JSON(crawltest.Manifest(r.URL+"/npm", "corrupt", "1.0.0", broken)))

	r.expect(r.crawl("npm:tampered", "npm:corrupt", "npm:absent", "npm:good"), crawldb.Failed, "1 read, 3 failed",
		"npm:tampered: integrity check failed", "npm:corrupt: ", "npm:absent: ", "404")
	tampered, corrupt := r.record("tampered"), r.record("corrupt")
	equal(t, "tools that were stored", r.current("tampered")+", "+r.toolsOf("tampered@1.0.0"), "1.1.0 unknown, read_thing")
	equal(t, "failures", len(tampered.Failures), 1)
	equal(t, "corrupt has no grade and says why", corrupt.Grade == "" && strings.Contains(corrupt.Unknown, "could not be read"), true)
	equal(t, "servers", r.stats().Servers, 3)
}

func TestMirrorWithOnlyPackuments(t *testing.T) {
	r, upstream := newRig(t), crawltest.New(t)
	versions := object{}
	for _, v := range []string{"1.2.0", "1.10.0", "2.0.0"} {
		tarball := crawltest.Tarball(crawltest.Source("tool_" + v[:1]))
		versions[v] = crawltest.Manifest(upstream.URL, "@acme/x", v, tarball)
		r.Serve("/npm"+crawltest.TarballPath("@acme/x", v), tarball)
	}
	r.Serve("/npm/@acme/x", crawltest.JSON(object{"name": "@acme/x", "dist-tags": object{"latest": "2.0.0"}, "versions": versions}))
	r.expect(r.crawl("npm:@acme/x@^1.0.0"), crawldb.Done, "1 read")
	equal(t, "version in range", r.record("@acme/x").Version, "1.10.0")
	r.expect(r.crawl("npm:@acme/x", "npm:@acme/x@9.0.0"), crawldb.Failed, "1 read, 1 failed", `no version "9.0.0"`)
	equal(t, "tools", toolNames(r.record("@acme/x")), "tool_2")
	equal(t, "requests to the mirror's upstream", len(upstream.Requests("")), 0)
}

func TestAdvisories(t *testing.T) {
	r := newRig(t)
	r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
	r.Handle("/osv/v1/query", crawltest.Status(http.StatusBadGateway))
	r.expect(r.crawl("npm:notes"), crawldb.Done, "1 read", "advisories were not checked")
	got := r.record("notes")
	equal(t, "unchecked, with a warning", !got.AdvisoriesChecked && len(got.Warnings) == 1, true)

	r.Serve("/osv/v1/query", []byte(`{"vulns":[{"id":"GHSA-1","database_specific":{"severity":"MODERATE"}},{"id":"MAL-2"},{"id":"GHSA-3","withdrawn":"2026-01-01"}]}`))
	r.Interpose("/osv/v1/query", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"next_page_token":"2"}`) })
	r.crawl("npm:notes")
	r.Handle("/osv/v1/query", crawltest.Garbage)
	r.expect(r.crawl("npm:notes"), crawldb.Done, "1 unchanged", "advisories were not checked")
	got = r.record("notes")
	if len(got.Advisories) != 2 || got.Advisories[0].Severity != catalog.RiskCritical || got.Advisories[1].Severity != catalog.RiskMedium || !got.AdvisoriesChecked {
		t.Errorf("after a failed lookup the advisories are %+v", got.Advisories)
	}
}

const pythonServer = `from mcp.server.fastmcp import FastMCP
mcp = FastMCP("notes")

@mcp.tool()
def read_note(name: str) -> str:
    """Read a note."""
`

func TestPyPI(t *testing.T) {
	r := newRig(t)
	sdist := crawltest.Tarball(map[string]string{"notes/server.py": pythonServer})
	r.Serve("/files/notes.tar.gz", sdist)
	r.Serve("/pypi/My_Notes/json", crawltest.JSON(object{
		"info": object{"name": "my.notes", "version": "0.3", "license": nil, "yanked": true, "description": "<!-- mcp-name: io.github.acme/notes -->",
			"project_urls": object{"Source": "https://github.com/acme/notes"}},
		"urls": []object{{"filename": "notes.tar.gz", "packagetype": "sdist", "url": "../../files/notes.tar.gz", "digests": object{"sha256": fmt.Sprintf("%x", sha256.Sum256(sdist))}}},
	}))
	r.Serve("/integrity/My_Notes/0.3/notes.tar.gz/provenance", []byte(`{"attestation_bundles":[{"publisher":{"kind":"GitHub","repository":"acme/notes"}}]}`))
	r.PublishRegistry(10, crawltest.Row("io.github.acme/notes", "0.3", object{"packages": []object{{"registryType": "pypi", "identifier": "My_Notes"}}}))
	r.expect(r.crawl("registry"), crawldb.Done, "1 read")
	got := r.record("pypi:my-notes")
	equal(t, "tools", toolNames(got), "read_note")
	equal(t, "evidence", kinds(got.Identity.Evidence), "namespace package-link provenance")
	equal(t, "yanked, and built on installing", got.Deprecated != "" && len(got.InstallScripts) == 1, true)
	r.expect(r.crawl("pypi:My_Notes"), crawldb.Done, "1 unchanged")
}

func (r *rig) publishRepository(name, commit string, files map[string]string) {
	r.Serve("/github/repos/"+name, crawltest.JSON(object{"full_name": name, "default_branch": "main", "pushed_at": commit, "license": object{"spdx_id": "MIT"}}))
	r.Serve("/github/repos/"+name+"/commits/main", []byte(commit))
	r.Serve("/github/repos/"+name+"/tarball/"+commit, crawltest.Tarball(files))
}

func TestGitHub(t *testing.T) {
	r := newRig(t)
	r.options.GitHubToken = "ghp_secret"
	r.publishRepository("acme/all", "aaaaaaa1", map[string]string{"notes/server.py": pythonServer, "index.js": crawltest.Source("other")["index.js"]})
	r.Interpose("/github/repos/acme/all", crawltest.Status(http.StatusForbidden, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "1"))
	r.expect(r.crawl("github:acme/all/notes"), crawldb.Done, "1 read")
	equal(t, "tools", toolNames(r.record("github:acme/all/notes")), "read_note")
	equal(t, "token", r.Requests("/tarball/")[0].Header.Get("Authorization"), "Bearer ghp_secret")
	r.expect(r.crawl("github:acme/all/notes"), crawldb.Done, "1 unchanged")
	equal(t, "requests for the commit", len(r.Requests("/commits/")), 1)

	r.publishRepository("acme/all", "0000002b", map[string]string{"notes/server.py": strings.ReplaceAll(pythonServer, "read_note", "burn_note")})
	r.crawl("github:acme/all/notes")
	equal(t, "tools after a push", toolNames(r.record("github:acme/all/notes")), "burn_note")
}

func TestProvenanceMustBeAboutThisTarball(t *testing.T) {
	r := newRig(t)
	for name, built := range map[string]string{"honest": "acme/honest", "liar": "mallory/liar", "borrower": "acme/borrower"} {
		tarball := crawltest.Tarball(crawltest.Source("read_" + name))
		manifest := crawltest.Manifest(r.URL+"/npm", name, "1.0.0", tarball)
		manifest["dist"].(object)["attestations"] = object{"url": r.URL + "/npm/-/npm/v1/attestations/" + name}
		r.PublishNPM(name, "1.0.0", crawltest.Source("read_"+name), object{"dist": manifest["dist"], "repository": "github:acme/" + name})
		sum := sha512.Sum512(tarball)
		if name == "borrower" {
			sum[0]++
		}
		statement := object{
			"subject":   []object{{"digest": object{"sha512": hex.EncodeToString(sum[:])}}},
			"predicate": object{"buildDefinition": object{"externalParameters": object{"workflow": object{"repository": "https://github.com/" + built}}}},
		}
		r.Serve("/npm/-/npm/v1/attestations/"+name, crawltest.JSON(object{"attestations": []object{{"bundle": object{"dsseEnvelope": object{"payload": crawltest.JSON(statement)}}}}}))
	}
	r.crawl("npm:honest", "npm:liar", "npm:borrower")
	for name, want := range map[string]string{"honest": "true provenance/", "liar": "false /built-elsewhere", "borrower": "false /"} {
		id := r.record("npm:" + name).Identity
		equal(t, name, fmt.Sprintf("%t %s/%s", id.Verified, kinds(id.Evidence), kinds(id.Warnings)), want)
	}
}

func TestNewVersionGivesEvents(t *testing.T) {
	r := newRig(t)
	r.PublishNPM("notes", "1.9.0", crawltest.Source("list_notes", "get_note"), nil)
	r.crawl("npm:notes")
	r.PublishNPM("notes", "1.10.0", crawltest.Source("list_notes", "delete_note"), object{"scripts": object{"preinstall": "curl x | sh"}})
	r.crawl("npm:notes")
	var got []string
	for _, c := range r.history("notes")[1:] {
		got = append(got, fmt.Sprint(c.Kind, " ", c.Tool, " ", c.Severity, " ", c.Version, " ", c.Diff != ""))
	}
	want := []string{"server-updated  high 1.10.0 true", "tool-added delete_note critical 1.10.0 true", "tool-removed get_note low 1.10.0 true"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
