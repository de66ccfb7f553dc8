package catalogdb

import (
	"context"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index"
	"github.com/toolward/toolward/internal/index/codecheck"
	"github.com/toolward/toolward/internal/index/identity"
)

// loadCode returns the code behind a reading's tools: its own, or else that which was read from the same version.
func loadCode(ctx context.Context, q db.Querier, server int64, reading identity.Reading) (code []catalog.Code, err error) {
	const query = `SELECT code FROM snapshots WHERE id = $1`
	if err := q.QueryRow(ctx, query, reading.Snapshot).Scan(db.JSON(&code)); err != nil || code != nil || !reading.Method.Exact() || reading.Version == "" {
		return code, err
	}
	all, err := loadReadings(ctx, q, server)
	if source := index.SourceOf(reading, all); source != nil && err == nil {
		err = q.QueryRow(ctx, query, source.Snapshot).Scan(db.JSON(&code))
	}
	return code, err
}

// reviewCode sets each tool of a reading against its code, if that was read.
func (d derivation) reviewCode(ctx context.Context, server int64, reading identity.Reading, tools []toolRow) error {
	code, err := loadCode(ctx, d.q, server, reading)
	if err != nil || code == nil {
		return err
	}
	entries := make([]catalog.Entry, len(tools))
	for i, t := range tools {
		entries[i] = catalog.Entry{Assessment: t.base, Tool: t.Tool}
	}
	for i, review := range codecheck.Review(entries, code, reading.Version) {
		tools[i].Code = review
		tools[i].correct(tools[i].Override)
	}
	return nil
}
