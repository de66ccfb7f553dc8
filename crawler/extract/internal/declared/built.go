package declared

import (
	"slices"
	"strings"
)

// Tools that are built as values are listed without being followed to the server, so the list is never called complete.

var (
	// toolTypes are the SDKs' types of a definition, and the usual names of a hand-written one.
	toolTypes    = names(`(Mcp|MCP)?Tool(Definition|Def|Info|Spec|Descriptor|Schema)?`)
	toolBuilders = names(`\w*Tool(Definition)?Builder`)
)

// readBuilt reads the definitions that a function or a constant builds.
func (r *reader) readBuilt(d *declaration) {
	if d.kind == container || !d.file.aboutTools || d.file.forOwnAgent {
		return
	}
	for _, part := range []tokens{d.head, d.body} {
		for ts, i := range part.all() {
			if ts[i].kind == sign || !r.work(1) {
				continue
			}
			e := expression{tokens: ts[i:], in: d}
			o, sure := r.builtAt(e, ts.before(i, 1), ts.before(i, 3))
			switch {
			case o == nil:
				r.noticeUnread(d, ts, i)
			case r.record(r.text(o["name"]), r.define(o), d), r.recordAtCalls(d, o):
			case sure:
				r.note(&r.report.Nameless, d, ts[i])
			}
		}
	}
}

// noticeUnread looks at a token in a function or a macro, for a way to tools that is not followed.
func (r *reader) noticeUnread(d *declaration, ts tokens, i int) {
	marks := toolMarks[d.file.language]
	switch t := ts[i]; {
	case t.is("WithListToolsHandler", "newTool", "add_route", "new_dyn") && ts.at(i+1).is("("):
		r.note(&r.report.Rewritten, d, t)
	case t.is("list_tools") && d.name == t.text && d.owner.head.has("ServerHandler") && !mentions(d.body, "list_all", "tool_box"):
		r.note(&r.report.Rewritten, d, t)
	case t.is("WithTools") && ts.at(i+1).is("<") && ts.at(i+3).is(">") && r.named[ts[i+2].text] == nil,
		len(d.body) > 0 && t.at >= d.body[0].at && (t.is(marks...) && ts.before(i, 1).is("@") || ts.before(i, 1).is("#") && t.inner.at(0).is(marks...)):
		r.note(&r.report.Nameless, d, t)
	}
}

func mentions(ts tokens, words ...string) bool {
	for list, i := range ts.all() {
		if list[i].is(words...) {
			return true
		}
	}
	return false
}

// builtAt returns the parts of the definition that starts at e, or nil. It is sure if the type is known to be a tool's.
func (r *reader) builtAt(e expression, before, thirdBefore token) (o options, sure bool) {
	t, next := e.at(0), e.at(1)
	switch {
	case t.is("{") || t.is("(") && before.is("of"): // an object in any notation
		if !slices.ContainsFunc(t.inner, namesSchema) {
			return nil, false
		}
		o = options{}
		for key, value := range r.entries(e, t) {
			if key != "input_schema" || before.isCapitalized() { // in JSON, that is how a model's API spells it
				o[plainKey(key)] = value
			}
		}
		if o["name"].in == nil || o["inputschema"].in == nil || o["name"].at(0).is("String", "Option") {
			return nil, false
		}
		return o, before.is("Tool")
	case !t.isCapitalized() || !strings.Contains(t.text, "Tool") || !r.work(len(e.tokens)):
		return nil, false
	case t.is("McpServerTool") && e.at(2).is("Create"):
		arguments := e.list(e.at(3).inner)
		o = options{}
		if len(arguments) > 1 {
			last := r.resolve(arguments[len(arguments)-1])
			o.add(last, last.at(-1).inner)
		}
		return o, true
	case (next.is(".", "::") && e.at(2).is("builder") && (toolTypes.MatchString(t.text) || t.is("FunctionToolCallback"))), toolBuilders.MatchString(t.text):
		start := e.tokens[:min(len(e.tokens), 12)].index("(")
		o = options{}
		if start < 0 {
			return nil, false
		} else if arguments := e.list(e.at(start).inner); len(arguments) > 0 && (e.at(2).is("builder", "new") || before.is("new")) {
			if o["name"] = arguments[0]; len(arguments) > 1 && t.is("Tool") {
				o["inputschema"] = arguments[len(arguments)-1]
			}
		}
		if o.addCalls(e, e.from(start+1)); o["name"].in == nil || o["description"].in == nil && o["inputschema"].in == nil {
			return nil, false
		}
		return o, true
	case !toolTypes.MatchString(t.text):
		return nil, false
	case next.is("::") && e.at(2).is("new", "new_with_raw") && e.at(3).is("("):
		return positional(e, 3)
	case next.is("(") && (before.is("new") || before.is(".") && thirdBefore.is("new")):
		return positional(e, 1)
	case next.is("{") && before.is("new") && next.inner.has("Description"):
		return options{}.add(e, next.inner), t.is("Tool")
	}
	return nil, false
}

func namesSchema(t token) bool {
	return t.text == "inputSchema" || t.text == "InputSchema" || t.text == "input_schema"
}

// positional reads a constructor whose arguments are at a place in e, and the calls after it.
func positional(e expression, at int) (options, bool) {
	arguments, keys := e.list(e.at(at).inner), []string{"name", "description", "inputschema"}
	if len(arguments) < 2 {
		return nil, false
	} else if len(arguments) >= 7 { // the whole record of Java's SDK
		keys = []string{"name", "title", "description", "inputschema"}
	}
	o := options{}
	for i, argument := range arguments[:min(len(arguments), len(keys))] {
		if argument.at(1).is(":") { // C# can name them
			o[plainKey(argument.at(0).text)] = argument.with(argument.from(2))
		} else {
			o[keys[i]] = argument
		}
	}
	return o.addCalls(e, e.from(at+1)), e.at(0).is("Tool")
}

// recordAtCalls lists a tool for each call of a helper that builds one from its arguments. It reports whether all their names are known.
func (r *reader) recordAtCalls(helper *declaration, o options) bool {
	name := o["name"]
	if name.in == nil {
		return false
	}
	if name = r.resolve(name); len(name.tokens) != 1 || helper.parameter(name.at(0).text) < 0 {
		return false
	}
	isConstructor := helper.name == helper.owner.name
	named, nameless := 0, 0
	for _, caller := range r.all {
		if caller.kind == container || !r.work(1) || !caller.file.aboutTools {
			continue
		}
		for ts, i := range caller.body.all() {
			var calls bool
			switch {
			case !r.work(1) || !ts.at(i+1).is("("):
			case isConstructor && ts[i].is("super"):
				calls = caller.owner.head.has(helper.name)
			case ts[i].is(helper.name) && ts.before(i, 1).is(".", "::"):
				calls = ts.before(i, 2).is(helper.owner.name, helper.file.module()) || ts.before(i, 2).is("self", "Self", "this") && caller.owner.name == helper.owner.name
			case ts[i].is(helper.name):
				calls = caller.file == helper.file || len(r.named[helper.name]) == 1 || isConstructor
			}
			if !calls {
				continue
			}
			bound, arguments := options{}, expression{in: caller}.list(ts[i+1].inner)
			for key, e := range o {
				e.arguments = arguments
				bound[key] = e
			}
			if r.record(r.text(bound["name"]), r.define(bound), caller) {
				named++
			} else {
				nameless++
			}
		}
	}
	return named > 0 && nameless == 0
}

// readToolType reads a class or impl block of a tool, which has its name and description in constants or getters.
func (r *reader) readToolType(d *declaration) {
	_, supertypes := d.head.cut(":", "extends", "implements", "impl")
	if d.kind != container || !slices.ContainsFunc(supertypes, func(t token) bool { return t.kind == word && strings.Contains(t.text, "Tool") }) {
		return
	}
	o := options{}
	for key, spellings := range map[string][]string{
		"name": {"name", "toolname"}, "title": {"title"}, "description": {"description", "tooldescription"}, "inputschema": {"inputschema", "schema", "parameters", "parameter", "requestargs", "args", "input"},
	} {
		if m := d.member(spellings...); m != nil {
			o[key] = r.valueOf(m)
		}
	}
	if o["description"].in != nil {
		r.record(r.text(o["name"]), r.define(o), d)
	}
}
