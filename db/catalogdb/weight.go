package catalogdb

import (
	"context"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/ops/budget"
)

// These queries give the stored size of what a read is about to load. Neither database reads a value to tell its octet_length.
const (
	serverOfSlug = `(SELECT COALESCE(merged_into, id) FROM servers WHERE slug = $1)`
	// A server's summary, and its tools t that meet the condition which follows.
	weighTools = `SELECT COALESCE((SELECT octet_length(summary) FROM servers WHERE id = ` + serverOfSlug + `), 0)
		+ COALESCE(SUM(octet_length(d.definition) + octet_length(a.assessment) + COALESCE(octet_length(t.code), 0)), 0) FROM ` + toolTables + ` WHERE t.server_id = ` + serverOfSlug

	textsSize = `COALESCE((SELECT octet_length(texts) FROM servers WHERE id = ` + serverOfSlug + `), 0)`

	weighRecord = `SELECT (` + weighTools + ` AND t.listed) + ` + textsSize
	weighTool   = weighTools + ` AND t.slug = $2`
	// Any one version: all the tools that the server has had, and its largest snapshot.
	weighVersion = `SELECT (` + weighTools + `) + ` + textsSize + ` + COALESCE(MAX(COALESCE(octet_length(s.texts), 0) + COALESCE(octet_length(s.code), 0) + (
		SELECT COALESCE(SUM(octet_length(d.definition)), 0) FROM snapshot_tools st JOIN definitions d ON d.id = st.definition_id WHERE st.snapshot_id = s.id
	)), 0) FROM snapshots s WHERE s.server_id = ` + serverOfSlug
	weighDigest = `SELECT COALESCE(MAX(octet_length(definition)), 0) FROM definitions WHERE ` + hasDigest
)

// reserve has a request wait for its turn to load as much as a query weighs. No transaction may be open.
func (c *Catalog) reserve(ctx context.Context, weigh string, keys ...string) error {
	if !budget.Applies(ctx) {
		return nil
	}
	args := make([]any, len(keys))
	for i, key := range keys {
		args[i] = db.Text(key)
	}
	var size int64
	if err := c.db.QueryRow(ctx, weigh, args...).Scan(&size); err != nil {
		return err
	}
	return budget.Reserve(ctx, size)
}
