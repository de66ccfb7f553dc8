package catalogdb

import (
	"context"
	"errors"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
)

// maxOffers bounds the servers listed for a definition that many forks share.
const maxOffers = 100

// A Definition is one tool definition, assessed, with the servers that offer it now.
type Definition struct {
	catalog.Assessment
	Tool    catalog.Tool `json:"definition"`
	Servers []Offer      `json:"servers"`
}

// An Offer is a definition's place on one server, with the operator's override applied.
type Offer struct {
	Server   string           `json:"server"` // a slug
	Tool     string           `json:"tool"`   // a slug
	Category catalog.Category `json:"category"`
	Risk     catalog.Risk     `json:"risk"`
}

// LookupDigest returns the definition with this digest, if any snapshot has ever held it, or else [db.ErrNotFound].
func (c *Catalog) LookupDigest(ctx context.Context, digest catalog.Digest) (d Definition, err error) {
	key := db.Text(string(digest))
	if err := c.reserve(ctx, weighDigest, key); err != nil {
		return d, err
	}
	err = c.db.Read(ctx, func(tx *db.Tx) error {
		var raw []byte
		if err := tx.QueryRow(ctx, `SELECT definition FROM definitions WHERE `+hasDigest+` ORDER BY id LIMIT 1`, key).Scan(&raw); err != nil {
			return err
		}
		if d.Tool, err = catalog.ParseTool(raw); err != nil {
			return err
		}
		err := tx.QueryRow(ctx, `SELECT assessment FROM assessments WHERE `+hasDigest+` AND classifier = $2 ORDER BY id DESC LIMIT 1`,
			key, c.classifier.Version).Scan(db.JSON(&d.Assessment))
		if errors.Is(err, db.ErrNotFound) {
			d.Assessment = c.classifier.Tool(d.Tool)
		} else if err != nil {
			return err
		}
		offers, err := db.Collect(ctx, tx, func(row db.Scanner) (o Offer, err error) {
			err = row.Scan(&o.Server, &o.Tool, &o.Category, &o.Risk)
			return o, err
		}, `SELECT s.slug, t.slug, t.category, t.risk FROM definitions d JOIN tools t ON t.definition_id = d.id JOIN servers s ON s.id = t.server_id
			WHERE `+hasDigest+` AND t.listed AND s.listed ORDER BY s.slug, t.slug LIMIT $2`, key, maxOffers)
		d.Servers = append([]Offer{}, offers...)
		return err
	})
	return d, err
}

// Definitions and assessments are indexed by a part of their digest, so a query must name that part.
const (
	shortDigest = `substr(digest, 8, 12)`
	// With "digest = $1", SQLite would put $1 in the column's place throughout, and then miss the index.
	hasDigest = shortDigest + ` = substr($1, 8, 12) AND digest BETWEEN $1 AND $1`
)

// shortDigests returns the value of [shortDigest] for each tool. Other tools may share one.
func shortDigests(tools []catalog.Tool) []string {
	short := make([]string, len(tools))
	for i, t := range tools {
		short[i] = string(t.Digest[min(7, len(t.Digest)):min(7+12, len(t.Digest))])
	}
	return short
}
