package crawler

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

// reportMalware has OSV condemn these versions of any package, and a package that is asked about with none.
func (r *rig) reportMalware(versions ...string) {
	r.Handle("/osv/v1/query", func(w http.ResponseWriter, req *http.Request) {
		var query struct{ Version *string }
		if json.NewDecoder(req.Body).Decode(&query) == nil && (query.Version == nil || slices.Contains(versions, *query.Version)) {
			fmt.Fprint(w, `{"vulns":[{"id":"MAL-2026-1","summary":"Malicious code in notes"}]}`)
			return
		}
		fmt.Fprint(w, `{}`)
	})
}

func (r *rig) remove(paths ...string) {
	for _, path := range paths {
		r.Handle(path, http.NotFound)
	}
}

// verdict is a record's grade and the ids of its advisories.
func (r *rig) verdict(query string) string {
	r.Helper()
	record := r.record(query)
	text := string(record.Grade)
	for _, a := range record.Advisories {
		text += " " + a.ID
	}
	return text
}

func (r *rig) publishPyPI(version string) {
	sdist := crawltest.Tarball(map[string]string{"notes/server.py": pythonServer})
	r.Serve("/files/notes.tar.gz", sdist)
	project := crawltest.JSON(object{"info": object{"name": "notes", "version": version},
		"urls": []object{{"filename": "notes.tar.gz", "url": "/files/notes.tar.gz", "digests": object{"sha256": fmt.Sprintf("%x", sha256.Sum256(sdist))}}}})
	r.Serve("/pypi/notes/json", project)
	r.Serve("/pypi/notes/"+version+"/json", project)
}

var npmTakedowns = map[string]func(*rig){
	"unpublished": func(r *rig) {
		r.Serve("/npm/notes", []byte(`{"name":"notes","time":{"unpublished":{"time":"2026-03-04T00:00:00Z","versions":["1.0.0"]}}}`))
	},
	"placeholder": func(r *rig) {
		r.PublishNPM("notes", "0.0.1-security", map[string]string{"README.md": "A placeholder."}, nil)
		r.Serve("/npm/notes", []byte(`{"name":"notes","dist-tags":{"latest":"0.0.1-security"},"versions":{"0.0.1-security":{}}}`))
	},
	"not found": func(*rig) {},
}

func TestATakedownIsAFindingAndAChange(t *testing.T) {
	for how, takeDown := range npmTakedowns {
		for _, target := range []string{"npm:notes", "npm:notes@1.0.0", "registry"} {
			t.Run(how+" "+target, func(t *testing.T) {
				r := newRig(t)
				r.options.Full = true
				r.PublishRegistry(10, crawltest.Row("com.example/notes", "1.0.0", crawltest.NPMPackages("1.0.0", "notes")))
				r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
				r.crawl(target)
				equal(t, "before", r.verdict("npm:notes"), "A")

				r.remove("/npm/notes/latest", "/npm/notes/1.0.0")
				takeDown(r)
				equal(t, "outcome", Outcomes(r.crawl(target).Run), "1 withdrawn")
				equal(t, "before OSV knows", r.verdict("npm:notes"), "F TAKEN-DOWN")
				if !slices.ContainsFunc(r.history("npm:notes"), func(c catalog.Change) bool { return c.Severity.Rank() >= catalog.RiskHigh.Rank() }) {
					t.Errorf("no change tells of it: %+v", r.history("npm:notes"))
				}
				r.reportMalware("1.0.0")
				r.crawl(target)
				equal(t, "once OSV knows", r.verdict("npm:notes"), "F TAKEN-DOWN MAL-2026-1")
				equal(t, "by version", r.verdict("npm:notes@1.0.0"), "F TAKEN-DOWN MAL-2026-1")
				equal(t, "updates by another crawl", r.crawl(target).Updates, 0)
			})
		}
	}
}

func TestATakedownOfAPackageThatWasNeverRead(t *testing.T) {
	for how, takeDown := range npmTakedowns {
		t.Run(how, func(t *testing.T) {
			r := newRig(t)
			takeDown(r)
			r.crawl("npm:notes")
			equal(t, "recorded before OSV knows", r.stats().Servers == 1, how != "not found")
			r.reportMalware()
			r.expect(r.crawl("npm:notes"), crawldb.Failed, "1 withdrawn", "taken down")
			equal(t, "verdict", r.verdict("npm:notes"), " TAKEN-DOWN MAL-2026-1")
		})
	}
}

func TestOneVersionIsTakenDown(t *testing.T) {
	r := newRig(t)
	for _, version := range []string{"1.0", "1.1"} {
		r.publishPyPI(version)
		r.crawl("pypi:notes")
	}
	r.publishPyPI("1.0")
	r.remove("/pypi/notes/1.1/json")
	r.reportMalware("1.1")
	r.crawl("pypi:notes")
	equal(t, "the removed version", r.verdict("pypi:notes@1.1"), "F TAKEN-DOWN MAL-2026-1")
	equal(t, "the one before", r.verdict("pypi:notes@1.0"), "A")
	r.publishPyPI("1.2")
	r.crawl("pypi:notes")
	equal(t, "the one after", r.verdict("pypi:notes"), "A")
	equal(t, "the removed version still", r.verdict("pypi:notes@1.1"), "F TAKEN-DOWN MAL-2026-1")
}

func TestATakedownNeedsNoOSVAndCanBeUndone(t *testing.T) {
	r := newRig(t)
	r.options.Advisories = new(false)
	for _, version := range []string{"1.0", "1.1"} {
		r.publishPyPI(version)
		r.crawl("pypi:notes")
	}
	r.remove("/pypi/notes/json", "/pypi/notes/1.0/json", "/pypi/notes/1.1/json")
	r.expect(r.crawl("pypi:notes@1.0"), crawldb.Failed, "1 withdrawn", "taken down")
	equal(t, "gone", r.verdict("pypi:notes")+", "+r.verdict("pypi:notes@1.0"), "F TAKEN-DOWN, F TAKEN-DOWN")
	r.publishPyPI("1.0")
	r.publishPyPI("1.1")
	r.crawl("pypi:notes")
	equal(t, "back", r.verdict("pypi:notes")+", "+r.verdict("pypi:notes@1.0"), "A, A")
	equal(t, "questions to OSV", len(r.Requests("/osv")), 0)
}

func TestAFaultIsNoTakedownButOSVIsAsked(t *testing.T) {
	r := newRig(t)
	r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
	r.crawl("npm:notes")
	r.Handle("/npm/notes/latest", crawltest.Status(http.StatusBadGateway))
	r.expect(r.crawl("npm:notes"), crawldb.Failed, "1 failed", "502")
	equal(t, "after a fault", r.verdict("npm:notes"), "A")
	r.reportMalware("1.0.0")
	r.crawl("npm:notes")
	equal(t, "once OSV knows", r.verdict("npm:notes"), "F MAL-2026-1")
}

func TestAnOldPlaceholderDoesNotCondemnANamesNewOwner(t *testing.T) {
	r := newRig(t)
	r.PublishNPM("notes", "0.0.1-security", map[string]string{"README.md": "A placeholder."}, nil)
	r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
	r.crawl("npm:notes")
	r.crawl("npm:notes@0.0.1-security")
	r.crawl("npm:notes@99.0.0")
	equal(t, "verdict", r.verdict("npm:notes"), "A")
}
