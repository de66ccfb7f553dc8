package eval

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

var textMethods = aliased(library{
	"toLowerCase lower toLocaleLowerCase casefold": mapText(strings.ToLower),
	"toUpperCase upper":                            mapText(strings.ToUpper),
	"capitalize":                                   mapText(capitalize),
	"title":                                        mapText(titleCase),
	"isupper":                                      hasCase(strings.ToUpper, strings.ToLower),
	"islower":                                      hasCase(strings.ToLower, strings.ToUpper),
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
	"indexOf find":                            findText,
	"match":                                   matchText,
	"rsplit":                                  splitFromEnd,
	"split":                                   split,
	"replace":                                 func(m *machine, c call) value { return replace(m, c, m.language() != syntax.JavaScript) },
	"replaceAll":                              func(m *machine, c call) value { return replace(m, c, true) },
	"format":                                  format,
	"join":                                    func(m *machine, c call) value { return joinText(m, c.arg(0), c.this) },
	"concat": func(m *machine, c call) value {
		return joinText(m, m.newList(append([]value{c.this}, c.args...)...), str(""))
	},
})

var patternMethods = library{
	"test": func(m *machine, c call) value {
		p := c.this.(*pattern)
		if s, ok := c.arg(0).(str); ok && afford(m, p, string(s)) {
			return boolean(p.MatchString(string(s)))
		}
		return nil
	},
	"sub": func(m *machine, c call) value {
		return replace(m, call{this: c.arg(1), args: []value{c.this, c.arg(0)}}, true)
	},
}

// rewrite applies f to a text, with or without gaps.
func rewrite(m *machine, v value, f func(string) string) value {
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
	return func(m *machine, c call) value { return rewrite(m, c.this, f) }
}

// dedent is textwrap.dedent and its kin.
func dedent(m *machine, c call) value {
	return m.across(c.arg(0), func(v value) value { return rewrite(m, v, syntax.Dedent) })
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
		return rewrite(m, c.this, func(s string) string { return trim(s, string(cut)) })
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

// hasCase tests that a text has letters, and that they are all as same makes them.
func hasCase(same, other func(string) string) libraryFunction {
	return func(m *machine, c call) value {
		s, ok := c.this.(str)
		if !ok || !m.work(len(s)/16) {
			return nil
		}
		return boolean(same(string(s)) == string(s) && other(string(s)) != string(s))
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
		if !afford(m, separator, string(s)) {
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

func splitFromEnd(m *machine, c call) value {
	separator, isText := c.arg(0).(str)
	parts, ok := split(m, call{this: c.this, args: []value{c.arg(0)}}).(*list)
	if !ok || !isText {
		return nil
	}
	if n, limited := c.arg(1).(num); limited && n >= 0 && n < num(len(parts.items)) {
		head := len(parts.items) - int(n)
		return m.listOf(append([]item{{joinText(m, m.listOf(parts.items[:head]), separator), always}}, parts.items[head:]...))
	}
	return parts
}

func findText(m *machine, c call) value {
	s, isText := c.this.(str)
	part, known := c.arg(0).(str)
	if !isText || !known || len(c.args) > 1 || !m.work(len(s)/16) {
		return nil
	}
	if before, _, found := strings.Cut(string(s), string(part)); found {
		return m.length(str(before))
	}
	return num(-1)
}

// matchText is JavaScript's match, for a pattern that is not global.
func matchText(m *machine, c call) value {
	s, isText := c.this.(str)
	p, ok := c.arg(0).(*pattern)
	if !isText || !ok || !afford(m, p, string(s)) {
		return nil
	}
	switch groups := p.FindStringSubmatch(string(s)); {
	case groups == nil:
		return null
	case !strings.Contains(p.flags, "g"):
		return m.textList(groups)
	}
	return nil
}

func joinText(m *machine, parts, separator value) value {
	glue, known := m.show(settle(separator))
	var b strings.Builder
	for i, it := range m.items(parts) {
		s, isKnown := m.show(settle(it.value))
		if it.likelihood == rarely && m.trace == nil {
			continue
		} else if !m.allocate(len(s)+len(glue)) || b.Len() > maxText {
			return unknown
		} else if i > 0 {
			b.WriteString(glue)
		}
		b.WriteString(s)
		known = known && isKnown && it.likelihood != maybe
	}
	if !known {
		return partial(b.String())
	}
	return str(b.String())
}

var (
	printfVerb  = regexp.MustCompile(`%[-+# 0-9.]*[a-zA-Z%]`)
	formatField = regexp.MustCompile(`\{\{|\}\}|\{[^{}]{0,80}\}`)
)

// substitute replaces each match of re in a template with a value.
func substitute(m *machine, re *regexp.Regexp, template string, fill func(match string) value) value {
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

func sprintf(m *machine, template string, args []value) value {
	used := 0
	return substitute(m, printfVerb, template, func(verb string) value {
		if verb == "%%" {
			return str("%")
		}
		used++
		if verb == "%q" {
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
	return substitute(m, formatField, string(template), func(field string) value {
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
