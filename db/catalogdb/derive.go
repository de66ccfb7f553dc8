package catalogdb

import (
	"context"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
)

// A derivation works out what a record should be. It only reads.
type derivation struct {
	q          db.Querier
	classifier Classifier
	parsed     map[int64]catalog.Tool
}

// state returns the record that follows from a server's facts and snapshots.
// Tools keep the rows, and so the slugs, that they have in stored.
func (d derivation) state(ctx context.Context, stored state, facts catalog.Server, h history) (state, error) {
	next := state{serverRow: stored.serverRow}
	next.listed = true
	next.summary = catalog.Summary{
		Slug: stored.slug, Server: facts, Updated: stored.summary.Updated,
		Categories: map[catalog.Category]int{}, Risk: catalog.RiskUnknown,
	}
	current := catalog.Current(h.sightings)
	if current < 0 {
		next.summary.Unknown = "No source has given its tools."
		if len(facts.Failures) > 0 {
			next.summary.Unknown = strings.Join(facts.Failures, " ")
		}
		return next, nil
	}
	tools, err := loadSnapshot(ctx, d.q, h.ids[current], d.parsed)
	if err != nil {
		return next, err
	}
	if err := d.assess(ctx, stored.id, tools); err != nil {
		return next, err
	}
	assignRows(tools, stored.tools)
	next.tools = tools

	s := &next.summary
	s.Observed, s.ToolCount = &h.sightings[current], len(tools)
	s.Grading = d.classifier.Grade(next.record().Tools, s.Observed.Complete)
	for i, t := range tools {
		s.Categories[t.Category]++
		if i == 0 || t.Risk.Rank() > s.Risk.Rank() {
			s.Risk = t.Risk
		}
	}
	err = d.addTexts(ctx, &next, stored, h.ids[current])
	s.Grading = s.WithAdvisories(s.Advisories)
	clipNames(s)
	return next, err
}

// assess gives each tool its stored assessment, or else a new one with no id, and the operator's override.
func (d derivation) assess(ctx context.Context, server int64, tools []toolRow) error {
	overrides, err := loadOverrides(ctx, d.q, server)
	if err != nil {
		return err
	}
	digests, stored := make([]string, len(tools)), map[catalog.Digest]toolRow{}
	for i, t := range tools {
		digests[i] = string(t.Tool.Digest)
	}
	if err := eachIn(ctx, d.q, `SELECT digest, id, assessment FROM assessments WHERE classifier = $1 AND digest`, ``, digests, func(row db.Scanner) error {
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
