package catalogdb

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/toolward/toolward/db"
)

// maxMessages keeps strangers from filling the disk.
const maxMessages = 10_000

// ErrInboxFull means that no message can be stored until some are deleted.
var ErrInboxFull = errors.New("the inbox is full")

// A Message is what a visitor sent through the contact form. All of its text is untrusted.
type Message struct {
	ID           int64     `json:"id"`
	Received     time.Time `json:"received"`
	Topic        string    `json:"topic"`
	Name         string    `json:"name"`
	Email        string    `json:"email"`
	Organization string    `json:"organization"`
	Body         string    `json:"body"`
}

// HasMessage reports whether the same message was stored within the last hour.
func (c *Catalog) HasMessage(ctx context.Context, m Message) (bool, error) {
	return c.hasMessage(ctx, c.db, m)
}

func (c *Catalog) hasMessage(ctx context.Context, q db.Querier, m Message) (bool, error) {
	return db.Column[bool](q.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM messages
		WHERE received_at > $1 AND topic = $2 AND name = $3 AND email = $4 AND organization = $5 AND body = $6)`,
		c.now().Add(-time.Hour).UnixMilli(), db.Text(m.Topic), db.Text(m.Name), db.Text(m.Email), db.Text(m.Organization), db.Text(m.Body)))
}

// AddMessage stores a message, giving it its ID and time. A repeat, such as a double click sends, is stored once.
func (c *Catalog) AddMessage(ctx context.Context, m Message) error {
	return c.db.Write(ctx, func(tx *db.Tx) error {
		if repeat, err := c.hasMessage(ctx, tx, m); repeat || err != nil {
			return err
		}
		var count int
		if err := tx.QueryRow(ctx, `SELECT COUNT(*) FROM messages`).Scan(&count); err != nil {
			return err
		} else if count >= maxMessages {
			return ErrInboxFull
		}
		_, err := tx.Exec(ctx, `INSERT INTO messages (received_at, topic, name, email, organization, body) VALUES ($1, $2, $3, $4, $5, $6)`,
			c.now().UnixMilli(), db.Text(m.Topic), db.Text(m.Name), db.Text(m.Email), db.Text(m.Organization), db.Text(m.Body))
		return err
	})
}

// Messages returns the latest messages, newest first. If before is not 0, they are those with a lower ID.
func (c *Catalog) Messages(ctx context.Context, before int64, limit int) ([]Message, error) {
	return db.Collect(ctx, c.db, func(row db.Scanner) (m Message, err error) {
		err = row.Scan(&m.ID, db.ScanMillis(&m.Received), &m.Topic, &m.Name, &m.Email, &m.Organization, &m.Body)
		return m, err
	}, `SELECT id, received_at, topic, name, email, organization, body FROM messages WHERE id < $1 ORDER BY id DESC LIMIT $2`,
		cmp.Or(before, math.MaxInt64), limit)
}

// DeleteMessage removes a message, or returns [db.ErrNotFound].
func (c *Catalog) DeleteMessage(ctx context.Context, id int64) error {
	return c.db.Write(ctx, func(tx *db.Tx) error {
		return tx.QueryRow(ctx, `DELETE FROM messages WHERE id = $1 RETURNING id`, id).Scan(&id)
	})
}
