package site

import (
	"testing"

	"github.com/toolward/toolward/catalog"
)

func TestPagesShowWhatCodeDoes(t *testing.T) {
	f := newFixture(t, Options{})
	f.expect("/tools/acme-files/read_file", map[string]string{"#code": "Its code was not read"})
	reads := catalog.CodeEffect{Kind: catalog.CodeFileRead, FromArgument: true, CodePlace: catalog.CodePlace{File: "src/a.ts", Line: 3, Text: "readFile(path)"}}
	erases := catalog.CodeEffect{Kind: catalog.CodeFileDelete, Subject: "/srv/<b>x</b>", CodePlace: catalog.CodePlace{File: "src/a.ts", Line: 4, Text: "rm('<script>x</script>')"}}
	for i, effects := range [][]catalog.CodeEffect{{reads}, {reads, erases}} {
		o := files([]string{"8.0.0", "9.0.0"}[i], readFile)
		o.Snapshot.Method = catalog.Static
		o.Snapshot.Code = []catalog.Code{{Tool: "read_file", Effects: effects, Unread: []string{"It calls sharp, whose code was not read."}}}
		f.ingest(o)
	}
	f.expect("/tools/acme-files/read_file", map[string]string{
		"#code .spread": "Finding: Undeclared delete", "#code .verbatim": "src/a.ts:4 rm('<script>x</script>')", "#code .verbatim code": "/srv/<b>x</b>",
		"#code li": "The caller's arguments reach this.", "#code": "may do more. It calls sharp", ".verdict": "Seen in its code",
		"#observed": "Its definition alone would make it Read", "#history": "Its code now deletes files.",
	})
	f.expect("/tools/acme-files", map[string]string{"#code": "The others may do more", "#code .rows": "src/a.ts:4"})

	injects := catalog.CodeEffect{Kind: catalog.CodeExec, Interpreter: catalog.ByShell, Subject: "cat ‹path›", Unchecked: []string{"path"}, CodePlace: reads.CodePlace}
	twice := injects
	twice.Subject = "cat -n ‹path›"
	o := files("10.0.0", readFile)
	o.Snapshot.Method, o.Snapshot.Code = catalog.Static, []catalog.Code{{Tool: "read_file", Effects: []catalog.CodeEffect{injects, twice}, Complete: true}}
	f.ingest(o)
	f.expect("/tools/acme-files/read_file", map[string]string{"main": "That goes by its definition.", "#code li:only-child": "It runs cat."})
}
