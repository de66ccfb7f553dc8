package eval

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract/internal/project"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A styleTable is a list of styles, with what follows from it.
type styleTable struct {
	all         []style
	clues       map[syntax.Language][]clue
	registering map[syntax.Language][]string // the functions and methods that give a server tools
	shapes      []func(*syntax.Node) bool
}

// A clue is a word, with the pattern to try around it. Trying a pattern on a whole bundle would be slow.
type clue struct {
	word    string
	pattern *regexp.Regexp
}

func newStyleTable(all []style) *styleTable {
	t := &styleTable{all: all, clues: map[syntax.Language][]clue{}, registering: map[syntax.Language][]string{}}
	for _, s := range all {
		if s.tools && s.form&(called|applied) != 0 {
			t.registering[s.language] = append(t.registering[s.language], strings.Fields(s.names)...)
		}
		if s.tools {
			s.clue = cmp.Or(s.clue, s.names)
		}
		for word := range strings.FieldsSeq(s.clue) {
			pattern := strings.ReplaceAll(cmp.Or(s.spelling, "WORD"), "WORD", regexp.QuoteMeta(word))
			t.clues[s.language] = append(t.clues[s.language], clue{word, regexp.MustCompile(pattern)})
		}
		if s.shape != nil {
			t.shapes = append(t.shapes, s.shape)
		}
	}
	return t
}

// mayRegister is a quick look at a file's text. It only decides where to start.
func (t *styleTable) mayRegister(language syntax.Language, text string) bool {
	const margin = 24
	for _, c := range slices.Concat(t.clues[0], t.clues[language]) {
		at := 0
		for before := range strings.SplitSeq(text, c.word) {
			at += len(before)
			if at < len(text) && c.pattern.MatchString(text[max(at-margin, 0):min(at+len(c.word)+margin, len(text))]) {
				return true
			}
			at += len(c.word)
		}
	}
	return false
}

// looksLikeRegistration judges a node by its syntax alone.
func (t *styleTable) looksLikeRegistration(language syntax.Language, n *syntax.Node) bool {
	return (n.Is(syntax.Call) || n.Is(syntax.Decorate)) && slices.Contains(t.registering[language], n.X.LastName()) ||
		slices.ContainsFunc(t.shapes, func(shape func(*syntax.Node) bool) bool { return shape(n) })
}

func (s *style) hasName(name string) bool {
	for own := range strings.FieldsSeq(s.names) {
		if own == name || own[0] == '*' && strings.HasSuffix(name, own[1:]) || own[len(own)-1] == '*' && strings.HasPrefix(name, own[:len(own)-1]) {
			return true
		}
	}
	return false
}

// A recognizer is the machine's observer. It keeps what the program has told MCP libraries so far.
type recognizer struct {
	schemaReader
	styles *styleTable

	tools       []registration
	defined     []candidate // values that look like tools, registered or not
	sites       map[*syntax.Node]*site
	order       []*site
	listers     []lister
	dispatchers []dispatcher
	mounts      []mount
	disabled    map[string]likelihood
	texts       Texts

	usesSDK       map[syntax.Language]bool // languages in which a library for MCP servers is imported
	servers       map[*term]bool           // the values that were given tools
	handles       map[*term]bool           // the results of JavaScript's registrations, through which a tool is changed
	handlers      map[*object]value        // the typed handlers of Go's tools
	interferences []interference
	interfered    map[interference]bool
}

func newRecognizer(ctx context.Context, p *project.Project, styles *styleTable) *recognizer {
	r := &recognizer{
		styles: styles, sites: map[*syntax.Node]*site{}, disabled: map[string]likelihood{}, texts: Texts{seen: map[catalog.Digest]bool{}},
		usesSDK: map[syntax.Language]bool{}, servers: map[*term]bool{}, handles: map[*term]bool{}, handlers: map[*object]value{}, interfered: map[interference]bool{},
	}
	r.machine = newMachine(ctx, p, r)
	r.watchHandlerTables()
	return r
}

// recognize gives a use to the styles that fit it, until one gives a result.
func (r *recognizer) recognize(f form, name string, u use) value {
	for i := range r.styles.all {
		s := &r.styles.all[i]
		if s.form&f != 0 && (s.language == 0 || s.language == r.language()) && s.hasName(name) && (s.when == nil || s.when(u)) {
			if v := s.read(r, u); v != nil {
				return v
			}
		}
	}
	return nil
}

func (r *recognizer) noticeCall(callee *term, c call) value {
	r.noticeRewrite(callee, c)
	f, server := called, callee.parent
	if callee.isCall {
		f, server = applied, server.parent
	}
	return r.recognize(f, callee.name, use{c, callee, cmp.Or(server, unknown)})
}

func (r *recognizer) noticeResult(result *term, c call) {
	r.recognize(made, result.name, use{c, result, unknown})
}

func (r *recognizer) noticeBase(of *term, c call) {
	r.recognize(made, of.name, use{c, of, unknown})
	if r.knownServer(of) {
		r.noticeOptions(c)
	}
}

func (r *recognizer) noticeDecorator(v value, c call) {
	if t, ok := v.(*term); ok && t.isCall && t.origin != "" {
		r.recognize(decorator, t.name, use{c, t, unknown})
	}
}

func (r *recognizer) noticeClass(c *class) {
	r.recognize(subclass, c.base.name, use{call{args: []value{c}, node: c.node, scope: c.scope}, c.base, unknown})
}

func (r *recognizer) noticeIndexed(target *syntax.Node, v value, s *scope) value {
	return r.recognize(indexed, target.X.LastName(), use{call{args: []value{v}, node: target, scope: s}, unknown, unknown})
}

// noticeObject looks at each object that is made, for a tool, a callback or a hand-written answer to tools/list.
func (r *recognizer) noticeObject(o *object, n *syntax.Node, s *scope) {
	switch {
	case o.kind == nil:
		if tools := r.field(o, "tools", "Tools"); r.listed && tools != nil && !is[*object](tools) {
			r.registerAll(r.items(tools), &term{guard: r.guard}, call{node: n, scope: s}, unchanged)
		}
		if is[str](o.get("name")) && o.get("description") != nil && r.field(o, "inputSchema", "input_schema") != nil {
			r.consider(o, s)
		}
	case isGoSDK(o.kind.origin):
		r.recognize(literal, o.kind.name, use{call{args: []value{o}, node: n, scope: s}, o.kind, unknown})
	default:
		r.escape(o, 1)
	}
}

func (r *recognizer) noticeImport(origin string) {
	if serverLibrary.MatchString(origin) && !strings.Contains(origin, "client") {
		r.usesSDK[r.language()] = true
	}
}

func (*recognizer) answersList(condition *syntax.Node) bool { return asksForList(condition) }

func (r *recognizer) registersThrough(method string) bool {
	return slices.Contains(r.styles.registering[r.language()], method)
}

func (r *recognizer) hasFound() bool { return len(r.tools)+len(r.listers) > 0 }
