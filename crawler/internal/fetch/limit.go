package fetch

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/toolward/toolward/internal/netguard"
)

const (
	// maxPause is the longest Retry-After that is waited for. A host that asks for more is left alone.
	maxPause = 5 * time.Minute
	// maxQuotaPause is the same for a service with an hourly quota.
	maxQuotaPause = 65 * time.Minute
	// maxStrikes is how many pauses in a row may end in another refusal. They add up to three minutes at least.
	maxStrikes = 8
)

// A limit is what a reply says about sending more requests.
type limit struct {
	refused   bool      // this request was one too many
	secondary bool      // it met the limit that GitHub gives no end for
	until     time.Time // zero if the reply does not say
}

func limitOf(status int, h http.Header, now time.Time) limit {
	refusal := status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable || status == http.StatusForbidden
	if wait, asked := netguard.RetryAfter(h, now); asked && refusal {
		return limit{refused: true, until: now.Add(wait)}
	}
	if h.Get("X-Ratelimit-Remaining") != "0" {
		return limit{refused: status == http.StatusTooManyRequests}
	}
	reset, err := strconv.ParseInt(h.Get("X-Ratelimit-Reset"), 10, 64)
	if err != nil {
		return limit{refused: refusal, secondary: refusal}
	}
	// The reset is by the host's clock.
	if theirs, err := http.ParseTime(h.Get("Date")); err == nil {
		return limit{refused: refusal, until: now.Add(time.Unix(reset, 0).Sub(theirs))}
	}
	return limit{refused: refusal, until: time.Unix(reset, 0)}
}

var limitWords = regexp.MustCompile(`(?i)rate.limit|abuse detection`)

// readLimit is [limitOf] for a reply whose body can still be read. Only the words tell GitHub's secondary limit from a lack of rights.
func readLimit(resp *http.Response, quota bool) limit {
	l := limitOf(resp.StatusCode, resp.Header, time.Now())
	if !quota || !l.until.IsZero() || resp.StatusCode != http.StatusForbidden && resp.StatusCode != http.StatusTooManyRequests {
		return l
	}
	head, _ := io.ReadAll(io.LimitReader(resp.Body, 4096)) // what arrived is enough to judge by
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), resp.Body), resp.Body}
	if l.refused || limitWords.Match(head) {
		return limit{refused: true, secondary: true}
	}
	return l
}

// floor is the least pause after a refusal, whatever the host asks for. It doubles with each strike.
func (l limit) floor(strikes int, second time.Duration) time.Duration {
	if l.secondary {
		return min(time.Duration(60)<<strikes, 240) * second
	}
	return min(time.Duration(1)<<strikes, 60) * second
}

// Backoff is the wait after an attempt that met a fault. It doubles from a quarter of a second to a minute.
func Backoff(attempt int, second time.Duration) time.Duration {
	return min(second/4<<(attempt-1), 60*second)
}
