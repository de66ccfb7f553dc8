package licence

import (
	"errors"
	"fmt"
	"time"
)

// ErrQuota means that a key has made all the requests that it may this month.
var ErrQuota = errors.New("the monthly quota is used up")

// A Month is a calendar month in UTC, written as "2026-12".
type Month string

const monthLayout = "2006-01"

// MonthOf returns the month that t falls in.
func MonthOf(t time.Time) Month { return Month(t.UTC().Format(monthLayout)) }

// ParseMonth reads a month. The empty text is the month of now.
func ParseMonth(s string, now time.Time) (Month, error) {
	if s == "" {
		return MonthOf(now), nil
	}
	t, err := time.Parse(monthLayout, s)
	if err != nil {
		return "", fmt.Errorf("a month is written as %s", MonthOf(now))
	}
	return MonthOf(t), nil
}

// QuotaRenewal returns the start of the month after now.
func QuotaRenewal(now time.Time) time.Time {
	year, month, _ := now.UTC().Date()
	return time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC)
}

// Usage is the requests that counted against one key's quota in a month.
type Usage struct {
	Key        Key            `json:"key"`
	Month      Month          `json:"month"`
	Requests   int            `json:"requests"`
	Days       map[string]int `json:"days"`       // by date, as in "2026-12-25"
	Operations map[string]int `json:"operations"` // by the operation's id in the OpenAPI document
}
