package catalogdb

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index"
	"github.com/toolward/toolward/internal/index/identity"
)

// putSnapshot stores a snapshot and reports true, unless it repeats the latest of its
// series or one of the same date, or is an attempt that failed before its first tool.
func (w *writer) putSnapshot(ctx context.Context, server int64, l catalog.Listing, s catalog.Snapshot) (bool, error) {
	if len(s.Tools) == 0 && !s.Complete {
		return false, nil
	}
	s.Source, s.Version = cmp.Or(s.Source, l.Source), cmp.Or(s.Version, l.Version)
	series := db.Text(fmt.Sprintf("%s %s %s %s", l.ID, sourceKey(s.Source), s.Version, s.Method))
	s.Time = cmp.Or(s.Time, w.now).UTC().Truncate(time.Millisecond)

	var id int64
	var previous string
	err := w.tx.QueryRow(ctx, `SELECT id, fingerprint FROM snapshots WHERE server_id = $1 AND series = $2 AND observed_at <= $3
		ORDER BY observed_at DESC, id DESC LIMIT 1`, server, series, s.Time.UnixMilli()).Scan(&id, &previous)
	if err == nil && len(s.TextNotes) > 0 {
		err = w.keepUnreadTexts(ctx, &s, id)
	}
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return false, err
	}
	content, err := fingerprint(s)
	if previous == content || err != nil {
		return false, err
	}
	if err := w.tx.QueryRow(ctx, `INSERT INTO snapshots (server_id, listing_id, series, fingerprint, observed_at, sighting, texts, code)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id`, server, db.Text(l.ID), series, content, s.Time.UnixMilli(), db.JSON(&s.Sighting), listOrNull(s.Texts), listOrNull(s.Code)).Scan(&id); err != nil {
		return false, err
	}
	definitions, err := w.putDefinitions(ctx, s.Tools)
	if err != nil {
		return false, err
	}
	rows := make([][]any, len(definitions))
	for position, definition := range definitions {
		rows[position] = []any{id, position, definition}
	}
	return true, insertRows(ctx, w.tx, `INSERT INTO snapshot_tools (snapshot_id, position, definition_id)`, ``, rows, nil)
}

// fingerprint is the same for snapshots that differ only in time or in the order of their tools, texts or keys.
func fingerprint(s catalog.Snapshot) (string, error) {
	digests := make([]catalog.Digest, len(s.Tools))
	for i, t := range s.Tools {
		digests[i] = t.Digest
	}
	for _, t := range s.Texts {
		digests = append(digests, t.Digest)
	}
	slices.Sort(digests)
	s.Time = time.Time{}
	hash := sha256.New()
	enc := json.NewEncoder(hash)
	err := errors.Join(enc.Encode(s.Sighting), enc.Encode(digests))
	if len(s.Code) > 0 {
		err = errors.Join(err, enc.Encode(slices.SortedFunc(slices.Values(s.Code), func(a, b catalog.Code) int { return cmp.Compare(a.Tool, b.Tool) })))
	}
	return hex.EncodeToString(hash.Sum(nil)[:16]), err
}

// putDefinitions stores those of the tools that are new, and returns the ids of all.
func (w *writer) putDefinitions(ctx context.Context, tools []catalog.Tool) ([]int64, error) {
	byText := map[string]int64{}
	scan := func(row db.Scanner) error {
		var id int64
		var text string
		err := row.Scan(&id, &text)
		byText[text] = id
		return err
	}
	texts := make([]string, len(tools))
	for i, t := range tools {
		texts[i] = db.Text(string(t.Raw))
	}
	if err := eachIn(ctx, w.tx, `SELECT id, definition FROM definitions WHERE `+shortDigest, ``, shortDigests(tools), scan); err != nil {
		return nil, err
	}
	var rows [][]any
	for i, text := range texts {
		if _, known := byText[text]; !known {
			byText[text], rows = 0, append(rows, []any{string(tools[i].Digest), text})
		}
	}
	err := insertRows(ctx, w.tx, `INSERT INTO definitions (digest, definition)`, `RETURNING id, definition`, rows, scan)
	ids := make([]int64, len(tools))
	for i, t := range tools {
		ids[i] = byText[texts[i]]
		w.parsed[ids[i]] = t
	}
	return ids, err
}

// loadSnapshot returns a snapshot's tools, not yet assessed. Definitions in parsed are not parsed again.
func loadSnapshot(ctx context.Context, q db.Querier, snapshot int64, parsed map[int64]catalog.Tool) ([]toolRow, error) {
	return db.Collect(ctx, q, func(row db.Scanner) (t toolRow, err error) {
		var raw []byte
		if err := row.Scan(&t.position, &t.definitionID, &raw); err != nil {
			return t, err
		}
		var known bool
		if t.Tool, known = parsed[t.definitionID]; !known {
			t.Tool, err = catalog.ParseTool(raw)
		}
		return t, err
	}, `SELECT s.position, d.id, d.definition FROM snapshot_tools s JOIN definitions d ON d.id = s.definition_id
		WHERE s.snapshot_id = $1 ORDER BY s.position`, snapshot)
}

// loadReadings returns all of a server's snapshots in the order stored, without their tools.
func loadReadings(ctx context.Context, q db.Querier, server int64) ([]identity.Reading, error) {
	return db.Collect(ctx, q, func(row db.Scanner) (r identity.Reading, err error) {
		err = row.Scan(&r.Snapshot, &r.ListingID, db.JSON(&r.Sighting))
		return r, err
	}, `SELECT id, listing_id, sighting FROM snapshots WHERE server_id = $1 ORDER BY id`, server)
}

// RecordAt returns a server's record with the tools and grade of one version.
// If no snapshot has that version its tools are unknown: another version's never stand in.
func (c *Catalog) RecordAt(ctx context.Context, slug, version string) (record catalog.Record, err error) {
	if err := c.reserve(ctx, weighVersion, slug); err != nil {
		return record, err
	}
	err = c.db.Read(ctx, func(tx *db.Tx) error {
		server, err := findServer(ctx, tx, slug)
		if err != nil {
			return err
		}
		stored, err := loadState(ctx, tx, server)
		if err != nil {
			return err
		}
		members, errMembers := loadMembers(ctx, tx, server.id)
		all, errReadings := loadReadings(ctx, tx, server.id)
		heard, errHeard := loadHearsay(ctx, tx, members)
		if err := errors.Join(errMembers, errReadings, errHeard); err != nil {
			return err
		}
		facts := stored.summary.Server
		facts.Version, facts.Failures = version, nil
		index.UseAdvisoriesOf(&facts.Facts, version, members)
		reading := heard.at(version, &facts, index.NewHistory(members, all, "").At(version))
		derived, err := derivation{q: tx, classifier: c.classifier}.state(ctx, stored, facts, reading)
		if derived.summary.Observed == nil {
			derived.summary.Unknown = "The tools of this version have not been obtained."
		}
		record = derived.record()
		return err
	})
	return record, err
}
