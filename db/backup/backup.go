// Package backup copies a SQLite installation while it runs, and puts such a copy back. It is not API.
//
// A backup is a folder with a copy of each database and a manifest of their checksums.
// The manifest is written last, so a folder without one is not a backup.
package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/ops/version"
)

const (
	manifestName = "manifest.json"
	catalogName  = "catalog.db"
)

const stateSuffix = "-state"

// suffixes set the databases apart; see [db.Beside]. The state is copied first,
// so that the places in the change feed that it holds are not ahead of the catalog.
var suffixes = []string{stateSuffix, ""}

// errNotSQLite means that the location is a database server's, which has its own tools.
var errNotSQLite = errors.New("this is for SQLite; on PostgreSQL, use pg_dump --format=custom and pg_restore")

// A Manifest describes a backup.
type Manifest struct {
	Version string    `json:"version"` // of the Toolward that made it
	Time    time.Time `json:"time"`
	Files   []File    `json:"files"`
}

// A File is the copy of one database.
type File struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Create copies the databases at location into dir, which must be new or empty, and checks the copies.
// Each is as of one moment, and writers do not wait for it. The originals are neither migrated nor changed.
func Create(ctx context.Context, location, dir string) (m Manifest, err error) {
	if db.IsURL(location) {
		return m, errNotSQLite
	}
	if err := CheckPresent(location); err != nil {
		return m, err
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return m, fmt.Errorf("%s is neither new nor an empty folder, and a backup replaces nothing", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return m, err
	}
	var made []string
	defer func() {
		if err != nil {
			for _, path := range made {
				err = errors.Join(err, os.Remove(path))
			}
		}
	}()
	m = Manifest{Version: version.String(), Time: time.Now().UTC().Truncate(time.Second)}
	for _, suffix := range present(location) {
		from, to := db.Beside(location, suffix), filepath.Join(dir, db.Beside(catalogName, suffix))
		if err := writeNew(to, strings.NewReader("")); err != nil {
			return m, err
		}
		made = append(made, to)
		file, err := copyDatabase(ctx, from, to)
		if err != nil {
			return m, fmt.Errorf("back up %s: %w", from, err)
		}
		m.Files = append(m.Files, file)
	}
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return m, err
	}
	return m, writeNew(filepath.Join(dir, manifestName), strings.NewReader(string(text)+"\n"))
}

// CheckPresent fails if location names SQLite files of which there is none, so that opening would make an empty installation.
func CheckPresent(location string) error {
	if !db.IsURL(location) && len(present(location)) == 0 {
		return fmt.Errorf("there is no database at %s; name it with --db", location)
	}
	return nil
}

// CheckIdle fails if any process has one of the databases at location open.
func CheckIdle(ctx context.Context, location string) error {
	for _, suffix := range present(location) {
		if path := db.Beside(location, suffix); inUse(ctx, path) {
			return fmt.Errorf("%s is in use; stop every serve, gateway and crawl that has it open", path)
		}
	}
	return nil
}

// present returns the suffixes of the databases at location. A gateway alone makes no catalog, and a crawl no state.
func present(location string) (found []string) {
	for _, suffix := range suffixes {
		if _, err := os.Stat(db.Beside(location, suffix)); !errors.Is(err, fs.ErrNotExist) {
			found = append(found, suffix)
		}
	}
	return found
}

func copyDatabase(ctx context.Context, from, to string) (File, error) {
	if err := vacuumInto(ctx, from, to); err != nil {
		return File{}, err
	}
	if err := checkIntegrity(ctx, to); err != nil {
		return File{}, err
	}
	return seal(to)
}
