package eval

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A bundle holds its libraries' code. They are known by their shape, and treated as if they were imported.

func (o *object) isBundledZod() bool {
	return len(o.keys) > 20 && o.cells["ZodString"] != nil && o.cells["object"] != nil
}

var bundledZodName = regexp.MustCompile(`^_?(string|number|boolean|object|array|enum|literal|union|record|any|unknown)\d*$`)

// bundledZodFunction returns the term for one of zod's constructors that a bundler has set free, or nil.
func bundledZodFunction(m *machine, f *function) *term {
	if name := f.code.Name; len(name) > 10 || len(name) < 3 || f.scope.module.language != syntax.JavaScript || f.scope.holder("ZodString") == nil {
		return nil
	}
	match := bundledZodName.FindStringSubmatch(f.code.Name)
	if match == nil || f.owner != nil {
		return nil
	}
	t, _ := m.termMember(m.external("zod", "zod"), match[1]).(*term)
	return t
}

func isBundledServer(class *syntax.Node) bool {
	return slices.ContainsFunc(class.List, func(field *syntax.Node) bool {
		return field.X.Is(syntax.String) && (field.X.Text == "setToolRequestHandlers" || field.X.Text == "assertCanSetRequestHandler" || field.X.Text == "assertRequestHandlerCapability")
	})
}

// zodParts names, for each of zod 4's classes, the member of its definition that its function takes first.
var zodParts = map[string]string{"object": "shape", "array": "element", "enum": "entries", "optional": "innerType", "nullable": "innerType", "union": "options", "discriminatedUnion": "options"}

// bundledZodClass recognizes how zod 4 makes a class, as in define("ZodString", initialize), or returns nil.
func bundledZodClass(c call) value {
	name, _ := c.arg(0).(str)
	kind, isZod := strings.CutPrefix(strings.TrimPrefix(string(name), "$"), "Zod")
	if !isZod || kind == "" || len(kind) > maxName || !is[*function](c.arg(1)) {
		return nil
	}
	kind = strings.ToLower(kind[:1]) + kind[1:]
	return &native{func(m *machine, c call) value {
		var args []value
		if part := zodParts[kind]; part != "" {
			args = []value{m.member(c.arg(0), part)}
		}
		return m.call(m.termMember(m.external("zod", "zod"), kind), with(args...))
	}}
}
