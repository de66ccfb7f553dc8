package db

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// CheckLocation refuses the names that mean a temporary database, or a URI, to SQLite. Here they would name files.
func CheckLocation(location string) error {
	switch name := strings.ToLower(strings.TrimSpace(location)); {
	case name == "":
		return errors.New("the database's name is empty; give a file's path or a postgres:// URL")
	case strings.Contains(name, "://") && !strings.HasPrefix(name, "file:") && !strings.HasPrefix(name, "sqlite"):
		return nil
	case strings.HasPrefix(name, ":memory"), strings.Contains(name, "::memory:"), strings.HasSuffix(name, "//:memory:"),
		strings.Contains(name, "mode=memory"), strings.Contains(name, "vfs=memdb"):
		return errors.New("a database cannot be kept in memory, since Toolward's processes share it; name a file in a temporary folder")
	case strings.HasPrefix(name, "file:"), strings.HasPrefix(name, "sqlite:"), strings.HasPrefix(name, "sqlite3:"),
		!IsURL(name) && strings.Contains(name, "?") && strings.Contains(name[strings.LastIndex(name, "?"):], "=") && !strings.HasPrefix(name, `\\?\`):
		return errors.New("a database is named by its file's path, with no scheme or options, or by a postgres:// URL")
	}
	return nil
}

// keywords matches a connection string in PostgreSQL's other form, such as "host=db dbname=toolward".
var keywords = regexp.MustCompile(`(^|\s)(host|hostaddr|port|dbname|user|service|sslmode)\s*=`)

// IsURL reports whether a location is meant for a server, however badly it is written, rather than as a file's path.
func IsURL(location string) bool {
	lower := strings.ToLower(strings.TrimSpace(location))
	return strings.Contains(lower, "://") || strings.Contains(lower, "password=") || keywords.MatchString(lower) ||
		strings.HasPrefix(lower, "postgres:") || strings.HasPrefix(lower, "postgresql:")
}

// ParseURL parses the URL of a server, which must have one of the schemes.
// Its errors quote nothing, since any part of a mistyped URL may be the password.
func ParseURL(text string, schemes ...string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	scheme, rest, _ := strings.Cut(text, "://")
	if !slices.Contains(schemes, strings.ToLower(scheme)) {
		return nil, errors.New("want a URL that starts with " + schemes[0] + "://")
	}
	u, err := url.Parse(text)
	// An @ after the host ends a password that was cut short, and whose pieces would pass for host, port and path.
	if end := strings.IndexAny(rest, "/?#"); err != nil || end >= 0 && strings.Contains(rest[end:], "@") || strings.Contains(rest, "#") {
		return nil, errors.New("the URL is malformed; in a name or password, write @ as %40, / as %2F, ? as %3F, # as %23 and % as %25")
	}
	return u, nil
}

// Describe names the server of a URL from [ParseURL], without its credentials and options.
func Describe(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }
