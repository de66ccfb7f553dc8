package eval

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A program is taken to be started without arguments, unless the user gives some.

// programPath stands for the arguments that name the interpreter and the script. All that is known of it is that it is no option.
const programPath = partial("/" + gap)

// commandLine is the list of a program's arguments, of which the first few are always there.
func commandLine(m *machine, fixed int) value {
	l := m.newList(slices.Repeat([]value{programPath}, fixed)...)
	l.items = append(l.items, item{unknown, rarely})
	return l
}

// optionName returns the variable that the names of an option, such as "-r" and "--read-only", stand for.
func optionName(names []value) (variable string) {
	for _, name := range slices.Backward(names) {
		switch text, _, _ := strings.Cut(textOf(name), "/"); {
		case text != "" && !strings.HasPrefix(text, "-"):
			return text
		case strings.HasPrefix(text, "--") || variable == "":
			variable = strings.ReplaceAll(strings.TrimLeft(text, "-"), "-", "_")
		}
	}
	return variable
}

// optionDefault returns the value of an option of argparse or click.
func optionDefault(m *machine, c call) value {
	action := textOf(c.named.get("action"))
	switch fallback := c.named.get("default"); {
	case c.named.get("required") == boolean(true), is[*function](fallback):
		return unknown
	case is[str](settle(fallback)) && c.named.get("type") != nil && !is[*term](c.named.get("type")):
		return m.setting(m.call(c.named.get("type"), with(fallback)))
	case fallback != nil:
		return m.setting(fallback)
	case action == "store_true", action == "store_false", c.named.get("is_flag") == boolean(true):
		return m.setting(boolean(action == "store_false"))
	case c.named.get("multiple") == boolean(true):
		return m.setting(m.newTuple())
	case !strings.HasPrefix(textOf(c.arg(0)), "-"):
		return unknown
	}
	return m.setting(null)
}

// newArgumentParser is argparse.ArgumentParser.
func newArgumentParser(m *machine, _ call) value {
	parser, parsed := m.newObject(), m.newObject()
	parser.base, parsed.base = m.fresh(), m.fresh()
	methods := aliased(library{
		"add_argument": func(m *machine, c call) value {
			name := cmp.Or(textOf(c.named.get("dest")), optionName(c.args))
			if parsed.get(name) == nil {
				m.put(parsed, name, optionDefault(m, c))
			}
			return nil
		},
		"set_defaults": func(m *machine, c call) value {
			for name, fallback := range c.named.all() {
				m.put(parsed, name, m.setting(fallback.value))
			}
			return null
		},
		"add_argument_group add_mutually_exclusive_group": constant(parser),
		"parse_args":       constant(parsed),
		"parse_known_args": func(m *machine, _ call) value { return m.newTuple(parsed, commandLine(m, 0)) },
	})
	for _, name := range slices.Sorted(maps.Keys(methods)) {
		m.put(parser, name, &native{methods[name]})
	}
	return parser
}

// clickOption is the decorator click.option.
func clickOption(m *machine, option call) value {
	return &native{func(m *machine, c call) value {
		if f, ok := c.arg(0).(*function); ok {
			if f.options == nil {
				f.options = m.newObject()
			}
			m.put(f.options, optionName(option.args), optionDefault(m, option))
		}
		return c.arg(0)
	}}
}

// blindArgument is what a library is taken to pass for a parameter.
func blindArgument(m *machine, f *function, p syntax.Param) value {
	if v := f.options.get(p.Name()); v != nil {
		return v
	}
	if f.command != nil && f.command.origin == "typer" && p.Default != nil {
		fallback := m.eval(p.Default, f.scope)
		if t, ok := fallback.(*term); ok && t.origin == "typer" {
			fallback = call{args: t.args, named: t.named}.param(0, "default")
		}
		if fallback != undefined {
			return m.setting(fallback)
		}
	}
	return m.fresh()
}

// callOptionParser acts on a method of commander, yargs, click, typer or pflag. It returns nil where the library's own result will do.
func callOptionParser(m *machine, t *term, c call) value {
	switch isScript := t.origin == "commander" || t.origin == "yargs" || t.origin == "yargs/yargs"; {
	case is[*function](c.arg(0)) && (t.origin == "typer" || t.origin == "click" && t.name == "command" || isScript && t.name == "action"):
		c.arg(0).(*function).command = t
	case t.isCall:
	case isScript && t.name == "option":
		defineOption(m, t.origin == "commander", c)
	case isScript && t.name == "options":
		for _, option := range m.entries(c.arg(0), keyAndValue) {
			defineOption(m, false, with(values(m.items(option.value))...))
		}
	case isScript && (t.name == "opts" || t.name == "parseSync"):
		return m.flags
	case strings.HasPrefix(t.origin, "github.com/spf13/") && (t.name == "Bool" || t.name == "String" || t.name == "BoolP" || t.name == "StringP") && len(c.args) >= 3:
		fallback := c.args[len(c.args)-2]
		m.setMember(m.defaults, c.arg(0), fallback)
		return m.setting(fallback)
	}
	return nil
}

var longOption = regexp.MustCompile(`(?:^|--)(no-)?(\w[\w-]*)`)

// defineOption reads commander's option("-r, --read-only", help, default) or yargs's option("read-only", {default}).
func defineOption(m *machine, commander bool, c call) {
	match := longOption.FindStringSubmatch(textOf(c.arg(0)))
	if match == nil {
		return
	}
	fallback := m.member(c.arg(1), "default")
	if commander {
		fallback = c.arg(2)
		if is[*function](fallback) {
			fallback = c.arg(3)
		} else if match[1] != "" {
			fallback = boolean(true)
		}
	}
	words := strings.Split(match[2], "-")
	for i, word := range words[1:] {
		words[i+1] = capitalize(word)
	}
	m.put(m.flags, match[2], m.setting(fallback))
	m.put(m.flags, strings.Join(words, ""), m.setting(fallback))
}

// parseArguments is Node's util.parseArgs.
func parseArguments(m *machine, c call) value {
	declared, ok := m.member(c.arg(0), "options").(*object)
	if !ok {
		return nil
	}
	parsed := m.newObject()
	for name, option := range declared.all() {
		m.put(parsed, name, m.setting(m.member(option.value, "default")))
	}
	result := m.record("values", parsed)
	result.open = true
	return result
}
