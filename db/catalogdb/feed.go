package catalogdb

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/mirror"
	"github.com/toolward/toolward/internal/ops/budget"
)

// A FeedQuery asks for one page of the change feed.
type FeedQuery struct {
	After   Cursor
	Through int64 // if not zero, the number of the last change wanted
	Limit   int
	Records bool // also load the records of the servers that changed
	Mirror  bool // load those as copies for another Toolward
	Exclude Exclusions
}

// A FeedPage is a run of changes, and the present state of the servers that they are about.
// Whoever stores Records and deletes Removed, page after page, ends up with the catalog.
type FeedPage struct {
	Changes []catalog.Change `json:"changes"`
	Records []catalog.Record `json:"records"`
	Removed []string         `json:"removed"` // slugs of servers merged, withdrawn or withheld
	Cursor  Cursor           `json:"cursor"`
	More    bool             `json:"more"`
	// Mirror takes the place of Records if the query asks for it.
	Mirror *mirror.Copies `json:"mirror,omitempty"`

	// Through is the number of the last change that the page covers, shown or not. It is 0 if there was none.
	Through int64 `json:"-"`
}

type changeRow struct {
	catalog.Change
	server int64
}

// A visibility is how much of a server's history may be passed on.
type visibility int

const (
	hidden   visibility = iota
	outlined            // what happened and when, without words that an excluded source may have written
	shown
)

// Feed returns the changes after a cursor, oldest first. The error may be [ErrBadCursor] or [ErrStaleCursor].
//
// It skips none because writers take turns, so changes are committed in the order of their numbers.
func (c *Catalog) Feed(ctx context.Context, q FeedQuery) (page FeedPage, err error) {
	page = FeedPage{Changes: []catalog.Change{}, Records: []catalog.Record{}, Removed: []string{}}
	if q.Mirror {
		page.Mirror = &mirror.Copies{Format: mirror.Format, Records: []mirror.Copy{}}
	}
	if q.Limit, err = c.reserveFeed(ctx, q); err != nil {
		return page, err
	}
	err = c.db.Read(ctx, func(tx *db.Tx) error {
		after, err := q.After.resolve(ctx, tx, q.Exclude)
		if err != nil {
			return err
		}
		rows, err := db.Collect(ctx, tx, func(row db.Scanner) (r changeRow, err error) {
			err = row.Scan(db.JSON(&r.Change), &r.Sequence, &r.server)
			return r, err
		}, `SELECT change, id, server_id FROM changes WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3`,
			after, cmp.Or(q.Through, math.MaxInt64), q.Limit+1)
		if err != nil {
			return err
		}
		if err := page.fill(ctx, tx, q, rows); err != nil {
			return err
		}
		page.Cursor, err = cursorAt(ctx, tx, max(after, page.Through), q.Exclude)
		return err
	})
	return page, err
}

func (p *FeedPage) fill(ctx context.Context, tx *db.Tx, q FeedQuery, rows []changeRow) (err error) {
	servers := map[int64]visibility{}
	for i, row := range rows {
		visible, known := servers[row.server]
		if i == q.Limit {
			p.More = true
			break
		}
		if !known {
			if visible, err = p.addServer(ctx, tx, q, row.server); err != nil {
				return err
			}
			servers[row.server] = visible
		}
		p.Through = row.Sequence
		switch visible {
		case shown:
			p.Changes = append(p.Changes, row.Change)
		case outlined:
			p.Changes = append(p.Changes, catalog.Change{
				Sequence: row.Sequence, Server: row.Server, Time: row.Time, Kind: row.Kind, Severity: row.Severity,
				Summary: "The details are withheld, because they may quote a source that cannot be passed on.",
			})
		}
	}
	return nil
}

// addServer puts a server's present state on the page.
func (p *FeedPage) addServer(ctx context.Context, tx *db.Tx, q FeedQuery, id int64) (visibility, error) {
	server, err := loadServer(ctx, tx, id)
	if err != nil {
		return hidden, err
	}
	gone := !server.listed || q.Exclude.Withhold(server.summary)
	if gone {
		p.Removed = append(p.Removed, server.slug)
	} else if q.Records && q.Mirror {
		made, err := loadCopy(ctx, tx, server)
		if err != nil {
			return hidden, err
		}
		p.Mirror.Records = append(p.Mirror.Records, made)
	} else if q.Records {
		record, err := loadRecord(ctx, tx, server)
		if err != nil {
			return hidden, err
		}
		p.Records = append(p.Records, record)
	}
	switch touched, err := q.Exclude.touched(ctx, tx, id); {
	case err != nil, gone && (touched || server.listed):
		return hidden, err
	case touched:
		return outlined, nil
	}
	return shown, nil
}

// reserveFeed returns how many changes fit in a light page, which is one at least, and waits for the turn to load them.
// A page with a set end is not cut, since it is a message that is being sent again.
func (c *Catalog) reserveFeed(ctx context.Context, q FeedQuery) (limit int, err error) {
	after, err := q.After.resolve(ctx, c.db, q.Exclude)
	if err != nil || q.Through != 0 {
		return q.Limit, err
	}
	type weighed struct {
		size   int64
		server string
	}
	changes, err := db.Collect(ctx, c.db, func(row db.Scanner) (w weighed, err error) {
		err = row.Scan(&w.size, &w.server)
		return w, err
	}, `SELECT octet_length(c.change), s.slug FROM changes c JOIN servers s ON s.id = c.server_id WHERE c.id > $1 ORDER BY c.id LIMIT $2`, after, q.Limit)
	if err != nil {
		return 0, err
	}
	var total, allowed int64
	seen := map[string]bool{}
	for i, change := range changes {
		if q.Records && !seen[change.server] {
			var record int64
			if err := c.db.QueryRow(ctx, weighRecord, change.server).Scan(&record); err != nil {
				return 0, err
			}
			seen[change.server], change.size = true, change.size+record
		}
		if i == 0 {
			allowed = budget.Light
			if change.size > allowed/2 { // a large record is not sent again for each few changes
				allowed += change.size
			}
		} else if total+change.size > allowed {
			return i, budget.Reserve(ctx, total)
		}
		total += change.size
	}
	return len(changes), budget.Reserve(ctx, total)
}

// A Cursor is a place in the change feed. The empty cursor is its start.
//
// It holds a change's number and a checksum of that change and of the exclusions,
// so it stops working, rather than misleads, if either is no longer what it was.
type Cursor string

// The ways in which a cursor can fail.
var (
	ErrBadCursor   = errors.New("not a cursor of the change feed")
	ErrStaleCursor = errors.New("the catalog was replaced, or its excluded sources changed, after this cursor was issued")
)

var cursorForm = regexp.MustCompile(`^([0-9]{1,18})-[0-9a-f]{12}$`)

// Head returns the cursor after the latest change.
func (c *Catalog) Head(ctx context.Context, x Exclusions) (cursor Cursor, err error) {
	err = c.db.Read(ctx, func(tx *db.Tx) error {
		var latest int64
		if err := tx.QueryRow(ctx, `SELECT COALESCE(MAX(id), 0) FROM changes`).Scan(&latest); err != nil {
			return err
		}
		cursor, err = cursorAt(ctx, tx, latest, x)
		return err
	})
	return cursor, err
}

func cursorAt(ctx context.Context, q db.Querier, sequence int64, x Exclusions) (Cursor, error) {
	var change string
	if sequence > 0 {
		if err := q.QueryRow(ctx, `SELECT change FROM changes WHERE id = $1`, sequence).Scan(&change); err != nil {
			return "", err
		}
	}
	sum := sha256.Sum256([]byte(x.canonical() + "\x00" + change))
	return Cursor(fmt.Sprintf("%d-%x", sequence, sum[:6])), nil
}

// resolve returns the number of the last change before the cursor.
func (c Cursor) resolve(ctx context.Context, q db.Querier, x Exclusions) (int64, error) {
	if c == "" {
		return 0, nil
	}
	match := cursorForm.FindStringSubmatch(string(c))
	if match == nil {
		return 0, ErrBadCursor
	}
	sequence, _ := strconv.ParseInt(match[1], 10, 64) // 18 digits always fit
	current, err := cursorAt(ctx, q, sequence, x)
	if errors.Is(err, db.ErrNotFound) || err == nil && current != c {
		return 0, ErrStaleCursor
	}
	return sequence, err
}
