package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/adrg/xdg"
	"github.com/rogpeppe/go-internal/lockedfile"
)

// DefaultLocation is the catalog's place in the user's data directory.
func DefaultLocation() string { return filepath.Join(xdg.DataHome, "toolward", "catalog.db") }

// Open opens the schema's database at location, the value of --db, creating and migrating it as needed.
func Open(ctx context.Context, location string, schema Schema) (*DB, error) {
	if err := CheckLocation(location); err != nil {
		return nil, err
	} else if IsURL(location) {
		return openPostgres(ctx, location, schema)
	}
	path := Beside(location, schema.FileSuffix)
	d, err := openSQLite(ctx, path, schema)
	if err != nil {
		return nil, fmt.Errorf("open database %s: %w", path, err)
	}
	return d, nil
}

// Beside returns the path of a file that belongs with the catalog at location:
// beside "catalog.db", the suffix "-state" gives "catalog-state.db".
func Beside(location, suffix string) string {
	ext := filepath.Ext(location)
	return strings.TrimSuffix(location, ext) + suffix + ext
}

func openSQLite(ctx context.Context, path string, schema Schema) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	// Processes that start together take turns to switch to WAL and to migrate.
	unlock, err := lockedfile.MutexAt(path + ".lock").Lock()
	if err != nil {
		return nil, err
	}
	defer unlock()

	writer := sql.OpenDB(writerConnector{dsn(path, schema, "_journal_mode=WAL&_synchronous=NORMAL&_txlock=immediate&_foreign_keys=on")})
	writer.SetMaxOpenConns(1)
	reader, err := sql.Open("sqlite3", dsn(path, schema, "_query_only=on"))
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	reader.SetMaxIdleConns(2 * runtime.GOMAXPROCS(0))
	d := &DB{reader: reader, writer: writer}
	if err := d.migrate(ctx, schema); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// createPrivate makes sure that the file exists. A new one is readable by its owner alone.
func createPrivate(path string) error {
	// An existing file is not opened here: closing it would drop the locks that SQLite holds in this process.
	if info, err := os.Stat(path); err == nil {
		if info.IsDir() {
			return errors.New("it is a folder; name a file in it")
		}
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

func dsn(path string, schema Schema, options string) string {
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/") // a Windows path starts with its drive
	options = fmt.Sprintf("_busy_timeout=%d&_stmt_cache_size=256&%s", schema.lockTimeout().Milliseconds(), options)
	return (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String()
}
