package crawler

import (
	"testing"
	"time"

	"github.com/toolward/toolward/db/crawldb"
)

func TestRowsKeepTheirDatesOrAreNamed(t *testing.T) {
	r := newRig(t)
	file := r.write("servers.json", `[
{"id": "npm:notes", "date": "2026/03/04", "tools": [{"name": "list_notes"}]},
{"id": "npm:notes", "date": "5 April 2026", "tools": [{"name": "list_notes"}, {"name": "delete_note"}]},
{"id": "npm:tasks", "date": "03/04/2026", "tools": [{"name": "list_tasks"}]},
{"id": "npm:files", "date": "last week", "tools": [{"name": "list_files"}]}]`)
	r.expect(r.crawl(file), crawldb.Failed, "2 read, 2 failed",
		"line 4", `npm:tasks was skipped: its date "03/04/2026" is ambiguous; write "2026-03-04" or "2026-04-03"`,
		"line 5", `npm:files was skipped: its date "last week" cannot be read; write it as`)
	got := r.record("npm:notes")
	equal(t, "tools", toolNames(got), "list_notes delete_note")
	equal(t, "date", got.Observed.Time.Format(time.DateOnly), "2026-04-05")
	equal(t, "servers", r.stats().Servers, 1)
}
