// Package catalogdb stores the catalog.
//
// Listings and snapshots are the facts. A server's record is derived from them
// by one function, refresh, which every kind of write ends with: it is the only
// place that changes records, statistics, the search index and the change feed.
//
// It is not API.
package catalogdb

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index"
	"github.com/toolward/toolward/internal/index/identity"
)

//go:embed migrations
var migrations embed.FS

// A Classifier draws the conclusions that the catalog stores. Tool is called from several goroutines at once.
type Classifier struct {
	Version string
	Tool    func(catalog.Tool) catalog.Assessment
	Grade   func(tools []catalog.Entry, complete bool) catalog.Grading
}

// A Catalog is the stored catalog. It is safe for concurrent use.
type Catalog struct {
	db         *db.DB
	classifier Classifier
	now        func() time.Time
}

// Open opens the catalog at location, creating it if need be. With a classifier, it also repairs what a migration has marked.
func Open(ctx context.Context, location string, classifier Classifier) (*Catalog, error) {
	d, err := db.Open(ctx, location, db.Schema{Name: "catalog", Migrations: migrations})
	if err != nil {
		return nil, err
	}
	if !d.IsPostgres() {
		// Digests land all over their indexes, so a crawl needs more than SQLite's 2 MB of cache and 4 MB of log.
		if _, err := d.Exec(ctx, `PRAGMA cache_size = -65536; PRAGMA wal_autocheckpoint = 16384; PRAGMA temp_store = MEMORY`); err != nil {
			return nil, errors.Join(err, d.Close())
		}
	}
	c := &Catalog{db: d, classifier: classifier, now: time.Now}
	if err := c.recount(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("count the catalog's servers: %w", err), d.Close())
	}
	if classifier.Tool != nil {
		if err := c.repair(ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("repair the catalog: %w", err), d.Close())
		}
	}
	return c, nil
}

// Close closes the catalog.
func (c *Catalog) Close() error { return c.db.Close() }

// DB returns the database, for the job queue that shares it.
func (c *Catalog) DB() *db.DB { return c.db }

// A writer is one transaction that changes records.
type writer struct {
	tx         *db.Tx
	classifier Classifier
	now        time.Time
	totals     map[totalKey]int            // added to the running totals at the end
	words      map[string]int              // likewise, to the uses of the vocabulary
	parsed     map[int64]catalog.Tool      // definitions by id that need not be read back
	placed     map[int64][]identity.Member // likewise, the listings of the servers that were last regrouped
	claimed    []string                    // repositories whose confirmed servers have changed
	revised    []index.Revision            // the listings that the observations in hand have replaced
	unstored   []serverEntries             // search entries that are not in their table yet
	unindexed  []int64                     // servers whose search entries are not in the index yet
}

func (c *Catalog) write(ctx context.Context, f func(*writer) error) error {
	return c.db.Write(ctx, func(tx *db.Tx) error { return c.writeIn(ctx, tx, f) })
}

func (c *Catalog) writeIn(ctx context.Context, tx *db.Tx, f func(*writer) error) error {
	w := &writer{
		tx: tx, classifier: c.classifier, now: c.now().UTC().Truncate(time.Second),
		totals: map[totalKey]int{}, words: map[string]int{}, parsed: map[int64]catalog.Tool{},
	}
	if err := f(w); err != nil {
		return err
	}
	if err := w.recheckClaims(ctx); err != nil {
		return err
	}
	if err := w.flushIndex(ctx); err != nil {
		return err
	}
	if err := w.storeWords(ctx); err != nil {
		return err
	}
	return w.storeTotals(ctx)
}
