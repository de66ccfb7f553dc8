package db

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// copiedTables lists a SQLite file's tables in the order made, which is the order that their references need.
// The search index follows from its entries, and a crawl that resumes fills its queue again.
const copiedTables = `SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'
	AND name NOT GLOB 'search_index*' AND name NOT GLOB 'river_*' AND name NOT GLOB '*_migrations' ORDER BY rowid`

// presetTables have rows from their migrations, which a copy replaces.
var presetTables = []string{"team_revision"}

// Copy copies every row of the SQLite databases into PostgreSQL's empty tables, reads them back and compares them.
// It stores all or nothing, and fails if a source is written to meanwhile. It calls done for each table.
func (d *DB) Copy(ctx context.Context, done func(table string, rows int64), sources ...*DB) error {
	if !d.IsPostgres() || slices.ContainsFunc(sources, (*DB).IsPostgres) {
		return errors.New("a copy goes from SQLite to PostgreSQL")
	}
	conn, err := d.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error {
		return pgx.BeginFunc(ctx, raw.(*stdlib.Conn).Conn(), func(tx pgx.Tx) error { return copyAll(ctx, tx, sources, done) })
	})
}

func copyAll(ctx context.Context, to pgx.Tx, sources []*DB, done func(string, int64)) error {
	before, err := dataVersions(ctx, sources)
	if err != nil {
		return err
	}
	if _, err := to.Exec(ctx, noTimeouts); err != nil {
		return err
	}
	var tables []tableCopy
	for _, from := range sources {
		names, err := Collect(ctx, from, Column[string], copiedTables)
		if err != nil {
			return err
		}
		for _, name := range names {
			table := tableCopy{from: from, to: to, name: name, quoted: pgx.Identifier{name}.Sanitize()}
			if err := table.claim(ctx); err != nil {
				return fmt.Errorf("table %s: %w", name, err)
			}
			tables = append(tables, table)
		}
	}
	for _, table := range tables {
		rows, err := table.copy(ctx)
		if err != nil {
			return fmt.Errorf("table %s: %w", table.name, err)
		}
		done(table.name, rows)
	}
	after, err := dataVersions(ctx, sources)
	if err == nil && !slices.Equal(before, after) {
		return errors.New("the source changed during the copy; stop the processes that use it, and copy again")
	}
	return err
}

// dataVersions returns numbers that change when another process writes.
func dataVersions(ctx context.Context, sources []*DB) (versions []int64, err error) {
	versions = make([]int64, len(sources))
	for i := 0; i < len(sources) && err == nil; i++ {
		err = sources[i].writer.QueryRowContext(ctx, "PRAGMA data_version").Scan(&versions[i])
	}
	return versions, err
}

type tableCopy struct {
	from         *DB
	to           pgx.Tx
	name, quoted string
}

// claim keeps other writers out of the table, and makes sure that it is empty.
func (t tableCopy) claim(ctx context.Context) error {
	if _, err := t.to.Exec(ctx, "LOCK TABLE "+t.quoted+" IN EXCLUSIVE MODE"); err != nil {
		return err
	}
	if slices.Contains(presetTables, t.name) {
		_, err := t.to.Exec(ctx, "DELETE FROM "+t.quoted)
		return err
	}
	var used bool
	if err := t.to.QueryRow(ctx, "SELECT EXISTS (SELECT FROM "+t.quoted+")").Scan(&used); err != nil || !used {
		return err
	}
	return errors.New("the destination already has rows; copy into an empty database")
}

func (t tableCopy) copy(ctx context.Context) (int64, error) {
	rows, err := t.from.Query(ctx, "SELECT * FROM "+t.quoted)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return 0, err
	}
	types, err := rows.ColumnTypes()
	if err != nil {
		return 0, err
	}
	var sent checksum
	if _, err := t.to.CopyFrom(ctx, pgx.Identifier{t.name}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		values, err := scanValues(rows, types)
		sent.add(values)
		return values, err
	})); err != nil {
		return 0, err
	}
	if err := t.verify(ctx, columns, sent); err != nil {
		return 0, err
	}
	return sent.rows, t.finish(ctx)
}

func scanValues(rows *sql.Rows, types []*sql.ColumnType) ([]any, error) {
	values, places := make([]any, len(types)), make([]any, len(types))
	for i := range values {
		places[i] = &values[i]
	}
	err := rows.Scan(places...)
	for i, value := range values {
		switch value := value.(type) {
		case string:
			values[i] = Text(value)
		case []byte:
			if types[i].DatabaseTypeName() != "BLOB" {
				values[i] = Text(string(value))
			}
		}
	}
	return values, err
}

func (t tableCopy) verify(ctx context.Context, columns []string, sent checksum) error {
	rows, err := t.to.Query(ctx, `SELECT "`+strings.Join(columns, `", "`)+`" FROM `+t.quoted)
	if err != nil {
		return err
	}
	defer rows.Close()
	var stored checksum
	for rows.Next() {
		values, err := rows.Values()
		if err != nil {
			return err
		}
		stored.add(values)
	}
	if rows.Err() == nil && stored != sent {
		return fmt.Errorf("the %d rows that were stored differ from the %d that were read", stored.rows, sent.rows)
	}
	return rows.Err()
}

// finish makes new rows get ids after the copied ones, and tells the planner what the table holds.
func (t tableCopy) finish(ctx context.Context) error {
	var numbered bool
	err := t.to.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = $1::text::regclass AND attname = 'id' AND attidentity <> '')`,
		t.quoted).Scan(&numbered)
	if err == nil && numbered {
		_, err = t.to.Exec(ctx, `SELECT setval(pg_get_serial_sequence($1, 'id'), max(id)) FROM `+t.quoted, t.quoted)
	}
	if err == nil {
		_, err = t.to.Exec(ctx, "ANALYZE "+t.quoted)
	}
	return err
}

// A checksum adds up the SHA-256 digests of rows, so that their order does not matter.
type checksum struct {
	rows int64
	sum  [4]uint64
}

func (c *checksum) add(values []any) {
	var row []byte
	for _, value := range values {
		if text, ok := value.(string); ok {
			row = append(fmt.Appendf(row, "%d:", len(text)), text...)
		} else {
			row = fmt.Appendf(row, "=%v;", value)
		}
	}
	digest := sha256.Sum256(row)
	for i := range c.sum {
		c.sum[i] += binary.BigEndian.Uint64(digest[8*i:])
	}
	c.rows++
}
