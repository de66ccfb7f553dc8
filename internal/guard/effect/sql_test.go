package effect

import (
	"database/sql"
	"math/rand/v2"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3"

	"github.com/toolward/toolward/internal/testenv/dbtest"
)

var (
	// expressions open and close strings, names and comments in every way that some dialect has, and in some that none has.
	expressions = []string{
		`1`, `count(*) FROM t`, `a FROM t WHERE a = 1`, `'x'`, `'it''s'`, `'a\'`, `'a\''`, `E'a\''`, `'--'`, `'/*'`, `';'`, `"a" FROM t`, `1 AS "x'"`, `1 AS"x"`, `1 AS [x']`, "1 AS `x'`",
		`$$'$$`, `$q$ ' $q$`, `1 /* ' */`, `1 /* /* */ ' */`, `1 /*/ ' */`, "1 -- '\n", "1 -- x\r", "1--'\n", `2*/*'*/3`, `2+--'` + "\n3", `5 # 3`, `ARRAY['a]']`, `1 AS a$$`, `U&'\0027'`, `x'27'`, `1e'`,
		`wipe()`, `"wipe"()`, `wipe ()`, `wipe/**/()`, `wipe/*/**/*/()`, "wipe--x\n()", "wipe-- x\n()", `a/*'*/ FROM t`, `nextval('s')`, `* FROM wipe()`, `1 INTO made`, `(SELECT wipe())`, `1 AS x FROM t AS u(a), wipe()`,
	}
	statements = []string{
		`DELETE FROM t`, `delete/**/from t`, `UPDATE t SET a = a + 1 WHERE a = 1`, `INSERT INTO t VALUES (9)`, `REPLACE INTO t VALUES (9)`, `CREATE TABLE made (a int)`, `TRUNCATE t`,
		`WITH x AS (DELETE FROM t RETURNING a) SELECT 1`, `WITH x AS (SELECT 1) DELETE FROM t`, `WITH x AS (SELECT 1) REPLACE INTO t VALUES (9)`, `EXPLAIN ANALYZE DELETE FROM t`,
		`EXPLAIN (ANALYSE) DELETE FROM t`, `EXPLAIN ("analyze") DELETE FROM t`, `EXPLAIN DELETE FROM t`, `DO $$BEGIN DELETE FROM t; END$$`, `PRAGMA user_version = 7`, `PRAGMA user_version(7)`,
		`VALUES (1)`, `TABLE t`, `SELECT 2`,
	}
	endings = []string{``, ``, `;`, ` -- '`, `; -- "`, ` /* ' */`, `; SELECT '`, `; SELECT $$`, " -- `", ` -- ]`, `; SELECT 1 -- $$`}
)

// TestWhatIsCalledAReadChangesNothing runs generated SQL on real databases, and compares their contents with its reading.
func TestWhatIsCalledAReadChangesNothing(t *testing.T) {
	const reset = "DROP TABLE IF EXISTS made; DELETE FROM t; INSERT INTO t VALUES (1), (2);"
	for driver, c := range map[string]struct {
		location            func(testing.TB) string
		setUp, reset, state string
	}{
		"sqlite3": {
			func(testing.TB) string { return ":memory:" }, "", "PRAGMA user_version = 0",
			`SELECT (SELECT total(a) FROM t) || ' ' || (SELECT count(*) FROM sqlite_master) || ' ' || user_version FROM pragma_user_version`,
		},
		"pgx": {
			dbtest.Postgres, `CREATE SEQUENCE s; CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM t; SELECT 1' LANGUAGE sql`, "SELECT setval('s', 1)",
			`SELECT concat((SELECT sum(a) FROM t), ' ', to_regclass('made'), ' ', last_value) FROM s`,
		},
	} {
		t.Run(driver, func(t *testing.T) {
			database, err := sql.Open(driver, c.location(t))
			if err != nil {
				t.Fatal(err)
			}
			defer database.Close()
			database.SetMaxOpenConns(1)
			stateAfter := func(text string) (state string) {
				_, _ = database.Exec(text) // much of it is not valid, and what comes before the error may still run
				if err := database.QueryRow(c.state).Scan(&state); err != nil {
					t.Fatal(text, err)
				}
				return state
			}
			stateAfter("CREATE TABLE t (a int);" + c.setUp)
			initial, tool, random := stateAfter(reset+c.reset), testTool(t, "execute_sql"), rand.New(rand.NewPCG(1, 2))
			pick := func(from []string) string { return from[random.IntN(len(from))] }
			reads, changes := 0, 0
			for range 4000 {
				parts := []string{"SELECT " + pick(expressions), "SELECT " + pick(expressions), pick(statements)}
				random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
				text := strings.Join(parts[:1+random.IntN(3)], pick([]string{";", "; ", ";\n"})) + pick(endings)
				read := summary(Read(tool, map[string]any{"sql": text}, scene).Effects) == "read"
				if read {
					reads++
				}
				if stateAfter(text) != initial {
					if changes++; read {
						t.Errorf("this was read as a read, and changed the database: %q", text)
					}
					stateAfter(reset + c.reset)
				}
			}
			if reads < 400 || changes < 200 {
				t.Errorf("only %d reads and %d changes were tried", reads, changes)
			}
		})
	}
}
