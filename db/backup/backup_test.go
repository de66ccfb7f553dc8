package backup

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/toolward/toolward/db"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open opens a ledger whose amounts add up to zero after every transaction.
func open(ctx context.Context, location, suffix string) (*db.DB, error) {
	return db.Open(ctx, location, db.Schema{Name: "test", FileSuffix: suffix, Migrations: fstest.MapFS{
		"migrations/00001_a.sql": {Data: []byte("CREATE TABLE entries (amount BIGINT)")},
	}})
}

func openBoth(ctx context.Context, location string) error {
	for _, suffix := range suffixes {
		d, err := open(ctx, location, suffix)
		if err != nil {
			return err
		}
		d.Close()
	}
	return nil
}

func transfer(ctx context.Context, d *db.DB) error {
	return d.Write(ctx, func(tx *db.Tx) error {
		_, first := tx.Exec(ctx, "INSERT INTO entries VALUES (5)")
		_, second := tx.Exec(ctx, "INSERT INTO entries VALUES (-5)")
		return errors.Join(first, second)
	})
}

func install(t *testing.T, suffix string, transfers int) (string, *db.DB) {
	location := filepath.Join(t.TempDir(), "my data #1?", "site.sqlite")
	if filepath.Separator == '\\' {
		location = strings.ReplaceAll(location, "?", "")
	}
	d, err := open(t.Context(), location, suffix)
	check(t, err)
	t.Cleanup(func() { d.Close() })
	for range transfers {
		check(t, transfer(t.Context(), d))
	}
	return location, d
}

func transfersAt(t *testing.T, location, suffix string) int {
	t.Helper()
	d, err := open(t.Context(), location, suffix)
	check(t, err)
	defer d.Close()
	var rows, sum int
	check(t, d.QueryRow(t.Context(), "SELECT count(*), coalesce(sum(amount), 0) FROM entries").Scan(&rows, &sum))
	if sum != 0 {
		t.Errorf("%s holds half a transaction", location)
	}
	return rows / 2
}

func TestBackupOfABusyDatabase(t *testing.T) {
	location, d := install(t, "-state", 100)
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		for ctx.Err() == nil {
			if err := transfer(t.Context(), d); err != nil {
				t.Errorf("a write during the backup: %v", err)
			}
		}
	})
	r := Restore{From: filepath.Join(t.TempDir(), "a", "b"), Location: filepath.Join(t.TempDir(), "new", "other.db"), Open: openBoth}
	_, err := Create(ctx, location, r.From)
	stop()
	writer.Wait()
	check(t, err)
	_, former, err := r.Run(t.Context())
	check(t, err)
	if n := transfersAt(t, r.Location, "-state"); n < 100 || former != "" {
		t.Errorf("restored %d transfers, replacing %q; want at least 100, and nothing", n, former)
	}
	if _, err := Create(t.Context(), location, r.From); err == nil {
		t.Error("a backup replaced another")
	}
}

func TestReplacing(t *testing.T) {
	source, _ := install(t, "", 3)
	location, d := install(t, "", 7)
	r := Restore{From: t.TempDir(), Location: location, Open: openBoth}
	_, err := Create(t.Context(), source, r.From)
	check(t, err)
	if _, _, err := r.Run(t.Context()); !errors.Is(err, ErrExists) {
		t.Errorf("without Replace: %v", err)
	}
	r.Replace = true
	if _, _, err := r.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("while the database is open: %v", err)
	}
	check(t, d.Close())
	_, former, err := r.Run(t.Context())
	check(t, err)
	if now, before := transfersAt(t, location, ""), transfersAt(t, filepath.Join(former, "site.sqlite"), ""); now != 3 || before != 7 {
		t.Errorf("%d transfers are restored and %d set aside, want 3 and 7", now, before)
	}

	check(t, os.WriteFile(location, []byte(strings.Repeat("ruined", 1000)), 0o600))
	failed := t.TempDir()
	if _, err := Create(t.Context(), location, failed); err == nil {
		t.Error("a ruined database was backed up")
	} else if left, _ := os.ReadDir(failed); len(left) > 0 {
		t.Errorf("a failed backup left %v", left)
	}
	_, _, err = r.Run(t.Context())
	if check(t, err); transfersAt(t, location, "") != 3 {
		t.Error("a ruined database was not replaced")
	}
}

func TestBadBackupChangesNothing(t *testing.T) {
	source, _ := install(t, "", 3)
	location, d := install(t, "", 7)
	check(t, d.Close())
	write := func(name, text string) func(*Restore) error {
		return func(r *Restore) error { return os.WriteFile(filepath.Join(r.From, name), []byte(text), 0o600) }
	}
	for want, spoil := range map[string]func(*Restore) error{
		"checksum":          func(r *Restore) error { return os.Truncate(filepath.Join(r.From, catalogName), 4096) },
		"finished backup":   func(r *Restore) error { return os.Remove(filepath.Join(r.From, manifestName)) },
		catalogName:         func(r *Restore) error { return os.Remove(filepath.Join(r.From, catalogName)) },
		"lists no database": write(manifestName, "\ufeff{}"),
		"not a file that":   write(manifestName, `{"files":[{"name":"../catalog.db"}]}`),
		"too new": func(r *Restore) error {
			r.Open = func(context.Context, string) error { return errors.New("too new") }
			return nil
		},
	} {
		r := Restore{From: t.TempDir(), Location: location, Replace: true, Open: openBoth}
		_, err := Create(t.Context(), source, r.From)
		check(t, errors.Join(err, spoil(&r)))
		if _, _, err := r.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
		if n := transfersAt(t, location, ""); n != 7 {
			t.Errorf("%s: %d transfers are left of 7", want, n)
		}
	}
}
