package catalogdb

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
)

func TestDigestsAreFoundByTheirIndex(t *testing.T) {
	c, err := Open(t.Context(), filepath.Join(t.TempDir(), "catalog.db"), Classifier{})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	tool, err := catalog.ParseTool([]byte(`{"name":"a"}`))
	if err != nil {
		t.Fatal(err)
	}
	var short string
	if err := c.db.QueryRow(t.Context(), `SELECT `+shortDigest+` FROM (SELECT $1 AS digest)`, tool.Digest).Scan(&short); err != nil || short != shortDigests([]catalog.Tool{tool})[0] {
		t.Errorf("the database shortens %s to %q: %v", tool.Digest, short, err)
	}
	for _, table := range []string{"definitions", "assessments", "definitions d JOIN tools t ON t.definition_id = d.id JOIN servers s ON s.id = t.server_id"} {
		plan, err := db.Collect(t.Context(), c.db, func(row db.Scanner) (step string, err error) {
			err = row.Scan(new(int), new(int), new(int), &step)
			return step, err
		}, `EXPLAIN QUERY PLAN SELECT 1 FROM `+table+` WHERE `+hasDigest, tool.Digest)
		if err != nil || !strings.Contains(strings.Join(plan, " "), "_by_digest (<expr>=?)") {
			t.Errorf("%s: %q, %v", table, plan, err)
		}
	}
}
