package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestScoreCountsMissesAndInventions(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"declared.jsonl":        {Data: []byte(`{"repo":"acme/notes","subdir":"mcp","tools":["read","write","erase","list"]}`)},
		"absent.jsonl":          {Data: []byte(`{"repo":"acme/absent","tools":["read"]}`)},
		"acme/notes/mcp/app.js": {Data: []byte(`server.tool("read", () => {}); server.tool("other", () => {})`)},
	}); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := run(t.Context(), &out, filepath.Join(dir, "declared.jsonl"), dir); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"-write -erase -list +other", "recall 25.0%, precision 50.0%"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the table lacks %q:\n%s", want, &out)
		}
	}
	if err := run(t.Context(), &out, filepath.Join(dir, "absent.jsonl"), dir); err == nil || !strings.Contains(err.Error(), "acme/absent") {
		t.Errorf("a missing checkout gave %v", err)
	}
}
