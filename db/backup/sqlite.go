package backup

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
)

// withFile runs f on a SQLite file as it is, which db.Open would create and migrate.
func withFile(path, options string, f func(*sql.DB) error) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=rw&" + options}
	d, err := sql.Open("sqlite3", uri.String())
	if err != nil {
		return err
	}
	return errors.Join(f(d), d.Close())
}

func vacuumInto(ctx context.Context, from, to string) error {
	to, err := filepath.Abs(to)
	if err != nil {
		return err
	}
	return withFile(from, "_busy_timeout=30000", func(d *sql.DB) error {
		_, err := d.ExecContext(ctx, "VACUUM INTO ?", to)
		return err
	})
}

func checkIntegrity(ctx context.Context, path string) error {
	return withFile(path, "", func(d *sql.DB) error {
		var verdict string
		if err := d.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&verdict); err != nil {
			return err
		} else if verdict != "ok" {
			return fmt.Errorf("the database is damaged: %s", verdict)
		}
		return nil
	})
}

// inUse reports whether another connection has the database open. Each holds a shared lock for as long
// as it does, even while idle. A database too damaged to open is not in use.
func inUse(ctx context.Context, path string) bool {
	err := withFile(path, "_busy_timeout=0&_locking_mode=EXCLUSIVE", func(d *sql.DB) error {
		_, err := d.ExecContext(ctx, "BEGIN EXCLUSIVE; COMMIT")
		return err
	})
	// The driver's error type is missing from a build without cgo.
	return err != nil && strings.Contains(err.Error(), "database is locked")
}
