// Package statedb stores what gateways need to remember: the counts of limits, the audit log and
// approvals. On SQLite it is a file beside the catalog, which any number of processes can share.
// Every row belongs to an organization, which is empty for standalone gateways.
package statedb

import (
	"context"
	"embed"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/audit"
)

//go:embed migrations
var migrations embed.FS

var schema = db.Schema{Name: "state", FileSuffix: "-state", Migrations: migrations, LockTimeout: 10 * time.Second}

// A Store is an open state database. It is a audit.Ledger and a audit.Approvals.
type Store struct {
	// Now is the clock. Replace it only before the first use.
	Now func() time.Time

	db       *db.DB
	queue    queue
	memory   memory   // guarded by queue.writing
	answered sync.Map // from an approvalKey to the channel that wakes its Await

	redis *redisCounts // nil without --counters
	share string       // what the keys of this process's shares of counts end in; see shared.go
}

var (
	_ audit.Ledger    = (*Store)(nil)
	_ audit.Approvals = (*Store)(nil)
)

// Open opens the state that belongs with the catalog at location, the value of --db.
func Open(ctx context.Context, location string) (*Store, error) {
	d, err := db.Open(ctx, location, schema)
	if err != nil {
		return nil, err
	}
	return &Store{Now: time.Now, db: d}, nil
}

// Missing reports whether Open would have to make a file.
func Missing(location string) bool {
	_, err := os.Stat(db.Beside(location, schema.FileSuffix))
	return !db.IsURL(location) && errors.Is(err, os.ErrNotExist)
}

// Close stores the outcomes that are still waiting, and closes the database.
func (s *Store) Close() error { return errors.Join(s.Flush(), s.redis.close(), s.db.Close()) }

// DB returns the database, for copying it.
func (s *Store) DB() *db.DB { return s.db }

func fromMicros(micros int64) time.Time { return time.UnixMicro(micros).UTC() }
