package catalogdb

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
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
	w.tally(stored, -1)
	w.tally(next, +1)
	if err := w.index(ctx, stored, next); err != nil {
		return "", err
	}
	changes := events(effect, stored, next, cause)
	if effect == Updated && cause == nil {
		if changes, err = w.withEarlierBaseline(ctx, changes, stored, next, from.history); err != nil {
			return "", err
		}
	}
	return effect, w.storeChanges(ctx, next, changes)
}

// A basis is what a record was derived from.
type basis struct {
	history history
	home    identity.Home
	holds   map[string]identity.Hold
}

func (w *writer) derive(ctx context.Context, stored state) (next state, from basis, err error) {
	members, err := w.members(ctx, stored.id)
	if err != nil {
		return next, from, err
	}
	facts, home, exists := identity.Merge(members)
	if !exists {
		return state{serverRow: serverRow{id: stored.id, slug: stored.slug}}, from, nil
	}
	if from.home = home; home.Repository == "" {
		if err := w.checkClaim(ctx, stored.id, &facts); err != nil {
			return next, from, err
		}
	}
	all, err := loadReadings(ctx, w.tx, stored.id)
	if err != nil {
		return next, from, err
	}
	from.history, from.holds = all.history(members, ""), identity.Holds(members, all.list)
	next, err = derivation{w.tx, w.classifier, w.parsed}.state(ctx, stored, facts, from.history)
	return next, from, err
}

// withEarlierBaseline adds what a new version changed, when it was obtained in another way than the
// tools that it replaces, by comparing it with the last snapshot that was obtained in the same way.
func (w *writer) withEarlierBaseline(ctx context.Context, changes []catalog.Change, stored, next state, h history) ([]catalog.Change, error) {
	then, now := stored.summary.Observed, next.summary.Observed
	if then == nil || now == nil || then.Version == now.Version || then.Comparable(*now) {
		return changes, nil
	}
	var earlier history
	for i, s := range h.sightings {
		if s.Comparable(*now) && catalog.CompareVersions(s.Version, now.Version) < 0 {
			earlier.ids, earlier.sightings = append(earlier.ids, h.ids[i]), append(earlier.sightings, s)
		}
	}
	base, err := derivation{w.tx, w.classifier, w.parsed}.state(ctx, stored, next.summary.Server, earlier)
	if err != nil || base.summary.Observed == nil {
		return changes, err
	}
	changes = append(changes, catalog.DiffTexts(base.texts, next.texts, *base.summary.Observed, *now)...)
	return append(changes, catalog.DiffTools(base.record().Tools, next.record().Tools, *base.summary.Observed, *now)...), nil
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

const toolsBecameKnown = "Its tools became known."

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
		return only(catalog.ServerUpdated, toolsBecameKnown)
	}
	return only(catalog.ServerUpdated, "Its details were updated.")
}
