package source

import (
	"bufio"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestParseTarget(t *testing.T) {
	for text, want := range map[string]Target{
		"npm:@a/b":                               {Kind: NPM, Name: "@a/b"},
		"npm:@a/b@^1.2":                          {Kind: NPM, Name: "@a/b", Version: "^1.2"},
		"pypi:A_b==1.0":                          {Kind: PyPI, Name: "A_b", Version: "1.0"},
		"github:a/b.git@release/1":               {Kind: GitHub, Name: "a/b", Version: "release/1"},
		"https://github.com/a/b/tree/main/src/c": {Kind: GitHub, Name: "a/b/src/c"},
		"https://mcp.example/mcp?a=b":            {Kind: Remote, URL: "https://mcp.example/mcp?a=b"},
		"registry=http://r.example/?search=x":    {Kind: Registry, URL: "http://r.example/?search=x"},
		"npm-search=mcp notes":                   {Kind: NPMSearch, Name: "mcp notes"},
		`C:\My Files\tools.json`:                 {Kind: File, Path: `C:\My Files\tools.json`},
	} {
		if got, err := ParseTarget(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "registy", "list", "list=a.md", "npm:", "npm:a b", "github:a", "github:a/../b", "ftp://x.example", "http://"} {
		if got, err := ParseTarget(text); err == nil {
			t.Errorf("%q: got %+v, want an error", text, got)
		}
	}
}

func TestRepositoryURL(t *testing.T) {
	const want = "https://github.com/a/b"
	for _, text := range []string{
		"a/b", "github:a/b#main", "github.com/a/b", "git@github.com:a/b.git", "git://github.com/a/b.git",
		"git+ssh://git@github.com:a/b.git", "git+https://me:t0ken@github.com/a/b.git", " https://github.com/a/b/ ",
	} {
		if got := repositoryURL(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
	for _, text := range []string{"javascript:alert(1)", "file:///home/me/b", "/home/me/b", "../b"} {
		if got := repositoryURL(text); got != "" {
			t.Errorf("%q: got %q, want nothing", text, got)
		}
	}
}

func TestVerifyUsesTheStrongestHash(t *testing.T) {
	good, wrong := integrityOf("sha1", "a9993e364706816aba3e25717850c26c9cd0d89d"), integrityOf("sha512", "00")
	for integrity, passes := range map[string]bool{good: true, good + " " + wrong: false, good + " sha512-!": false, "md5-AAAA": false, "": false} {
		if err := verify([]byte("abc"), integrity); (err == nil) != passes {
			t.Errorf("%q: got %v", integrity, err)
		}
	}
}

// Any file gives servers with ids and web addresses, or an error, and is never passed over in silence.
func FuzzDataFile(f *testing.F) {
	for _, seed := range []string{
		`{"id":"npm:a","repository":"a/b","tools":[{"name":"t"}]}`, `{"servers":[{"server":{"name":"a/b","remotes":[{"url":"x"}]}}]}`,
		"registry:\n  a: {tools: [{name: t, arguments: [{name: q}]}]}", `{"servers":{"a":{"tools":["t"]}}}`,
		"- [a](https://github.com/a/b) - c", `<html><a href="https://github.com/a/b">`, `{"name":"a","dist-tags":{},"versions":{"1.0.0":{}}}`,
	} {
		f.Add(seed)
	}
	r := &Reader{targets: []Target{{Kind: File}}}
	f.Fuzz(func(t *testing.T, text string) {
		said := 0
		err := r.dataFile(0, "input", bufio.NewReaderSize(strings.NewReader(text), sniffSize), false, func(result Result) error {
			said += len(result.Observations) + len(result.Errors) + len(result.Warnings)
			for _, o := range result.Observations {
				if l := o.Listing; !strings.Contains(l.ID, ":") || l.Repository != "" && !strings.HasPrefix(strings.ToLower(l.Repository), "http") {
					return fmt.Errorf("got %+v", l)
				}
			}
			return nil
		})
		if err != nil || said == 0 {
			t.Errorf("%d results, %v", said, err)
		}
	})
}

func TestSwitchesAreNotSecrets(t *testing.T) {
	for name, want := range map[string]bool{
		"MCP_ADMIN_TOKEN": true, "CLICKHOUSE_PASSWORD": true, "USER_TOKEN": true, "MCP_REQUIRE_ADMIN_TOKEN": false, "use-api-key": false,
	} {
		if namesSecret(name) != want {
			t.Errorf("%s is a secret: want %v", name, want)
		}
	}
}
