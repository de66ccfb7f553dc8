package eval

import (
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/toolward/toolward/internal/crawler/extract/syntax"
)

func init() {
	textMethods = aliased(library{
		"toLowerCase lower toLocaleLowerCase casefold": mapText(strings.ToLower),
		"toUpperCase upper":                            mapText(strings.ToUpper),
		"capitalize":                                   mapText(capitalize),
		"title":                                        mapText(titleCase),
		"trim strip":                                   trimming(strings.Trim),
		"trimStart lstrip":                             trimming(strings.TrimLeft),
		"trimEnd rstrip":                               trimming(strings.TrimRight),
		"removeprefix":                                 trimming(strings.TrimPrefix),
		"removesuffix":                                 trimming(strings.TrimSuffix),
		"startsWith startswith":                        testText(strings.HasPrefix),
		"endsWith endswith":                            testText(strings.HasSuffix),
		"includes":                                     testText(strings.Contains),
		"toString String decode encode normalize": receiver,
		"slice substring":                         func(m *machine, c call) value { return m.slice(c.this, c.arg(0), c.arg(1)) },
		"charAt":                                  func(m *machine, c call) value { return m.index(c.this, c.arg(0)) },
		"split":                                   split,
		"replace":                                 func(m *machine, c call) value { return m.replace(c, m.language() != syntax.JavaScript) },
		"replaceAll":                              func(m *machine, c call) value { return m.replace(c, true) },
		"format":                                  format,
		"join":                                    func(m *machine, c call) value { return m.joinText(c.arg(0), c.this) },
		"concat": func(m *machine, c call) value {
			return m.joinText(m.newList(append([]value{c.this}, c.args...)...), str(""))
		},
	})
	patternMethods = library{
		"test": func(m *machine, c call) value {
			p := c.this.(*pattern)
			if s, ok := c.arg(0).(str); ok && m.afford(p, string(s)) {
				return boolean(p.MatchString(string(s)))
			}
			return nil
		},
		"sub": func(m *machine, c call) value {
			return m.replace(call{this: c.arg(1), args: []value{c.this, c.arg(0)}}, true)
		},
	}
}

func (m *machine) scalarMember(v value, name string) value {
	if run := textMethods[name]; run != nil {
		return m.method(run, v)
	}
	s, isText := v.(str)
	switch {
	case name == "length":
		return m.length(v)
	case name == "value", name == "href", name == "pathname": // of an enum's member; of a URL
		return v
	case name == "name" && m.enumNames[v] != "":
		return str(m.enumNames[v])
	case !isText || m.language() != syntax.Python || !m.work(len(s)/16):
		return unknown
	case name == "parent":
		return str(path.Dir(string(s)))
	case name == "name":
		return str(path.Base(string(s)))
	case name == "suffix":
		return str(path.Ext(string(s)))
	case name == "stem":
		return str(strings.TrimSuffix(path.Base(string(s)), path.Ext(string(s))))
	}
	return m.method(pathMethods[name], v)
}

// rewrite applies f to a text, with or without gaps.
func (m *machine) rewrite(v value, f func(string) string) value {
	s, known := m.show(v)
	if !known && !is[partial](v) || !m.allocate(len(s)) {
		return unknown
	}
	if !known {
		return partial(f(s))
	}
	return str(f(s))
}

func mapText(f func(string) string) libraryFunction {
	return func(m *machine, c call) value { return m.rewrite(c.this, f) }
}

// dedent is textwrap.dedent and its kin.
func dedent(m *machine, c call) value {
	return m.across(c.arg(0), func(v value) value { return m.rewrite(v, syntax.Dedent) })
}

func capitalize(s string) string {
	for i, r := range s {
		return string(unicode.ToUpper(r)) + strings.ToLower(strings.TrimPrefix(s[i:], string(r)))
	}
	return s
}

func titleCase(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		defer func(letter bool) { inWord = letter }(unicode.IsLetter(r))
		if inWord {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, s)
}

func trimming(trim func(s, cut string) string) libraryFunction {
	return func(m *machine, c call) value {
		cut, ok := c.arg(0).(str)
		if !ok && c.arg(0) != undefined || len(cut) > 256 {
			return nil
		} else if !ok {
			cut = " \t\r\n"
		}
		return m.rewrite(c.this, func(s string) string { return trim(s, string(cut)) })
	}
}

func testText(test func(s, part string) bool) libraryFunction {
	return func(m *machine, c call) value {
		s, isText := c.this.(str)
		part, known := c.arg(0).(str)
		if !isText || !known || !m.work(len(s)/64) {
			return nil
		}
		return boolean(test(string(s), string(part)))
	}
}

func split(m *machine, c call) value {
	s, ok := c.this.(str)
	if !ok || !m.allocate(itemSize*len(s)/2) {
		return nil
	}
	var parts []string
	switch separator := c.arg(0).(type) {
	case str:
		limit := -1
		if n, ok := c.arg(1).(num); ok && m.language() == syntax.Python {
			limit = int(n) + 1
		}
		parts = strings.SplitN(string(s), string(separator), limit)
	case *pattern:
		if !m.afford(separator, string(s)) {
			return nil
		}
		parts = separator.Split(string(s), maxMatches)
	case nothing:
		parts = strings.Fields(string(s))
	default:
		return nil
	}
	return m.textList(parts)
}

func (m *machine) textList(texts []string) *list {
	l := m.newList()
	for _, s := range texts {
		m.push(l, item{str(s), always})
	}
	return l
}

func (m *machine) joinText(parts, separator value) value {
	glue, known := m.show(settle(separator))
	var b strings.Builder
	for i, it := range m.items(parts) {
		s, isKnown := m.show(settle(it.value))
		if it.odds == rarely {
			continue
		} else if !m.allocate(len(s)+len(glue)) || b.Len() > maxText {
			return unknown
		} else if i > 0 {
			b.WriteString(glue)
		}
		b.WriteString(s)
		known = known && isKnown && it.odds != maybe
	}
	if !known {
		return partial(b.String())
	}
	return str(b.String())
}

// A pattern is a regular expression that Go can run, which it does in linear time.
type pattern struct {
	*regexp.Regexp
	source string
	global bool
}

// Limits of regular expressions.
const (
	maxPattern = 300
	maxSubject = 64 << 10
	maxMatches = 1000
)

func (m *machine) compile(source, flags string) value {
	key := flags + "/" + source
	p, seen := m.patterns[key]
	if !seen && len(key) <= maxPattern && m.allocate(32<<10) {
		prefix := ""
		if modes := strings.Trim(strings.Map(keepOnly("ims"), flags), " "); modes != "" {
			prefix = "(?" + modes + ")"
		}
		if re, err := regexp.Compile(prefix + source); err == nil {
			p = &pattern{re, source, strings.Contains(flags, "g")}
		}
		m.patterns[key] = p
	}
	if p == nil {
		return unknown
	}
	return p
}

func keepOnly(set string) func(rune) rune {
	return func(r rune) rune {
		if strings.ContainsRune(set, r) {
			return r
		}
		return -1
	}
}

// afford counts the work of running p over s, and reports whether to do it.
func (m *machine) afford(p *pattern, s string) bool {
	size := len(p.source)
	if strings.Contains(p.source, "{") { // a counted repeat is compiled as that many copies
		size *= 50
	}
	return len(s) <= maxSubject && m.work(len(s)*size/16)
}

var groupReference = regexp.MustCompile(`[$\\](\d)`)

// replace is c.this.replace(sought, replacement).
func (m *machine) replace(c call, all bool) value {
	s, known := m.show(c.this)
	p, isPattern := c.arg(0).(*pattern)
	if sought, ok := c.arg(0).(str); ok {
		p, _ = m.compile(regexp.QuoteMeta(string(sought)), "").(*pattern)
	}
	if p == nil || !known && !is[partial](c.this) || !m.afford(p, s) {
		return nil
	}
	limit := 1
	if all || p.global {
		limit = maxMatches
	}
	parts, end := m.newList(), 0
	for _, match := range p.FindAllStringSubmatchIndex(s, limit) {
		replacement := m.replacement(c.arg(1), isPattern, s, match)
		parts.items, end = append(parts.items, item{str(s[end:match[0]]), always}, item{replacement, always}), match[1]
	}
	if parts.items = append(parts.items, item{str(s[end:]), always}); !known {
		parts.items = append(parts.items, item{partial(""), always})
	}
	return m.joinText(parts, str(""))
}

func (m *machine) replacement(by value, expand bool, s string, match []int) value {
	var groups []value
	for i := 0; i < len(match); i += 2 {
		groups = append(groups, str(s[max(match[i], 0):max(match[i+1], 0)]))
	}
	template, isText := by.(str)
	switch {
	case is[*function](by):
		return m.call(by, with(groups...))
	case !isText || !expand:
		return by
	case len(template) > maxPattern || !m.allocate(len(template)*(1+match[1]-match[0])):
		return unknown
	}
	return str(groupReference.ReplaceAllStringFunc(string(template), func(reference string) string {
		return textOf(with(groups...).arg(int(reference[1] - '0')))
	}))
}

var (
	printfVerb  = regexp.MustCompile(`%[-+# 0-9.]*[a-zA-Z%]`)
	formatField = regexp.MustCompile(`\{\{|\}\}|\{[^{}]{0,80}\}`)
)

// substitute replaces each match of re in a template with a value.
func (m *machine) substitute(re *regexp.Regexp, template string, fill func(match string) value) value {
	if !m.work(len(template) / 4) {
		return unknown
	}
	var result value = str("")
	end := 0
	for _, match := range re.FindAllStringIndex(template, maxMatches) {
		result, end = m.concat(m.concat(result, str(template[end:match[0]])), fill(template[match[0]:match[1]])), match[1]
	}
	return m.concat(result, str(template[end:]))
}

func (m *machine) sprintf(template string, args []value) value {
	used := 0
	return m.substitute(printfVerb, template, func(verb string) value {
		if verb == "%%" {
			return str("%")
		}
		if used++; verb == "%q" {
			return m.concat(m.concat(str(`"`), with(args...).arg(used-1)), str(`"`))
		}
		return with(args...).arg(used - 1)
	})
}

// format is Python's str.format.
func format(m *machine, c call) value {
	template, ok := c.this.(str)
	if !ok {
		return c.this
	}
	used := 0
	return m.substitute(formatField, string(template), func(field string) value {
		if field == "{{" || field == "}}" {
			return str(field[:1])
		}
		name, _, _ := strings.Cut(field[1:len(field)-1], ":")
		if len(name) == 1 && name[0] >= '0' && name[0] <= '9' {
			return c.arg(int(name[0] - '0'))
		} else if name != "" {
			return orUnknown(c.named.get(name))
		}
		used++
		return c.arg(used - 1)
	})
}
