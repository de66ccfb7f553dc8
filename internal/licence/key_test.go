package licence

import (
	"testing"
	"time"
)

func TestParseExpiry(t *testing.T) {
	now := time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"Never": "0001-01-01T00:00:00Z", "1d": "2030-02-01T12:00:00Z", "2030-01-31": "2030-02-01T00:00:00Z",
		"2030-03-01T09:00:00+02:00": "2030-03-01T07:00:00Z",
		"0d":                        "", "-1d": "", "90": "", "2030-01-30": "", "2030-02-30": "", "99999999d": "", "soon": "",
	} {
		got, err := ParseExpiry(text, now)
		if (err != nil) != (want == "") || err == nil && got.Format(time.RFC3339) != want {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, want)
		}
	}
}

func TestMonthsAreThoseOfUTC(t *testing.T) {
	newYear := time.Date(2031, 1, 1, 1, 0, 0, 0, time.FixedZone("east", 2*3600))
	if month, renewal := MonthOf(newYear), QuotaRenewal(newYear); month != "2030-12" || renewal.Sub(newYear) != time.Hour {
		t.Errorf("got %s, renewing at %s", month, renewal)
	}
}
