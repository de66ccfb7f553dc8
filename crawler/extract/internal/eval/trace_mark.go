package eval

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolward/toolward/catalog"
)

// A mark is a private-use character that stands, in a partial text or in a term's spelling, for data from one source.
// Text that is joined, formatted or trimmed so keeps its sources, and their places, with no further bookkeeping.
// Environment variables are marked for the whole evaluation, and all else for one handler.
const (
	firstMark     = 0xF0000
	firstVariable = 0x100000
	maxSources    = 0xFFF0
	maxMarks      = 48   // in one value
	maxSpelling   = 4000 // bytes
)

// A source is where marked data came from: an argument of the tool, or the result of an effect.
type source struct {
	argument string  // a dotted path; empty for all the arguments together
	altered  bool    // the data depends on the argument, but the caller does not choose its text
	effect   *effect // nil for an argument
}

func (s source) isVerbatim() bool { return s.effect == nil && !s.altered }

// A markTable numbers sources.
type markTable[T comparable] struct {
	first   rune
	sources []T
	marks   map[T]string
}

func newMarkTable[T comparable](first rune) markTable[T] {
	return markTable[T]{first: first, marks: map[T]string{}}
}

func (t *markTable[T]) mark(s T) string {
	if t.marks[s] == "" {
		if len(t.sources) >= maxSources {
			return gap
		}
		t.marks[s], t.sources = string(t.first+rune(len(t.sources))), append(t.sources, s)
	}
	return t.marks[s]
}

// in returns the sources whose marks are in a text.
func (t *markTable[T]) in(text string) (found []T) {
	for _, r := range text {
		if i := int(r - t.first); i >= 0 && i < len(t.sources) && len(found) < maxMarks && !slices.Contains(found, t.sources[i]) {
			found = append(found, t.sources[i])
		}
	}
	return found
}

func isMark(r rune) bool { return r >= firstMark }

// handlerMarks counts the marks of arguments and results in v's own text, by the byte that they start with.
func handlerMarks(v value) int { return strings.Count(spelling(v), "\xf3") }

// spelling returns what is known of the text of a value that is not wholly known.
func spelling(v value) string {
	switch v := v.(type) {
	case partial:
		return string(v)
	case *term:
		return v.spelling
	}
	return ""
}

// spelled returns an unknown value with a spelling.
func (h *heap) spelled(text string) *term {
	if text == "" || !h.allocate(termSize+len(text)) {
		return unknown
	}
	return &term{spelling: text, guard: h.guard}
}

// spell returns a value as text, with gaps and marks.
func (m *machine) spell(v value) string {
	if text := spelling(v); text != "" {
		return text
	}
	text, _ := m.show(v)
	return text
}

// spellPath joins two parts of a path, of which some is unknown.
func (m *machine) spellPath(base, more value) value {
	text := m.spell(more)
	if base != str("") {
		text = strings.TrimSuffix(m.spell(base), "/") + "/" + text
	}
	if strings.Trim(text, gap+"/") == "" || len(text) > maxSpelling {
		return unknown
	}
	return m.spelled(text)
}

// places are the functions that give a well-known folder, or a file in one.
var places = spread(map[string]string{
	"homedir home UserHomeDir": "~",
	"tmpdir gettempdir TempDir mkdtemp mkdtempSync mkstemp mktemp NamedTemporaryFile TemporaryDirectory TemporaryFile MkdirTemp CreateTemp TempFile": "/tmp/" + gap,
	"UserCacheDir user_cache_dir": "~/.cache",
})

// respellers give their first argument, or their receiver, in another form.
var respellers = setOf(`expanduser expandvars resolve absolute abspath realpath realpathSync normalize normpath as_posix fspath Clean Abs EvalSymlinks
	URL Parse toString String str strip rstrip trim with_suffix text SQL`)

// spellResult returns the spelling of what a library's function gives.
func (m *machine) spellResult(callee *term, c call) string {
	switch {
	case places[callee.name] != "":
		return places[callee.name]
	case !respellers[callee.name]:
		return ""
	case callee.name == "URL" && len(c.args) == 2 && !strings.Contains(m.spell(settle(c.arg(0))), "://"):
		return spelling(m.spellPath(settle(c.arg(1)), partial(strings.TrimPrefix(m.spell(settle(c.arg(0))), "/"))))
	case callee.spelling != "" || len(c.args) == 0 || callee.path == "":
		return callee.spelling
	}
	if text := m.spell(settle(c.arg(0))); text != gap && len(text) <= maxSpelling {
		return text
	}
	return ""
}

// variable returns the value of an environment variable that the user has set.
func (m *machine) variable(name string) *term {
	if name == "" || len(name) > maxName {
		return unknown
	}
	if m.trace != nil {
		m.trace.variableRead = name
	}
	return m.spelled(m.variables.mark(name))
}

// variableOr is an environment variable, which is fallback unless the user sets it.
func (m *machine) variableOr(name string, fallback value) value {
	return m.join(item{fallback, usually}, item{m.variable(name), rarely})
}

// spellMember returns the spelling of a member of t.
func (m *machine) spellMember(t *term, name, path string) string {
	switch {
	case path == "process.env" || path == "os.environ":
		return m.variables.mark(catalog.WholeEnvironment)
	case m.holdsEnvironment(t.spelling) && strings.Trim(name, "0123456789") != "": // a number picks from a pair, or from Go's results
		return m.pickVariable(t.spelling, name)
	case m.trace != nil && t.spelling != "":
		return m.trace.spellMember(t.spelling, name)
	}
	return t.spelling
}

// marksOf returns the marks in some values, each once.
func (m *machine) marksOf(values ...value) string {
	var marks []rune
	var visit func(v value, depth int)
	visit = func(v value, depth int) {
		if depth > 5 || !m.work(1) {
			return
		}
		var inner []item
		switch v := v.(type) {
		case *choice:
			inner = v.options
		case *list:
			inner = v.items
		case *object:
			// What an older instance holds is its own state, not data that a handler passes on.
			if v != nil && (v.class == nil || m.trace.made(v.born)) {
				if v.base != nil {
					inner = append(inner, item{value: v.base})
				}
				for _, key := range v.keys[:min(len(v.keys), maxOptions)] {
					inner = append(inner, item{value: v.get(key)})
				}
			}
		}
		for _, it := range inner[:min(len(inner), maxOptions)] {
			visit(it.value, depth+1)
		}
		m.work(len(spelling(v)) / 64)
		for _, r := range spelling(v) {
			if isMark(r) && len(marks) < maxMarks && !slices.Contains(marks, r) {
				marks = append(marks, r)
			}
		}
	}
	for _, v := range values {
		visit(v, 0)
	}
	return string(marks)
}

// blend returns the spelling of data that holds all of some marks, in no known order.
func blend(marks string) string {
	if utf8.RuneCountInString(marks) > 1 {
		return gap + marks
	}
	return marks
}

// spread gives each of the names in a key such as "push append" an entry of its own.
func spread[T any](table map[string]T) map[string]T {
	all := map[string]T{}
	for names, v := range table {
		for name := range strings.FieldsSeq(names) {
			all[name] = v
		}
	}
	return all
}

func setOf(names string) map[string]bool { return spread(map[string]bool{names: true}) }
