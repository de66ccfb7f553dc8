package crawler

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/toolward/toolward/crawler/extract"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/testenv/crawltest"
	"github.com/toolward/toolward/internal/testenv/dbtest"
)

// wrapper is the source of a package that only imports its dependencies, at version 1.0.0.
func wrapper(name string, dependencies ...string) map[string]string {
	declared, code := object{}, ""
	for _, d := range dependencies {
		declared[d], code = "1.0.0", code+fmt.Sprintf("require(%q);\n", d)
	}
	return map[string]string{"package.json": string(crawltest.JSON(object{"name": name, "dependencies": declared})), "index.js": code}
}

func (r *rig) publishLibrary(name string, tools ...string) {
	files := crawltest.Source(tools...)
	files["package.json"] = `{"version": "1.0.0"}`
	r.PublishNPM(name, "1.0.0", files, nil)
}

func TestToolsAreReadFromADependency(t *testing.T) {
	r := newRig(t)
	r.options.Archives = t.TempDir()
	r.PublishNPM("notes", "1.0.0", wrapper("notes", "chalk", "mcp-logger", "notes-mcp-cli"), nil)
	r.PublishNPM("notes-mcp-cli", "1.0.0", wrapper("notes-mcp-cli", "notes-mcp-tools"), nil)
	r.publishLibrary("notes-mcp-tools", "read_note")
	r.Interpose("/npm/notes-mcp-tools/1.0.0", crawltest.Status(http.StatusBadGateway))
	r.expect(r.crawl("npm:notes"), crawldb.Done, "1 read")
	equal(t, "tools", toolNames(r.record("npm:notes")), "read_note")
	equal(t, "servers", r.stats().Servers, 1)
	equal(t, "requests for packages that have no tools", len(r.Requests("chalk"))+len(r.Requests("logger")), 0)
	equal(t, "downloads of a kept dependency", len(r.Requests("notes-mcp-cli-1.0.0.tgz")), 1)
}

func TestADependencyThatCannotBeHadLeavesANote(t *testing.T) {
	r := newRig(t)
	r.PublishNPM("notes", "1.0.0", wrapper("notes", "mcp-gone", "mcp-forged"), nil)
	r.publishLibrary("mcp-forged", "read_note")
	r.Serve("/npm"+crawltest.TarballPath("mcp-forged", "1.0.0"), crawltest.Tarball(crawltest.Source("other")))
	r.expect(r.crawl("npm:notes"), crawldb.Done, "1 with tools unknown", "mcp-gone was not read", "mcp-forged was not read: integrity check failed")
}

func TestDependenciesAreLimited(t *testing.T) {
	r := newRig(t)
	var many []string
	for i := range 3 * extract.MaxDependencies {
		many = append(many, fmt.Sprint("mcp-wide-", i))
		r.PublishNPM(many[i], "1.0.0", wrapper(many[i]), nil)
		r.PublishNPM(fmt.Sprint("mcp-deep-", i), "1.0.0", wrapper("deep", fmt.Sprint("mcp-deep-", i+1)), nil)
	}
	r.PublishNPM("wide", "1.0.0", wrapper("wide", many...), nil)
	r.expect(r.crawl("npm:wide", "npm:mcp-deep-0"), crawldb.Done, "2 with tools unknown", "tools unknown")
	equal(t, "downloads beside each other", len(r.Requests("/-/mcp-wide")), extract.MaxDependencies)
	equal(t, "downloads below each other", len(r.Requests("/-/mcp-deep")), 1+extract.MaxDependencyRounds)
}

func TestAStrangerCannotDependOnAPrivatePackage(t *testing.T) {
	r := &rig{T: t, Web: crawltest.New(t), dir: t.TempDir()} // not newRig, since a parallel test cannot set the environment
	r.catalog = must(catalogdb.Open(t.Context(), dbtest.Location(t), classifier))(t)
	defer r.catalog.Close()
	private := crawltest.New(t)
	settings := r.write("npmrc", "registry="+r.URL+"/npm\n@corp:registry="+private.URL+"/npm\n")
	t.Setenv("npm_config_userconfig", settings)
	t.Setenv("npm_config_registry", r.URL+"/npm")
	tools := crawltest.Source("pay_salary")
	tools["package.json"] = "{}"
	private.PublishNPM("@corp/mcp-tools", "1.0.0", tools, nil)
	private.PublishNPM("@corp/server", "1.0.0", wrapper("@corp/server", "@corp/mcp-tools"), nil)
	r.PublishNPM("stranger", "1.0.0", wrapper("stranger", "@corp/mcp-tools"), nil)

	r.expect(r.crawl("npm:stranger"), crawldb.Done, "1 with tools unknown", "it is in another registry")
	equal(t, "requests to the private registry", len(private.Requests("")), 0)
	r.expect(r.crawl("npm:@corp/server"), crawldb.Done, "1 read")
	equal(t, "its own server has the tools", strings.Contains(toolNames(r.record("npm:@corp/server")), "pay_salary"), true)
}
