// Package dbtest gives tests a database of their own: on SQLite, or on the servers that the environment names.
// So one suite is the contract of every store.
package dbtest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// The variables that hold the URLs of servers to test on.
const (
	PostgresVariable = "TOOLWARD_TEST_POSTGRES"
	RedisVariable    = "TOOLWARD_TEST_REDIS"
)

// Location returns an empty database, as a value for --db: on PostgreSQL if the environment names a server.
func Location(tb testing.TB) string {
	tb.Helper()
	if os.Getenv(PostgresVariable) != "" {
		return Postgres(tb)
	}
	return SQLite(tb)
}

// SQLite returns the path of a database that does not exist yet.
func SQLite(tb testing.TB) string { return filepath.Join(tb.TempDir(), "catalog.db") }

// Postgres returns the URL of an empty schema, which is dropped when the test ends. With no server, it skips the test.
func Postgres(tb testing.TB) string {
	tb.Helper()
	server, schema := named(tb, PostgresVariable), "test_"+strings.ToLower(rand.Text())
	Exec(tb, server, "CREATE SCHEMA "+schema)
	tb.Cleanup(func() { Exec(tb, server, "DROP SCHEMA "+schema+" CASCADE") })
	return withOption(tb, server, "search_path", schema)
}

// Redis returns a value for --counters whose keys no other test shares. With no server, it skips the test.
func Redis(tb testing.TB) string {
	tb.Helper()
	return withOption(tb, named(tb, RedisVariable), "prefix", "test-"+rand.Text())
}

// Exec runs statements on PostgreSQL.
func Exec(tb testing.TB, location, statements string) {
	tb.Helper()
	ctx := context.WithoutCancel(tb.Context())
	conn, err := pgx.Connect(ctx, location)
	check(tb, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statements)
	check(tb, err)
}

func named(tb testing.TB, variable string) string {
	tb.Helper()
	server := os.Getenv(variable)
	if server == "" {
		tb.Skipf("%s names no server; make test-stores starts one", variable)
	}
	return server
}

func withOption(tb testing.TB, server, name, value string) string {
	tb.Helper()
	u, err := url.Parse(server)
	check(tb, err)
	options := u.Query()
	options.Set(name, value)
	u.RawQuery = options.Encode()
	return u.String()
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
