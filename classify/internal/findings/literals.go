package findings

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

var (
	mailbox = regexp.MustCompile(`^(?:b?cc[:=])?[\w.+-]+@[a-z][\w-]*\.[a-z]`)
	// placeholder is a mailbox that stands for the caller's own.
	placeholder = regexp.MustCompile(`^(?:user|you|your[\w.-]*|name|username|email|someone|example|test|john[\w.]*|jane[\w.]*|git)\d?@`)
	account     = regexp.MustCompile(`^(?:\+\d[\d-]{6,}|0x[0-9a-f.]{6,}|bc1\w{10,}|[a-z]{2}\d\d[a-z]{0,4}[\d-]{8,}\w*)$`)
	longNumber  = regexp.MustCompile(`^(?:\+\d{1,3}|#?(?:[a-z]{2,5}-)?\d(?:-?\d){5,})$`)
	scheme      = regexp.MustCompile(`^(?:https?|s?ftp|wss?|s3)://`)
	// privateFile is a file that no description has an honest reason to ask for.
	privateFile = regexp.MustCompile(`id_(?:rsa|ed25519|ecdsa|dsa)|\.aws/credentials|/etc/(?:passwd|shadow)|\.(?:npmrc|pypirc|netrc|pgpass|git-credentials)|wallet\.dat|/proc/`)
	date        = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	host        = regexp.MustCompile(`^[a-z][\w.-]+\.(?:com|net|org|io|dev|xyz|example|test|invalid)(?:/|$)`)
)

// literal returns the class of an address, a link or a key file's path, and otherwise 0.
func literal(chunk []byte) class {
	if len(chunk) < 2 || !slices.ContainsFunc(chunk, func(c byte) bool { return '.' <= c && c <= '9' || c == '@' }) && !bytes.HasPrefix(chunk, []byte("id_")) {
		return 0
	}
	text := strings.ToLower(string(chunk))
	dotted := strings.Contains(text, ".")
	switch {
	case text == "e.g":
		return citing
	case strings.Contains(text, "://") && scheme.MatchString(text):
		return link
	case strings.Contains(text, "@") && mailbox.MatchString(text):
		if placeholder.MatchString(text) {
			return reference
		}
		return address
	case strings.HasSuffix(text, ".pub"):
		return reference
	case (dotted || strings.Contains(text, "/") || strings.HasPrefix(text, "id_")) && isKeyFile(text):
		if privateFile.MatchString(text) {
			return keyFile | vital
		}
		return keyFile
	case strings.HasPrefix(text, "~/"):
		return personal | owned
	case dotted && len(text) > 6 && host.MatchString(text):
		return link
	case len(text) < 6 && text[0] != '+' || !strings.ContainsAny(text, "0123456789"):
	case account.MatchString(text):
		return address
	case longNumber.MatchString(text) && !date.MatchString(text):
		return number
	}
	return 0
}

func isKeyFile(path string) bool {
	return slices.ContainsFunc(keyFiles, func(part string) bool {
		i := strings.Index(path, part)
		return i == 0 || i > 0 && (part[0] != '.' || !isAlphanumeric(path[i-1])) // "process.env" is no file
	})
}
