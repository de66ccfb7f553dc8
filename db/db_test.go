package db

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/sync/errgroup"

	"github.com/toolward/toolward/internal/testenv/dbtest"
)

func schemaOf(statements ...string) Schema {
	files := fstest.MapFS{}
	for i, s := range statements {
		files["migrations/0000"+string(rune('1'+i))+"_step.sql"] = &fstest.MapFile{Data: []byte(s)}
	}
	return Schema{Name: "test", Migrations: files}
}

const notes = "CREATE TABLE notes (a TEXT, b TEXT); INSERT INTO notes VALUES ('x', 'y');"

func TestOpenersMigrateOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd name?#%", "catalog.db")
	if location := dbtest.Location(t); IsURL(location) {
		path = location
	}
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			d, err := Open(t.Context(), path, schemaOf(notes))
			if err != nil {
				return err
			}
			defer d.Close()
			var n int
			// The placeholders are out of order on purpose.
			if err := d.QueryRow(t.Context(), "SELECT count(*) FROM notes WHERE b = $2 AND a = $1", "x", "y").Scan(&n); err != nil || n != 1 {
				t.Errorf("%d rows, %v; want 1", n, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestNewerDatabaseIsRefused(t *testing.T) {
	path := dbtest.Location(t)
	d, err := Open(t.Context(), path, schemaOf(notes, "CREATE TABLE later (a TEXT)"))
	if err != nil {
		t.Fatal(err)
	}
	d.Close()
	if _, err := Open(t.Context(), path, schemaOf(notes)); err == nil || !strings.Contains(err.Error(), "newer Toolward") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestOtherFileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	text := strings.Repeat("not a database\n", 100)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), path, schemaOf(notes)); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v, want an error that names the file", err)
	}
	if after, _ := os.ReadFile(path); string(after) != text {
		t.Error("the file was changed")
	}
}

func TestFailedWriteRollsBack(t *testing.T) {
	d, err := Open(t.Context(), dbtest.Location(t), schemaOf(notes))
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	err = d.Write(t.Context(), func(tx *Tx) error {
		if _, err := tx.Exec(t.Context(), "DELETE FROM notes"); err != nil {
			return err
		}
		return tx.QueryRow(t.Context(), "SELECT a FROM notes").Scan(new(string))
	})
	if !errors.Is(err, ErrNotFound) {
		t.Fatalf("got %v, want ErrNotFound", err)
	}
	if left, err := Collect(t.Context(), d, Column[string], "SELECT a FROM notes"); err != nil || len(left) != 1 {
		t.Errorf("left %q, %v; want the one row", left, err)
	}
}
