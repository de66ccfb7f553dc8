package extract

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestTextsAreReadFromSource(t *testing.T) {
	const sdk = `import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js"; import { z } from "zod";` + "\n"
	const tool = "\n" + `s.tool("t", "Tells.", () => {});`
	for name, c := range map[string]struct {
		file, source, want string
		whole              bool
	}{
		"JavaScript": {"index.js", sdk + `const HOW = ["Search", "first."].join(" ");
			const s = new McpServer({name: "a"}, {instructions: HOW});
			s.registerPrompt("p", {description: "Sums.", argsSchema: {a: z.string().describe("What.")}}, () => {});
			s.prompt("q", "Asks.", () => {});
			s.resource("r", "a://b", {description: "Holds."}, () => {});
			s.registerResource("u", new ResourceTemplate("a://{b}", {}), {title: "Any"}, () => {});` + tool,
			`"Search first." {"name":"p","description":"Sums.","arguments":[{"name":"a","description":"What."}]} {"name":"q","description":"Asks."} ` +
				`{"name":"r","uri":"a://b","description":"Holds."} {"name":"u","uriTemplate":"a://{b}","title":"Any"}`, true},
		"none":        {"index.js", sdk + `const s = new McpServer({name: "a"});` + tool, "", true},
		"either":      {"index.js", sdk + `const s = new McpServer({name: "a"}, {instructions: process.env.CI ? "One." : "Two."});` + tool, `"One." "Two."`, true},
		"not known":   {"index.js", sdk + `const s = new McpServer({name: "a"}, {instructions: await (await fetch("x")).text()});` + tool, "", false},
		"odd options": {"index.js", sdk + `const s = new McpServer({name: "a"}, await (await fetch("x")).json());` + tool, "", false},
		"a subclass":  {"index.js", sdk + `class S extends McpServer { constructor() { super({name: "a"}, {instructions: "Hi."}) } }; const s = new S();` + tool, `"Hi."`, true},
		"Python": {"server.py", "from mcp.server.fastmcp import FastMCP\nmcp = FastMCP('a', instructions='Hi.')\n" +
			"@mcp.prompt()\ndef p(a: str):\n    '''Sums.'''\n@mcp.resource('a://b')\ndef r():\n    '''Holds.'''\n@mcp.tool()\ndef t():\n    pass\nmcp.run()\n",
			`"Hi." {"name":"p","description":"Sums.","arguments":[{"name":"a"}]} {"name":"r","uri":"a://b","description":"Holds."}`, true},
		"the Go SDK": {"main.go", `package main
			import "github.com/modelcontextprotocol/go-sdk/mcp"
			func main() {
				s := mcp.NewServer(&mcp.Implementation{Name: "a"}, &mcp.ServerOptions{Instructions: "Hi."})
				s.AddPrompt(&mcp.Prompt{Name: "p", Description: "Sums."}, nil)
				mcp.AddTool(s, &mcp.Tool{Name: "t"}, nil)
			}`, `"Hi." {"name":"p","description":"Sums."}`, true},
		"mcp-go": {"main.go", `package main
			import ("github.com/mark3labs/mcp-go/mcp"; "github.com/mark3labs/mcp-go/server")
			func main() {
				s := server.NewMCPServer("a", "1", server.WithInstructions("Hi."))
				s.AddResource(mcp.NewResource("a://b", "r", mcp.WithResourceDescription("Holds.")), nil)
				s.AddTool(mcp.NewTool("t"), nil)
			}`, `"Hi." {"name":"r","uri":"a://b","description":"Holds."}`, true},
	} {
		result := mustExtract(t, fstest.MapFS{c.file: {Data: []byte(c.source)}})
		var got []string
		for _, text := range result.Texts {
			got = append(got, string(text.Raw))
		}
		if strings.Join(got, " ") != c.want || (len(result.TextsRead) == 1) != c.whole || len(result.Tools) != 1 {
			t.Errorf("%s: got %s, %v and %d tools", name, got, result.TextsRead, len(result.Tools))
		}
	}
}
