package catalogdb

import (
	"context"
	"errors"
	"iter"
	"maps"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index"
	"github.com/toolward/toolward/internal/index/identity"
	"github.com/toolward/toolward/internal/index/mirror"
)

// ExportCopies is [Catalog.Export] in the form that another Toolward takes.
func (c *Catalog) ExportCopies(ctx context.Context, after string, x Exclusions) iter.Seq2[mirror.Copy, error] {
	return export(ctx, c, after, x, func(ctx context.Context, q db.Querier, server serverRow) (mirror.Copy, int, error) {
		made, err := loadCopy(ctx, q, server)
		size := 0
		for i := 0; made.Snapshot != nil && i < len(made.Snapshot.Tools); i++ {
			size += len(made.Snapshot.Tools[i].Raw)
		}
		return made, size, err
	})
}

// loadCopy returns the facts that a listed server's record is derived from. It is fit only to be marshalled.
func loadCopy(ctx context.Context, q db.Querier, server serverRow) (mirror.Copy, error) {
	s := server.summary
	made := mirror.Copy{Slug: s.Slug, Server: s.Server, Artifacts: map[string]mirror.Artifact{}}
	members, errMembers := loadMembers(ctx, q, server.id)
	all, errReadings := loadReadings(ctx, q, server.id)
	heard, errHeard := loadHearsay(ctx, q, members)
	if err := errors.Join(errMembers, errReadings, errHeard); err != nil {
		return made, err
	}
	reading := index.NewHistory(members, all, "").At("")
	for key, hold := range identity.Holds(members, all) {
		of := index.NewHistory(members, all, key).At("")
		made.Artifacts[key] = mirror.Artifact{Hold: hold, Tools: of != nil && reading != nil && of.Snapshot == reading.Snapshot, Described: identity.Describes(members, key)}
	}
	if heard != nil && s.Mirrored() {
		maps.Copy(made.Artifacts, heard.Artifacts)
		reading = heard.reading()
	}
	if s.Observed == nil || reading == nil {
		return made, nil
	}
	snapshot, err := loadWholeSnapshot(ctx, q, *reading)
	if err != nil {
		return made, err
	}
	if snapshot.Code, err = loadCode(ctx, q, server.id, *reading); err != nil {
		return made, err
	}
	made.Snapshot, made.Overrides = &snapshot, map[catalog.Digest]*catalog.Override{}
	return made, eachRow(ctx, q, func(row db.Scanner) error {
		var digest catalog.Digest
		var o catalog.Override
		err := row.Scan(&digest, db.JSON(&o))
		made.Overrides[digest] = &o
		return err
	}, `SELECT d.digest, t.override FROM tools t JOIN definitions d ON d.id = t.definition_id WHERE t.server_id = $1 AND t.listed AND t.override IS NOT NULL`, server.id)
}

// loadWholeSnapshot returns all that [writer.putSnapshot] stored but the code, which a test checks member by member. Its tools are not parsed.
func loadWholeSnapshot(ctx context.Context, q db.Querier, r identity.Reading) (s catalog.Snapshot, err error) {
	s.Sighting = r.Sighting
	if err := q.QueryRow(ctx, `SELECT texts FROM snapshots WHERE id = $1`, r.Snapshot).Scan(db.JSON(&s.Texts)); err != nil {
		return s, err
	}
	s.Tools, err = db.Collect(ctx, q, func(row db.Scanner) (catalog.Tool, error) {
		raw, err := db.Column[[]byte](row)
		return catalog.Tool{Raw: raw}, err
	}, `SELECT d.definition FROM snapshot_tools s JOIN definitions d ON d.id = s.definition_id WHERE s.snapshot_id = $1 ORDER BY s.position`, r.Snapshot)
	s.Tools = append([]catalog.Tool{}, s.Tools...)
	return s, err
}
