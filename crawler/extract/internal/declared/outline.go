package declared

import (
	"slices"
	"strings"
)

// A declaration is a type, a function, a field, a parameter or a variant, as far as its tokens show without a grammar.
type declaration struct {
	file       *file
	owner      *declaration // the type or module around it
	kind       declarationKind
	name       string
	docs       []string
	attributes []attribute
	head       tokens         // without its value or body; of a field or parameter, the type
	body       tokens         // of a function; of a field or parameter, the value
	members    []*declaration // a type's members and variants, or a function's parameters
}

type declarationKind uint8

const (
	statement declarationKind = iota
	container                 // a type, a module or an impl block
	function
	field
)

// An attribute is #[name(arguments)] in Rust, @name(arguments) in Java or [name(arguments)] in C#.
type attribute struct {
	name      string // without its path
	arguments tokens
}

func attributeOf(ts tokens) attribute {
	words, rest := ts.path()
	return attribute{strings.TrimSuffix(last(words), "Attribute"), rest.at(0).inner}
}

// attribute returns the first attribute with one of these names.
func (d *declaration) attribute(names ...string) (attribute, bool) {
	i := slices.IndexFunc(d.attributes, func(a attribute) bool { return slices.Contains(names, a.name) })
	if i < 0 {
		return attribute{}, false
	}
	return d.attributes[i], true
}

// begin reads the comments, attributes and modifiers with which a declaration starts, and returns what follows.
func (f *file) begin(ts tokens, owner *declaration) (*declaration, tokens) {
	d := &declaration{file: f, owner: owner}
	for {
		switch t := ts.at(0); {
		case t.kind == doc:
			d.docs, ts = append(d.docs, t.text), ts[1:]
		case t.is("#") && ts.at(1).is("!"):
			ts = ts.from(3)
		case t.is("#") && ts.at(1).is("["):
			d.attributes, ts = append(d.attributes, attributeOf(ts[1].inner)), ts[2:]
		case t.is("[") && f.language == csharp:
			for _, part := range t.inner.split(",") {
				d.attributes = append(d.attributes, attributeOf(part))
			}
			ts = ts[1:]
		case t.is("@") && f.language == java && !ts.at(1).is("interface"):
			words, rest := ts[1:].path()
			a := attribute{name: last(words)}
			if ts = rest; rest.at(0).is("(") {
				a.arguments, ts = rest[0].inner, rest[1:]
			}
			d.attributes = append(d.attributes, a)
		case t.is("pub") && ts.at(1).is("("):
			ts = ts[2:]
		case t.is("pub", "public", "private", "protected", "internal", "final") && len(ts) > 1 && !ts[1].is(":"):
			ts = ts[1:]
		default:
			return d, ts
		}
	}
}

var containerWords = map[language][]string{
	rust:   {"struct", "enum", "impl", "mod", "trait"},
	java:   {"class", "enum", "interface", "record"},
	csharp: {"class", "enum", "interface", "record", "struct", "namespace"},
}

// outline splits a file, or the body of a type, into declarations. Rust's tests are left out.
func (f *file) outline(ts tokens, owner *declaration) (all []*declaration) {
	for len(ts) > 0 {
		d, rest := f.begin(ts, owner)
		var body tokens
		end := rest.index(";", "{", "=", "=>")
		if end < 0 {
			end = len(rest)
		}
		d.head, ts = rest[:end], rest.from(end)
		hasBlock := ts.at(0).is("{")
		if hasBlock {
			body, ts = ts[0].inner, ts[1:]
		}
		if ts.at(0).is("=", "=>") { // in C#, also after a property's accessors
			body, ts = ts[1:].cut(";")
		} else if !hasBlock {
			ts = ts.from(1)
		}
		if cfg, _ := d.attribute("cfg"); !cfg.arguments.at(0).is("test") {
			d.classify(body)
			all = append(all, d)
		}
	}
	return all
}

func (d *declaration) classify(body tokens) {
	f, head := d.file, d.head
	keyword, call := head.index(containerWords[f.language]...), -1
	for i, t := range head {
		if t.is("(") && call < 0 && (head.before(i, 1).kind == word && !head.before(i, 1).is("static", "async") || head.before(i, 1).is(">")) {
			call = i
		}
	}
	switch {
	case keyword >= 0 && (call < 0 || keyword < call) && !head.has("fn"):
		d.kind, d.name = container, containerName(head[keyword:])
		if call >= 0 && (f.language == rust || head.has("record")) {
			d.members = f.fields(head[call].inner, d)
		}
		switch {
		case head.has("enum"):
			variants, rest := body.cut(";")
			for _, part := range variants.split(",") {
				v, rest := f.begin(part, d)
				v.name, v.head = rest.at(0).text, rest.from(1)
				d.members = append(d.members, v)
			}
			body = rest
		case f.language == rust && head.has("struct"):
			d.members, body = append(d.members, f.fields(body, d)...), nil
		}
		d.members = append(d.members, f.outline(body, d)...)
	case call >= 0 && (f.language != rust || head.has("fn")):
		signature, _ := head[:call].cut("<")
		if f.language != rust && !head[call-1].is(">") {
			signature = head[:call]
		}
		d.kind, d.name, d.body, d.members = function, signature.at(-1).text, body, f.fields(head[call].inner, d)
	default:
		d.asField(head, body)
	}
}

// containerName returns the name after a keyword. That of an impl block is its type's.
func containerName(head tokens) string {
	if _, after := head.cut("for"); after != nil {
		head = after
	} else if head = head[1:]; head.at(0).is("<") {
		_, head = head.cut(">")
	} else if head.at(0).is("class", "struct") { // after "record"
		head = head[1:]
	}
	words, _ := head.path()
	return last(words)
}

// fields reads a list of parameters, or the fields of a Rust struct.
func (f *file) fields(ts tokens, owner *declaration) (all []*declaration) {
	for _, part := range ts.split(",") {
		d, rest := f.begin(part, owner)
		d.asField(rest.cut("="))
		all = append(all, d)
	}
	return all
}

// asField reads "name: Type" in Rust and "Type name" elsewhere.
func (d *declaration) asField(head, value tokens) {
	name, kind := head, head[:max(len(head)-1, 0)]
	if d.file.language == rust {
		if name, kind = head.cut(":"); head.at(0).is("type") && kind == nil { // an associated type
			kind = head
		}
	}
	if d.body = value; len(kind) > 0 {
		d.kind, d.name, d.head = field, name.at(-1).text, kind
	}
}

// isConditional reports whether a feature or a setting decides whether d, or what it is in, exists.
func (d *declaration) isConditional() bool {
	return d != nil && (d.owner.isConditional() || slices.ContainsFunc(d.attributes, func(a attribute) bool {
		return a.name == "cfg" || a.name == "Profile" || strings.HasPrefix(a.name, "ConditionalOn") || strings.HasPrefix(a.name, "IfBuild")
	}))
}

// member returns the first member with one of these names, which are as [plainKey] writes them.
func (d *declaration) member(names ...string) *declaration {
	for _, m := range d.members {
		if m.body != nil && slices.Contains(names, plainKey(m.name)) {
			return m
		}
	}
	return nil
}
