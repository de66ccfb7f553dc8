package catalogdb

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/search"
)

// PostgreSQL's inverted index has no order. So a few matches are best fetched by it and sorted, and many are met sooner
// by reading the table in order of rank. These queries take the table, more columns, the page and a number of matches.
const (
	// The planner knows how common words are, but expects their matches to be spread evenly, when a page of them can lie
	// behind half the table. Told that it may need many, it reads in order only for the commonest. The page stops it early.
	matchAsPlanned = `WITH planned AS MATERIALIZED (SELECT id%[2]s FROM %[1]s WHERE lexemes @@ $1::tsquery ORDER BY id LIMIT %[4]d)
		SELECT * FROM (SELECT * FROM planned %[3]s) page ORDER BY id`

	// It does not know that "get" and Destructive never meet, and would read the whole table. So such matches are counted first.
	matchCounted = `WITH found AS MATERIALIZED (SELECT id FROM %[1]s WHERE lexemes @@ $1::tsquery LIMIT %[4]d)
		SELECT id%[2]s FROM %[1]s WHERE (SELECT count(*) FROM found) < %[4]d AND id = ANY (ARRAY(SELECT id FROM found ORDER BY id %[3]s))
		UNION ALL (SELECT id%[2]s FROM %[1]s WHERE (SELECT count(*) FROM found) = %[4]d AND lexemes @@ $1::tsquery ORDER BY id %[3]s)
		ORDER BY id`

	fewMatches = 6000
)

// matchInPostgres is [matchEntries]. The query is planned each time, for its terms.
func matchInPostgres[T any](ctx context.Context, tx *db.Tx, clause search.Clause, more string, offset, limit int, scan func(db.Scanner) (T, error)) ([]T, error) {
	if len(clause) == 0 {
		return nil, nil
	}
	query, matches := matchAsPlanned, max(offset+limit, fewMatches)
	if len(clause) > 1 && clause.Filters() {
		query, matches = matchCounted, fewMatches
	}
	query = fmt.Sprintf(query, tableOf(clause), more, fmt.Sprintf("LIMIT %d OFFSET %d", limit, offset), matches)
	return db.Collect(ctx, tx, scan, query, pgx.QueryExecModeExec, textQuery(clause))
}

// countInPostgres counts a clause's matches, up to a limit. It asks for no order, which would cost more.
func countInPostgres(ctx context.Context, tx *db.Tx, clause search.Clause, limit int) (int, error) {
	query := fmt.Sprintf("SELECT count(*) FROM (SELECT FROM %s WHERE lexemes @@ $1::tsquery LIMIT %d) found", tableOf(clause), limit)
	return db.Column[int](tx.QueryRow(ctx, query, pgx.QueryExecModeExec, textQuery(clause)))
}

func tableOf(clause search.Clause) string {
	if strings.HasPrefix(clause[0][0], string(search.Tools)) {
		return "tool_entries"
	}
	return "server_entries"
}

// textQuery writes a clause as a tsquery. Terms hold none of its syntax.
func textQuery(clause search.Clause) string {
	groups := make([]string, len(clause))
	for i, terms := range clause {
		groups[i] = "('" + strings.Join(terms, "' | '") + "')"
	}
	return strings.ReplaceAll(strings.Join(groups, " & "), "*'", "':*")
}
