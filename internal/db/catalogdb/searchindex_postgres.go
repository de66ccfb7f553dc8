package catalogdb

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/toolward/toolward/internal/db"
	"github.com/toolward/toolward/internal/search"
)

// matchInPostgres is [matchEntries]. PostgreSQL's inverted index has no order, so the entries of a rare term are
// fetched by it and sorted, and those of a common one are met by reading the table in order of rank.
// Which is quicker depends on the terms, so the query is planned each time.
func matchInPostgres[T any](ctx context.Context, tx *db.Tx, clause search.Clause, more string, offset, limit int, scan func(db.Scanner) (T, error)) ([]T, error) {
	if len(clause) == 0 {
		return nil, nil
	}
	table := "server_entries"
	if strings.HasPrefix(clause[0][0], string(search.Tools)) {
		table = "tool_entries"
	}
	return db.Collect(ctx, tx, scan, fmt.Sprintf(`SELECT id%s FROM %s WHERE lexemes @@ $1::tsquery ORDER BY id LIMIT %d OFFSET %d`, more, table, limit, offset),
		pgx.QueryExecModeExec, textQuery(clause))
}

// textQuery writes a clause as a tsquery. Terms hold none of its syntax.
func textQuery(clause search.Clause) string {
	groups := make([]string, len(clause))
	for i, terms := range clause {
		groups[i] = "('" + strings.Join(terms, "' | '") + "')"
	}
	return strings.ReplaceAll(strings.Join(groups, " & "), "*'", "':*")
}
