package catalogdb

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index"
	"github.com/toolward/toolward/internal/index/identity"
)

// These bound what is weighed together, against a flood of claims. Of the servers, the oldest count.
const (
	maxNeighbours = 50
	maxKeys       = 500
)

// A listingRow is a stored listing, or with no server, one that is about to be.
type listingRow struct {
	identity.Member
	id, server int64
}

const listingColumns = "id, server_id, listing, denied"

func scanListingRow(row db.Scanner) (l listingRow, err error) {
	err = row.Scan(&l.id, &l.server, db.JSON(&l.Listing), db.JSON(&l.Denied))
	return l, err
}

// neighbours returns every listing of the servers that share a key with the
// fresh listings, in the order first seen, with the fresh ones in their places.
func (w *writer) neighbours(ctx context.Context, fresh []catalog.Listing) ([]listingRow, error) {
	affected := []string{fresh[0].ID}
	for _, l := range fresh {
		affected = append(affected, l.Links.Names...)
	}
	// The id goes first, so that its own server is found however many others there are.
	rows, err := w.listingsNear(ctx, slices.Insert(mergeKeys(fresh), 0, db.Key(fresh[0].ID)), affected)
	slices.SortFunc(rows, func(a, b listingRow) int { return cmp.Compare(a.id, b.id) })
	for _, l := range fresh {
		i := slices.IndexFunc(rows, func(row listingRow) bool {
			return row.ID == l.ID && row.Version == l.Version && sourceKey(row.Source) == sourceKey(l.Source)
		})
		if i < 0 {
			i, rows = len(rows), append(rows, listingRow{})
		} else {
			w.revised = append(w.revised, index.Revision{Before: rows[i].Listing, After: l})
		}
		rows[i].Listing = l
	}
	return rows, err
}

func (w *writer) listingsNear(ctx context.Context, keys, affected []string) (rows []listingRow, err error) {
	asked, loaded := map[string]bool{}, map[int64]bool{}
	for ; len(keys) > 0 && len(asked) < maxKeys && len(loaded) < maxNeighbours; keys = keys[1:] {
		key := db.Key(keys[0])
		if asked[key] {
			continue
		}
		asked[key] = true
		servers, err := db.Collect(ctx, w.tx, db.Column[int64], `SELECT server_id FROM merge_keys WHERE merge_key = $1 ORDER BY server_id LIMIT $2`, key, maxNeighbours)
		if err != nil {
			return nil, err
		}
		for _, server := range slices.DeleteFunc(servers, func(id int64) bool { return loaded[id] }) {
			listings, err := db.Collect(ctx, w.tx, scanListingRow, `SELECT `+listingColumns+` FROM listings WHERE server_id = $1`, server)
			if err != nil {
				return nil, err
			}
			loaded[server], rows = true, append(rows, listings...)
			for _, l := range listings {
				// A claim that was denied can be judged again only beside the package's own listings.
				keys = append(keys, l.Denied...)
				// A fresh listing may make another version of its id the latest, or confirm an entry that names an image.
				if slices.ContainsFunc(affected, func(id string) bool { return strings.EqualFold(id, l.ID) }) {
					keys = append(keys, identity.Keys(l.Listing)...)
				}
			}
		}
	}
	return rows, nil
}

func mergeKeys(listings []catalog.Listing) (keys []string) {
	for _, l := range listings {
		for _, key := range identity.Keys(l) {
			keys = append(keys, db.Key(key))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
