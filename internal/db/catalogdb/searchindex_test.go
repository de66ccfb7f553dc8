package catalogdb

import (
	"slices"
	"testing"

	"github.com/toolward/toolward/internal/db"
	"github.com/toolward/toolward/internal/search"
)

// TestMatchesComeInOrderHoweverMany has one clause on each side of fewMatches.
func TestMatchesComeInOrderHoweverMany(t *testing.T) {
	c, ctx := openTest(t), t.Context()
	must(c.Ingest(ctx, seen(t, "npm:notes")))(t)
	must(0, c.write(ctx, func(w *writer) error {
		var rows [][]any
		for row := int64(fewMatches + 100); row > 0; row-- {
			rows = append(rows, []any{entryID(search.Tools, 255, row), 1, "taall taevery " + []string{"taeven", "taodd"}[row%2]})
		}
		if err := w.unindex(ctx, 1); err != nil {
			return err
		}
		w.unindexed = []int64{1}
		return insertRows(ctx, w.tx, `INSERT INTO search_entries (id, server_id, terms)`, "", rows, nil)
	}))(t)
	must(0, c.db.Read(ctx, func(tx *db.Tx) error {
		for other, want := range map[string][]int64{"taevery": {3, 4, 5}, "taodd": {5, 7, 9}, "tanone": nil} {
			if got := must(matchRows(ctx, tx, search.Clause{{"taall"}, {other}}, 2, 3))(t); !slices.Equal(got, want) {
				t.Errorf("with %s: got %v, want %v", other, got, want)
			}
		}
		return nil
	}))(t)
}
