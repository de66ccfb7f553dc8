package declared

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// gap stands for a part of a text that is not known.
const gap = "\x00"

// maxHops bounds how many names, calls and sums lie between an expression and its value.
const maxHops = 24

// An expression is tokens, with the declaration that they are in.
type expression struct {
	tokens
	in        *declaration
	arguments []expression // of the function that it is in, if they are known
	hops      int
}

func (e expression) with(ts tokens) expression {
	e.tokens, e.hops = ts, e.hops+1
	return e
}

// list returns the expressions between the commas of ts.
func (e expression) list(ts tokens) (all []expression) {
	for _, part := range ts.split(",") {
		all = append(all, e.with(part))
	}
	return all
}

var (
	// conversions are the methods that leave a value as it is, for our purposes.
	conversions = strings.Fields(`into to_string to_owned clone cloned as_str as_ref as_object unwrap expect unwrap_or_default trim Trim strip stripIndent toString RootElement`)
	// wrappers are the functions and macros that do so for their argument.
	wrappers = strings.Fields(`Some from Borrowed Owned indoc json object`)
)

// resolve follows names, calls of simple functions and conversions, as far as the source decides.
func (r *reader) resolve(e expression) expression {
	for e.hops < maxHops && r.work(1+len(e.tokens)) {
		ts := e.tokens
		words, rest := ts.path()
		if rest.at(0).is("!") {
			rest = rest[1:]
		}
		isCall := len(words) > 0 && len(rest) == 1 && rest[0].kind == group
		switch {
		case len(ts.split("+")) > 1:
			return e
		case ts.at(0).is("&"):
			e.tokens = ts[1:]
		case ts.at(-1).is("(") && ts.at(-2).is(conversions...) && ts.at(-3).is("."):
			e.tokens = ts[:len(ts)-3]
		case len(ts) == 1 && ts[0].is("("):
			e = e.with(ts[0].inner)
		case isCall && len(rest[0].inner.split(",")) == 1 && (slices.Contains(wrappers, last(words)) || slices.Equal(words, []string{"Arc", "new"})):
			e = e.with(rest[0].inner.split(",")[0])
		default:
			next, ok := e, false
			if isCall && rest[0].is("(") {
				next, ok = r.result(e, words, rest[0].inner)
			} else if len(words) > 0 && len(rest) == 0 {
				next, ok = r.variable(e, words)
			}
			if !ok {
				return e
			}
			next.hops = e.hops + 1
			e = next
		}
	}
	return e.with(nil)
}

// variable returns the value of a local variable, an argument or a constant.
func (r *reader) variable(e expression, words []string) (expression, bool) {
	if len(words) == 1 {
		var value tokens
		for ts, i := range e.in.body.all() {
			if !r.work(1) || ts[i].at >= e.tokens[0].at {
				break
			}
			declares := ts.before(i, 1).is("let", "mut", "const", "static") && ts.at(i+1).is(":")
			if ts[i].is(words[0]) && (declares || ts.at(i+1).is("=") && !ts.before(i, 1).is(".", ",") && r.work(len(ts)) && ts.has(";")) {
				_, after := ts[i:].cut("=")
				if assigned, _ := after.cut(";"); r.work(len(assigned)) && assigned.at(-1).at < e.tokens[0].at {
					value = assigned
				}
			}
		}
		if value != nil {
			return e.with(value), true
		}
		if i := e.in.parameter(words[0]); i >= len(e.arguments) {
			return e, false
		} else if i >= 0 {
			return e.arguments[i], true
		}
	}
	d := r.lookUp(e.in, words, field)
	if d == nil || d.body == nil {
		return e, false
	}
	return r.valueOf(d), true
}

// parameter returns the place among a call's arguments of the parameter with that name, or -1.
func (d *declaration) parameter(name string) int {
	if d.kind != function {
		return -1
	}
	named := slices.DeleteFunc(slices.Clone(d.members), func(p *declaration) bool { return p.kind != field }) // not Rust's self
	return slices.IndexFunc(named, func(p *declaration) bool { return p.name == name })
}

// result returns the value of a call of one of the source's functions.
func (r *reader) result(e expression, words []string, arguments tokens) (expression, bool) {
	d := r.lookUp(e.in, words, function)
	if d == nil {
		return e, false
	}
	value := r.valueOf(d)
	value.arguments = e.list(arguments)
	return value, value.tokens != nil
}

// valueOf returns what a field holds, or what a function returns in its last statement if it has no other way out.
func (r *reader) valueOf(d *declaration) expression {
	e := expression{in: d}
	statements := d.body.split(";")
	if len(statements) == 0 {
		return e
	}
	returns := 0
	for ts, i := range d.body.all() {
		if !r.work(1) {
			return e
		} else if ts[i].is("return") {
			returns++
		}
	}
	if final := statements[len(statements)-1]; final[0].is("return") && returns == 1 {
		e.tokens = final[1:]
	} else if returns == 0 && !d.body.at(-1).is(";") {
		e.tokens = final
	}
	return e
}

// lookUp returns the declaration that a name means: the nearest, or else the only one. Imports are not read.
func (r *reader) lookUp(from *declaration, words []string, kind declarationKind) *declaration {
	name, qualifier := last(words), last(words[:len(words)-1])
	if qualifier == "self" || qualifier == "Self" || qualifier == "this" {
		qualifier = ""
	}
	var best *declaration
	bestRank, tied := 0, false
	for _, d := range r.named[name] {
		rank := 0
		switch {
		case !r.work(1), d.kind != kind, d.file.language != from.file.language, d.head.has("impl") && kind == container:
		case qualifier != "" && (d.owner.name == qualifier || d.file.module() == qualifier):
			rank = 4
		case qualifier != "" && kind != container && qualifier != "crate" && qualifier != "super":
		case d.owner == from.owner || d.owner == from:
			rank = 3
		case d.file == from.file && (kind == container || d.owner.name == "" || d.owner.name == from.owner.name || name == strings.ToUpper(name)):
			rank = 2
		case kind == container || name == strings.ToUpper(name) || d.owner.name == "" || d.owner.name == from.owner.name:
			rank = 1
		}
		if rank > bestRank {
			best, bestRank, tied = d, rank, false
		} else if rank == bestRank {
			tied = true
		}
	}
	if tied {
		return nil
	}
	return best
}

var placeholder = regexp.MustCompile(`\{\{|\}\}|\{\w*(:[^}]*)?\}|%[sd]`)

// text returns the value of a string, with a gap for each part that is not known.
func (r *reader) text(e expression) string {
	if len(e.tokens) == 0 {
		return ""
	}
	e = r.resolve(e)
	words, rest := e.path()
	var parts []expression
	switch arguments := e.list(e.at(-1).inner); {
	case len(e.tokens) == 1 && e.tokens[0].kind == quoted:
		r.work(len(e.tokens[0].text) / 2)
		return e.tokens[0].text
	case len(e.split("+")) > 1:
		for _, part := range e.split("+") {
			parts = append(parts, e.with(part))
		}
	case len(e.tokens) == 1 && len(words) == 1 && strings.Trim(words[0], "0123456789") == "":
		return words[0]
	case e.at(-2).is("formatted") && e.at(-3).is("."):
		return r.format(e.with(e.tokens[:len(e.tokens)-3]), arguments)
	case len(arguments) == 0 || len(rest) > 2:
		return gap
	case last(words) == "concat" && len(words) == 1:
		parts = arguments
	case last(words) == "format" || last(words) == "formatcp" || last(words) == "formatdoc":
		return r.format(arguments[0], arguments[1:])
	case last(words) == "nameof":
		return arguments[0].at(-1).text
	case last(words) == "include_str":
		if text := r.project.Text(path.Join(path.Dir(e.in.file.path), r.text(arguments[0]))); text != "" && r.work(len(text)/2) {
			return text
		}
		return gap
	default:
		return gap
	}
	var sum strings.Builder
	for _, part := range parts {
		sum.WriteString(r.text(part))
	}
	return sum.String()
}

// format fills in the placeholders of Rust's format! or Java's String.format.
func (r *reader) format(template expression, arguments []expression) string {
	return placeholder.ReplaceAllStringFunc(r.text(template), func(hole string) string {
		name := strings.Trim(hole, "{}")
		switch {
		case (hole[0] == '%') == (template.in.file.language == rust):
			return hole
		case hole == "{{" || hole == "}}":
			return hole[1:]
		case hole[0] != '%' && name != "" && name[0] > '9':
			return r.text(template.with(tokens{{kind: word, at: template.at(0).at, text: name}}))
		case len(arguments) == 0 || hole[0] != '%' && name != "":
			return gap
		}
		next := arguments[0]
		arguments = arguments[1:]
		return r.text(next)
	})
}
