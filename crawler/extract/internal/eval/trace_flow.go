package eval

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// These methods carry marks through the operations whose results the machine does not know.

// restKey is where an object keeps the marked value that its unknown members come from.
const restKey = identityKey + "rest"

func (t *tracer) argument(path string) *term {
	return t.spelled(t.sources.mark(source{argument: path}))
}

// soleArgument returns the argument that a text consists of.
func (t *tracer) soleArgument(text string) (path string, ok bool) {
	if found := t.sources.in(text); len(found) == 1 && found[0].isVerbatim() && text == t.sources.mark(found[0]) {
		return found[0].argument, true
	}
	return "", false
}

var (
	// envelopes are the members that lead from a request to its arguments.
	envelopes = setOf("Params Arguments RawArguments Input params arguments")
	// unseeing are the members of a result whose use shows no interest in it. Go's second result is the error.
	unseeing = setOf("then catch finally on once end write send Body Close close destroy setTimeout setHeader Header Set Add SetBasicAuth WithContext 0 1")
)

// spellMember returns the spelling of a member of something with that spelling.
func (t *tracer) spellMember(text, name string) string {
	if name == "1" && t.language() == syntax.Go {
		return ""
	} else if name == "length" {
		return t.altered(text)
	} else if !unseeing[name] {
		t.use(text)
	}
	parent, ok := t.soleArgument(text)
	if !ok {
		return text
	}
	if path, ok := t.tool.parameter(parent, name); ok {
		return t.sources.mark(source{argument: path})
	} else if parent == "" && !envelopes[name] {
		// Nothing is known of the type of an argument that the schema does not name.
		return t.sources.mark(source{argument: name, altered: true})
	}
	return text
}

// altered returns the marks of data that is computed from a text.
func (t *tracer) altered(text string) string {
	var marks strings.Builder
	for _, s := range t.sources.in(text) {
		s.altered = s.effect == nil
		marks.WriteString(t.sources.mark(s))
	}
	for _, name := range t.variables.in(text) {
		marks.WriteString(t.variables.mark(name))
	}
	return marks.String()
}

// use notes that the handler looks at the results whose marks are in a text.
func (t *tracer) use(text string) {
	for _, s := range t.sources.in(text) {
		if s.effect != nil {
			s.effect.used = true
		}
	}
}

// check notes that the handler tests the arguments in some values. Any test counts, for all that follows it.
func (t *tracer) check(values ...value) {
	for _, v := range values {
		for _, option := range options(v) {
			for _, s := range t.sources.in(spelling(option.value)) {
				t.checked[s.argument] = true
			}
			t.siftsEnvironment = t.siftsEnvironment || t.holdsEnvironment(spelling(option.value))
		}
	}
}

// checkByTable counts a key as tested if it is looked up in a table that the source fills, unlike a cache.
func (t *tracer) checkByTable(entries []item, key value) {
	if slices.ContainsFunc(entries, func(it item) bool { return it.likelihood == always }) {
		t.check(key)
	}
}

// carry gives the unknown options of a result a spelling.
func (t *tracer) carry(result value, text string) value {
	if text == "" || !slices.ContainsFunc(options(result), func(option item) bool { return option.value == unknown }) {
		return result
	}
	all := slices.Clone(options(result))
	for i := range all {
		if all[i].value == unknown {
			all[i].value = t.spelled(text)
		}
	}
	return t.join(all...)
}

// part returns an unknown part of v.
func (m *machine) part(v value) value {
	if m.trace == nil {
		return unknown
	}
	m.trace.use(spelling(v))
	return m.spelled(spelling(v))
}

// member adjusts the result of of.name.
func (t *tracer) member(of value, name string, v value) value {
	o, isObject := of.(*object)
	t.dispatched = t.dispatched || t.dispatching && !missing(v) && !is[*term](v) && strings.Contains(squeeze(name), squeeze(t.tool.name))
	switch {
	case is[partial](of) && v == unknown:
		return t.part(of)
	case !isObject:
	case o.get(restKey) != nil && o.get(name) == nil && (v == unknown || missing(v)):
		return t.machine.member(o.get(restKey), name)
	case !t.made(o.born) || o.kept:
		return t.widen(name, v)
	}
	return v
}

// switchName is that of a setting which turns something on or off.
var switchName = regexp.MustCompile(`(?i)enable|disable|allow`)

// widen allows for what settings and other calls may have done to a variable or field that is older than this one.
func (t *tracer) widen(name string, v value) value {
	switch old := v.(type) {
	case *list:
		if len(old.items) == 0 && !t.made(old.born) {
			old.items = []item{{unknown, maybe}}
		}
	case *object:
		old.open = old.open || len(old.keys) == 0 && old.class == nil && !t.made(old.born)
	case boolean, nothing, num, str:
		if t.assigned[name] && t.truth(v) == never || is[boolean](v) && (t.assigned[name] || t.is(name, switchName)) {
			return t.join(item{v, maybe}, item{unknown, maybe})
		}
	}
	return v
}

// evaluated adjusts the value of an expression.
func (t *tracer) evaluated(n *syntax.Node, s *scope, v value) value {
	t.noteVariable(n, s, v)
	if n.Flags&syntax.Entered != 0 {
		return t.across(v, t.entered)
	}
	if n.Kind == syntax.Unary && n.Text == "+" && spelling(v) != "" { // a number
		return t.spelled(t.altered(spelling(v)))
	}
	if n.Kind == syntax.Name {
		if holder := s.holder(n.Text); holder != nil && !t.made(holder.born) {
			return t.widen(n.Text, v)
		}
	}
	return v
}

// entered returns what a with statement gets from a context manager.
func (t *tracer) entered(manager value) value {
	if o, ok := manager.(*object); ok && o.class != nil {
		for _, name := range []string{"__enter__", "__aenter__"} {
			if o.class.inherited(name, false) != nil {
				return t.callMethod(o, name, call{})
			}
		}
	}
	return manager
}

// execTry follows each handler of failures too.
func (t *tracer) execTry(n *syntax.Node, s *scope) flow {
	f := t.exec(n.X, s)
	if f == thrown && n.Y != nil && t.guard.since(nil) == always {
		t.miss("A step of it seems always to fail, so what follows that step was not read.")
	}
	for _, handler := range append([]*syntax.Node{n.Y}, n.List...) {
		if handler == nil {
			continue
		} else if f == thrown {
			f = t.exec(handler, s)
			continue
		}
		guard := t.guard
		f = t.fork(rarely, func() flow { return t.exec(handler, s) }, func() flow { return f })
		t.guard = guard
	}
	return max(f, t.exec(n.Z, s))
}

// copyInto spreads a marked value into an object.
func (t *tracer) copyInto(o *object, from *term) {
	t.put(o, restKey, from)
	if isEnvironment(from) {
		t.variableRead = catalog.WholeEnvironment
	}
	if parent, ok := t.soleArgument(from.spelling); ok {
		for _, name := range t.tool.names[parent] {
			t.put(o, name, t.termMember(from, name))
		}
	}
}

// binary returns the result of an operator, or nil to leave it to the machine.
func (t *tracer) binary(op string, x, y value) value {
	switch op {
	case "==", "===", "!=", "!==":
		if is[str](x) {
			x, y = y, x
		}
		word, _ := y.(str)
		if word != "" {
			t.check(x)
		} else if is[*term](x) && is[*term](y) && t.namesArgument(spelling(x)) != t.namesArgument(spelling(y)) { // as in a search of the names that exist
			t.check(x, y)
		}
		t.dispatched = t.dispatched || t.names[string(word)] && (x == str(t.tool.name) || string(word) == t.tool.name && is[str](x))
		// Where the tool's name has been lost on the way, a comparison with some tool's name is still taken to be about it.
		if lost, ok := x.(*term); ok && t.dispatching && !t.dispatched && !t.namesArgument(lost.spelling) && t.names[string(word)] {
			t.dispatched = string(word) == t.tool.name
			return boolean((string(word) == t.tool.name) == (op[0] == '='))
		}
	case "in":
		if _, isRecord := t.soleArgument(spelling(y)); !isRecord || len(textOf(x)) < 3 || textOf(x) == "../" {
			t.check(x, y)
		}
	}
	return nil
}

func (t *tracer) namesArgument(text string) bool {
	return slices.ContainsFunc(t.sources.in(text), func(s source) bool { return s.argument != "" })
}

// operate returns what an operator makes of values that are not both known.
func (t *tracer) operate(op string, x, y value) value {
	switch marks := t.marksOf(x, y); {
	case op == "+" && (spelling(x) != "" || spelling(y) != "") && !is[num](x) && !is[num](y):
		return t.concat(x, y)
	case op == "%" && is[partial](x):
		return t.concat(x, t.spelled(t.marksOf(y)))
	default:
		return t.spelled(t.altered(marks))
	}
}

// maxVariants is how many forms of one text are kept while a handler builds it.
const maxVariants = 4

// fewVariants keeps the forms of a text that hold the most, since each optional part doubles their number.
func (t *tracer) fewVariants(v value) value {
	if !is[*choice](v) {
		return v
	}
	all := options(t.present(v))
	if len(all) > maxVariants {
		all = slices.Clone(all)
		slices.SortStableFunc(all, func(a, b item) int {
			return cmp.Or(handlerMarks(b.value)-handlerMarks(a.value), len(t.spell(b.value))-len(t.spell(a.value)))
		})
		// The shortest of those with the most marks is the plainest form, and is kept too.
		plainest := slices.IndexFunc(all, func(it item) bool { return handlerMarks(it.value) < handlerMarks(all[0].value) })
		if plainest < 0 {
			plainest = len(all)
		}
		all = append(all[:maxVariants-1], all[max(plainest, maxVariants)-1])
	}
	return t.join(all...)
}

var (
	// testers are the functions of libraries that test a text.
	testers = setOf(`test match fullmatch findall matchAll MatchString Match FindStringSubmatch startsWith startswith HasPrefix includes Contains ContainsAny has indexOf
		is_relative_to relative_to relative Rel IsLocal commonpath commonprefix isalnum isalpha isdigit isnumeric isidentifier isInteger isNaN isFinite isIP ip_address ip_network ParseIP UUID Atoi
		hasOwn hasOwnProperty int float Decimal strptime fromisoformat ParseInt ParseUint ParseFloat ParseBool ParseDuration`)
	// checkerName is that of a function which is there to test or to clean what it is given.
	checkerName = regexp.MustCompile(`(?i:valid|sanit|escap|quot(e|ing)|assert|verif|allowed|secure|confine|ident(ifier)?$)|(^|_)(check|safe)|Check|Safe|^_?[iI]s[_A-Z]`)
	// keepers give text that is still the caller's. So does any method of such text, but for the cleaners.
	keepers = setOf(`join Join format Sprintf Sprint concat stringify dumps loads parse load Marshal Unmarshal BindArguments Decode NewDecoder NewReader from list tuple sorted dict
		values keys entries assign getattr cast deepcopy copy Path PurePath dirname Dir split Split Fields TrimSpace Trim TrimPrefix TrimSuffix ToLower ToUpper string append ParseString
		decodeURIComponent unquote next enumerate zip filter map all dedent`)
	// plainEncodings give only characters that mean nothing to a shell or to SQL.
	plainEncodings = setOf("base64 base64url hex")
	cleaners       = regexp.MustCompile(`(?i)replace|^sub$|translate|basename|^base$|hex|digest|int|float|bool|number|fixed|iso|strftime|^len|index|count|^match`)
)

// spellCall returns the spelling of the result of a library's function that has no effect of its own.
func (t *tracer) spellCall(name string, c call) string {
	own, given := spelling(c.this), t.marksOf(append(slices.Clip(c.args), c.named)...)
	if !is[*term](c.this) && !is[partial](c.this) {
		own = t.altered(t.marksOf(c.this))
	}
	if slices.ContainsFunc(c.args, isEnvironment) || isEnvironment(c.this) && len(c.args) == 0 || name == "Environ" {
		t.variableRead, own = catalog.WholeEnvironment, own+t.variables.mark(catalog.WholeEnvironment)
	} else if isEnvironment(c.this) {
		own = ""
	} else if (name == "get" || name == "pop") && t.holdsEnvironment(own) {
		own = t.pickVariable(own, textOf(c.arg(0)))
	}
	if name != "Do" && name != "urlopen" {
		t.use(given)
	}
	// A getter is given the name of an argument, as in request.GetString("path").
	for i, holder := range []value{c.this, c.arg(0)} {
		key, named := c.arg(i).(str)
		if parent, ok := t.soleArgument(spelling(holder)); ok && named {
			if path, ok := t.tool.parameter(parent, string(key)); ok {
				return t.sources.mark(source{argument: path, altered: t.is(name, cleaners)})
			} else if parent == "" {
				return t.sources.mark(source{argument: string(key), altered: true})
			}
		}
	}
	if parent, ok := t.soleArgument(spelling(c.this)); ok && parent == "" {
		return own
	}
	switch _, isText := c.this.(partial); {
	case t.is(name, cleaners), name == "toString" && plainEncodings[textOf(c.arg(0))]:
		return t.altered(own + given)
	case name == "joinpath":
		return spelling(t.spellPath(c.this, settle(c.arg(0))))
	case !keepers[name] && !respellers[name]:
		if _, ok := t.soleArgument(own); ok || isText || given == "" {
			return own + t.altered(given)
		}
		return t.altered(own + given)
	case own != "" && (given == "" || name == "split"):
		return own
	case own == "" && len(c.args) == 1 && spelling(c.arg(0)) != "":
		return spelling(c.arg(0))
	}
	return blend(own + given)
}

// squeeze makes names comparable across styles, such as output_path and OutputPath.
func squeeze(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}
