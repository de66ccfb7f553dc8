package db

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Scanner is one row of a result.
type Scanner interface{ Scan(dest ...any) error }

// A Row is the first row of a result.
type Row struct{ row *sql.Row }

// Scan copies the row's columns into dest, or returns [ErrNotFound].
func (r Row) Scan(dest ...any) error {
	err := r.row.Scan(dest...)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// Collect runs a query and returns what scan makes of each row.
func Collect[T any](ctx context.Context, q Querier, scan func(Scanner) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.Query(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// Column scans a row of one column, for [Collect].
func Column[T any](row Scanner) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}

// JSONColumn scans a row of one column of JSON, for [Collect].
func JSONColumn[T any](row Scanner) (value T, err error) {
	err = row.Scan(JSON(&value))
	return value, err
}

// A JSONValue stores a Go value as JSON text.
type JSONValue[T any] struct{ v *T }

// JSON makes v usable as a statement's argument or as a destination of Scan. NULL leaves v alone.
func JSON[T any](v *T) JSONValue[T] { return JSONValue[T]{v} }

// Value implements [driver.Valuer].
func (j JSONValue[T]) Value() (driver.Value, error) {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	err := enc.Encode(j.v)
	return Text(strings.TrimSuffix(text.String(), "\n")), err
}

// Scan implements [sql.Scanner].
func (j JSONValue[T]) Scan(src any) error {
	switch src := src.(type) {
	case nil:
		return nil
	case string:
		return j.Scan([]byte(src))
	case []byte:
		return jsonv2.Unmarshal(src, j.v, jsontext.AllowInvalidUTF8(true))
	}
	return fmt.Errorf("a %T is not JSON", src)
}

// Text makes s fit a TEXT column, which in PostgreSQL holds neither NUL nor invalid UTF-8.
func Text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// maxKey lets three keys share an entry of an index, which in PostgreSQL holds 2,704 bytes.
const maxKey = 800

// Key is [Text] for an indexed column. A long text keeps its beginning, and ends in a digest of the whole.
func Key(s string) string {
	if s = Text(s); len(s) <= maxKey {
		return s
	}
	return fmt.Sprintf("%s%x", strings.ToValidUTF8(s[:maxKey-2*sha256.Size], ""), sha256.Sum256([]byte(s)))
}

// In returns the placeholders and arguments for "IN (...)", numbered after those in args.
// With no values it matches nothing.
func In[T any](values []T, args ...any) (string, []any) {
	if len(values) == 0 {
		return "NULL", args
	}
	marks := make([]string, len(values))
	for i, v := range values {
		args = append(args, v)
		marks[i] = "$" + strconv.Itoa(len(args))
	}
	return strings.Join(marks, ","), args
}

// Millis is a column of Unix milliseconds in which 0 stands for the zero time.
type Millis int64

// MillisOf returns a time as it is stored.
func MillisOf(t time.Time) Millis {
	if t.IsZero() {
		return 0
	}
	return Millis(t.UnixMilli())
}

// Time returns the time in UTC.
func (m Millis) Time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
}

// ScanMillis makes t a destination of Scan for a column of [Millis].
func ScanMillis(t *time.Time) sql.Scanner { return millisScanner{t} }

type millisScanner struct{ time *time.Time }

func (m millisScanner) Scan(src any) error {
	millis, ok := src.(int64)
	if !ok {
		return fmt.Errorf("a %T is not a time", src)
	}
	*m.time = Millis(millis).Time()
	return nil
}

// Changed takes what Exec returns, and reports whether the statement met a row.
func Changed(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}
