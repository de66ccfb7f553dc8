package catalogdb

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/toolward/toolward/internal/db"
	"github.com/toolward/toolward/internal/search"
)

// PostgreSQL's inverted index has no order. So a few matches are best fetched by it and sorted, and many
// are met sooner by reading the table in order of rank. These queries take the table, more columns, the page and fewMatches.
const (
	// The planner knows how common one term is, and chooses well.
	matchOneTerm = `SELECT id%[2]s FROM %[1]s WHERE lexemes @@ $1::tsquery ORDER BY id %[3]s`

	// It does not know that two common terms never meet, and would read the whole table. So their matches are counted first.
	matchSeveralTerms = `WITH found AS MATERIALIZED (SELECT id FROM %[1]s WHERE lexemes @@ $1::tsquery LIMIT %[4]d)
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
	table := "server_entries"
	if strings.HasPrefix(clause[0][0], string(search.Tools)) {
		table = "tool_entries"
	}
	query := matchOneTerm
	if len(clause) > 1 {
		query = matchSeveralTerms
	}
	query = fmt.Sprintf(query, table, more, fmt.Sprintf("LIMIT %d OFFSET %d", limit, offset), fewMatches)
	return db.Collect(ctx, tx, scan, query, pgx.QueryExecModeExec, textQuery(clause))
}

// textQuery writes a clause as a tsquery. Terms hold none of its syntax.
func textQuery(clause search.Clause) string {
	groups := make([]string, len(clause))
	for i, terms := range clause {
		groups[i] = "('" + strings.Join(terms, "' | '") + "')"
	}
	return strings.ReplaceAll(strings.Join(groups, " & "), "*'", "':*")
}
