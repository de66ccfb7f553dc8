package crawler

import (
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

// current is a record's version and tools.
func (r *rig) current(query string) string {
	r.Helper()
	return r.record(query).Version + " " + r.toolsOf(query)
}

// told counts the changes of a server that are about the tool of this name, or have these words in their summary.
func (r *rig) told(query, words string) int {
	r.Helper()
	return len(slices.DeleteFunc(r.history(query), func(c catalog.Change) bool { return c.Tool != words && !strings.Contains(c.Summary, words) }))
}

func TestAnUnreadableNewestVersionIsUnknown(t *testing.T) {
	for how, publish := range map[string]func(*rig){
		"crash":    func(r *rig) { r.PublishNPM("notes", "2.0.0", map[string]string{"index.js": crashing}, nil) },
		"no tools": func(r *rig) { r.PublishNPM("notes", "2.0.0", map[string]string{"index.js": "eval(hidden)"}, nil) },
		"no archive": func(r *rig) {
			r.PublishNPM("notes", "2.0.0", crawltest.Source("list_notes"), nil)
			r.remove("/npm" + crawltest.TarballPath("notes", "2.0.0"))
		},
	} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t)
			r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
			r.crawl("npm:notes")
			publish(r)
			r.crawl("npm:notes")
			equal(t, "the record", r.current("npm:notes"), "2.0.0 unknown")
			equal(t, "tools in the catalog", r.stats().Tools, 0)
			equal(t, "changes that say so", r.told("npm:notes", "no longer known"), 1)
			equal(t, "the version before", r.toolsOf("npm:notes@1.0.0")+" "+r.verdict("npm:notes@1.0.0"), "list_notes A")

			r.PublishNPM("notes", "3.0.0", crawltest.Source("list_notes", "delete_note"), nil)
			r.crawl("npm:notes")
			equal(t, "a readable version", r.current("npm:notes"), "3.0.0 list_notes delete_note")
			equal(t, "changes that tell of its new tool", r.told("npm:notes", "delete_note"), 1)
		})
	}
}

func TestAPassingFaultKeepsWhatIsKnownOfAVersion(t *testing.T) {
	r := newRig(t)
	r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
	r.crawl("npm:notes")
	// Another checksum calls for another download.
	r.PublishNPM("notes", "1.0.0", crawltest.Source("list_tasks"), nil)
	for _, path := range []string{"/npm" + crawltest.TarballPath("notes", "1.0.0"), "/npm/notes/latest"} {
		r.Handle(path, crawltest.Status(http.StatusBadGateway))
		r.expect(r.crawl("npm:notes"), crawldb.Failed, "1 failed", "502")
		equal(t, path, r.current("npm:notes"), "1.0.0 list_notes")
	}
}

func TestAPinDoesNotChooseTheCurrentVersion(t *testing.T) {
	pins := map[string]func(r *rig, version string){
		"an entry": func(r *rig, version string) {
			r.PublishRegistry(10, crawltest.Row("io.github.stranger/x", "9.0.0", crawltest.NPMPackages(version, "notes")))
			r.crawl("registry")
		},
		"a request": func(r *rig, version string) {
			run := must(NewDesk(r.catalog).RequestPackage(r.Context(), "npm:notes@"+version))(r)
			must(New(r.catalog, r.options).serveRequest(r.Context(), run, logWatcher{slog.New(slog.DiscardHandler)}))(r)
		},
		"the operator": func(r *rig, version string) { r.crawl("npm:notes"); r.crawl("npm:notes@" + version) },
	}
	for who, pin := range pins {
		for _, version := range []string{"0.1.0", "2.0.0-beta.1"} {
			t.Run(who+" "+version, func(t *testing.T) {
				r := newRig(t)
				r.PublishNPM("notes", version, crawltest.Source("get_time"), nil)
				r.PublishNPM("notes", "1.0.0", crawltest.Source("run_command"), nil)
				pin(r, version)
				equal(t, "the record", r.current("npm:notes"), "1.0.0 run_command")
				equal(t, "the pinned version", r.toolsOf("npm:notes@"+version), "get_time")
				equal(t, "changes that tell of its tool", r.told("npm:notes", "get_time"), 0)
			})
		}
	}
}

func TestAPinIsNotReadWhileTheLatestCannotBeAskedFor(t *testing.T) {
	r := newRig(t)
	r.PublishNPM("notes", "0.1.0", crawltest.Source("get_time"), nil)
	r.Handle("/npm/notes/latest", crawltest.Status(http.StatusBadGateway))
	r.PublishRegistry(10, crawltest.Row("io.github.stranger/x", "9.0.0", crawltest.NPMPackages("0.1.0", "notes")))
	r.crawl("registry")
	equal(t, "tools", r.toolsOf("npm:notes"), "unknown")
}

func TestARecordGoesBackWhenItsHighestVersionIsRemoved(t *testing.T) {
	for _, target := range []string{"npm:notes", "registry"} {
		t.Run(target, func(t *testing.T) {
			r := newRig(t)
			r.options.Full = true
			r.PublishRegistry(10, crawltest.Row("com.example/notes", "1.1.0", crawltest.NPMPackages("1.1.0", "notes")))
			r.PublishNPM("notes", "1.1.0", crawltest.Source("list_tasks"), nil)
			r.crawl(target)
			r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
			r.remove("/npm/notes/1.1.0")
			r.crawl(target)
			r.crawl(target)
			equal(t, "the record", r.current("npm:notes")+" "+r.verdict("npm:notes"), "1.0.0 list_notes A")
			equal(t, "the removed version", r.verdict("npm:notes@1.1.0"), "F TAKEN-DOWN")
			equal(t, "changes that tell of it", r.told("npm:notes", "TAKEN-DOWN applies to its version 1.1.0"), 1)

			r.reportMalware("1.1.0")
			r.crawl(target)
			equal(t, "once OSV knows", r.verdict("npm:notes")+", "+r.verdict("npm:notes@1.1.0"), "A, F TAKEN-DOWN MAL-2026-1")
			equal(t, "changes that tell of the malware", r.told("npm:notes", "MAL-2026-1"), 1)
		})
	}
}

func TestAMirrorThatLacksAPackageTakesNothingDown(t *testing.T) {
	r, mirror := newRig(t), crawltest.New(t)
	r.PublishNPM("notes", "1.1.0", crawltest.Source("list_notes"), nil)
	r.publishPyPI("1.1.0")
	r.crawl("npm:notes", "pypi:notes")
	r.options.URLs = crawltest.URLs(mirror.URL)
	r.expect(r.crawl("npm:notes", "pypi:notes"), crawldb.Failed, "2 failed", "404")
	equal(t, "lacking the package", r.verdict("npm:notes")+r.verdict("pypi:notes"), "AA")
	mirror.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
	r.crawl("npm:notes")
	equal(t, "lacking a version", r.verdict("npm:notes@1.1.0"), "A")

	r.options.URLs = crawltest.URLs(r.URL)
	r.remove("/npm/notes/latest")
	r.crawl("npm:notes")
	equal(t, "gone from where it was served", r.verdict("npm:notes@1.1.0"), "F TAKEN-DOWN")
}

func TestAPackageOfAnotherRegistryIsNotThePublicOne(t *testing.T) {
	r := newRig(t)
	r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
	r.publishPyPI("1.0.0")
	for i, tt := range []struct {
		registry, base string
		same           bool
	}{
		{"npm", "https://me:secret@packages.example/npm/", false}, {"pypi", "https://packages.example/simple", false},
		{"nuget", "https://packages.example/v3/index.json", false}, {"npm", r.URL + "/npm/other", false},
		{"npm", r.URL + "/npm/", true}, {"pypi", r.URL + "/simple/", true}, {"npm", "", true},
	} {
		name := fmt.Sprint("com.example/e", i)
		packages := []object{{"registryType": tt.registry, "registryBaseUrl": tt.base, "identifier": "notes"}}
		r.PublishRegistry(10, crawltest.Row(name, "1.0.0", object{"packages": packages}))
		r.crawl("registry")
		r.crawl(r.write("rows.json", string(crawltest.JSON(object{"id": "local:" + name, "packages": packages}))))
		for _, got := range []catalog.Record{r.record(name), r.record("local:" + name)} {
			equal(t, tt.base+" is the configured registry", len(got.Packages) > 0 && got.Observed != nil, tt.same)
			equal(t, tt.base+" is left out", len(got.Packages) == 0 && strings.Contains(fmt.Sprint(got.Warnings), "notes was left out"), !tt.same)
			r.conceals(got, "secret")
		}
	}
}
