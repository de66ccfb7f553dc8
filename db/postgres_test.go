package db

import (
	"crypto/rand"
	"fmt"
	"net"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/toolward/toolward/internal/testenv/dbtest"
)

func openTest(t *testing.T, location string, statements ...string) *DB {
	t.Helper()
	d, err := Open(t.Context(), location, schemaOf(statements...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Close() })
	return d
}

func TestPasswordIsInNoMessage(t *testing.T) {
	t.Chdir(t.TempDir())
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	for _, form := range []string{
		"postgres://me:hunter2@HOST:PORT/db", "POSTGRESQL://me:hunter2@HOST:PORT/db", " postgres://me:hunter2@HOST:PORT/db\n",
		"postgres://me@HOST:PORT/db?password=hunter2", "postgres://me:x@hunter2@HOST:PORT/db",
		"postgres://HOST:PORT/hunter2@HOST/db", "postgres://HOST:PORT?hunter2@HOST/db", "postgres://HOST:PORT#hunter2@HOST/db",
		"postgres://me:hunter2%@HOST:PORT/db", "postgres://me:hunter2/x@HOST:PORT/db", "postgres://me:hunter2",
		"postgres://me:hunter2@HOST:PORT/db?sslmode=perhaps", "postgres://me:hunter2@HOST:PORT/db?pool_max_conns=1",
		"postgres:/me:hunter2@HOST:PORT/db", "mysql://me:hunter2@HOST:PORT/db", "host=HOST port=PORT password=hunter2",
	} {
		_, err := Open(t.Context(), strings.NewReplacer("HOST", host, "PORT", port).Replace(form), schemaOf(notes))
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want an error without the password", form, err)
		}
	}
}

// TestIDsAreCommittedInOrder is what the change feed's cursor rests on.
func TestIDsAreCommittedInOrder(t *testing.T) {
	const writers, each = 4, 50
	location, events := dbtest.Location(t), "CREATE TABLE events (id INTEGER PRIMARY KEY, note TEXT)"
	reader := openTest(t, location, events)
	var group errgroup.Group
	for w := range writers {
		d := openTest(t, location, events)
		group.Go(func() (err error) {
			for i := 0; i < each && err == nil; i++ {
				err = d.Write(t.Context(), func(tx *Tx) error {
					_, err := tx.Exec(t.Context(), "INSERT INTO events (note) VALUES ('x')")
					for late := 0; late < 10*w && err == nil; late++ {
						_, err = tx.Exec(t.Context(), "SELECT 1")
					}
					return err
				})
			}
			return err
		})
	}
	ended := make(chan error, 1)
	go func() { ended <- group.Wait() }()
	seen := []int64{0}
	for last := false; !last; {
		last = len(ended) > 0
		ids, err := Collect(t.Context(), reader, Column[int64], "SELECT id FROM events WHERE id > $1 ORDER BY id", seen[len(seen)-1])
		if err != nil {
			t.Fatal(err)
		}
		seen = append(seen, ids...)
	}
	if err := <-ended; err != nil || len(seen)-1 != writers*each {
		t.Errorf("the reader saw %d of %d rows; %v", len(seen)-1, writers*each, err)
	}
}

func TestAnyKeyCanBeIndexedAndLookedUp(t *testing.T) {
	d := openTest(t, dbtest.Location(t), "CREATE TABLE keys (a TEXT, b TEXT, c TEXT, PRIMARY KEY (a, b, c)) WITHOUT ROWID")
	var long strings.Builder
	for range 1000 {
		long.WriteString(rand.Text() + "é")
	}
	for _, key := range []string{long.String() + "1", long.String() + "2", "\x00\xff"} {
		if _, err := d.Exec(t.Context(), "INSERT INTO keys VALUES ($1, $2, $3)", Key(key), Key("b"+key), Key("c"+key)); err != nil {
			t.Error(err)
		}
	}
	if found, err := Collect(t.Context(), d, Column[string], "SELECT a FROM keys WHERE a = $1", "no\x00\xff"); err != nil || found != nil {
		t.Errorf("got %q, %v; want nothing", found, err)
	}
}

const copied = `CREATE TABLE parents (id INTEGER PRIMARY KEY, name TEXT, shown BOOLEAN NOT NULL, heir BIGINT REFERENCES parents (id));
	CREATE TABLE children (parent BIGINT NOT NULL REFERENCES parents (id), hashes BLOB)`

func sourceOfCopy(t *testing.T, location string) *DB {
	d := openTest(t, location, copied)
	if _, err := d.Exec(t.Context(), `INSERT INTO parents VALUES (1, 'é\', TRUE, 7), (7, NULL, FALSE, NULL); INSERT INTO children VALUES (7, x'00ff5c')`); err != nil {
		t.Fatal(err)
	}
	return d
}

func TestCopy(t *testing.T) {
	to, from := openTest(t, dbtest.Postgres(t), copied), sourceOfCopy(t, dbtest.SQLite(t))
	var report string
	if err := to.Copy(t.Context(), func(table string, rows int64) { report += fmt.Sprint(table, rows) }, from); err != nil || report != "parents2children1" {
		t.Fatalf("copied %s; %v", report, err)
	}
	if hashes, err := Column[[]byte](to.QueryRow(t.Context(), "SELECT hashes FROM children")); err != nil || string(hashes) != "\x00\xff\\" {
		t.Errorf("binary data came as %q, %v", hashes, err)
	}
	if id, err := Column[int](to.QueryRow(t.Context(), "INSERT INTO parents (shown) VALUES (TRUE) RETURNING id")); err != nil || id != 8 {
		t.Errorf("the next id is %d, %v; want 8", id, err)
	}
	if err := to.Copy(t.Context(), func(string, int64) {}, from); err == nil || !strings.Contains(err.Error(), "already has rows") {
		t.Errorf("a second copy: %v", err)
	}
}

func TestCopyThatDiffersStoresNothing(t *testing.T) {
	for want, c := range map[string]struct{ inDestination, inSource string }{
		"differ":         {inDestination: spoilChildren},
		"source changed": {inSource: "UPDATE parents SET name = 'late'"},
	} {
		destination, source := dbtest.Postgres(t), dbtest.SQLite(t)
		to, from, other := openTest(t, destination, copied), sourceOfCopy(t, source), openTest(t, source, copied)
		dbtest.Exec(t, destination, c.inDestination)
		err := to.Copy(t.Context(), func(string, int64) {
			if _, err := other.Exec(t.Context(), c.inSource); err != nil {
				t.Error(err)
			}
		}, from)
		if left, _ := Collect(t.Context(), to, Column[int], "SELECT id FROM parents"); err == nil || !strings.Contains(err.Error(), want) || left != nil {
			t.Errorf("got %v, and rows %v; want %q, and none", err, left, want)
		}
	}
}

const spoilChildren = `CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.parent := 1; RETURN NEW; END';
	CREATE TRIGGER spoil BEFORE INSERT ON children FOR EACH ROW EXECUTE FUNCTION spoil()`
