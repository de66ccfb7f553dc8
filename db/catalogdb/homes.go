package catalogdb

import (
	"context"
	"errors"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/identity"
)

// maxClaimants bounds the servers that are looked at again when a repository gets its first confirmed one.
const maxClaimants = 500

// storeHome records the repository that a server is confirmed to come from, if any.
func (w *writer) storeHome(ctx context.Context, server serverRow, home identity.Home) error {
	var was identity.Home
	err := w.tx.QueryRow(ctx, `SELECT repository, owner FROM homes WHERE server_id = $1`, server.id).Scan(&was.Repository, &was.Owner)
	home.Repository, home.Owner = lookupTerm(home.Repository), db.Text(home.Owner)
	if home == was {
		return nil
	} else if err != nil && !errors.Is(err, db.ErrNotFound) {
		return err
	}
	w.claimed = append(w.claimed, was.Repository, home.Repository)
	if _, err := w.tx.Exec(ctx, `DELETE FROM homes WHERE server_id = $1`, server.id); err != nil || home.Repository == "" {
		return err
	}
	_, err = w.tx.Exec(ctx, `INSERT INTO homes (server_id, repository, owner) VALUES ($1, $2, $3)`, server.id, home.Repository, home.Owner)
	return err
}

// checkClaim warns of a server, with no home of its own, that names the home of others as its repository.
func (w *writer) checkClaim(ctx context.Context, server int64, s *catalog.Server) error {
	if s.Repository == "" {
		return nil
	}
	owners, err := db.Collect(ctx, w.tx, db.Column[string], `SELECT owner FROM homes WHERE repository = $1 AND server_id <> $2 ORDER BY owner LIMIT 100`,
		lookupTerm(s.Repository), server)
	identity.CheckClaim(s, owners)
	return err
}

// recheckClaims refreshes the servers that name a repository whose confirmed servers have changed.
func (w *writer) recheckClaims(ctx context.Context) error {
	slices.Sort(w.claimed)
	for _, repository := range slices.Clone(slices.Compact(w.claimed)) {
		if repository == "" {
			continue
		}
		claimants, err := db.Collect(ctx, w.tx, db.Column[int64], `SELECT server_id FROM lookup_terms t WHERE term = $1
			AND NOT EXISTS (SELECT 1 FROM homes WHERE server_id = t.server_id) LIMIT $2`, repository, maxClaimants)
		if err == nil {
			err = w.refreshAll(ctx, claimants, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
