// Package statedb opens and migrates the state database, which holds three stores: the ledger, teams and licences.
// On SQLite it is one file beside the catalog, which any number of processes can share. It is not API.
package statedb

import (
	"context"
	"embed"
	"errors"
	"os"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/db/licencedb"
	"github.com/toolward/toolward/db/teamdb"
)

//go:embed migrations
var migrations embed.FS

var schema = db.Schema{Name: "state", FileSuffix: "-state", Migrations: migrations, LockTimeout: 10 * time.Second}

// A Store is an open state database.
type Store struct {
	*ledgerdb.Ledger
	db *db.DB
}

// Open opens the state that belongs with the catalog at location, the value of --db.
func Open(ctx context.Context, location string) (*Store, error) {
	d, err := db.Open(ctx, location, schema)
	if err != nil {
		return nil, err
	}
	return &Store{Ledger: ledgerdb.New(d), db: d}, nil
}

// Missing reports whether Open would have to make a file.
func Missing(location string) bool {
	_, err := os.Stat(db.Beside(location, schema.FileSuffix))
	return !db.IsURL(location) && errors.Is(err, os.ErrNotExist)
}

// Teams returns the store of accounts and organizations.
func (s *Store) Teams() *teamdb.Store { return teamdb.New(s.db, s.Now) }

// Licences returns the store of licence keys.
func (s *Store) Licences() *licencedb.Store { return licencedb.New(s.db) }

// Scrub removes from the database's files the copies of secrets that were stored in the clear, if there are any.
func (s *Store) Scrub(ctx context.Context) error {
	return errors.Join(s.db.Scrub(ctx, "licence_webhooks"), s.db.Scrub(ctx, "team_servers"))
}

// DB returns the database, for copying it.
func (s *Store) DB() *db.DB { return s.db }

// Close closes the ledger and the database.
func (s *Store) Close() error { return errors.Join(s.Ledger.Close(), s.db.Close()) }
