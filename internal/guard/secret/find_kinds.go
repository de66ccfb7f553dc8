package secret

import "strings"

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
		case "pass", "pwd":
			if variable && rest == "" {
				kind = aPassword
			}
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
