package db

import (
	"errors"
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
