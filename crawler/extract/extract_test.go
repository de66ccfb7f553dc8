package extract

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite the want file of each fixture")

// A fixture is a small server. Its last file, "want", has a line for each tool, then the notes.
// Unless its comment has the word "definitions", a tool's line is only its name.
type fixture struct {
	*txtar.Archive
	path string
}

func fixtures(tb testing.TB) (all []fixture) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		all = append(all, fixture{archive, path})
	}
	if len(all) == 0 {
		tb.Fatal("no fixtures")
	}
	return all
}

func (f fixture) want() *txtar.File { return &f.Files[len(f.Files)-1] }

// extract reads the fixture with each file saved by save.
func (f fixture) extract(t *testing.T, save func(string) string) string {
	fsys := fstest.MapFS{}
	for _, file := range f.Files[:len(f.Files)-1] {
		fsys[file.Name] = &fstest.MapFile{Data: []byte(save(string(file.Data)))}
	}
	result := mustExtract(t, fsys)
	var b strings.Builder
	for _, tool := range result.Tools {
		if strings.Contains(string(f.Comment), "definitions") {
			fmt.Fprintf(&b, "%s\n", tool.Raw)
		} else {
			fmt.Fprintln(&b, tool.Name)
		}
	}
	fmt.Fprintln(&b, "complete:", result.Complete)
	for _, note := range result.Notes {
		fmt.Fprintln(&b, note)
	}
	return b.String()
}

func mustExtract(tb testing.TB, fsys fs.FS) Result {
	tb.Helper()
	result, err := Tools(tb.Context(), fsys)
	if err != nil {
		tb.Fatal(err)
	}
	if len(result.Tools) == 0 && (result.Complete || len(result.Notes) == 0) {
		tb.Fatalf("no tools, yet complete is %v with the notes %q", result.Complete, result.Notes)
	}
	return result
}

func oneFile(name, source string) fs.FS { return fstest.MapFS{name: {Data: []byte(source)}} }

func names(result Result) (all []string) {
	for _, tool := range result.Tools {
		all = append(all, tool.Name)
	}
	return all
}

func TestFixtures(t *testing.T) {
	for _, f := range fixtures(t) {
		t.Run(filepath.Base(f.path), func(t *testing.T) {
			got := f.extract(t, func(s string) string { return s })
			if *update {
				f.want().Data = []byte(got)
				if err := os.WriteFile(f.path, txtar.Format(f.Archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(f.want().Data), got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestSourceReadsTheSameHoweverItWasSaved(t *testing.T) {
	for how, save := range map[string]func(string) string{
		"CRLF":          func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":           func(s string) string { return "\ufeff" + s },
		"no final line": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"UTF-16": func(s string) string {
			var data []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
				data = append(data, byte(unit), byte(unit>>8))
			}
			return string(data)
		},
	} {
		for _, f := range fixtures(t) {
			if diff := cmp.Diff(string(f.want().Data), f.extract(t, save)); diff != "" {
				t.Errorf("%s with %s (-want +got):\n%s", f.path, how, diff)
			}
		}
	}
}

func TestBundledLibrariesAreSkipped(t *testing.T) {
	bundle := `var wrap=(f,m)=>()=>(m||f((m={exports:{}}).exports,m),m.exports);
var heavy=wrap((e,m)=>{for(let i=0;i<4e3;i++)for(let j=0;j<4e3;j++)e[j]=i;/*` + strings.Repeat("padding ", 30_000) + `*/});
var own=wrap(e=>{e.toolName="from_bundle"});
heavy();server.tool(own().toolName,()=>{});`
	result := mustExtract(t, oneFile("index.js", bundle))
	if !slices.Equal(names(result), []string{"from_bundle"}) || !result.Complete {
		t.Errorf("got %q, with the notes %q", names(result), result.Notes)
	}
}

func TestAnEndedContextIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Tools(ctx, oneFile("index.js", `server.tool("a", () => {})`)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzTools(f *testing.F) {
	for _, fixture := range fixtures(f) {
		for _, file := range fixture.Files {
			f.Add(filepath.Ext(file.Name), string(file.Data))
		}
	}
	f.Fuzz(func(t *testing.T, ending, source string) {
		if !slices.Contains([]string{".js", ".ts", ".py", ".go", ".rs", ".java", ".cs"}, ending) {
			ending = ".ts"
		}
		for _, tool := range mustExtract(t, oneFile("main"+ending, source)).Tools {
			if tool.Name == "" || !json.Valid(tool.Raw) {
				t.Errorf("bad definition %s", tool.Raw)
			}
		}
	})
}

func BenchmarkSmallPackage(b *testing.B) {
	source := `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js"; import { z } from "zod"; const server = new McpServer({});`
	for i := range 10 {
		source += fmt.Sprintf("\n"+`server.registerTool("tool_%d", { description: "Reads a row.", inputSchema: { id: z.string() } }, async () => ({}));`, i)
	}
	fsys := fstest.MapFS{"package.json": {Data: []byte(`{"bin":"index.js"}`)}, "index.js": {Data: []byte(source)}}
	for b.Loop() {
		if n := len(mustExtract(b, fsys).Tools); n != 10 {
			b.Fatalf("%d tools", n)
		}
	}
}
