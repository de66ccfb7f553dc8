package ledgerdb

import (
	"context"
	"fmt"

	"github.com/toolward/toolward/db"
)

// Names say whose call of what a record is.
type Names struct{ Server, Grant, Tool string }

// RecentNames returns the distinct names in the newest records that match a filter, which must have a Limit.
func (s *Ledger) RecentNames(ctx context.Context, f Filter) ([]Names, error) {
	where, args := f.where()
	names, err := db.Collect(ctx, s.db, func(row db.Scanner) (n Names, err error) {
		err = row.Scan(&n.Server, &n.Grant, &n.Tool)
		return n, err
	}, fmt.Sprintf("SELECT DISTINCT * FROM (SELECT server, grant_name, tool FROM audit WHERE %s ORDER BY id DESC LIMIT %d) AS recent", where, f.Limit), args...)
	if err != nil {
		return nil, fmt.Errorf("read the audit log: %w", err)
	}
	return names, nil
}
