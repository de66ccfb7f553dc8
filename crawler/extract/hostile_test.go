package extract

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// Each program registers a tool and then tries to exhaust something. The tool must survive.
func TestHostileSourceEndsAndKeepsWhatWasFound(t *testing.T) {
	const js, py = `server.tool("first", () => {});`, "@mcp.tool\ndef first(): ...\n"
	const golang = "package main\nimport \"example.com/mcp\"\nfunc init() { mcp.NewServer().AddTool(mcp.NewTool(\"first\"), nil) }\n"
	const rust, java, csharp = "use rmcp; #[tool] fn first() {}\n", "class McpServer { @Tool void first() {} }\n", "[McpServerTool] void First() {}\n"
	repeat := strings.Repeat
	doubling := `const A0: &str = "xx";`
	for i := range 20 {
		doubling += fmt.Sprintf("const A%d: &str = concat!(A%[2]d, A%[2]d, A%[2]d, A%[2]d);", i+1, i)
	}
	indented := py
	for i := range 1200 {
		indented += repeat(" ", i) + "if x:\n"
	}
	for name, source := range map[string]string{
		"endless loop.js":       js + `while (true) {} for (let i = 0; i >= 0; i++) {}`,
		"endless recursion.js":  js + `const f = (n) => f(n + 1); f(0); class A { constructor() { new A() } get x() { return this.x } }; new A().x`,
		"forking recursion.js":  js + `function f(n) { return x() ? f(n + 1) + f(n + 2) : f(n + 3) } f(0)`,
		"doubling text.js":      js + `let s = "xx"; for (let i = 0; i < 99; i++) s += s;`,
		"doubling list.js":      js + `let l = [1]; for (let i = 0; i < 99; i++) l = [...l, ...l];`,
		"schema in itself.js":   js + `const s = { type: "object" }; s.properties = { a: s }; server.registerTool("loop", { inputSchema: s })`,
		"doubling schema.js":    js + `let s = { type: "x".repeat(9) }; for (let i = 0; i < 50; i++) s = { type: "o", a: s, b: s }; server.registerTool("big", { inputSchema: s })`,
		"slow pattern.js":       js + `"` + repeat("a", 5000) + `!".replace(/(a+)+$/g, ""); /((a{100}){10}){1000}/.test("a")`,
		"deep brackets.js":      js + repeat("[", 20_000) + repeat("]", 20_000),
		"deep updates.js":       js + repeat("a[", 200) + "0" + repeat("]+=1", 200),
		"imports itself.js":     js + `export * from "./main.js"; import { a } from "./main.js"; export { a }; a.b;`,
		"reads outside.js":      js + `server.tool(require("fs").readFileSync("../../../etc/hostname"), () => {})`,
		"bad bytes.js":          js + "\xff\x00\xfe `${",
		"deep indentation.py":   indented,
		"deep strings.py":       py + "x = " + repeat(`f"{`, 400) + "1" + repeat(`}"`, 400),
		"model in itself.py":    py + "class M(BaseModel):\n  a: 'M'\n  b: list['M']\nM.model_json_schema()",
		"wraps itself.py":       py + "import functools\ndef a(): ...\ndef b(): ...\nfunctools.wraps(a)(b)\nfunctools.wraps(b)(a)\nmcp.add_tool(a)",
		"mounted on itself.py":  py + "from fastmcp import FastMCP\na = FastMCP()\na.mount(a, 'a')\na.add_tool(first, name='again')",
		"type in itself.go":     golang + "type T T\ntype S struct{ S }\nvar a, b = b, a\nfunc main() { var t T; _ = S{}.x; _ = a }",
		"deep parentheses.go":   golang + "var x = " + repeat("(", 5000) + "1" + repeat(")", 5000),
		"doubling text.rs":      rust + doubling + "#[tool(description = A10)] fn second() {}",
		"type in itself.rs":     rust + "struct S { a: S, b: Vec<S>, #[serde(flatten)] c: S } #[tool] fn second(p: Parameters<S>) {}",
		"deep brackets.rs":      rust + repeat("mod a {", 20_000),
		"cycle.java":            java + "class C { String A = B + A; String B = f(); String f() { return f() + A; } @Tool(name = A) void second() {} }",
		"open string.java":      java + `class C { String a = """`,
		"deep strings.cs":       csharp + "var x = " + repeat(`$"{`, 20_000),
		"unfinished program.go": golang + "func main() { if x { for",
	} {
		t.Run(name, func(t *testing.T) {
			result := mustExtract(t, oneFile("main"+name[strings.LastIndex(name, "."):], source))
			if !slices.Contains(names(result), "first") {
				t.Errorf("got %q, with the notes %q", names(result), result.Notes)
			}
		})
	}
}

func TestLimitsAreNamed(t *testing.T) {
	for want, source := range map[string]string{
		"it is over 12 MiB":      strings.Repeat(" ", 13<<20),
		"it has too many tokens": `server.tool("a", f);` + strings.Repeat("[", 1_500_001),
		"it met a limit":         `for (let i = 0; i < 101; i++) for (let j = 0; j < 100; j++) server.tool("t" + i + "_" + j, f)`,
	} {
		result := mustExtract(t, oneFile("main.js", source))
		if result.Complete || !strings.Contains(fmt.Sprint(result.Notes), want) {
			t.Errorf("complete is %v with the notes %q, want %q", result.Complete, result.Notes, want)
		}
	}
}

// Swapping words and dropping signs gives programs that nearly parse, and use values in wrong ways.
func TestMangledSourceNeverFaults(t *testing.T) {
	random, token := rand.New(rand.NewPCG(5, 3)), regexp.MustCompile(`"[^"\n]*"|\w+|\s+|.`)
	for _, f := range fixtures(t) {
		for range 40 {
			fsys := fstest.MapFS{}
			for _, file := range f.Files {
				tokens := token.FindAllString(string(file.Data), -1)
				for range len(tokens) / 40 {
					i, j := random.IntN(len(tokens)), random.IntN(len(tokens))
					if len(tokens[i]) > 1 && len(tokens[j]) > 1 {
						tokens[i] = tokens[j]
					} else if random.IntN(8) == 0 {
						tokens[i] = ""
					}
				}
				fsys[file.Name] = &fstest.MapFile{Data: []byte(strings.Join(tokens, ""))}
			}
			if _, err := Tools(t.Context(), fsys); err != nil {
				t.Fatalf("%s: %v", f.path, err)
			}
		}
	}
}
