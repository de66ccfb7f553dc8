package licence

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Terms are what the operator sets on a key.
type Terms struct {
	Name    string    `json:"name"` // of the licensee
	Plan    string    `json:"plan"`
	Rate    int       `json:"rate"`             // requests a minute
	Quota   int       `json:"quota"`            // requests in a calendar month (UTC); 0 is no limit
	Expires time.Time `json:"expires,omitzero"` // the zero time is never
}

// Terms returns the plan's terms for a licensee, with no expiry.
func (p Plan) Terms(name string) Terms {
	return Terms{Name: strings.TrimSpace(name), Plan: p.Name, Rate: p.Rate, Quota: p.Quota}
}

// Validate says what is wrong with t, in words for the operator.
func (t Terms) Validate() error {
	switch {
	case strings.TrimSpace(t.Name) == "" || utf8.RuneCountInString(t.Name) > 200:
		return errors.New("a key needs a name of 1 to 200 characters")
	case t.Rate < 1:
		return errors.New("the rate must be at least 1 request a minute")
	case t.Quota < 0:
		return errors.New("the quota cannot be negative; 0 means no limit")
	}
	_, err := FindPlan(t.Plan)
	return err
}

// A Key is a licence key without its secret.
type Key struct {
	// ID is public. The secret starts with it, so a leaked secret can be traced and revoked.
	ID string `json:"id"`
	Terms
	Created time.Time `json:"created"`
	Revoked time.Time `json:"revoked,omitzero"`
}

// A Status says whether a key works.
type Status string

// The statuses.
const (
	Active  Status = "active"
	Expired Status = "expired"
	Revoked Status = "revoked"
)

// Status returns the key's status at a time.
func (k Key) Status(now time.Time) Status {
	switch {
	case !k.Revoked.IsZero():
		return Revoked
	case !k.Expires.IsZero() && !now.Before(k.Expires):
		return Expired
	}
	return Active
}

// NewKey returns a key and its secret, which is to be shown once and stored only as its [Hash].
func NewKey(terms Terms, now time.Time) (key Key, secret string) {
	key = Key{ID: newID("twk_"), Terms: terms, Created: now.UTC().Truncate(time.Second)}
	return key, key.ID + "_" + strings.ToLower(rand.Text())
}

func newID(prefix string) string { return prefix + strings.ToLower(rand.Text()[:10]) }

// ParseExpiry reads when a key is to stop working: "never", a number of days such as "90d",
// a date, which is its last day in UTC, or an RFC 3339 time. It must lie after now.
func ParseExpiry(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if text == "" || strings.EqualFold(text, "never") {
		return time.Time{}, nil
	}
	expiry, err := time.Parse(time.RFC3339, text)
	if day, notDate := time.Parse(time.DateOnly, text); notDate == nil {
		expiry, err = day.AddDate(0, 0, 1), nil
	} else if days, notDays := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); notDays == nil && strings.HasSuffix(text, "d") {
		expiry, err = now.UTC().AddDate(0, 0, int(days)), nil
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("expiry %q is not a date such as 2030-12-31, a number of days such as 90d, or never", text)
	}
	if !expiry.After(now) {
		return time.Time{}, fmt.Errorf("expiry %q has already passed", text)
	}
	return expiry.UTC().Truncate(time.Second), nil
}
