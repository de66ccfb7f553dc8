package secret

import (
	"strings"
)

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

// maxValue is the length of the longest value that is found by its label alone.
const maxValue = 4096

// read returns the assignment's value, which is made of the given bytes and escapes of them.
func (a assignment) read(set *byteSet) string {
	rest := a.value[:min(maxValue, len(a.value))]
	n := span(rest, set, maxValue)
	for n < len(rest) && rest[n] == '\\' {
		r, width := backslash(rest[n:])
		if r < 0 || r > '~' || !set[r] {
			break
		}
		n += width + span(rest[n+width:], set, maxValue)
	}
	return rest[:n]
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
	if kind < maybeSecret {
		return
	}
	value, ok := a.literal(kind == aPassword)
	if len(value) > maxLabel && !strings.Contains(value, "://") {
		s.labelEnd = a.start + len(value) - maxLabel // labels within a long value are not judged one by one
	}
	generated := kind == aPassword && len(value) >= minValue && randomPassword(value) || len(value) >= 12 && random(value)
	if !ok || !generated || kind == maybeSecret && identifier(value) || placeholder(value) {
		return
	}
	if kind == maybeSecret {
		s.assigned(r, at, a)
	} else if !rules().Allowlist.allows(value, "", "") {
		// The label leaves no doubt, so the value need not pass the rule's threshold, which many short random values fail.
		s.found = append(s.found, Match{r.ID, a.start, a.start + len(value)})
	}
}

var (
	// nextField matches where a value without quotes ends in a query, a connection string or markup.
	nextField = lazy(`[&;,][A-Za-z_]{2,}=|</`)
	// selector matches a path of names in source code.
	selector = lazy(`^[&*]?[A-Za-z_]\w{0,23}((\.|::|->)[A-Za-z_]\w{0,23})+$`)
)

// literal returns the value, and whether it is written out and is not an expression, a path or an address.
func (a assignment) literal(password bool) (string, bool) {
	value := a.read(&inToken)
	if password && (a.quoted || !a.spaced) {
		value = a.read(&inPassword)
	}
	next := a.value[len(value):]
	if !a.quoted {
		if strings.ContainsAny(value, "&;,<") {
			if loc := nextField().FindStringIndex(value); loc != nil {
				value = value[:loc[0]]
			}
		}
		if variable := a.label == strings.ToUpper(a.label); !variable {
			if value = strings.TrimRight(value, ",;.)}"); strings.ContainsAny(value, "([{") {
				return value, false
			}
		}
		if next != "" && strings.IndexByte("([{", next[0]) >= 0 || strings.ContainsAny(value, ".:>") && selector().MatchString(value) {
			return value, false
		}
	}
	return value, !strings.HasPrefix(next, "://") && !strings.Contains(value, "://") && !strings.HasPrefix(value, "./") && !strings.HasPrefix(value, "~/")
}

// labelled applies a rule for one service's credentials, whose keyword is the service's name in a label.
func (s *search) labelled(r *rule, at int) {
	if a, _ := s.assignment(at); a.value != "" && kindOf(a.label) >= someKey && random(a.read(&inToken)) {
		s.assigned(r, at, a)
	}
}

// assigned applies a rule's expression to an assignment, from the rule's keyword on.
func (s *search) assigned(r *rule, at int, a assignment) {
	if at < s.done[r] {
		return
	}
	end := min(a.start+len(a.read(&inWord))+1, len(s.text))
	s.skip(r, end-maxLabel)
	// The expression gets the assignment in its plainest form, whatever its quotes, escapes and blanks were.
	label := s.text[at : at+span(s.text[at:], &inLabel, maxLabel)]
	window := label + "=" + s.text[a.start:end]
	loc := r.floating().FindStringSubmatchIndex(window)
	if loc == nil {
		return
	}
	from, to := r.secret(window, loc)
	if shift := a.start - len(label) - 1; from > len(label) && r.accepts(window[from:to], a.label+"=", s.line(at)) {
		s.found = append(s.found, Match{r.ID, from + shift, to + shift})
	}
}

// A labelKind is what a label says of its value.
type labelKind int

const (
	notSecret   labelKind = iota
	someKey               // a key, which is as often the name of an object
	maybeSecret           // a token or the like, which is a secret if gitleaks' rule says so
	aSecret
	aPassword // a secret that may hold punctuation
)

// kindOf judges a label by its words.
func kindOf(label string) labelKind {
	variable := !strings.ContainsFunc(label, func(r rune) bool { return r >= 'a' }) && strings.Contains(label, "_")
	kind, qualified, ordinary := notSecret, false, false
	var buffer [2 * maxLabel]byte
	for rest := label; rest != ""; {
		var word []byte
		if word, rest = nextWord(rest, buffer[:0]); len(word) == 0 {
			continue
		}
		switch string(word) {
		case "password", "passwd", "passphrase", "pgpassword", "secret":
			kind = aPassword
		case "apikey", "apitoken", "accesskey", "accesstoken", "authtoken", "secretkey", "privatekey", "clientsecret", "authorization":
			kind = max(kind, aSecret)
		case "key", "token":
			switch {
			case qualified || variable && !ordinary:
				kind = max(kind, aSecret)
			case word[0] == 't' && !ordinary:
				kind = max(kind, maybeSecret)
			case !ordinary:
				kind = max(kind, someKey)
			}
		case "auth", "credential", "credentials", "creds":
			if qualified = true; rest == "" {
				kind = max(kind, maybeSecret)
			}
		case "api", "access", "private", "refresh", "bearer", "oauth", "bot", "signing", "encryption", "master", "admin", "license", "subscription":
			qualified = true
		case "public", "pub", "publishable", "idempotency", "page", "pagination", "paging", "cursor", "continuation":
			if rest == "" {
				return notSecret
			}
			qualified, ordinary = false, true
		case "next", "prev", "previous", "sync", "resume", "delta", "start", "marker", "scroll", "forward", "backward", "request", "csrf", "xsrf",
			"object", "cache", "partition", "sort", "row", "primary", "foreign", "dedup", "project", "issue", "file", "site", "host", "gpg":
			if rest == "" && kind != notSecret {
				return notSecret
			}
			ordinary = true
		case "id", "ids", "name", "names", "ref", "arn", "path", "dir", "url", "uri", "endpoint", "type", "version", "hash", "sha", "digest",
			"checksum", "fingerprint", "etag", "address", "at", "expiry", "expires", "prefix", "hint", "size", "length", "algorithm", "header":
			kind, qualified = notSecret, false // these describe what the label has named so far
		}
	}
	return kind
}

// nextWord appends the first word of a label to buffer in lower case, and returns what follows the word.
func nextWord(label string, buffer []byte) (word []byte, rest string) {
	for i := range len(label) {
		c := label[i]
		if !letter[c] {
			return buffer, label[i+1:]
		}
		if i > 0 && c <= 'Z' && (label[i-1] >= 'a' || i+1 < len(label) && label[i+1] >= 'a') {
			return buffer, label[i:]
		}
		buffer = append(buffer, c|0x20)
	}
	return buffer, ""
}
