package catalogdb

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/db"
)

// refresh derives a server's record again and stores what differs. A cause, if
// given, is the event to record; otherwise events come from comparing the records.
func (w *writer) refresh(ctx context.Context, server serverRow, cause *catalog.Change) (Effect, error) {
	stored, err := loadState(ctx, w.tx, server)
	if err != nil {
		return "", err
	}
	next, err := w.derive(ctx, stored)
	if err != nil {
		return "", err
	}
	effect, err := compare(stored, next)
	if err != nil {
		return "", err
	}
	if err := w.storeTools(ctx, stored, next); err != nil {
		return "", err
	}
	if effect == Unchanged {
		_, err := w.tx.Exec(ctx, `UPDATE servers SET classifier = $2 WHERE id = $1 AND classifier <> $2`, server.id, w.classifier.Version)
		return effect, err
	}
	next.summary.Updated = w.now
	s := &next.summary
	if _, err := w.tx.Exec(ctx, `UPDATE servers SET listed = $2, classifier = $3, grade = $4, auth = $5, tool_count = $6, updated_at = $7, summary = $8 WHERE id = $1`,
		server.id, next.listed, w.classifier.Version, s.Grade, s.Auth.Posture, s.ToolCount, w.now.UnixMilli(), db.JSON(s)); err != nil {
		return "", err
	}
	w.tally(stored, -1)
	w.tally(next, +1)
	if err := w.storeLookupTerms(ctx, next); err != nil {
		return "", err
	}
	if err := w.index(ctx, stored, next); err != nil {
		return "", err
	}
	return effect, w.storeChanges(ctx, next, events(effect, stored, next, cause))
}

func (w *writer) derive(ctx context.Context, stored state) (state, error) {
	listings, err := db.Collect(ctx, w.tx, db.JSONColumn[catalog.Listing], `SELECT listing FROM listings WHERE server_id = $1 ORDER BY id`, stored.id)
	if err != nil {
		return state{}, err
	}
	facts, exists := catalog.Merge(listings)
	if !exists {
		return state{serverRow: serverRow{id: stored.id, slug: stored.slug}}, nil
	}
	h, err := loadHistory(ctx, w.tx, stored.id)
	if err != nil {
		return state{}, err
	}
	return derivation{w.tx, w.classifier, w.parsed}.state(ctx, stored, facts, h)
}

func compare(stored, next state) (Effect, error) {
	switch {
	case !stored.listed && !next.listed:
		return Unchanged, nil
	case !stored.listed:
		return Added, nil
	case !next.listed:
		return Removed, nil
	}
	before, errBefore := json.Marshal(stored.record())
	after, errAfter := json.Marshal(next.record())
	if bytes.Equal(before, after) {
		return Unchanged, errors.Join(errBefore, errAfter)
	}
	return Updated, errors.Join(errBefore, errAfter)
}

// events returns at least one change, so that the feed misses no update.
func events(effect Effect, stored, next state, cause *catalog.Change) []catalog.Change {
	only := func(kind catalog.ChangeKind, summary string) []catalog.Change {
		return []catalog.Change{{Kind: kind, Severity: catalog.RiskLow, Summary: summary}}
	}
	switch {
	case cause != nil:
		return []catalog.Change{*cause}
	case effect == Added:
		return only(catalog.ServerAdded, "Added to the catalog.")
	case effect == Removed:
		return only(catalog.ServerRemoved, "Withdrawn by every source that listed it.")
	}
	if changes := catalog.Diff(stored.record(), next.record()); len(changes) > 0 {
		return changes
	}
	if stored.summary.Observed == nil && next.summary.Observed != nil {
		return only(catalog.ServerUpdated, "Its tools became known.")
	}
	return only(catalog.ServerUpdated, "Its details were updated.")
}

// storeTools writes the rows of next's tools, filling in their ids, and unlists the others.
func (w *writer) storeTools(ctx context.Context, stored, next state) error {
	gone := map[int64]toolRow{}
	for _, t := range stored.tools {
		if t.listed {
			gone[t.id] = t
		}
	}
	for i := range next.tools {
		t := &next.tools[i]
		was, existed := gone[t.id]
		delete(gone, t.id)
		if existed && was.position == t.position && was.definitionID == t.definitionID &&
			was.assessmentID == t.assessmentID && was.Override == nil && t.Override == nil {
			continue
		}
		if err := w.storeTool(ctx, next.id, t); err != nil {
			return err
		}
	}
	for id := range gone {
		if _, err := w.tx.Exec(ctx, `UPDATE tools SET listed = FALSE WHERE id = $1`, id); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) storeTool(ctx context.Context, server int64, t *toolRow) (err error) {
	if t.assessmentID == 0 {
		if t.assessmentID, err = w.putAssessment(ctx, t.base); err != nil {
			return err
		}
	}
	return w.tx.QueryRow(ctx, `INSERT INTO tools (server_id, slug, name, listed, position, definition_id, assessment_id, override, category, risk)
		VALUES ($1, $2, $3, TRUE, $4, $5, $6, NULLIF($7, 'null'), $8, $9)
		ON CONFLICT (server_id, slug) DO UPDATE SET listed = TRUE, position = excluded.position, definition_id = excluded.definition_id,
			assessment_id = excluded.assessment_id, override = excluded.override, category = excluded.category, risk = excluded.risk
		RETURNING id`,
		server, t.Slug, db.Text(t.Tool.Name), t.position, t.definitionID, t.assessmentID, db.JSON(&t.Override), t.Category, t.Risk).Scan(&t.id)
}

func (w *writer) putAssessment(ctx context.Context, a catalog.Assessment) (id int64, err error) {
	err = w.tx.QueryRow(ctx, `INSERT INTO assessments (digest, classifier, assessment) VALUES ($1, $2, $3) RETURNING id`,
		a.Digest, w.classifier.Version, db.JSON(&a)).Scan(&id)
	return id, err
}
