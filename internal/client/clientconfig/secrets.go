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
	aboutSecret = regexp.MustCompile(`(?i)([_-](id|arn|dir|name|type|ttl|env|var|header|mode)|path|file|ur[il]|endpoint|limit|tokens|(public|project|publishable|tag)[_-]?key)$`)
	// otherToken finds what the rules of package secret leave out: the prefix that many makers of models share, and any webhook of a chat.
	otherToken = regexp.MustCompile(`\bsk-[\w-]{20,}|(hooks\.slack\.com/services/\w+|discord(app)?\.com/api/webhooks)/\w+/[\w-]{16,}`)
	// keyInURL finds a long run that stands as any address's user, or in the path of a server's endpoint.
	keyInURL = regexp.MustCompile(`\w://(?:([\w%.~+=-]{16,})(?::[^\s@/]*)?@|[^\s?]*/([\w=-]{24,})/(?:mcp|sse)\b)`)
	// bareKey matches a whole argument that is as long as a key, and has the letters of one.
	bareKey = regexp.MustCompile(`^[\w+][\w+=-]{23,}$`)
	hexKey  = regexp.MustCompile(`^(0x)?([0-9a-f]{32}|[0-9a-f]{48,})$`)
	// location is an address up to its query. A host and its port are no assignment.
	location = regexp.MustCompile(`://[^\s?;"]*`)
	// quote matches a quotation mark, however a shell, JSON within JSON or a word processor has written it.
	quote = regexp.MustCompile(`(\\*["'“”‘’]|\\+u0022|&quot;|%22)+`)
	// optionInLine finds an option and its value in a whole command line.
	optionInLine = regexp.MustCompile(`\s(--[\w-]+)\s+["']?([^\s"'-][^\s"']*)`)
	// urlPassword finds a host with its port, or else a password in one of its groups. That ends before the path, unless it has a slash of its own.
	urlPassword = regexp.MustCompile(`://(?:(?:localhost|[\w-]+\.[\w.-]+):\d+/|[^/\s:@]*:(?:([^\s/"]*)|([^\s"]+?))@)`)
	// label finds a name that a value follows inside a longer text: a query, a connection string, a header or JSON.
	label       = regexp.MustCompile(`(/?)([\w.-]+)(?:"\s*[=:]\s*|=|:\s*)`)
	labelled    = regexp.MustCompile(`^(?:"([^",}][^"]*)|((?i:(?:bearer|basic|token) )?[^\s"&;,=:{}\[]+))`)
	placeholder = regexp.MustCompile(`(?i)^(|true|false|none|null|\d{1,3}|<.*>|\[.*\]|your[_ -].*|.*[_-]here|x{3,}|\*+|.*(x{8}|\*{4})|\.{3}|%\w+%|op://.*|(~|\.{1,2}|[a-z]:)?[/\\][\w./\\ -]*\.\w+)$`)
	uuid        = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	scheme      = regexp.MustCompile(`(?i)^(bearer|basic|token)\b\s*`)
	// A reference in a value. $lower is more likely part of a password than a variable.
	reference = regexp.MustCompile(`\$\{[^}:]*:-([^}]*)\}|\$\{[^}]*\}+|\{(?:env|file):[^}]*\}|\$\([^)]*\)|^\$[A-Za-z_]\w*$|\$[A-Z_][A-Z0-9_]*$`)
)

// A Secret is a credential that an entry holds in plain text.
type Secret struct {
	Place string // such as "env API_KEY"; it holds no secret
	Value string // as it is written, which may be encoded
}

// Secrets names the places in which an entry holds a secret in plain text.
func (e Entry) Secrets() (places []string) {
	for _, s := range e.FindSecrets() {
		places = append(places, s.Place)
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// FindSecrets returns the secrets that an entry holds in plain text.
func (e Entry) FindSecrets() (found []Secret) {
	add := func(place, name, text string) {
		for _, value := range secretsIn(name, text) {
			found = append(found, Secret{place, value})
		}
	}
	for i, list := range [][]Setting{e.Env, e.Headers, e.Others} {
		for _, s := range list {
			add([]string{"env ", "header ", "setting "}[i]+Word(s.Name), s.Name, s.Value)
		}
	}
	add("its URL", "", e.URL)
	add("its headersHelper", "", e.HeadersHelper)
	if e.MisnamesVariable() {
		found = append(found, Secret{Place: "a setting that should name a variable"})
	}
	for i, arg := range e.Argv {
		if i > 0 && strings.HasPrefix(e.Argv[i-1], "-") && !strings.Contains(e.Argv[i-1], "=") && !strings.HasPrefix(arg, "-") {
			add("argument "+Word(e.Argv[i-1]), e.Argv[i-1], arg)
		} else if flag, _, joined := strings.Cut(arg, "="); joined && strings.HasPrefix(flag, "-") {
			add("argument "+Word(flag), "", arg)
		} else if i > 0 && isRandom(arg) {
			found = append(found, Secret{"an argument", arg})
		} else {
			add("an argument", "", arg)
		}
	}
	return found
}

// isRandom reports whether a text that nothing labels looks like a key. A commit, a UUID and a name do not.
func isRandom(text string) bool {
	mixed := strings.ContainsAny(text, "0123456789") && text != strings.ToLower(text) && text != strings.ToUpper(text)
	return hexKey.MatchString(text) || mixed && bareKey.MatchString(text) && literal(text) &&
		slices.ContainsFunc(wordBreaks.Split(text, -1), func(w string) bool { return len(w) >= 12 && !ordinary.MatchString(w) && !strings.Contains(w, "=") })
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

// secretsIn returns the secrets in the value of a setting or an option, whose name may be empty.
func secretsIn(name, text string) []string {
	if namedSecret(name, text) {
		return []string{scheme.ReplaceAllString(strings.TrimSpace(text), "")}
	} else if found := embeddedSecrets(text); found != nil {
		return found
	}
	for decoded := range secret.Decodings(text) {
		if embeddedSecrets(decoded) != nil {
			return []string{text}
		}
	}
	return nil
}

func embeddedSecrets(text string) (found []string) {
	text = reference.ReplaceAllString(text, "$1")
	for _, m := range secret.Find(text) {
		if value := text[m.Start:m.End]; m.HasFormat() || literal(value) && Word(value) == Mask {
			found = append(found, value)
		}
	}
	found = append(found, otherToken.FindAllString(text, -1)...)
	for _, m := range urlPassword.FindAllStringSubmatch(text, -1) {
		if literal(m[1] + m[2]) {
			found = append(found, m[1]+m[2])
		}
	}
	for _, m := range keyInURL.FindAllStringSubmatch(text, -1) {
		if key := m[1] + m[2]; Word(key) == Mask && literal(key) && !uuid.MatchString(m[2]) && !accountName.MatchString(key) {
			found = append(found, key)
		}
	}
	for _, s := range settingsIn(text) {
		if namedSecret(s.Name, s.Value) {
			found = append(found, scheme.ReplaceAllString(s.Value, ""))
		}
	}
	return found
}

// accountName matches a database's user that is named after a project, or an email address.
var accountName = regexp.MustCompile(`^[a-z_]+\.[a-z0-9]+$|%40`)

// settingsIn returns the options inside a longer text, and the values that are labelled as secrets.
func settingsIn(text string) (all []Setting) {
	for _, m := range optionInLine.FindAllStringSubmatch(text, -1) {
		all = append(all, Setting{m[1], m[2]})
	}
	text = location.ReplaceAllString(quote.ReplaceAllString(text, `"`), " ")
	for _, at := range label.FindAllStringSubmatchIndex(text, -1) {
		name := text[at[4]:at[5]]
		if at[2] != at[3] || !secretName.MatchString(name) { // after a slash, it is an image and its tag
			continue
		} else if m := labelled.FindStringSubmatch(text[at[1]:min(len(text), at[1]+4096)]); m != nil {
			all = append(all, Setting{name, m[1] + m[2]})
		}
	}
	return all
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
	for _, m := range urlPassword.FindAllStringSubmatch(value, -1) {
		decoded, _ := url.PathUnescape(m[1] + m[2]) // empty if it cannot be
		parts = append(parts, m[1]+m[2], decoded)
	}
	if _, rest, joined := strings.Cut(value, "="); joined {
		parts = append(parts, rest)
	}
	for _, s := range settingsIn(value) {
		if secretName.MatchString(s.Name) {
			parts = append(parts, scheme.ReplaceAllString(s.Value, ""))
		}
	}
	for piece := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune("/\\?&=:;,\"{} \r\n", r) }) {
		if Word(piece) == Mask {
			parts = append(parts, piece)
		}
	}
	return parts
}
