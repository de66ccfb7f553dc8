package eval

import (
	"regexp"
	resyntax "regexp/syntax"
	"strings"
)

// A pattern is a regular expression. It is compiled when first used, if Go can run it.
type pattern struct {
	*regexp.Regexp
	source, flags string
	size          int // of its program; 0 until it has been tried
}

// Limits of regular expressions.
const (
	maxPattern = 300
	maxSubject = 64 << 10
	maxMatches = 1000
)

func compile(m *machine, source, flags string) value {
	if len(source)+len(flags) > maxPattern {
		return unknown
	}
	key := flags + "/" + source
	if m.patterns[key] == nil {
		m.allocate(termSize + len(key))
		m.patterns[key] = &pattern{source: source, flags: flags}
	}
	return m.patterns[key]
}

// afford counts the work of running p over s, and reports whether it can be done.
func afford(m *machine, p *pattern, s string) bool {
	if p.size == 0 {
		source := p.source
		for _, mode := range "ims" {
			if strings.ContainsRune(p.flags, mode) {
				source = "(?" + string(mode) + ")" + source
			}
		}
		p.size = 1
		if parsed, err := resyntax.Parse(source, resyntax.Perl); err == nil {
			p.size = programSize(parsed)
			if m.allocate(4096 + 256*p.size) {
				p.Regexp, _ = regexp.Compile(source) // nil if it fails
			}
		}
	}
	return p.Regexp != nil && len(s) <= maxSubject && m.work(len(s)*p.size/16)
}

// programSize estimates the instructions for an expression, in which a counted repeat is that many copies.
func programSize(re *resyntax.Regexp) int {
	size := 1 + len(re.Rune)
	for _, sub := range re.Sub {
		size += programSize(sub)
	}
	return size * max(1, re.Min, re.Max)
}

var groupReference = regexp.MustCompile(`[$\\](\d)`)

// replace is c.this.replace(sought, replacement).
func replace(m *machine, c call, all bool) value {
	s, known := m.show(c.this)
	p, isPattern := c.arg(0).(*pattern)
	if sought, ok := c.arg(0).(str); ok {
		p, _ = compile(m, regexp.QuoteMeta(string(sought)), "").(*pattern)
	}
	if p == nil || !known && !is[partial](c.this) || !afford(m, p, s) {
		return nil
	}
	limit := 1
	if all || strings.Contains(p.flags, "g") {
		limit = maxMatches
	}
	parts, end := m.newList(), 0
	for _, match := range p.FindAllStringSubmatchIndex(s, limit) {
		replacement := replacement(m, c.arg(1), isPattern, s, match)
		parts.items, end = append(parts.items, item{str(s[end:match[0]]), always}, item{replacement, always}), match[1]
	}
	parts.items = append(parts.items, item{str(s[end:]), always})
	if !known {
		parts.items = append(parts.items, item{partial(""), always})
	}
	return joinText(m, parts, str(""))
}

func replacement(m *machine, by value, expand bool, s string, match []int) value {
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
