package netguard

import (
	"math"
	"net/http"
	"testing"
	"time"
)

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	const unreadable = -1
	for value, want := range map[string]time.Duration{
		"7": 7 * time.Second, " 0 ": 0, "1.5": 1500 * time.Millisecond, "99999999999999999999": math.MaxInt32 * time.Second,
		"Fri, 02 Jan 2026 03:05:05 GMT": time.Minute, "Thu, 01 Jan 2026 00:00:00 GMT": 0,
		"": unreadable, "-1": unreadable, "NaN": unreadable, "soon": unreadable,
	} {
		if got, asked := RetryAfter(http.Header{"Retry-After": {value}}, now); got != max(want, 0) || asked != (want != unreadable) {
			t.Errorf("%q: got %v, %t", value, got, asked)
		}
	}
}
