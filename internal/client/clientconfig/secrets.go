package clientconfig

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/guard/secret"
)

// Mask stands for text that is withheld.
const Mask = "***"

var (
	secretName = regexp.MustCompile(`(?i)token|secret|passw(or)?d|passphrase|credential|authorization|cookie|(api|access|private|license|app)[_-]?key|` +
		`(^|[_-])(key|pat|pass|pwd|auth|sig|bearer)$`)
	// A name with one of these endings says where a secret is, or how it is used.
	aboutSecret = regexp.MustCompile(`(?i)([_-](id|dir|name|type|ttl|env|var|header|mode)|path|file|ur[il]|endpoint|limit|tokens|(public|project|publishable)[_-]?key)$`)
	// otherToken finds what the rules of package secret leave out: the prefix that many makers of models share, and any webhook of a chat.
	otherToken = regexp.MustCompile(`\bsk-[\w-]{20,}|(hooks\.slack\.com/services/\w+|discord(app)?\.com/api/webhooks)/\w+/[\w-]{16,}`)
	// keyInURL finds a long run that stands as an address's user, or in the path of a server's endpoint.
	keyInURL = regexp.MustCompile(`https?://(?:([\w-]{20,})@|[^\s?]*/([\w=-]{24,})/(?:mcp|sse)\b)`)
	// optionInLine finds an option and its value in a whole command line.
	optionInLine = regexp.MustCompile(`\s(--[\w-]+)\s+["']?([^\s"'-][^\s"']*)`)
	urlPassword  = regexp.MustCompile(`://[^/\s:@]*:([^\s]+)@`)
	// assignment finds a name with a value inside a longer text: a query, a connection string, a header or JSON.
	assignment  = regexp.MustCompile(`([\w.-]+)"?(?:=|: ?)"?((?i:(?:bearer|basic|token) )?[^\s"&;,=:]+)`)
	placeholder = regexp.MustCompile(`(?i)^(|true|false|none|null|\d{1,3}|<.*>|\[.*\]|your[_ -].*|.*[_-]here|x{3,}|\*+|\.{3}|%\w+%|op://.*|(~|\.{1,2})?/[\w./ -]*\.\w+)$`)
	uuid        = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	scheme      = regexp.MustCompile(`(?i)^(bearer|basic|token)\b\s*`)
	// A reference in a value. $lower is more likely part of a password than a variable.
	reference = regexp.MustCompile(`\$\{[^}:]*:-([^}]*)\}|\$\{[^}]*\}|^\$[A-Za-z_]\w*$|\$[A-Z_][A-Z0-9_]*$`)
)

// Secrets names the places in which an entry holds a secret in plain text, such as "env API_KEY".
func (e Entry) Secrets() []string {
	var places []string
	add := func(place string, found bool) {
		if found && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	for kind, list := range map[string][]Setting{"env ": e.Env, "header ": e.Headers, "setting ": e.Others} {
		for _, s := range list {
			add(kind+Word(s.Name), namedSecret(s.Name, s.Value) || holdsSecret(s.Value))
		}
	}
	add("its URL", holdsSecret(e.URL))
	add("a setting that should name a variable", e.MisnamesVariable())
	for i, arg := range e.Argv {
		if i > 0 && strings.HasPrefix(e.Argv[i-1], "-") && !strings.Contains(e.Argv[i-1], "=") && !strings.HasPrefix(arg, "-") {
			add("argument "+Word(e.Argv[i-1]), namedSecret(e.Argv[i-1], arg) || holdsSecret(arg))
		} else if flag, _, joined := strings.Cut(arg, "="); joined && strings.HasPrefix(flag, "-") {
			add("argument "+Word(flag), holdsSecret(arg))
		} else {
			add("an argument", holdsSecret(arg))
		}
	}
	slices.Sort(places)
	return places
}

// MisnamesVariable reports whether what should be a variable's name looks like its value.
func (e Entry) MisnamesVariable() bool {
	return Word(e.BearerVariable) == Mask || slices.ContainsFunc(e.HeaderVariables, func(h Setting) bool { return Word(h.Value) == Mask })
}

func namedSecret(name, value string) bool {
	return secretName.MatchString(name) && !aboutSecret.MatchString(name) && literal(value)
}

// literal reports whether a value is more than variables or a placeholder.
func literal(value string) bool {
	value = reference.ReplaceAllString(scheme.ReplaceAllString(strings.TrimSpace(value), ""), "$1")
	return !placeholder.MatchString(strings.Trim(value, ": "))
}

func holdsSecret(text string) bool {
	text = reference.ReplaceAllString(text, "$1")
	if m := urlPassword.FindStringSubmatch(text); m != nil && literal(m[1]) || IsToken(text) {
		return true
	}
	if m := keyInURL.FindStringSubmatch(text); m != nil && Word(m[1]+m[2]) == Mask && !uuid.MatchString(m[2]) {
		return true
	} else if slices.ContainsFunc(optionInLine.FindAllStringSubmatch(text, -1), func(m []string) bool { return namedSecret(m[1], m[2]) }) {
		return true
	}
	if strings.Contains(text, "://") {
		_, text, _ = strings.Cut(text, "?") // a host and its port are no assignment
	}
	return slices.ContainsFunc(assignment.FindAllStringSubmatch(text, -1), func(m []string) bool { return namedSecret(m[1], m[2]) })
}

var (
	wordBreaks = regexp.MustCompile(`[-_.@~ ]+`)
	ordinary   = regexp.MustCompile(`^(|[a-z]{1,20}|[A-Z]{1,16}|[A-Z]?[a-z]{2,12}([A-Z][a-z]{2,12}){0,3}|[A-Za-z]{1,12}\d{1,2}[a-z]{0,5}|\d{1,4})$`)
)

// IsToken reports whether s holds what has the form of a well-known kind of key.
func IsToken(s string) bool {
	return otherToken.MatchString(s) || slices.ContainsFunc(secret.Find(s), secret.Match.HasFormat)
}

// Word returns s if it reads as a name, and [Mask] if it could be a key or an id.
func Word(s string) string {
	if len(s) > 64 || slices.ContainsFunc(wordBreaks.Split(s, -1), func(w string) bool { return !ordinary.MatchString(w) }) || IsToken(s) {
		return Mask
	}
	return s
}

// PublicURL returns an http or WebSocket address without what could be a secret: its user, query and fragment, and
// parts of its path that are not words. It is empty for anything else.
func PublicURL(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "ws", "wss"}, u.Scheme) {
		return ""
	}
	if u.User == nil && strings.Contains(address, "@") && strings.Contains(u.Host, ":") && !strings.Contains(u.Host, ".") {
		return "" // a password with a / or a # in it reads as a port
	}
	segments := strings.Split(u.Path, "/")
	for i, segment := range slices.Backward(segments) {
		if segments[i] = Word(segment); i > 0 && i < len(segments) && secretName.MatchString(segments[i-1]) {
			segments[i] = Mask
		}
	}
	return u.Scheme + "://" + strings.ToLower(u.Host) + strings.Join(segments, "/")
}

// Redactor returns a replacer that masks the entry's values, and the other given ones, in what its server says.
// It does not depend on recognizing them as secrets.
func (e Entry) Redactor(others ...string) *strings.Replacer {
	values := slices.Clone(others)
	for _, s := range slices.Concat(e.Env, e.Headers, e.Others) {
		values = append(values, s.Value)
	}
	for i, arg := range e.Argv {
		if i == 0 && !strings.Contains(arg, " ") {
			continue // the program's name, and not a whole command line
		} else if !strings.HasPrefix(arg, "-") || strings.Contains(arg, "=") || Word(arg) == Mask {
			values = append(values, arg)
		}
	}
	var hidden []string
	for _, value := range append(values, e.URL) {
		hidden = append(hidden, value, url.QueryEscape(value), strings.Join(strings.Fields(value), " "))
		hidden = append(hidden, secretParts(value)...)
	}
	slices.SortFunc(hidden, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, text := range hidden {
		if len(text) >= 4 && text != "true" && text != "false" {
			pairs = append(pairs, text, Mask)
		}
	}
	return strings.NewReplacer(pairs...)
}

// secretParts returns the pieces of a value that a server might repeat on their own.
func secretParts(value string) []string {
	parts := []string{scheme.ReplaceAllString(value, "")}
	if m := urlPassword.FindStringSubmatch(value); m != nil {
		decoded, _ := url.PathUnescape(m[1]) // empty if it cannot be
		parts = append(parts, m[1], decoded)
	}
	if _, rest, joined := strings.Cut(value, "="); joined {
		parts = append(parts, rest)
	}
	for _, m := range slices.Concat(assignment.FindAllStringSubmatch(value, -1), optionInLine.FindAllStringSubmatch(value, -1)) {
		if secretName.MatchString(m[1]) {
			parts = append(parts, scheme.ReplaceAllString(m[2], ""))
		}
	}
	for piece := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune("/\\?&=:;,\"{} \r\n", r) }) {
		if Word(piece) == Mask {
			parts = append(parts, piece)
		}
	}
	return parts
}
