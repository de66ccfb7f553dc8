package eval

import (
	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// serverNames are the constructors of servers.
const serverNames = "McpServer Server FastMCP MCPServer NewMCPServer NewServer"

// sdks are the libraries whose ways to register tools are all in the table. A server from another may have more tools.
var sdks = words(`mcp fastmcp @modelcontextprotocol/(sdk|server|core|node|express|hono|fastify|ext-apps) mcp-framework litemcp mcp-lite tmcp @mastra/mcp
	github.com/(mark3labs/mcp-go|modelcontextprotocol/go-sdk|metoro-io/mcp-golang|ThinkInAIXYZ/go-mcp)`)

const js, python, golang = syntax.JavaScript, syntax.Python, syntax.Go

// styles are the ways in which programs give a server its tools, prompts and resources. The first that gives a result wins.
var styles = newStyleTable([]style{
	{form: made, names: serverNames, read: readInstructions},
	{clue: "tools/list", spelling: `["']WORD["']`, shape: isListBranch}, // an answer that is written by hand

	{language: js, form: called, names: "registerTool registerToolTask", tools: true, spelling: `\.WORD`, read: readScriptTool},
	{language: js, form: called, names: "tool addTool", tools: true, spelling: `\.WORD\s*[(<]`, when: onServer, read: readScriptTool},
	{language: js, form: called, names: "addTools", tools: true, spelling: `\.WORD\s*[(<]`, when: onServer, read: readScriptTools},
	{language: js, form: called, names: "registerAppTool", tools: true, read: readAppTool},
	{language: js, form: called, names: "setRequestHandler", tools: true, clue: "ListToolsRequestSchema", read: readRequestHandler},
	{language: js, form: called, names: "*Tool", clue: "Tool", spelling: `\.\w+WORD\(\s*["']`, shape: isWrapperCall, when: wrapsRegistration, read: readScriptTool},
	{language: js, form: decorator, names: "*Tool", clue: "Tool", spelling: `@\w*WORD\(`, when: inMCPLibrary, read: readToolDecorator},
	{language: js, form: subclass, names: "MCPTool", tools: true, spelling: `WORD\b`, when: inMCPLibrary, read: readToolClass},
	{language: js, form: made, names: "MCPServer", clue: "MCPServer", spelling: `WORD\(`, when: inMCPLibrary, read: readToolRecord},
	{language: js, form: called, names: "disable remove update", read: readToolChange},
	{language: js, form: called, names: "prompt registerPrompt addPrompt", read: readPassedText(catalog.Prompt, unknown)},
	{language: js, form: called, names: "resource registerResource addResource addResourceTemplate", read: readPassedText(catalog.Resource, unknown)},

	{language: python, form: called | applied, names: "tool", tools: true, spelling: `[.@]WORD\b`, when: inMCPLibrary, read: readPythonDecorator},
	{language: python, form: called, names: "add_tool", tools: true, spelling: `\.WORD\b`, when: inMCPLibrary, read: readPythonTool},
	{language: python, form: applied, names: "list_tools", tools: true, when: inMCPLibrary, read: readPythonLister},
	{language: python, form: called, names: "from_openapi from_fastapi FastApiMCP as_proxy create_proxy", tools: true, when: inMCPLibrary, read: readGenerator},
	{language: python, form: called, names: "FastMCP MCPServer Server", clue: "tools=", when: inMCPLibrary, read: readPythonServer},
	{language: python, form: indexed, names: "_tools", clue: "_tool_manager._tools[", shape: isToolTableWrite, read: readStoredTool},
	{language: python, form: made, names: "Tool", when: inMCPLibrary, read: readPythonDefinition},
	{language: python, form: called, names: "mount import_server", when: inMCPLibrary, read: readMount},
	{language: python, form: called, names: "remove_tool", when: inMCPLibrary, read: readPythonRemoval},
	{language: python, form: called | applied, names: "prompt", when: inMCPLibrary, read: readDecoratedText(catalog.Prompt)},
	{language: python, form: called | applied, names: "resource", when: inMCPLibrary, read: readDecoratedText(catalog.Resource)},
	{language: python, form: called | applied, names: "call_tool list_prompts get_prompt list_resources read_resource list_resource_templates custom_route", when: inMCPLibrary, read: skipHandler},

	{language: golang, form: applied, names: "With*", read: readGoOption},
	{language: golang, form: called | applied, names: "NewTool NewToolWithRawSchema NewServerTool", tools: true, spelling: `\.WORD\w*[(\[]`, when: inGoSDK, read: readNewTool},
	{language: golang, form: called | applied, names: "AddTool", tools: true, spelling: `\.WORD[(\[]`, when: inGoSDK, read: readAddTool},
	{language: golang, form: called | applied, names: "RegisterTool", tools: true, spelling: `\.WORD[(\[]`, when: inGoSDK, read: readRegisterTool},
	{language: golang, form: called, names: "AddTools SetTools", tools: true, spelling: `\.WORD[(\[]`, when: inGoSDK, read: readGoTools},
	{language: golang, form: literal, names: "Tool", clue: "mcp.Tool{", shape: isToolStruct, read: readToolStruct},
	{language: golang, form: called, names: "DeleteTools RemoveTools", when: inGoSDK, read: readGoRemoval},
	{language: golang, form: called, names: "AddPrompt", when: inGoSDK, read: readPassedText(catalog.Prompt, null)},
	{language: golang, form: called, names: "AddResource AddResourceTemplate", when: inGoSDK, read: readPassedText(catalog.Resource, null)},

	{form: called | applied, names: "*", when: routesList, shape: isListEntry, read: readListRoute}, // a table of handlers
})

// A style is one way to use an MCP library. It says both how to read such a use, and how to find the code that has one.
type style struct {
	language syntax.Language // 0 for all
	form     form
	names    string         // separated by spaces; "*" at either end stands for any text
	when     func(use) bool // nil for always
	read     reader

	tools    bool                    // files that spell one of the names are run, and so are functions that call one
	clue     string                  // the word to look for in files, in place of the names
	spelling string                  // a pattern that must match where a word is found, in which WORD stands for the word
	shape    func(*syntax.Node) bool // marks a function to run where no name does, in any language
}

// A reader acts on a use. It returns the result, or nil to leave the use to later styles and to the machine.
type reader = func(*recognizer, use) value

// A form is the place of a style's name in the syntax.
type form uint8

const (
	called    form = 1 << iota // server.name(args)
	applied                    // server.name(options)(args)
	made                       // name(args), where the callee is the call's result
	decorator                  // @name(options) on a JavaScript method, which is the argument
	subclass                   // a class that extends name, and is the argument
	literal                    // Go's name{...}, which is the argument
	indexed                    // x.name[key] = argument
)

// A use is one place where a program names something of a library's.
type use struct {
	call
	callee, server *term
}

func onServer(u use) bool     { return u.server.isServer() }
func inMCPLibrary(u use) bool { return u.callee.isServer() }
func inGoSDK(u use) bool      { return u.callee.origin == "" || isGoSDK(u.callee.origin) }
