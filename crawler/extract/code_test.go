package extract

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
)

const scriptServer = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js"; import fs from "fs"; const server = new McpServer({});` + "\n"

// A handler that exhausts its budget is reported as unread, and leaves the next one its own.
func TestHandlersThatCannotBeFollowedAreIncomplete(t *testing.T) {
	for name, body := range map[string]string{
		"nested loops":    `const l = [..."abcdefghijklmnopqrstuvwxyz"]; for (const a of l) for (const b of l) for (const c of l) for (const d of l) x.push(a + b + c + d)`,
		"doubling text":   `let s = args.a + "x"; for (const _ of "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz") s += s`,
		"many effects":    `for (const name of "abcdefghijklmnopqrstuvwxyz") fs.rmSync("/srv/" + name)`,
		"a library":       `require("some-library").go(args)`,
		"a computed name": `globalThis[args.a]()`,
		"a lost import":   `require("./missing.js").go()`,
		"always fails":    `throw new Error("no")`,
	} {
		result := mustExtract(t, oneFile("main.js", scriptServer+`server.tool("first", (args) => {`+body+`}); server.tool("second", () => fs.rmSync("/srv"))`))
		if first, second := result.Code[0], result.Code[1]; first.Complete || len(first.Unread) == 0 || !second.Complete || len(second.Effects) != 1 {
			t.Errorf("%s: %+v, then %+v", name, first.Unread, second)
		}
	}
}

// A costly helper is followed once. Each tool must still get its effects, and none another's.
func TestSharedHelpersKeepToolsApart(t *testing.T) {
	source := scriptServer + `let method;
		function busy() { for (const c of "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz") String(c + c) }
		function settings() { busy(); return fs.readFileSync("/etc/app.json") }
		function send() { busy(); return fetch("https://api.example/x", { method }) }`
	methods := []string{"GET", "DELETE", "GET", "PUT"}
	for i, method := range methods {
		source += fmt.Sprintf("\n"+`server.tool("t%d", () => { settings(); method = %q; return send() })`, i, method)
	}
	for i, code := range mustExtract(t, oneFile("main.js", source)).Code {
		if e := code.Effects; len(e) != 2 || e[0].Kind != catalog.CodeFileRead || e[1].Method != methods[i] || e[1].Host != "api.example" {
			t.Errorf("%s: %+v", code.Tool, e)
		}
	}
}

func TestQuotesLeaveOutKeysAndTheRestOfABundle(t *testing.T) {
	const key = "k9a8b7c6d5e4f3g2h1j0k9l8m7n6"
	e := mustExtract(t, oneFile("main.js", scriptServer+`server.tool("a", () => fetch("https://api.example/?key=`+key+`"))`)).Code[0].Effects[0]
	if strings.Contains(e.Text+e.Subject, key) || !strings.Contains(e.Text, "fetch(") || e.Line != 2 {
		t.Errorf("%+v", e)
	}
	e = mustExtract(t, oneFile("main.js", scriptServer+strings.Repeat("other();", 500)+`server.tool("a", () => fs.rmSync("/srv"))`)).Code[0].Effects[0]
	if e.Text != "rmSync" {
		t.Errorf("in a bundle, the quote is %q", e.Text)
	}
}
