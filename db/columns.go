package db

import (
	"database/sql"
	"fmt"
	"time"
)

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
