package catalogdb

import (
	"context"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/toolward/toolward/db"
)

// Running a statement costs more than a row does, so a server's tools are read and written together.

// maxRows is the most rows in one statement.
const maxRows = 32

// insertRows runs "before VALUES (...), (...) after" for rows of equal width, and scans whatever it returns.
// Each statement has a power of two of rows, so that there are few of them to keep prepared.
func insertRows(ctx context.Context, tx *db.Tx, before, after string, rows [][]any, scan func(db.Scanner) error) error {
	for len(rows) > 0 {
		n := min(1<<(bits.Len(uint(len(rows)))-1), maxRows)
		query, args := before+" VALUES "+placeholders(n, len(rows[0]))+" "+after, slices.Concat(rows[:n]...)
		var err error
		if scan == nil {
			_, err = tx.Exec(ctx, query, args...)
		} else {
			err = eachRow(ctx, tx, scan, query, args...)
		}
		if err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

func placeholders(rows, width int) string {
	var b strings.Builder
	for i := range rows * width {
		switch {
		case i == 0:
			b.WriteString("($")
		case i%width == 0:
			b.WriteString("),($")
		default:
			b.WriteString(",$")
		}
		b.WriteString(strconv.Itoa(i + 1))
	}
	return b.String() + ")"
}

// eachIn runs "before IN (...) after" for keys, a few at a time. The query's own placeholders are for args.
func eachIn[K any](ctx context.Context, q db.Querier, before, after string, keys []K, scan func(db.Scanner) error, args ...any) error {
	for chunk := range slices.Chunk(keys, maxRows) {
		// Repeating a key changes nothing, and leaves fewer statements to keep prepared.
		padding := 1<<bits.Len(uint(len(chunk)-1)) - len(chunk)
		marks, all := db.In(slices.Concat(chunk, slices.Repeat(chunk[:1], padding)), slices.Clone(args)...)
		if err := eachRow(ctx, q, scan, before+" IN ("+marks+") "+after, all...); err != nil {
			return err
		}
	}
	return nil
}

func eachRow(ctx context.Context, q db.Querier, scan func(db.Scanner) error, query string, args ...any) error {
	_, err := db.Collect(ctx, q, func(row db.Scanner) (struct{}, error) { return struct{}{}, scan(row) }, query, args...)
	return err
}

// flushIndex adds to the search index the entries of the servers in w.unindexed.
// FTS4 writes a segment for each statement, and whenever an id is lower than the one before.
func (w *writer) flushIndex(ctx context.Context) error {
	if err := w.storeEntries(ctx); err != nil {
		return err
	}
	servers := w.unindexed
	w.unindexed = nil
	if w.tx.IsPostgres() {
		return nil // its index keeps itself up to date
	}
	return eachIn(ctx, w.tx, `INSERT INTO search_index (docid, terms) SELECT id, terms FROM search_entries WHERE server_id`, `ORDER BY id`,
		servers, func(db.Scanner) error { return nil })
}
