package catalogdb

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/toolward/toolward/db"
)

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
