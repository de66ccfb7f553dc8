package policy_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/localfs/realpath"
	"github.com/toolward/toolward/policy"
)

// truthOf tells a condition's truth from the outside: only doubt denies in both "require" and "deny_if".
func truthOf(t *testing.T, condition, args string, resolve policy.Resolver) string {
	t.Helper()
	allowed := func(key string) bool {
		c := call("t", args)
		c.Resolve = resolve
		d := load(t, withTool(`{"`+key+`":[{"conditions":[`+condition+`]}]}`)).Evaluate(c)
		if d.Outcome == policy.Deny && d.Rule != key+"[0]" {
			t.Fatalf("denied by another rule: %s", d.Message)
		}
		return d.Outcome == policy.Allow
	}
	return map[[2]bool]string{
		{true, false}: "holds", {false, true}: "fails", {false, false}: "doubt", {true, true}: "harmless",
	}[[2]bool{allowed("require"), allowed("deny_if")}]
}

func TestOperators(t *testing.T) {
	// The arguments are JSON values, separated by " | ".
	for _, row := range []struct{ op, value, holds, fails, doubt string }{
		{"eq", `"main"`, `"main" | "\u006dain"`, `"Main" | ""`, `["main"] | 1 | null | {}`},
		{"eq", `9007199254740992`, `9007199254740992 | 9007199254740992.0 | 9.007199254740992e15`, `9007199254740993`, `"9007199254740992"`},
		{"eq", `0`, `-0 | 0.0 | 0e5`, `1e-300`, `false`},
		{"eq", `true`, `true`, `false | null`, `"true" | 1`},
		{"eq", `false`, `false`, `true`, `null | 0`},
		{"neq", `true`, `false`, `true`, `null | "false"`},
		{"in", `["usd", 1]`, `"usd" | 1.0`, `"eur" | 2 | "1"`, `true | ["usd"]`},
		{"not_in", `["main"]`, `"dev"`, `"main"`, `["main"] | 5 | null`},
		{"not_in", `[]`, `"x" | 1`, ``, `[] | {}`},
		{"lt", `500`, `499.999999999999999999 | -1e308`, `500 | 5e2`, `"1" | true`},
		{"lte", `0.3`, `0.3 | 0.30`, `0.30000000000000001`, `[0]`},
		{"gt", `500`, `500.000000000000000001 | 1e19`, `500`, `"501" | null`},
		{"gte", `-1`, `-1 | 0`, `-1.01`, `{}`},
		{"regex", `"^feat/"`, `"feat/x"`, `"x\nfeat/" | "FEAT/"`, `5 | ["feat/x"]`},
		{"regex", `"drop"`, `"a drop b"`, `"dro"`, `null`},
		{"contains", `"adm"`, `"admin" | ["x","adm"] | [1,"adm"]`, `"x" | ["admin"] | []`, `5 | [["adm"]] | {"adm":1}`},
		{"contains", `5`, `[5.0]`, `[6]`, `"5" | ["5"]`},
		{"exists", `true`, `0 | false | "" | []`, `null`, ``},
		{"exists", `false`, `null`, `0`, ``},
		{
			"within", `["/srv/docs/", "/tmp"]`,
			`"/srv/docs" | "/srv/docs/a/b" | "//srv/./docs//a" | "/tmp/..x" | "/tmp/a..b" | "/tmp/100%"`,
			`"/srv/docs-2/x" | "/srv" | "/" | "/etc/passwd"`,
			`"/srv/docs\\x" | "docs/a" | "" | "~/x" | "/srv/docs/../x" | "/srv/docs/a/.." | "/srv/docs/..\\x" | "/srv/docs/%2e%2e/x" | "/srv/docs/a\u0000" | ` +
				`"file:///srv/docs/a" | "/srv/DOCS/a" | "C:\\srv\\docs" | ["/srv/docs"]`,
		},
		{"within", `"/"`, `"/" | "/a"`, ``, `"a"`},
		{"within", `["/caf\u00e9"]`, `"/café/a"`, `"/cafe"`, `"/cafe\u0301/a"`},
		{
			"within", `["D:\\My Files", "\\\\nas\\share"]`,
			`"d:/my files/a" | "D:\\My Files\\a" | "\\\\NAS\\share\\a"`, `"C:\\My Files" | "D:\\My Files 2"`,
			`"D:My Files" | "D:\\My Files::$DATA" | "\\My Files" | "/My Files" | "D:\\My Files\\.. \\x" | "D:\\My Files.\\a" | "\\\\?\\D:\\My Files"`,
		},
		{
			"host_in", `["Example.com", "*.corp.example", "bücher.example", "127.0.0.1:3000", "::1"]`,
			`"https://example.com" | "HTTP://EXAMPLE.COM.:8080/a b?q=%" | "https://u:p@example.com/" | "https://a.b.corp.example" | ` +
				`"https://xn--bcher-kva.example" | "http://0x7f.1:3000" | "http://[0:0::1]/"`,
			`"https://example.com.evil.example" | "https://notexample.com" | "https://www.example.com" | "https://corp.example" | ` +
				`"https://example.com@evil.example" | "https://evil.example#@example.com" | "https://evilcorp.example" | "http://127.0.0.1"`,
			`"example.com" | "ftp://example.com" | "https://evil.example\\@example.com" | "https://example.com\\.evil.example" | "https:///example.com" | ` +
				`"https://a@b@example.com" | "https://exa%6dple.com" | " https://example.com" | "https://exam\tple.com" | "https://example.com:x" | ` +
				`"https://example.com:99999" | "https:example.com" | "https://.corp.example" | 5`,
		},
		{
			"public_url", `true`,
			`"https://example.com/a" | "http://8.8.8.8" | "http://134744072" | "http://[2606:4700::1111]" | "http://172.32.0.1" | "http://a_b.example.com"`,
			`"http://localhost" | "http://LOCALHOST.:80" | "http://a.localhost" | "http://intranet" | "http://db.internal" | "http://nas.local" | ` +
				`"http://127.0.0.1" | "http://127.1" | "http://2130706433" | "http://0x7F000001" | "http://0x7f.0.0.1." | "http://0" | "http://0.0.0.0" | ` +
				`"http://10.1.2.3" | "http://172.16.0.1" | "http://192.168.1.1" | "http://169.254.0.7" | "http://100.64.0.1" | "http://[::1]" | "http://[::]" | ` +
				`"http://[::ffff:7f00:1]" | "http://[::127.0.0.1]" | "http://[64:ff9b::a00:1]" | "http://[2002:7f00:1::]" | "http://[fd00::1]" | "http://[fe80::1]" | ` +
				`"http://１２７。０。０。１" | "http://ⓛocalhost" | "http://example.com@127.0.0.1"`,
			`"http://0177.0.0.1" | "http://010.0.0.1" | "http://1.2.3.4.5" | "http://256.1.1.1" | "http://4294967296" | "http://[fe80::1%25eth0]" | ` +
				`"file:///etc/passwd" | "http://" | "http://127.0.0.1\\@example.com" | "http://::1"`,
		},
		{"public_url", `false`, `"http://localhost"`, `"http://example.com"`, `"nonsense"`},
	} {
		condition := fmt.Sprintf(`{"path":"args.x","op":%q,"value":%s}`, row.op, row.value)
		for want, values := range map[string]string{"holds": row.holds, "fails": row.fails, "doubt": row.doubt} {
			if values == "" {
				continue
			}
			for value := range strings.SplitSeq(values, " | ") {
				if got := truthOf(t, condition, `{"x":`+value+`}`, nil); got != want {
					t.Errorf("%s %s %s: %s, want %s", value, row.op, row.value, got, want)
				}
			}
		}
	}
}

func TestPathsAndMissingArguments(t *testing.T) {
	const small = `"op":"lte","value":5`
	for _, row := range [][3]string{
		{`"path":"args.x",` + small, `{}`, "doubt"},
		{`"path":"args.x",` + small, ``, "doubt"},
		{`"path":"args.x","optional":true,` + small, `{}`, "harmless"},
		{`"path":"args.x","optional":true,` + small, `{"x":null}`, "harmless"},
		{`"path":"args.x","optional":true,` + small, `{"x":"1"}`, "doubt"},
		{`"path":"args.x","op":"eq","value":true`, `{}`, "fails"},
		{`"path":"args.a.b","op":"exists","value":false`, `{}`, "holds"},
		{`"path":"args.a.b","op":"exists","value":false`, `{"a":"{\"b\":1}"}`, "doubt"},
		{`"path":"args.a.b",` + small, `{"a":{"b":1},"a.b":9}`, "holds"},
		{`"path":["args","a.b"],` + small, `{"a":{"b":1},"a.b":9}`, "fails"},
		{`"path":["args","a",1],` + small, `{"a":[9,1]}`, "holds"},
		{`"path":"args.a.2",` + small, `{"a":[9,1]}`, "doubt"},
		{`"path":"args.a.0",` + small, `{"a":{"0":1}}`, "holds"},
		{`"path":"args.a.*",` + small, `{"a":[1,2]}`, "holds"},
		{`"path":"args.a.*",` + small, `{"a":[]}`, "harmless"},
		{`"path":"args.a.*",` + small, `{"a":[8,9]}`, "fails"},
		{`"path":"args.a.*",` + small, `{"a":[1,9]}`, "doubt"}, // not all hold, and one does
		{`"path":"args.a.*",` + small, `{"a":[9,"x"]}`, "doubt"},
		{`"path":"args.a.*",` + small, `{"a":1}`, "doubt"},
		{`"path":"args.a.*.n.*","optional":true,` + small, `{"a":[{"n":[1]},{}]}`, "holds"},
	} {
		if got := truthOf(t, "{"+row[0]+"}", row[1], nil); got != row[2] {
			t.Errorf("%s on %s: %s, want %s", row[0], row[1], got, row[2])
		}
	}
}

func TestWithinFollowsLinks(t *testing.T) {
	root := filepath.ToSlash(t.TempDir())
	for _, dir := range []string{"ok/sub", "ok-2", "private"} {
		if err := os.MkdirAll(root+"/"+dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"ok/link": "private", "ok/inner": "ok/sub", "ok/dangling": "private/new", "ok/loop": "ok/loop", "alias": "ok"} {
		if err := os.Symlink(root+"/"+target, root+"/"+link); err != nil {
			t.Skipf("cannot make links here: %v", err)
		}
	}
	for _, folder := range []string{"ok", "alias"} {
		condition := fmt.Sprintf(`{"path":"args.paths.*","op":"within","value":[%q]}`, root+"/"+folder)
		for names, want := range map[string]string{
			"ok ok/new/file ok/inner/x alias/x": "holds",
			"ok/../private/s.txt":               "doubt",
			"ok-2/x":                            "fails",
			"ok/link":                           "fails",
			"ok/link/new/file":                  "fails",
			"ok/link/../x":                      "doubt",
			"ok/dangling":                       "doubt",
			"ok/dangling/x":                     "doubt",
			"ok/loop/x":                         "doubt",
			"ok/a ok/b private/c ok/d ok/e":     "doubt",
		} {
			paths, _ := json.Marshal(strings.Split(root+"/"+strings.ReplaceAll(names, " ", "\n"+root+"/"), "\n"))
			if got := truthOf(t, condition, `{"paths":`+string(paths)+`}`, realpath.Resolve); got != want {
				t.Errorf("%s within %s: %s, want %s", names, folder, got, want)
			}
		}
	}
}
