package catalogdb

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index"
	"github.com/toolward/toolward/internal/text/plain"
)

func (w *writer) storeChanges(ctx context.Context, s state, changes []catalog.Change) error {
	for _, change := range changes {
		change.Server = s.slug
		if change.Time.IsZero() {
			change.Time = w.now
		}
		change.Version = cmp.Or(change.Version, s.summary.Version)
		if _, err := w.tx.Exec(ctx, `INSERT INTO changes (server_id, kind, severity, tool, change, edition) VALUES ($1, $2, $3, $4, $5, $6)`,
			s.id, change.Kind, change.Severity, db.Text(change.Tool), db.JSON(&change), db.Text(index.Edition(change))); err != nil {
			return err
		}
	}
	return nil
}

// maxChangedName is the most characters of a tool's name, or of a summary that quotes it, in a list of changes.
const maxChangedName = 4000

// scanChange reads the columns "id, change", for a list that people read.
func scanChange(row db.Scanner) (change catalog.Change, err error) {
	var sequence int64
	err = row.Scan(&sequence, db.JSON(&change))
	change.Sequence, change.Tool, change.Summary = sequence, plain.Clip(change.Tool, maxChangedName), plain.Clip(change.Summary, maxChangedName)
	return change, err
}

// ofServers is a condition for the changes of the servers with some slugs, and of those that were merged into them.
func ofServers(slugs []string, args ...any) (string, []any) {
	marks, args := db.In(mapped(slugs, db.Text), args...)
	survivors := `SELECT COALESCE(merged_into, id) FROM servers WHERE slug IN (` + marks + `)`
	return `server_id IN (` + survivors + ` UNION SELECT id FROM servers WHERE merged_into IN (` + survivors + `))`, args
}

func mapped[T, U any](items []T, f func(T) U) (results []U) {
	for _, item := range items {
		results = append(results, f(item))
	}
	return results
}

// History returns a server's latest changes, newest first: all of them, or those of the tool with this name.
func (c *Catalog) History(ctx context.Context, slug, tool string, limit int) ([]catalog.Change, error) {
	return db.Collect(ctx, c.db, scanChange, `SELECT id, change FROM changes
		WHERE server_id = (SELECT id FROM servers WHERE slug = $1) AND ($2 = '' OR tool = $2) ORDER BY id DESC LIMIT $3`, db.Text(slug), db.Text(tool), limit)
}

// A Timeline is a page of a server's changes: the latest version first, and within each version the gravest first.
type Timeline struct {
	Changes []catalog.Change
	Grave   []catalog.Change // the gravest of those on later pages that rank above medium
	Next    int64            // the value of before for the next page; 0 if there is none
	Total   int
}

// Timeline returns a page of a server's changes, or of those of its tool with this name. The page starts
// at the latest change before a sequence number or, given 0, at the top.
func (c *Catalog) Timeline(ctx context.Context, slug, tool string, before int64, limit int) (t Timeline, err error) {
	type mark struct {
		id       int64
		edition  string
		severity catalog.Risk
	}
	condition, args := ofServers([]string{slug}, db.Text(tool))
	marks, err := db.Collect(ctx, c.db, func(row db.Scanner) (m mark, err error) {
		err = row.Scan(&m.id, &m.edition, &m.severity)
		return m, err
	}, `SELECT id, edition, severity FROM changes WHERE ($1 = '' OR tool = $1) AND `+condition+` ORDER BY id DESC`, args...)
	first := slices.IndexFunc(marks, func(m mark) bool { return before <= 0 || m.id < before })
	if t.Total = len(marks); err != nil || first < 0 {
		return t, err
	}
	start, latest := marks[first], map[string]int64{}
	for _, m := range marks {
		latest[m.edition] = max(latest[m.edition], m.id)
	}
	graver := func(a, b mark) int { return b.severity.Rank() - a.severity.Rank() }
	slices.SortStableFunc(marks, func(a, b mark) int { return cmp.Or(cmp.Compare(latest[b.edition], latest[a.edition]), graver(a, b)) })
	if before > 0 {
		marks = marks[slices.Index(marks, start):]
	}
	shown, rest := marks[:min(limit, len(marks))], marks[min(limit, len(marks)):]
	if len(rest) > 0 {
		t.Next = rest[0].id + 1
	}
	rest = slices.DeleteFunc(rest, func(m mark) bool { return m.severity.Rank() <= catalog.RiskMedium.Rank() })
	slices.SortStableFunc(rest, graver)
	changes, err := inOrder(ctx, c.db, mapped(slices.Concat(shown, rest[:min(limit, len(rest))]), func(m mark) int64 { return m.id }),
		func(row db.Scanner, id *int64) (catalog.Change, error) {
			change, err := scanChange(row)
			*id = change.Sequence
			return change, err
		}, `SELECT id, change FROM changes WHERE id`)
	t.Changes, t.Grave = changes[:len(shown):len(shown)], changes[len(shown):]
	return t, err
}

// ChangesOf returns the latest changes of some servers before a sequence number, newest first; 0 means the very latest.
func (c *Catalog) ChangesOf(ctx context.Context, slugs []string, before int64, limit int) ([]catalog.Change, error) {
	if before <= 0 {
		before = math.MaxInt64
	}
	condition, args := ofServers(slugs, before, limit)
	return db.Collect(ctx, c.db, scanChange, `SELECT id, change FROM changes WHERE id < $1 AND `+condition+` ORDER BY id DESC LIMIT $2`, args...)
}

// GravestBefore returns the changes before a sequence number that rank above medium, gravest first.
// They are those of some servers or, given none, those among the 5,000 changes before it.
func (c *Catalog) GravestBefore(ctx context.Context, slugs []string, before int64, limit int) ([]catalog.Change, error) {
	condition, args := `id >= $3`, []any{before, limit, before - 5000}
	if len(slugs) > 0 {
		condition, args = ofServers(slugs, before, limit)
	}
	return db.Collect(ctx, c.db, scanChange, `SELECT id, change FROM changes WHERE id < $1 AND `+condition+`
		AND severity IN ('critical', 'high', 'unknown') ORDER BY severity = 'critical' DESC, severity = 'high' DESC, id DESC LIMIT $2`, args...)
}

// UnknownSlugs returns those of some slugs that no server has ever had.
func (c *Catalog) UnknownSlugs(ctx context.Context, slugs []string) ([]string, error) {
	marks, args := db.In(mapped(slugs, db.Text))
	known, err := db.Collect(ctx, c.db, db.Column[string], `SELECT slug FROM servers WHERE slug IN (`+marks+`)`, args...)
	return slices.DeleteFunc(slices.Clone(slugs), func(slug string) bool { return slices.Contains(known, slug) }), err
}
