package catalogdb

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/search"
)

// rowBits is how much of an entry's id holds the id of its server or tool.
const (
	rowBits = 40
	rowMask = 1<<rowBits - 1
)

func entryID(kind search.Kind, rank int, row int64) int64 {
	high := int64(rank) << 1
	if kind == search.Tools {
		high++
	}
	return high<<rowBits | row
}

// index brings the search index from one state of a server to the next.
// Either may be unlisted, and stored also holds former tools, which are unlisted.
func (w *writer) index(ctx context.Context, stored, next state) error {
	// Cutting text into terms is slow, so for a new server another core does it while the writer goes on.
	entries := sync.OnceValue(func() map[int64]string { return searchEntries(next) })
	if !stored.listed {
		go entries()
	} else if same, err := w.unindexUnlessSame(ctx, stored.id, entries()); same || err != nil {
		return err
	}
	w.unstored = append(w.unstored, serverEntries{next.id, entries})
	return nil
}

// reindex makes a server's entries again, and adds its words to a vocabulary that lacks them.
func (w *writer) reindex(ctx context.Context, id int64) error {
	server, err := loadServer(ctx, w.tx, id)
	if err != nil {
		return err
	}
	s, err := loadStateWhere(ctx, w.tx, server, ` AND t.listed`)
	if err != nil {
		return err
	}
	w.countWords(s, +1)
	return w.index(ctx, s, s)
}

// serverEntries are the search entries of a server, which may still be in the making.
type serverEntries struct {
	server  int64
	entries func() map[int64]string
}

// storeEntries stores the entries in w.unstored.
func (w *writer) storeEntries(ctx context.Context) error {
	var rows [][]any
	for _, s := range w.unstored {
		for id, terms := range s.entries() {
			rows = append(rows, []any{id, s.server, terms})
		}
		w.unindexed = append(w.unindexed, s.server)
	}
	w.unstored = nil
	return insertRows(ctx, w.tx, `INSERT INTO search_entries (id, server_id, terms)`, "", rows, nil)
}

// searchEntries returns the terms of a server and its tools, by the ids of their entries.
func searchEntries(s state) map[int64]string {
	if !s.listed {
		return nil
	}
	server := search.ServerEntry(s.summary)
	entries := map[int64]string{entryID(search.Servers, server.Rank, s.id): server.Terms}
	toolEntry := search.ToolEntries(s.summary)
	for _, t := range s.tools {
		if t.listed {
			tool := toolEntry(t.Assessment, t.Tool)
			entries[entryID(search.Tools, tool.Rank, t.id)] = tool.Terms
		}
	}
	return entries
}

// unindexUnlessSame removes a server's entries, unless they are the wanted ones already.
func (w *writer) unindexUnlessSame(ctx context.Context, server int64, wanted map[int64]string) (same bool, err error) {
	if slices.ContainsFunc(w.unstored, func(s serverEntries) bool { return s.server == server }) {
		if err := w.storeEntries(ctx); err != nil {
			return false, err
		}
	}
	had := map[int64]string{}
	_, err = db.Collect(ctx, w.tx, func(row db.Scanner) (id int64, err error) {
		var terms string
		err = row.Scan(&id, &terms)
		had[id] = terms
		return id, err
	}, `SELECT id, terms FROM search_entries WHERE server_id = $1`, server)
	if err != nil || maps.Equal(had, wanted) {
		return err == nil, err
	}
	if err := w.unindex(ctx, server); err != nil {
		return false, err
	}
	_, err = w.tx.Exec(ctx, `DELETE FROM search_entries WHERE server_id = $1`, server)
	return false, err
}

// unindex goes before the entries are deleted: FTS4 reads an entry's terms in order to forget them.
func (w *writer) unindex(ctx context.Context, server int64) error {
	if w.tx.IsPostgres() {
		return nil
	}
	if slices.Contains(w.unindexed, server) {
		if err := w.flushIndex(ctx); err != nil {
			return err
		}
	}
	_, err := w.tx.Exec(ctx, `DELETE FROM search_index WHERE docid IN (SELECT id FROM search_entries WHERE server_id = $1)`, server)
	return err
}

// matchRows returns the ids of the servers or tools that a clause matches, best first.
func matchRows(ctx context.Context, tx *db.Tx, clause search.Clause, offset, limit int) ([]int64, error) {
	return matchEntries(ctx, tx, clause, "", offset, limit, func(row db.Scanner) (int64, error) {
		id, err := db.Column[int64](row)
		return id & rowMask, err
	})
}

// A candidate is an entry with the id of its server or tool.
type candidate struct {
	row   int64
	terms string
}

// matchCandidates is [matchRows] with each entry's terms.
func matchCandidates(ctx context.Context, tx *db.Tx, clause search.Clause, limit int) ([]candidate, error) {
	return matchEntries(ctx, tx, clause, ", terms", 0, limit, func(row db.Scanner) (c candidate, err error) {
		err = row.Scan(&c.row, &c.terms)
		c.row &= rowMask
		return c, err
	})
}

// matchEntries scans the id, and any more columns, of the entries that a clause matches, best first.
func matchEntries[T any](ctx context.Context, tx *db.Tx, clause search.Clause, more string, offset, limit int, scan func(db.Scanner) (T, error)) ([]T, error) {
	if tx.IsPostgres() {
		return matchInPostgres(ctx, tx, clause, more, offset, limit, scan)
	}
	return db.Collect(ctx, tx, scan, `SELECT docid`+more+` FROM search_index WHERE terms MATCH $1 ORDER BY docid LIMIT $2 OFFSET $3`,
		matchExpression(clause), limit, offset)
}

// matchExpression writes a clause in the query language of FTS4. Terms hold none of its syntax.
func matchExpression(clause search.Clause) string {
	groups := make([]string, len(clause))
	for i, terms := range clause {
		groups[i] = "(" + strings.Join(terms, " OR ") + ")"
	}
	return strings.Join(groups, " ")
}
