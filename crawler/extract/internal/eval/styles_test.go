package eval

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/toolward/toolward/crawler/extract/internal/project"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

var files = map[syntax.Language]struct{ name, start, end string }{
	js:     {"lib/a.ts", `import * as sdk from "mcp-framework"; const { Tool } = sdk, s = new sdk.McpServer({});` + "\n", ""},
	python: {"lib/a.py", "import fastmcp\nfrom fastmcp import FastMCP, Tool\ns = FastMCP()\ndef a(): ...\n", "\n"},
	golang: {"lib/a.go", "package lib\nimport \"github.com/mark3labs/mcp-go/mcp\"\nvar s = mcp.NewServer()\nfunc Setup() {\n", "\n}\n"},
}

// found runs code in a file that nothing names, so that only the table's clues lead to it.
func found(t *testing.T, table *styleTable, language syntax.Language, code string) string {
	t.Helper()
	file := files[language]
	p, err := project.Open(t.Context(), fstest.MapFS{file.name: {Data: []byte(file.start + code + file.end)}})
	if err != nil {
		t.Fatal(err)
	}
	report := run(t.Context(), p, table)
	var all []string
	for _, tool := range report.Tools {
		all = append(all, tool.Name)
	}
	for _, text := range report.Texts.Found {
		all = append(all, string(text.Kind))
	}
	if len(report.Generated) > 0 {
		all = append(all, "generated")
	}
	return strings.Join(all, " ")
}

var examples = []struct {
	language   syntax.Language
	code, want string
}{
	{js, `s.registerTool("a", {}, f); new sdk.McpServer({}, { instructions: "Be brief." })`, "a instructions"},
	{js, `s.tool("a", f); s.tool("b", f).remove()`, "a"},
	{js, `s.addTools([{ name: "a" }, { name: "b" }])`, "a b"},
	{js, `sdk.registerAppTool(s, "a", {}, f)`, "a"},
	{js, `s.setRequestHandler(sdk.ListToolsRequestSchema, () => ({ tools: [{ name: "a" }] }))`, "a"},
	{js, `export function answer(r) { if (r.method === "tools/list") return { tools: [{ name: "a" }] } }`, "a"},
	{js, `require("rpc").addMethod("tools/list", () => ({ tools: [{ name: "a" }] }))`, "a"},
	{js, `export function setup() { s.paidTool("a", {}, () => {}) }`, "a"},
	{js, `new sdk.MCPServer({ tools: { a: { id: "other" }, b: sdk.createTool({}) } })`, "a b"},
	{js, `class C { @Tool({ name: "a" }) run() {} }`, "a"},
	{js, `class C extends sdk.MCPTool { name = "a" }`, "a"},
	{js, `s.tool("a", f); s.prompt("p", f); s.resource("r", "file:///r", f)`, "a prompt resource"},

	{python, "@s.tool\ndef b(): ...", "b"},
	{python, "def setup(): s.add_tool(a)", "a"},
	{python, "@s.list_tools()\ndef all(): return [Tool(name='b')]\n@s.call_tool()\ndef call(): s.add_tool(a)", "b"},
	{python, "FastMCP(tools=[a])", "a"},
	{python, "def setup(): s._tool_manager._tools['b'] = a", "b"},
	{python, "s.add_tool(a)\nFastMCP().mount(s, 'in')", "in_a"},
	{python, "s.add_tool(a)\ns.add_tool(a, name='b')\ns.remove_tool('a')", "b"},
	{python, "s.add_tool(a)\ns.prompt(a)\ns.resource('file:///r')(a)", "a prompt resource"},
	{python, "s.add_tool(a)\nclass Own(FastMCP): ...\nOwn(instructions='Be brief.')", "a instructions"},
	{python, "FastMCP.from_openapi(spec)", "generated"},
	{python, "FastMCP.as_proxy(backend)", "generated"},
	{python, "def setup(): fastmcp.create_proxy(backend)", "generated"},

	{golang, `s.AddTool(mcp.NewTool("a", mcp.WithDescription("Reads.")), nil)`, "a"},
	{golang, `mcp.AddTool(s, &mcp.Tool{Name: "a"}, nil)`, "a"},
	{golang, `s.RegisterTool("a", "Reads.", nil)`, "a"},
	{golang, `s.AddTools(mcp.NewServerTool("a", "Reads.", nil), mcp.NewTool("b")); s.DeleteTools("b")`, "a"},
	{golang, `s.AddTool(mcp.NewTool("a"), nil); s.AddPrompt(mcp.NewPrompt("p"), nil); s.AddResource(mcp.NewResource("file:///r", "r"), nil)`, "a prompt resource"},
}

func TestEveryStyleIsFoundAndRead(t *testing.T) {
	watched, used := slices.Clone(styles.all), map[int]bool{}
	for i, s := range watched {
		watched[i].read = func(r *recognizer, u use) value {
			used[i] = true
			return s.read(r, u)
		}
	}
	table := newStyleTable(watched)
	for _, example := range examples {
		if got := found(t, table, example.language, example.code); got != example.want {
			t.Errorf("%s\ngot %q, want %q", example.code, got, example.want)
		}
	}
	for i, s := range styles.all {
		if s.names != "" && !used[i] {
			t.Errorf("the style for %q has no example", s.names)
		}
	}
}

func TestEveryRegisteringNameIsAClue(t *testing.T) {
	for _, s := range styles.all {
		for name := range strings.FieldsSeq(s.names) {
			if s.tools && s.clue == "" && !styles.mayRegister(s.language, "server."+name+"(x)") {
				t.Errorf("a file that calls %s would not be run", name)
			}
		}
	}
	for language, file := range files {
		if styles.mayRegister(language, file.start+"toolbar.Tools(x)") {
			t.Errorf("%s would be run, though it registers nothing", file.name)
		}
	}
}

func TestOneEntryAddsAStyle(t *testing.T) {
	for language, code := range map[syntax.Language]string{
		js:     `export function setup() { s.offer("a") }`,
		python: `def setup(): s.offer("a")`,
		golang: `s.offer("a")`,
	} {
		added := style{language: language, form: called, names: "offer", tools: true, read: func(r *recognizer, u use) value {
			r.register(definition{name: u.arg(0)}, u.server, u.call)
			return unknown
		}}
		before, after := found(t, styles, language, code), found(t, newStyleTable(append(slices.Clone(styles.all), added)), language, code)
		if before != "" || after != "a" {
			t.Errorf("%s: found %q without the entry, and %q with it", code, before, after)
		}
	}
}
