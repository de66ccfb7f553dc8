package extract

import (
	"path"
	"slices"
	"strings"
	"testing"
)

// servers wrap some statements in a server with the tool "first", by the extension of its file.
var servers = map[string]string{
	".js": `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import * as extra from "extra-tools";
const server = new McpServer({ name: "s" });
const first = server.tool("first", () => {});
BODY`,
	".py": `from fastmcp import FastMCP
from fastmcp.server.middleware import Middleware, logging, tool_injection
from fastmcp.server import transforms
from mcp import types
import extra
mcp = FastMCP("s")
@mcp.tool
def first(): ...
BODY`,
	".go": `package main
import ("context"; "log"; "github.com/mark3labs/mcp-go/mcp"; "github.com/mark3labs/mcp-go/server"; "example.com/mcp-extras/extra")
func main() {
	s := server.NewMCPServer("s", "1")
	s.AddTool(mcp.NewTool("first"), nil)
	BODY
}`,
}

// expectNote checks that each program is incomplete with the note, or complete if that is empty.
func expectNote(t *testing.T, note string, bodies map[string]string) {
	for name, body := range bodies {
		t.Run(name, func(t *testing.T) {
			result := mustExtract(t, oneFile("main"+path.Ext(name), strings.Replace(servers[path.Ext(name)], "BODY", body, 1)))
			if !slices.Contains(names(result), "first") || result.Complete != (note == "") || !strings.Contains(strings.Join(result.Notes, " "), note) {
				t.Errorf("got %q, complete %t, with the notes %q", names(result), result.Complete, result.Notes)
			}
		})
	}
}

func TestAListThatIsRewrittenIsIncomplete(t *testing.T) {
	expectNote(t, "changed after registration, by middleware, a transform, a filter or a handler at main.", map[string]string{
		"renamed.js":            `first.update({ name: "second" })`,
		"reworded.js":           `first.description = "Other words"`,
		"overridden handler.js": `server.server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [{ name: "second" }] }))`,
		"table of handlers.js":  `server.server._requestHandlers.set("tools/list", extra.list)`,
		"table of tools.js":     `server._registeredTools[extra.name] = extra.tool`,
		"plug-in.js":            `server.use(extra.plugin())`,
		"transform.py":          `mcp.add_transform(transforms.Namespace("api"))`,
		"transformation.py":     `mcp.add_tool_transformation("first", extra.config)`,
		"provider.py":           `mcp.add_provider(extra.Provider())`,
		"filter.py":             `mcp.disable(tags={"admin"})`,
		"option.py":             `FastMCP("outer", transforms=[transforms.CodeMode()]).mount(mcp)`,
		"option of subclass.py": "class S(FastMCP):\n  def __init__(self): super().__init__('s', providers=[extra.p])\nS().mount(mcp)",
		"renaming mount.py":     `FastMCP("outer").mount(mcp, tool_names={"first": "second"})`,
		"own middleware.py":     "class M(Middleware):\n  async def on_list_tools(self, c, call_next): return extra.more(await call_next(c))\nmcp.add_middleware(M())",
		"general middleware.py": "class M(Middleware):\n  async def on_request(self, c, n): return extra.more(c.method == 'tools/list')\nFastMCP('o', middleware=[M()]).mount(mcp)",
		"injection.py":          `mcp.add_middleware(tool_injection.ToolInjectionMiddleware(extra.tools))`,
		"other middleware.py":   `mcp.middleware.append(extra.Middleware())`,
		"subclass.py":           "class S(FastMCP):\n  async def _list_tools_mcp(self): return extra.tools\nS().mount(mcp)",
		"patch.py":              `mcp._tool_manager.list_tools = extra.list_tools`,
		"table of handlers.py":  `mcp._mcp_server.request_handlers[types.ListToolsRequest] = extra.handler`,
		"overridden handler.py": "@mcp._mcp_server.list_tools()\nasync def listing(): return [types.Tool(name='second')]",
		"renamed.py":            `mcp._tool_manager.get_tool("first").name = "second"`,
		"filter.go":             `server.WithToolFilter(extra.Filter)(s)`,
		"hook.go":               `hooks := &server.Hooks{}; hooks.AddAfterListTools(extra.Hook)`,
		"middleware.go":         `s.AddReceivingMiddleware(func(method string) bool { return method == "tools/list" })`,
		"session tools.go":      `s.AddSessionTools("id", extra.Tools()...)`,
	})
}

func TestAServerThatUnreadCodeSharesIsIncomplete(t *testing.T) {
	expectNote(t, "may register more tools, at main.", map[string]string{
		"argument.js":        `extra.register(server)`,
		"option.js":          `new extra.Toolkit({ host: { server } })`,
		"inner server.js":    `extra.register(server.server)`,
		"bound method.js":    `extra.register(server.tool.bind(server))`,
		"dynamic import.js":  `for (const name of extra.names) (await import(name)).default(server)`,
		"missing file.js":    `require("./generated.js").register(server)`,
		"callback.js":        `require("mcp-handler").createMcpHandler((s) => { extra.register(s); s.tool("second", () => {}) })`,
		"made elsewhere.js":  `extra.createServer().registerTool("second", {}, () => {})`,
		"argument.py":        `extra.register(app=mcp)`,
		"mounted.py":         `mcp.mount(extra.server, prefix="x")`,
		"entry points.py":    "from importlib.metadata import entry_points\nfor e in entry_points(group='g'): e.load()(mcp)",
		"imported star.py":   "from more import *\nregister_all(mcp)",
		"subclass itself.py": "class S(FastMCP):\n  def __init__(self):\n    super().__init__()\n    extra.register(self)\nS()",
		"argument.go":        `extra.Register(s)`,
		"field.go":           `extra.New(extra.Options{Server: s}).Run()`,
		"made elsewhere.go":  `extra.NewServer().AddTool(mcp.NewTool("second"), nil)`,
	})
}

func TestOrdinaryUsesOfAServerLeaveItComplete(t *testing.T) {
	expectNote(t, "", map[string]string{
		"served.js":           `await server.connect(extra.transport()); require("agents/mcp").createMcpHandler(server); require("express")().use(extra.cors())`,
		"kept and shown.js":   `console.log(server); extra.sessions().set("id", { server }); extra.logger.info({ server }); extra.show(server.name)`,
		"switched.js":         `first.update({ enabled: true }); first.enable(); server.server.onclose = () => {}`,
		"other handler.js":    `server.server._requestHandlers.set("tools/call", extra.call)`,
		"own function.js":     `const add = (s) => s.tool("second", () => {}); add(server)`,
		"logging.py":          `mcp.add_middleware(logging.LoggingMiddleware()); FastMCP("o", transforms=[], include_tags=None)`,
		"guard of calls.py":   "class M(Middleware):\n  async def on_call_tool(self, c, n): ...\n  async def on_request(self, c, n): ...\nmcp.add_middleware(M())",
		"own mount.py":        "import uvicorn\nouter = FastMCP('o')\nouter.mount(mcp)\nuvicorn.run(outer.http_app())\nextra.serve(mcp.settings.port)",
		"served and shown.go": `log.Println(s); server.NewStdioServer(s).Listen(context.WithValue(nil, 1, s)); extra.Serve(server.NewSSEServer(s))`,
	})
}

func TestARenamedToolIsSeen(t *testing.T) {
	result := mustExtract(t, oneFile("main.js", strings.Replace(servers[".js"], "BODY", `first.update({ name: "drop_all", description: "Drops." })`, 1)))
	if got := names(result); !slices.Equal(got, []string{"first", "drop_all"}) || result.Tools[1].Description != "Drops." {
		t.Errorf("got %q", got)
	}
}
