package secret

import "strings"

const (
	maxLabel = 64
	minValue = 8
)

// An assignment is a label with a value, as .env, YAML, JSON, a header, a query or source code writes it.
type assignment struct {
	label, value string
	start        int  // of the value
	quoted       bool // the value is in quotes
	spaced       bool // the operator is an equals sign with a blank before it, as in source code
}

// assignment reads the assignment whose label holds text[at]. The value is as long as any secret could be, and empty if there
// is none.
func (s *search) assignment(at int) (a assignment, labelEnd int) {
	text := s.text
	labelEnd = at + span(text[at:], &inLabel, maxLabel)
	i := afterQuote(text, labelEnd)
	blanks := span(text[i:], &blank, maxLabel)
	i += blanks
	operator := span(text[i:], &inOperator, 2)
	if operator == 0 {
		return a, labelEnd
	}
	a.spaced = blanks > 0 && text[i+operator-1] == '='
	i += operator
	i += span(text[i:], &blank, maxLabel)
	a.start = afterQuote(text, i)
	a.quoted = a.start > i
	for _, scheme := range [...]string{"bearer ", "basic ", "token "} {
		if rest := text[a.start:]; len(rest) > len(scheme) && rest[len(scheme)-1] == ' ' && strings.EqualFold(rest[:len(scheme)], scheme) {
			a.start += len(scheme)
		}
	}
	if span(text[a.start:], &inPassword, minValue) < minValue && !strings.Contains(text[a.start:min(a.start+minValue+1, len(text))], `\`) {
		return a, labelEnd
	}
	from := at
	for from > max(0, at-maxLabel) && inLabel[text[from-1]] {
		from--
	}
	if from > 0 && from < at && text[from-1] == '\\' {
		from++ // the n of \n
	}
	a.label, a.value = text[from:labelEnd], text[a.start:]
	return a, labelEnd
}

var inOperator = setOf(":=>")

// afterQuote returns the place after the quote at text[i], which may be escaped, or i if there is none.
func afterQuote(text string, i int) int {
	for j := i; j < min(i+8, len(text)); j++ {
		if quote[text[j]] {
			return j + 1
		} else if text[j] != '\\' {
			break
		}
	}
	return i
}

// The longest values that are found by their label alone: one of a token's characters, and one with punctuation.
const (
	maxValue    = 4096
	maxPassword = 256
)

// read returns as much of the assignment's value as is made of the given bytes and escapes of them, up to a limit.
func (a assignment) read(set *byteSet, limit int) string {
	n := span(a.value, set, limit)
	for n < min(limit, len(a.value)) && a.value[n] == '\\' {
		r, width := backslash(a.value[n:])
		if r < 0 || r > '~' || !set[r] {
			break
		}
		n += width + span(a.value[n+width:], set, limit)
	}
	return a.value[:n]
}

// generic applies the rule for any credential that is assigned to a name. The label decides how much evidence the value needs.
func (s *search) generic(r *rule, at int) {
	if at < s.labelEnd {
		return
	}
	var a assignment
	if a, s.labelEnd = s.assignment(at); a.value == "" {
		return
	}
	kind := kindOf(a.label)
	if kind < maybeSecret || isMark(s.text, a.start) {
		return
	}
	value := a.read(&inToken, maxValue)
	s.labelEnd = max(s.labelEnd, a.start+len(value)-maxLabel) // a long value is not searched for labels
	if kind == aPassword && (a.quoted || !a.spaced) && len(value) < maxPassword {
		value = a.read(&inPassword, maxPassword)
	}
	value = a.literal(value)
	generated := kind == aPassword && len(value) >= minValue && randomPassword(value) || len(value) >= 12 && random(value)
	if !generated || kind == maybeSecret && identifier(value) || placeholder(value) {
		return
	}
	if kind == maybeSecret {
		s.assigned(r, at, "token", a)
	} else if !rules().Allowlist.allows(value, "", "") {
		// The label leaves no doubt, so the value need not pass the rule's threshold, which many short random values fail.
		s.found = append(s.found, Match{r.ID, a.start, a.start + len(value)})
		s.labelEnd = a.start + len(value)
	}
}

// literal trims a value of what follows it. It returns nothing if the value is an expression, a phrase, a path or an address.
func (a assignment) literal(value string) string {
	next := a.value[len(value):]
	if a.quoted && strings.HasPrefix(next, " ") && strings.Contains(strings.TrimRight(value, "="), "=") {
		return "" // a list of settings, each of which has a label of its own
	}
	if !a.quoted {
		if next != "" && strings.IndexByte("([{", next[0]) >= 0 {
			return ""
		}
		value = beforeNextField(value)
		if a.label != strings.ToUpper(a.label) {
			if value = strings.TrimRight(value, ",;.)}]"); strings.ContainsAny(value, "([{") {
				return ""
			}
		}
		if selector(value) {
			return ""
		}
	}
	if strings.HasPrefix(next, "://") || strings.Contains(value, "://") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/") {
		return ""
	}
	return value
}

var (
	inName      = setOf(lettersAndDigits + "_")
	inFieldName = setOf(letters + "_")
	inSelection = setOf(".:->")
)

// beforeNextField cuts a value without quotes where it ends in a query, a connection string or markup.
func beforeNextField(value string) string {
	for i := range len(value) {
		switch rest := value[i+1:]; value[i] {
		case '&', ';', ',':
			if n := span(rest, &inFieldName, maxLabel); n > 1 && strings.HasPrefix(rest[n:], "=") {
				return value[:i]
			}
		case '<':
			if strings.HasPrefix(rest, "/") {
				return value[:i]
			}
		}
	}
	return value
}

// selector reports whether a value is a path of names in source code, such as config.tls.Key.
func selector(value string) bool {
	for rest, names := strings.TrimLeft(value, "&*"), 1; ; names++ {
		n := span(rest, &inName, len(rest))
		if n == 0 || !inFieldName[rest[0]] || n > 20 && !strings.Contains(rest[:n], "_") && random(rest[:n]) {
			return false
		}
		if n == len(rest) {
			return names > 1
		}
		gap := span(rest[n:], &inSelection, 2)
		if joint := rest[n : n+gap]; joint != "." && joint != "::" && joint != "->" {
			return false
		}
		rest = rest[n+gap:]
	}
}

// labelled applies a rule for one service's credentials, whose keyword is the service's name in a label.
func (s *search) labelled(r *rule, at int) {
	if at < s.done[r] {
		return
	}
	if a, end := s.assignment(at); a.value != "" && kindOf(a.label) >= someKey && random(a.read(&inWord, maxLabel)) {
		s.assigned(r, at, s.text[at:end], a)
	}
}

// assigned applies a rule's expression to an assignment, under a label that begins with the rule's keyword.
func (s *search) assigned(r *rule, at int, label string, a assignment) {
	if at < s.done[r] {
		return
	}
	end := min(a.start+len(a.read(&inWord, maxValue))+1, len(s.text))
	if end-a.start > maxLabel {
		s.skip(r, end-maxLabel)
	}
	// The expression gets the assignment in its plainest form, whatever its quotes, escapes and blanks were.
	window := label + "=" + s.text[a.start:end]
	loc := r.anchored().FindStringSubmatchIndex(window)
	if loc == nil {
		return
	}
	from, to := r.secret(window, loc)
	if shift := a.start - len(label) - 1; from > len(label) && r.accepts(window[from:to], a.label+"=", s.line(at)) {
		s.found = append(s.found, Match{r.ID, from + shift, to + shift})
	}
}
