package catalogdb

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index"
	"github.com/toolward/toolward/internal/index/identity"
)

// refresh derives a server's record again and stores what differs. A cause, if
// given, is the event to record; otherwise events come from comparing the records.
func (w *writer) refresh(ctx context.Context, server serverRow, cause *catalog.Change) (Effect, error) {
	stored, err := loadState(ctx, w.tx, server)
	if err != nil {
		return "", err
	}
	next, from, err := w.derive(ctx, stored)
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
	if err := w.storeTexts(ctx, stored, next); err != nil {
		return "", err
	}
	if err := w.storeHome(ctx, server, from.home); err != nil {
		return "", err
	}
	// These depend on more than the record shows.
	if err := w.storeClaims(ctx, server.id, from.holds); err != nil {
		return "", err
	}
	if err := w.storeLookupTerms(ctx, next, from.holds); err != nil {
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
	w.count(stored, -1)
	w.count(next, +1)
	if err := w.index(ctx, stored, next); err != nil {
		return "", err
	}
	change := catalog.Change{Severity: catalog.RiskLow}
	switch {
	case cause != nil:
		change = *cause
	case effect == Added:
		change.Kind, change.Summary = catalog.ServerAdded, "Added to the catalog."
	case effect == Removed:
		change.Kind, change.Summary = catalog.ServerRemoved, "Withdrawn by every source that listed it."
	default:
		return effect, w.storeUpdate(ctx, stored, next, from.history)
	}
	return effect, w.storeChanges(ctx, next, []catalog.Change{change})
}

// A basis is what a record was derived from.
type basis struct {
	history index.History
	home    identity.Home
	holds   map[string]identity.Hold
}

func (w *writer) derive(ctx context.Context, stored state) (next state, from basis, err error) {
	members, err := w.members(ctx, stored.id)
	if err != nil {
		return next, from, err
	}
	facts, home, exists := identity.Merge(members)
	heard, err := loadHearsay(ctx, w.tx, members)
	if err != nil {
		return next, from, err
	}
	if !exists && heard == nil {
		return state{serverRow: serverRow{id: stored.id, slug: stored.slug}}, from, nil
	}
	from.home = home
	if exists && home.Repository == "" {
		if err := w.checkClaim(ctx, stored.id, &facts); err != nil {
			return next, from, err
		}
	}
	all, err := loadReadings(ctx, w.tx, stored.id)
	if err != nil {
		return next, from, err
	}
	from.history, from.holds = index.NewHistory(members, all, ""), identity.Holds(members, all)
	reading := heard.fill(&facts, exists, from.history.At(""), from.holds)
	next, err = derivation{w.tx, w.classifier, w.parsed}.state(ctx, stored, facts, reading)
	return next, from, err
}

// storeUpdate stores the changes that lead from one state of a listed server to the next.
func (w *writer) storeUpdate(ctx context.Context, stored, next state, h index.History) error {
	record := next.record()
	changes := index.Changes(stored.record(), record)
	if baseline := h.Baseline(stored.summary.Observed, record.Observed); baseline != nil {
		base, err := derivation{w.tx, w.classifier, w.parsed}.state(ctx, stored, record.Server, baseline)
		if err != nil {
			return err
		}
		changes = slices.Concat(changes, catalog.DiffTexts(base.texts, record.Texts, baseline.Sighting, *record.Observed),
			catalog.DiffTools(base.record().Tools, record.Tools, baseline.Sighting, *record.Observed))
	}
	return w.storeChanges(ctx, next, changes)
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
	// The summaries usually differ, and the tools are many.
	same, err := sameJSON(stored.summary, next.summary)
	if same {
		same, err = sameJSON(stored.record().Tools, next.record().Tools)
	}
	if same {
		same, err = sameJSON(stored.texts, next.texts)
	}
	if same {
		return Unchanged, err
	}
	return Updated, err
}

func sameJSON[T any](a, b T) (bool, error) {
	before, errBefore := json.Marshal(a)
	after, errAfter := json.Marshal(b)
	return bytes.Equal(before, after), errors.Join(errBefore, errAfter)
}
