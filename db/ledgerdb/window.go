package ledgerdb

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

const bucketsPerWindow = 60

// A window is a sliding count. Charges that fall in the same sixtieth of its length share a bucket, which
// leaves when the last of them should. So quota never comes back early, and at most a sixtieth late.
type window struct {
	length  int64 // in microseconds, as are all times here
	buckets []bucket
	total   decimal.Decimal
}

type bucket struct {
	last int64 // the time of its latest charge
	sum  decimal.Decimal
	text string // its stored form, once that has been made
}

func (w *window) slot(t int64) int64 { return t / max(w.length/bucketsPerWindow, 1) }

func (w *window) expire(now int64) {
	for len(w.buckets) > 0 && w.buckets[0].last+w.length <= now {
		w.total, w.buckets = w.total.Sub(w.buckets[0].sum), w.buckets[1:]
	}
}

// wait returns how long it is until amount fits under limit, which is zero if it does now.
func (w *window) wait(now int64, amount, limit decimal.Decimal) time.Duration {
	total := w.total.Add(amount)
	if total.Cmp(limit) <= 0 {
		return 0
	}
	until := now + w.length
	for _, b := range w.buckets {
		if total = total.Sub(b.sum); total.Cmp(limit) <= 0 {
			until = b.last + w.length
			break
		}
	}
	return time.Duration(until-now) * time.Microsecond
}

// add charges an amount. If the clock has gone back, it counts as made with the latest charge.
func (w *window) add(now int64, amount decimal.Decimal) {
	w.total = w.total.Add(amount)
	if n := len(w.buckets); n > 0 && w.slot(w.buckets[n-1].last) >= w.slot(now) {
		newest := w.buckets[n-1]
		w.buckets[n-1] = bucket{last: max(newest.last, now), sum: newest.sum.Add(amount)}
	} else {
		w.buckets = append(w.buckets, bucket{last: now, sum: amount})
	}
}

// refund takes back a charge made at the given time, if it still counts.
func (w *window) refund(at int64, amount decimal.Decimal) {
	i := slices.IndexFunc(w.buckets, func(b bucket) bool { return w.slot(b.last) == w.slot(at) })
	if i >= 0 && w.buckets[i].sum.Cmp(amount) >= 0 {
		w.buckets[i] = bucket{last: w.buckets[i].last, sum: w.buckets[i].sum.Sub(amount)}
		w.total = w.total.Sub(amount)
	}
}

// expires returns when the window will be empty.
func (w *window) expires() int64 {
	if len(w.buckets) == 0 {
		return 0
	}
	return w.buckets[len(w.buckets)-1].last + w.length
}

// encode writes the buckets as "time:sum time:sum ".
func (w *window) encode() string {
	var text strings.Builder
	text.Grow(32 * len(w.buckets))
	for i := range w.buckets {
		b := &w.buckets[i]
		if b.text == "" {
			b.text = strconv.FormatInt(b.last, 10) + ":" + b.sum.String() + " "
		}
		text.WriteString(b.text)
	}
	return text.String()
}

func decodeWindow(length time.Duration, text string) (window, error) {
	w := window{length: length.Microseconds()}
	for field := range strings.FieldsSeq(text) {
		at, amount, _ := strings.Cut(field, ":")
		last, timeErr := strconv.ParseInt(at, 10, 64)
		sum, sumErr := decimal.NewFromString(amount)
		if timeErr != nil || sumErr != nil {
			return w, fmt.Errorf("the count %q is damaged", field)
		}
		w.buckets, w.total = append(w.buckets, bucket{last: last, sum: sum}), w.total.Add(sum)
	}
	return w, nil
}
