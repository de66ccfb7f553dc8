package team

import (
	"cmp"
	"fmt"
	"net/mail"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/text/plain"
)

// An InputError says what is wrong with something that a person entered.
type InputError struct {
	Field   string // empty if no one field is at fault
	Message string // whole sentences
}

func (e *InputError) Error() string { return e.Message }

// Invalid returns an [*InputError].
func Invalid(field, format string, args ...any) error {
	return &InputError{field, fmt.Sprintf(format, args...)}
}

// InvalidBecause returns an [*InputError] with the words of err.
func InvalidBecause(field string, err error) error { return &InputError{field, Sentence(err.Error())} }

// Sentence gives the text of an error a capital and a full stop.
func Sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if !strings.HasSuffix(text, ".") && !strings.HasSuffix(text, "?") {
		text += "."
	}
	return strings.ToUpper(string(first)) + text[size:]
}

const maxHandle = 48

var (
	handle    = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`)
	notHandle = regexp.MustCompile(`[^a-z0-9]+`)
)

// ParseHandle reads the name of a server, policy or grant, which also stands in addresses.
// Capitals become small letters, and spaces hyphens.
func ParseHandle(field, text string) (string, error) {
	name := strings.ToLower(strings.Join(strings.Fields(text), "-"))
	if !handle.MatchString(name) || len(name) > maxHandle {
		return "", Invalid(field, "Give a name of up to %d letters, digits, dots and hyphens that starts with a letter or a digit.", maxHandle)
	}
	return name, nil
}

// Slug makes a handle of any text. It is empty if the text has no Latin letter or digit.
func Slug(text string) string {
	slug := strings.Trim(notHandle.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return strings.TrimRight(slug[:min(len(slug), maxHandle-8)], "-")
}

// ParseName reads the name of a person, an organization or a token.
func ParseName(field, text string) (string, error) {
	name := strings.Join(strings.Fields(text), " ")
	if name == "" || utf8.RuneCountInString(name) > 100 || !utf8.ValidString(name) {
		return "", Invalid(field, "Give a name of up to 100 characters.")
	}
	if strings.ContainsFunc(name, isControl) {
		return "", Invalid(field, "Leave control characters out of the name: %s.", plain.Line(name))
	}
	return name, nil
}

// isControl reports whether r acts on a display. The joiners that some scripts and emoji need do not.
func isControl(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }

// ParseEmail reads an address, and returns it in lower case.
func ParseEmail(text string) (string, error) {
	email := strings.ToLower(strings.TrimSpace(text))
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email || len(email) > 254 || strings.ContainsFunc(email, plain.Invisible) {
		return "", Invalid("email", "Give an email address, such as name@example.com.")
	}
	return email, nil
}

// ParseExpiry reads when a token is to stop working: "never", days such as "90d", a date or a time.
// The empty text is 90 days.
func ParseExpiry(text string, now time.Time) (time.Time, error) {
	expires, err := licence.ParseExpiry(cmp.Or(strings.TrimSpace(text), "90d"), now)
	if err != nil {
		return expires, InvalidBecause("expires", err)
	}
	return expires, nil
}
