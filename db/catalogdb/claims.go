package catalogdb

import (
	"context"
	"errors"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index"
	"github.com/toolward/toolward/internal/index/identity"
	"github.com/toolward/toolward/internal/index/lookup"
	"github.com/toolward/toolward/internal/ops/budget"
)

// storeClaims records the artifacts that a server names. A claim that it had already keeps its age.
func (w *writer) storeClaims(ctx context.Context, server int64, holds map[string]identity.Hold) error {
	stale := map[string]identity.Hold{}
	if err := eachRow(ctx, w.tx, func(row db.Scanner) error {
		var artifact string
		var hold identity.Hold
		err := row.Scan(&artifact, &hold)
		stale[artifact] = hold
		return err
	}, `SELECT artifact, hold FROM claims WHERE server_id = $1`, server); err != nil {
		return err
	}
	for artifact, hold := range holds {
		key := db.Key(artifact)
		had, known := stale[key]
		delete(stale, key)
		if known && had == hold || identity.IsPackage(key) && versioned.MatchString(key) {
			continue
		}
		if _, err := w.tx.Exec(ctx, `INSERT INTO claims (artifact, server_id, hold) VALUES ($1, $2, $3)
			ON CONFLICT (artifact, server_id) DO UPDATE SET hold = excluded.hold`, key, server, int(hold)); err != nil {
			return err
		}
	}
	for key := range stale {
		if _, err := w.tx.Exec(ctx, `DELETE FROM claims WHERE artifact = $1 AND server_id = $2`, key, server); err != nil {
			return err
		}
	}
	return nil
}

// holder returns the server that answers for an artifact, or [db.ErrNotFound].
func (c *Catalog) holder(ctx context.Context, query, artifact string) (catalog.Summary, error) {
	found, err := db.Collect(ctx, c.db, db.JSONColumn[catalog.Summary], `SELECT s.summary FROM claims c JOIN servers s ON s.id = c.server_id
		WHERE c.artifact = $1 AND c.hold = (SELECT MIN(hold) FROM claims WHERE artifact = $1) ORDER BY c.id LIMIT 2`, db.Key(artifact))
	// The operator crawled these with a query or a token, which may be what picks the server.
	variant := func(s catalog.Summary) bool { return strings.HasPrefix(s.ID, artifact+"#") }
	switch {
	case err != nil:
		return catalog.Summary{}, err
	case len(found) == 0:
		return catalog.Summary{}, db.ErrNotFound
	case len(found) > 1 && variant(found[0]) && variant(found[1]):
		return catalog.Summary{}, &lookup.AmbiguousError{Query: query, Candidates: found}
	}
	return found[0], nil
}

// artifactIn returns the key of the package or address that a query spells out, if it does.
func artifactIn(query string) string {
	query = strings.TrimSpace(query)
	scheme, name, _ := strings.Cut(query, ":")
	if key := (catalog.Package{Registry: scheme, Identifier: name}).Key(); identity.IsPackage(key) && name != "" {
		return key
	} else if strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http") {
		return identity.AddressKey(query)
	}
	return ""
}

// artifactOf returns the key of a server's package or address that a query stands for, however it is spelled.
func artifactOf(s catalog.Summary, query string) string {
	term := lookupTerm(query)
	for _, p := range s.Packages {
		if _, name, _ := strings.Cut(p.Key(), ":"); term == lookupTerm(p.Key()) || term == lookupTerm(name) || term == lookupTerm(p.Identifier) {
			return p.Key()
		}
	}
	for _, r := range s.Remotes {
		if term == lookupTerm(r.URL) {
			return identity.AddressKey(r.URL)
		}
	}
	return ""
}

// narrow gives a record the tools of one of its artifacts, at a version if one is given. Another
// artifact's never stand in, and nor do its advisories, for one that the server has only named.
func (c *Catalog) narrow(ctx context.Context, record catalog.Record, artifact, version string) (catalog.Record, error) {
	if len(record.Packages)+len(record.Remotes) <= 1 && (record.Observed == nil || record.Observed.Source.Kind != "remote") {
		return record, nil
	}
	server, err := findServer(ctx, c.db, record.Slug)
	if err != nil {
		return record, err
	}
	members, errMembers := loadMembers(ctx, c.db, server.id)
	all, errReadings := loadReadings(ctx, c.db, server.id)
	heard, errHeard := loadHearsay(ctx, c.db, members)
	if err := errors.Join(errMembers, errReadings, errHeard); err != nil {
		return record, err
	}
	reading, same := index.NewHistory(members, all, artifact).At(version), false
	if reading != nil && record.Observed != nil {
		same, err = sameJSON(reading.Sighting, *record.Observed)
	}
	said := heard.artifact(record.Summary, artifact)
	if reading == nil && said.Tools {
		reading, same = heard.reading(), true
	}
	described := said.Described || identity.Describes(members, artifact)
	if !described {
		record.Advisories, record.AdvisoriesChecked, record.InstallScripts, record.Deprecated = nil, false, nil, ""
		record.Auth = catalog.Auth{Posture: catalog.AuthUnknown}
	}
	if err != nil || described && (same || reading == nil && record.Observed == nil) {
		return record, err
	}
	if reading != nil {
		// What is derived replaces the record, so a request that has reserved memory for the record needs no more.
		if err := c.reserve(ctx, weighVersion, record.Slug); err != nil && !errors.Is(err, budget.ErrTooLarge) {
			return record, err
		}
	}
	stored := state{serverRow: server}
	for _, e := range record.Tools {
		stored.tools = append(stored.tools, toolRow{Entry: e})
	}
	derived, err := derivation{q: c.db, classifier: c.classifier}.state(ctx, stored, record.Server, reading)
	if reading == nil {
		derived.summary.Unknown = "No tools have been read from " + strings.TrimPrefix(artifact, "remote:") + " itself."
	}
	return derived.record(), err
}
