package eval

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// To send the whole environment is grave, and to send one's own key is ordinary. These functions keep the two apart.

func isEnvironment(v value) bool {
	t, ok := v.(*term)
	return ok && (t.path == "process.env" || t.path == "os.environ")
}

func (m *machine) holdsEnvironment(text string) bool {
	return slices.Contains(m.variables.in(text), catalog.WholeEnvironment)
}

// pickVariable returns the spelling of one member of something that holds the whole environment. The name is empty if it is not known.
func (m *machine) pickVariable(text, name string) string {
	text = strings.ReplaceAll(text, m.variables.mark(catalog.WholeEnvironment), "")
	if name == strings.ToUpper(name) {
		text += m.variable(name).spelling
	}
	return text
}

// pick returns the member of v that an unknown key names.
func (m *machine) pick(v, key value) value {
	if m.trace != nil && m.holdsEnvironment(spelling(v)) && !m.holdsEnvironment(spelling(key)) {
		return m.spelled(m.pickVariable(spelling(v), ""))
	}
	return m.part(v)
}

// noteVariable notes the variable that has just been read, if any, once there is an expression with a line to give for it.
func (t *tracer) noteVariable(n *syntax.Node, s *scope, v value) {
	at := call{node: n, scope: s}
	if t.variableRead != "" && (n.Line > 0 || t.environmentAt.node != nil) {
		if t.environmentAt.node != nil {
			at = t.environmentAt
		}
		name := t.variableRead
		t.variableRead, t.environmentAt = "", call{}
		t.note(catalog.CodeEnvironment, at, name)
	}
	if n.Kind == syntax.Member && n.Line > 0 && isEnvironment(v) && t.language() == syntax.JavaScript {
		t.environmentAt = call{node: n, scope: s}
	}
}
