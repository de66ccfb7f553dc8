package declared

import (
	"regexp"
	"strconv"
	"strings"
)

// maxNesting bounds the depth of brackets. A file is read only as far as the first that is deeper.
const maxNesting = 200

// A lexer turns Rust, Java or C# into tokens. The three differ only in their strings and comments.
type lexer struct {
	language language
	source   string
	at       int
	left     *int // how many more tokens may be made
	damaged  bool
}

// list reads up to a closing bracket, or to the end of the file if closer is 0.
func (l *lexer) list(closer byte, depth int) (ts tokens) {
	for l.at < len(l.source) && *l.left > 0 && depth <= maxNesting {
		start, c, rest := l.at, l.source[l.at], l.source[l.at:]
		t := token{at: int32(start)}
		switch {
		case c <= ' ':
			l.at++
		case c == ')' || c == ']' || c == '}':
			l.at++
			if l.damaged = l.damaged || c != closer; closer != 0 {
				return ts
			}
		case c == '(' || c == '[' || c == '{':
			l.at++
			t.kind, t.text, t.inner = group, rest[:1], l.list(")]}"[strings.IndexByte("([{", c)], depth+1)
		case strings.HasPrefix(rest, "//"), c == '#' && l.language == csharp:
			if comment, isDoc := strings.CutPrefix(l.through("\n"), "///"); isDoc && !strings.HasPrefix(comment, "/") {
				t.kind, t.text = doc, strings.TrimSpace(comment)
			}
		case strings.HasPrefix(rest, "/*"):
			l.skipComment()
		case c == '\'':
			l.at += max(1, len(character.FindString(rest[:min(len(rest), 12)]))) // or else a lifetime's mark
		case l.startsString(rest):
			t = l.string(depth)
		case isLetter(c):
			for l.at < len(l.source) && isLetter(l.source[l.at]) {
				l.at++
			}
			t.kind, t.text = word, l.source[start:l.at]
			if t.text == "r" && l.language == rust && strings.HasPrefix(rest, "r#") { // as in r#type
				t.kind, l.at = none, l.at+1
			}
		default:
			t.kind, t.text = sign, rest[:1]
			switch pair := rest[:min(len(rest), 2)]; pair {
			case "::", "=>", "->", "==", "!=", "+=":
				t.text = pair
			}
			l.at += len(t.text)
		}
		if t.kind != none {
			ts = append(ts, t)
			*l.left--
		}
	}
	l.damaged, l.at = l.damaged || closer != 0 || l.at < len(l.source), len(l.source)
	return ts
}

func isLetter(c byte) bool {
	return c == '_' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// through returns the source up to end, and moves past that.
func (l *lexer) through(end string) string {
	text, after, _ := strings.Cut(l.source[l.at:], end)
	l.at = len(l.source) - len(after)
	return text
}

// skipComment moves past a block comment. Rust's can be nested.
func (l *lexer) skipComment() {
	l.at += 2
	for open := 1; open > 0 && l.at < len(l.source); open-- {
		if text := l.through("*/"); l.language == rust {
			open += strings.Count(text, "/*")
		}
	}
}

var (
	character = regexp.MustCompile(`^'([^'\\]|\\.[^']*)'`)
	// openings match the start of a string: a prefix, and quotes.
	openings = map[language]*regexp.Regexp{
		rust:   regexp.MustCompile(`^([bc]?(?:r#*)?)(")`),
		java:   regexp.MustCompile(`^()("""|")`),
		csharp: regexp.MustCompile(`^(?:(\$?@\$?)(")|(\$*)("{3,}|"))`),
	}
)

const maxOpening = 32

func (l *lexer) startsString(rest string) bool {
	return strings.IndexByte(`"$@rbc`, rest[0]) >= 0 && strings.IndexByte(rest[:min(len(rest), maxOpening)], '"') >= 0 &&
		openings[l.language].MatchString(rest[:min(len(rest), maxOpening)])
}

// string reads a string. One that is interpolated becomes the sum of its parts, in parentheses.
func (l *lexer) string(depth int) token {
	start := int32(l.at)
	match := openings[l.language].FindStringSubmatch(l.source[l.at:min(len(l.source), l.at+maxOpening)])
	l.at += len(match[0])
	prefix := strings.TrimRight(match[0], `"`)
	closer := match[0][len(prefix):] + strings.Repeat("#", strings.Count(prefix, "#"))
	isBlock, isVerbatim := strings.HasPrefix(closer, `"""`), strings.Contains(prefix, "@")
	escapes := !isVerbatim && !strings.Contains(prefix, "r") && (!isBlock || l.language == java)
	hole := strings.Repeat("{", strings.Count(prefix, "$"))

	var text strings.Builder
	var holes []tokens
	for closed := false; !closed; {
		switch rest := l.source[l.at:]; {
		case rest == "":
			l.damaged, closed = true, true
		case isVerbatim && strings.HasPrefix(rest, `""`), hole == "{" && (strings.HasPrefix(rest, "{{") || strings.HasPrefix(rest, "}}")):
			text.WriteByte(rest[0])
			l.at += 2
		case strings.HasPrefix(rest, closer):
			l.at, closed = l.at+len(closer), true
		case escapes && rest[0] == '\\' && len(rest) > 1:
			text.WriteString(rest[:2])
			l.at += 2
		case hole != "" && strings.HasPrefix(rest, hole):
			l.at += len(hole)
			holes = append(holes, l.list('}', depth+1))
			l.at = min(l.at+len(hole)-1, len(l.source))
			text.WriteString(gap)
		default:
			text.WriteByte(rest[0])
			l.at++
		}
	}
	value := text.String()
	if isBlock {
		value = dedent(value, l.language == java)
	}
	if escapes {
		value = l.unescape(value)
	}
	if holes == nil {
		return token{kind: quoted, at: start, text: value}
	}
	var sum tokens
	for i, part := range strings.SplitN(value, gap, len(holes)+1) {
		sum = append(sum, token{kind: quoted, at: start, text: part}, token{kind: sign, text: "+"})
		if i < len(holes) {
			sum = append(sum, token{group, start, "(", holes[i]}, token{kind: sign, text: "+"})
		}
	}
	*l.left -= len(sum)
	return token{group, start, "(", sum}
}

// dedent gives the value of a block of text: its lines after the first, without the indentation that they share.
func dedent(block string, keepsLastBreak bool) string {
	first, rest, several := strings.Cut(block, "\n")
	if !several || strings.TrimSpace(first) != "" {
		return block
	}
	lines, indent := strings.Split(rest, "\n"), len(rest)
	for i, line := range lines {
		if text := strings.TrimLeft(line, " \t"); text != "" || i == len(lines)-1 {
			indent = min(indent, len(line)-len(text))
		}
	}
	for i, line := range lines {
		lines[i] = line[min(indent, len(line)):]
	}
	if text := strings.Join(lines, "\n"); !keepsLastBreak {
		return strings.TrimSuffix(text, "\n")
	}
	return strings.Join(lines, "\n")
}

var escape = regexp.MustCompile(`\\(u\{[0-9a-fA-F]{1,6}\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|\n\s*|.)`)

func (l *lexer) unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(s string) string {
		switch c := s[1]; {
		case c == '\n' && l.language == rust:
			return ""
		case c == '\n':
			return s[2:]
		case len(s) > 3 && (c == 'u' || c == 'x'):
			code, _ := strconv.ParseInt(strings.Trim(s[2:], "{}"), 16, 32) // the pattern has checked it
			return string(rune(code))
		case strings.IndexByte("nrts", c) >= 0:
			return string("\n\r\t "[strings.IndexByte("nrts", c)])
		}
		return s[1:]
	})
}
