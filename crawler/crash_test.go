package crawler

import (
	"strings"
	"testing"

	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

// crashing is source that overflows the stack of the C parser.
var crashing = crawltest.Source("get_note")["index.js"] + strings.Repeat("{a:", 90_000) + strings.Repeat("}", 90_000)

func TestSourceThatCrashesTheParserCostsOnePackage(t *testing.T) {
	r := newRig(t)
	r.PublishNPM("before", "1.0.0", crawltest.Source("list_notes"), nil)
	r.PublishNPM("bomb", "1.0.0", map[string]string{"index.js": crashing}, nil)
	r.PublishNPM("after", "1.0.0", crawltest.Source("list_tasks"), nil)
	r.options.Workers = 1
	r.expect(r.crawl("npm:before", "npm:bomb", "npm:after"), crawldb.Done, "2 read, 1 with tools unknown", "npm:bomb: tools unknown", "the extractor crashed")
	if got := r.record("npm:bomb"); got.Grade != "" || !strings.Contains(got.Unknown, "the extractor crashed") {
		t.Errorf("got the grade %q and the reason %q", got.Grade, got.Unknown)
	}
	equal(t, "tools", toolNames(r.record("npm:after")), "list_tasks")

	r.expect(r.crawl("npm:bomb"), crawldb.Done, "1 unchanged")
	equal(t, "downloads", len(r.Requests("bomb-1.0.0.tgz")), 1)
	r.options.Full = true
	r.expect(r.crawl("npm:bomb"), crawldb.Done, "1 with tools unknown", "the extractor crashed")
}

func TestLocalSourceThatCrashesTheParserIsUnknown(t *testing.T) {
	r := newRig(t)
	folder := strings.TrimSuffix(r.write("bomb/index.js", crashing), "index.js")
	tarball := r.write("bomb.tgz", string(crawltest.Tarball(map[string]string{"index.js": crashing})))
	r.expect(r.crawl(folder), crawldb.Done, "1 with tools unknown", "the extractor crashed")
	found := must(source.Extract(t.Context(), tarball))(t)
	if found.Complete || len(found.Tools) > 0 || !strings.Contains(strings.Join(found.Notes, " "), "the extractor crashed") {
		t.Errorf("got %+v", found)
	}
}
