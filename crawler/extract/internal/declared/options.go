package declared

import (
	"slices"
	"strings"
)

// options are the named parts of an attribute, an initializer or a builder, by [plainKey]. The first unnamed one is under "".
type options map[string]expression

// plainKey gives read_only_hint, setReadOnlyHint and ReadOnly one spelling.
func plainKey(name string) string {
	name = strings.ToLower(strings.ReplaceAll(name, "_", ""))
	for _, prefix := range []string{"set", "with", "get"} {
		name = strings.TrimPrefix(name, prefix)
	}
	return strings.TrimSuffix(name, "hint")
}

// add reads "name = value" and "name: value", or the shorthand "name", from between brackets.
func (o options) add(e expression, ts tokens) options {
	for _, part := range e.list(ts) {
		key := plainKey(part.at(0).text)
		switch {
		case part.at(1).is("=", ":"):
			part.tokens = part.from(2)
		case len(part.tokens) == 2 && part.at(1).is("(") && part.at(0).is("annotations"): // Rust's nested options
		case part.at(0).kind == word && len(part.tokens) == 1:
			if _, given := o[""]; !given {
				o[""] = part
			}
		default:
			key = ""
		}
		if _, given := o[key]; !given {
			o[key] = part
		}
	}
	return o
}

// addCalls reads a builder's calls, as in .name("x").readOnly(), from the start of ts.
func (o options) addCalls(e expression, ts tokens) options {
	for ; ts.at(0).is(".") && ts.at(1).kind == word; ts = ts.from(1) {
		key := plainKey(ts[1].text)
		call := ts.index("(")
		if call < 0 {
			break
		}
		o[key] = e.with(ts[call].inner)
		if call > 2 { // as in .with_input_schema::<T>()
			o[key] = e.with(ts[2:call])
		} else if arguments := e.list(ts[call].inner); len(arguments) > 0 {
			o[key] = arguments[len(arguments)-1]
		}
		ts = ts[call:]
	}
	return o
}

// first returns the first of these options that is given.
func (o options) first(keys ...string) expression {
	for _, key := range keys {
		if e, given := o[key]; given {
			return e
		}
	}
	return expression{}
}

// options returns those of all the attributes with these names.
func (d *declaration) options(names ...string) options {
	o := options{}
	for _, a := range d.attributes {
		if slices.Contains(names, a.name) {
			o.add(expression{in: d}, a.arguments)
		}
	}
	return o
}
