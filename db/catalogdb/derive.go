package catalogdb

import (
	"context"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index"
	"github.com/toolward/toolward/internal/index/identity"
)

// A derivation loads and assesses what a record is made of, and leaves the conclusions to package index. It only reads.
type derivation struct {
	q          db.Querier
	classifier Classifier
	parsed     map[int64]catalog.Tool
}

// state returns the record that follows from a server's facts and a reading, which is nil if its tools are unknown.
// Tools keep the rows, and so the slugs, that they have in stored.
func (d derivation) state(ctx context.Context, stored state, facts catalog.Server, reading *identity.Reading) (next state, err error) {
	next.serverRow, next.listed = stored.serverRow, true
	next.summary = catalog.Summary{Slug: stored.slug, Server: facts, Updated: stored.summary.Updated}
	if reading != nil {
		if next.tools, err = loadSnapshot(ctx, d.q, reading.Snapshot, d.parsed); err != nil {
			return next, err
		}
		if err := d.assess(ctx, stored.id, next.tools); err != nil {
			return next, err
		}
		for i, t := range next.tools {
			if o := reading.Overrides[t.Tool.Digest]; o != nil && t.Override == nil {
				next.tools[i].correct(o)
			}
		}
		if err := d.reviewCode(ctx, stored.id, *reading, next.tools); err != nil {
			return next, err
		}
		assignRows(next.tools, stored.tools)
		var texts []catalog.Text
		if err := d.q.QueryRow(ctx, `SELECT texts FROM snapshots WHERE id = $1`, reading.Snapshot).Scan(db.JSON(&texts)); err != nil {
			return next, err
		}
		if stored.classifier != d.classifier.Version {
			stored.texts = nil
		}
		next.summary.Observed, next.texts = &reading.Sighting, index.Examine(texts, stored.texts)
	}
	next.summary = index.Summarize(next.record(), d.classifier.Grade)
	return next, nil
}

// assess gives each tool its stored assessment, or else a new one with no id, and the operator's override.
func (d derivation) assess(ctx context.Context, server int64, tools []toolRow) error {
	overrides, err := loadOverrides(ctx, d.q, server)
	if err != nil {
		return err
	}
	definitions, stored := make([]catalog.Tool, len(tools)), map[catalog.Digest]toolRow{}
	for i, t := range tools {
		definitions[i] = t.Tool
	}
	if err := eachIn(ctx, d.q, `SELECT digest, id, assessment FROM assessments WHERE classifier = $1 AND `+shortDigest, ``, shortDigests(definitions), func(row db.Scanner) error {
		var digest catalog.Digest
		var t toolRow
		err := row.Scan(&digest, &t.assessmentID, db.JSON(&t.base))
		if t.assessmentID > stored[digest].assessmentID {
			stored[digest] = t
		}
		return err
	}, d.classifier.Version); err != nil {
		return err
	}
	for i := range tools {
		t := &tools[i]
		if known, ok := stored[t.Tool.Digest]; ok {
			t.assessmentID, t.base = known.assessmentID, known.base
		} else {
			t.base = d.classifier.Tool(t.Tool)
		}
		t.listed = true
		t.correct(overrides[t.Tool.Digest])
	}
	return nil
}

// assignRows gives each tool the row of a former tool of its name, or else a slug that none has had.
func assignRows(tools, former []toolRow) {
	taken := make(map[string]bool, len(former)+len(tools))
	byName := make(map[string][]*toolRow, len(former))
	for i, t := range former {
		taken[t.Slug] = true
		byName[t.Tool.Name] = append(byName[t.Tool.Name], &former[i])
	}
	for i := range tools {
		t := &tools[i]
		if rows := byName[t.Tool.Name]; len(rows) > 0 {
			t.id, t.Slug, byName[t.Tool.Name] = rows[0].id, rows[0].Slug, rows[1:]
			continue
		}
		for t.Slug = range toolSlugs(t.Tool.Name) {
			if !taken[t.Slug] {
				break
			}
		}
		taken[t.Slug] = true
	}
}
