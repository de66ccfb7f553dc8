package catalogdb

import (
	"slices"
	"testing"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/search"
)

// TestMatchesComeInOrderHoweverMany has clauses on each side of fewMatches, of words and with a facet.
func TestMatchesComeInOrderHoweverMany(t *testing.T) {
	c, ctx := openTest(t), t.Context()
	must(c.Ingest(ctx, seen(t, "npm:notes")))(t)
	must(0, c.write(ctx, func(w *writer) error {
		var rows [][]any
		for row := int64(fewMatches + 100); row > 0; row-- {
			rows = append(rows, []any{entryID(search.Tools, 255, row), 1, "taall taevery tfall " + []string{"taeven", "taodd"}[row%2]})
		}
		if err := w.unindex(ctx, 1); err != nil {
			return err
		}
		w.unindexed = []int64{1}
		return insertRows(ctx, w.tx, `INSERT INTO search_entries (id, server_id, terms)`, "", rows, nil)
	}))(t)
	must(0, c.db.Read(ctx, func(tx *db.Tx) error {
		for other, want := range map[string][]int64{"taevery": {3, 4, 5}, "taodd": {5, 7, 9}, "tanone": nil} {
			for _, clause := range []search.Clause{{{other}}, {{"taall"}, {other}}, {{other}, {"tfall"}}} {
				if got := must(matchRows(ctx, tx, clause, 2, 3))(t); !slices.Equal(got, want) {
					t.Errorf("%v: got %v, want %v", clause, got, want)
				}
			}
		}
		return nil
	}))(t)
}
