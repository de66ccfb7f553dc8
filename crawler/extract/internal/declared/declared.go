// Package declared finds the tools in Rust, Java and C#, whose SDKs declare them with attributes and builders. It is not API.
//
// It evaluates no program. It groups a file's tokens by their brackets, splits them into declarations,
// and follows names to constants and types, which is the same work in all three languages.
package declared

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/eval"
	"github.com/toolward/toolward/crawler/extract/internal/project"
)

// Limits of one project.
const (
	maxTokens = 4_000_000
	maxSteps  = 30_000_000
	maxTools  = 10_000
	maxName   = 256
	maxBody   = 1 << 20
)

// A language is the ending of its files.
type language string

const rust, java, csharp language = ".rs", ".java", ".cs"

// serverSigns match what only an MCP server's source or build files would hold. Libraries for agents mark their tools in the same ways.
var serverSigns = map[language]*regexp.Regexp{
	rust:   regexp.MustCompile(`rmcp|mcp[_-](sdk|core|server|schema|spec|attr|protocol)|turbomcp|"tools/list"`),
	java:   regexp.MustCompile(`mcp[-.](server|annotation)|modelcontextprotocol\.server|McpServer|"tools/list"`),
	csharp: regexp.MustCompile(`McpServer|"tools/list"`),
}

type file struct {
	path     string
	language language
	source   string

	aboutTools  bool
	forOwnAgent bool // its tools are those of a library that gives them to a model, and serves none
}

// module returns the name by which Rust refers to the file.
func (f *file) module() string {
	return path.Base(strings.TrimSuffix(strings.TrimSuffix(f.path, "/mod.rs"), ".rs"))
}

// A reader holds the declarations of one project, and what has been found among them.
type reader struct {
	ctx     context.Context
	project *project.Project
	all     []*declaration
	named   map[string][]*declaration
	steps   int

	keepsCase bool // C#'s SDK is one that names a tool exactly as its method
	report    eval.Report
	seen      map[string]bool
}

// Run reads the project's Rust, Java and C#. If ctx ends, it reports what it has found so far.
func Run(ctx context.Context, p *project.Project) eval.Report {
	r := &reader{ctx: ctx, project: p, named: map[string][]*declaration{}, seen: map[string]bool{}}
	r.load()
	for _, d := range r.all {
		r.readMarked(d)
	}
	marked := len(r.report.Tools)
	for _, d := range r.all {
		r.readBuilt(d)
	}
	if len(r.report.Tools) == 0 || len(r.report.Nameless) > 0 {
		for _, d := range r.all {
			r.readToolType(d)
		}
	}
	r.report.Presumed = len(r.report.Tools) - marked
	if !slices.ContainsFunc(r.report.Tools, func(t eval.Tool) bool { return !t.Conditional }) { // the condition is on the server
		for i := range r.report.Tools {
			r.report.Tools[i].Conditional = false
		}
	}
	return r.report
}

// oldCSharpSDK matches a reference to a version from before tools were named in snake case.
var oldCSharpSDK = regexp.MustCompile(`"ModelContextProtocol[\w.]*"\s+Version="0\.([12]\.|3\.0-preview\.1")`)

// load outlines the files of each language in which a server is written. Those that mention tools come first.
func (r *reader) load() {
	served := map[language]bool{}
	for i, name := range slices.Concat(r.project.BuildFiles, r.project.Compiled) {
		l := language(path.Ext(name))
		if i < len(r.project.BuildFiles) {
			text := r.project.Text(name)
			l, r.keepsCase = java, r.keepsCase || oldCSharpSDK.MatchString(text)
			if strings.Contains(text, "starter-mcp-client") && strings.Contains(text, "starter-mcp-server") { // Spring then serves the client's tools too
				r.report.Generated = append(r.report.Generated, name)
			}
		}
		if !served[l] && r.ctx.Err() == nil {
			text := r.project.Text(name)
			served[l] = (strings.Contains(text, "mcp") || strings.Contains(text, "Mcp") || strings.Contains(text, "tools/list") || strings.Contains(text, "modelcontext")) &&
				serverSigns[l].MatchString(text)
		}
	}
	left := maxTokens
	for _, aboutTools := range []bool{true, false} {
		for _, name := range r.project.Compiled {
			f := &file{path: name, language: language(path.Ext(name))}
			if !served[f.language] || r.ctx.Err() != nil {
				continue
			}
			f.source = r.project.Text(name)
			if f.aboutTools = strings.Contains(f.source, "Tool") || strings.Contains(f.source, "tool"); f.aboutTools != aboutTools {
				continue
			}
			f.forOwnAgent = strings.Contains(f.source, "langchain4j.agent.tool") && !strings.Contains(f.source, "mcp.server")
			l := lexer{language: f.language, source: f.source, left: &left}
			top := &declaration{file: f}
			top.owner = &declaration{file: f}
			r.add(f.outline(l.list(0, 0), top))
			if aboutTools && left <= 0 {
				r.report.CutShort = true
			} else if aboutTools && l.damaged {
				r.report.Damaged = append(r.report.Damaged, name)
			}
		}
	}
}

func (r *reader) add(declarations []*declaration) {
	for _, d := range declarations {
		r.all, r.named[d.name] = append(r.all, d), append(r.named[d.name], d)
		if d.kind == container {
			r.add(d.members)
		}
	}
}

// work counts n steps, and reports whether to go on.
func (r *reader) work(n int) bool {
	const checkEvery = 1 << 16
	if r.steps += n; r.steps > maxSteps || (r.steps-n)/checkEvery != r.steps/checkEvery && r.ctx.Err() != nil {
		r.steps, r.report.CutShort = maxSteps+1, true
	}
	return r.steps <= maxSteps
}

// A definition is a tool as tools/list gives it, but for its name.
type definition struct {
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description,omitempty"`
	InputSchema any             `json:"inputSchema"`
	Annotations map[string]bool `json:"annotations,omitempty"`
}

// define reads the parts of a definition that options give.
func (r *reader) define(o options) definition {
	d := definition{Title: shown(r.text(o["title"])), Description: strings.TrimSpace(shown(r.text(o["description"]))), Annotations: map[string]bool{}}
	d.InputSchema = r.schemaIn(o.first("inputschema", "inputtype", "schema", "parameters"))
	hints := options{}
	if nested := o.first("annotations", "annotate"); nested.in != nil {
		nested = r.resolve(nested)
		if _, calls := nested.cut("("); len(calls) > 0 {
			hints.addCalls(nested, calls)
		} else if arguments := nested.list(nested.at(-1).inner); nested.at(0).is("new") && len(arguments) == 6 { // the record of Java's SDK
			hints = options{"readonly": arguments[1], "destructive": arguments[2], "idempotent": arguments[3], "openworld": arguments[4]}
		} else {
			hints.add(nested, nested.at(-1).inner)
		}
	}
	for _, hint := range []string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"} {
		e, given := o[plainKey(hint)]
		if !given {
			e, given = hints[plainKey(hint)]
		}
		if !given {
			continue
		} else if len(e.tokens) == 0 { // as in .setReadOnlyHint()
			d.Annotations[hint] = true
		} else if value, known := r.literal(e).(bool); known {
			d.Annotations[hint] = value
		}
	}
	return d
}

// record lists a tool once. It reports whether the name is known.
func (r *reader) record(name string, d definition, in *declaration) bool {
	if name == "" || len(name) > maxName || strings.ContainsAny(name, gap+"\n") {
		return false
	}
	if r.seen[name] {
		return true
	}
	body, err := json.Marshal(d)
	if err != nil || d.InputSchema == nil || len(body) > maxBody {
		d.InputSchema = schema{Type: "object"}
		body, _ = json.Marshal(d) // what is left is only text
	}
	if len(r.report.Tools) >= maxTools || !r.work(len(body)) {
		r.report.CutShort = true
	} else {
		r.seen[name], r.report.Tools = true, append(r.report.Tools, eval.Tool{Name: name, Body: body, Conditional: in.isConditional()})
	}
	return true
}

// note adds the file and line of a token to a list of places.
func (r *reader) note(places *[]string, in *declaration, t token) {
	if len(*places) < 100 {
		*places = append(*places, fmt.Sprintf("%s:%d", in.file.path, 1+strings.Count(in.file.source[:t.at], "\n")))
	}
}

var toolMarks = map[language][]string{rust: {"tool", "mcp_tool"}, java: {"Tool", "McpTool"}, csharp: {"McpServerTool"}}

// readMarked reads a method or struct that an attribute makes a tool.
func (r *reader) readMarked(d *declaration) {
	marks := toolMarks[d.file.language]
	_, marked := d.attribute(marks...)
	if !marked || d.kind != function && !d.head.has("struct") || d.file.forOwnAgent {
		return
	}
	o := d.options(marks...)
	found := r.define(o)
	found.Description = cmp.Or(found.Description, shown(r.descriptionOf(d)))
	if found.InputSchema == nil {
		found.InputSchema = r.objectOf(d, 0)
	}
	name := d.name
	if d.file.language == csharp {
		if stem := strings.TrimSuffix(name, "Async"); stem != "" && d.head.has("Task", "ValueTask", "IAsyncEnumerable") {
			name = stem
		}
		if !r.keepsCase {
			name = recase(name, "snake_case")
		}
	}
	if !r.record(cmp.Or(r.text(o["name"]), name), found, d) {
		r.note(&r.report.Nameless, d, d.head.at(0))
	}
}
