package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// A Window is a sliding count. Charges made within a sixtieth of its length may share a bucket, which leaves
// when the last of them should. So quota never comes back early, and at most a sixtieth late.
//
// A bucket holds the charges since the bucket before it. No boundary depends on the time of day,
// so the same calls at the same intervals get the same decisions whenever they are made.
type Window struct {
	length  int64 // in microseconds, as are all times here
	buckets []bucket
	total   decimal.Decimal
}

type bucket struct {
	last int64 // the time of its latest charge
	sum  decimal.Decimal
	text string // its stored form, once that has been made
}

// ParseWindow returns the sum of windows that [Window.String] wrote.
func ParseWindow(length time.Duration, texts ...string) (*Window, error) {
	w := &Window{length: length.Microseconds()}
	for field := range strings.FieldsSeq(strings.Join(texts, " ")) {
		at, amount, _ := strings.Cut(field, ":")
		last, timeErr := strconv.ParseInt(at, 10, 64)
		sum, sumErr := decimal.NewFromString(amount)
		if timeErr != nil || sumErr != nil {
			return nil, fmt.Errorf("the count %q is damaged", field)
		}
		w.buckets, w.total = append(w.buckets, bucket{last, sum, field}), w.total.Add(sum)
	}
	if len(texts) > 1 && len(w.buckets) > 0 {
		slices.SortFunc(w.buckets, func(a, b bucket) int { return cmp.Compare(a.last, b.last) })
		// These buckets overlap, so further charges go to a new one.
		w.buckets = append(w.buckets, bucket{last: w.buckets[len(w.buckets)-1].last})
	}
	return w, nil
}

// String writes the buckets as "time:sum time:sum ".
func (w *Window) String() string {
	var text strings.Builder
	text.Grow(32 * len(w.buckets))
	for i := range w.buckets {
		b := &w.buckets[i]
		if b.text == "" {
			b.text = strconv.FormatInt(b.last, 10) + ":" + b.sum.String()
		}
		text.WriteString(b.text)
		text.WriteByte(' ')
	}
	return text.String()
}

// Total returns the sum of the charges that count.
func (w *Window) Total() decimal.Decimal { return w.total }

// Expires returns when the window will be empty, in Unix microseconds.
func (w *Window) Expires() int64 {
	if len(w.buckets) == 0 {
		return 0
	}
	return w.buckets[len(w.buckets)-1].last + w.length
}

func (w *Window) bucketSpan() int64 { return w.length / 60 }

func (w *Window) expire(now int64) {
	for len(w.buckets) > 0 && w.buckets[0].last+w.length <= now {
		w.total, w.buckets = w.total.Sub(w.buckets[0].sum), w.buckets[1:]
	}
}

// wait returns how long it is until amount fits under limit, which is zero if it does now.
func (w *Window) wait(now int64, amount, limit decimal.Decimal) time.Duration {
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

// add charges an amount. If the clock has gone back, the amount counts as made with the latest charge.
func (w *Window) add(now int64, amount decimal.Decimal) {
	w.total = w.total.Add(amount)
	if n := len(w.buckets); n > 0 && now <= w.buckets[n-1].last || n > 1 && now-w.buckets[n-2].last <= w.bucketSpan() {
		newest := w.buckets[n-1]
		w.buckets[n-1] = bucket{last: max(newest.last, now), sum: newest.sum.Add(amount)}
	} else {
		w.buckets = append(w.buckets, bucket{last: now, sum: amount})
	}
}

// refund takes back a charge that was made at the given time, and is younger than the window.
func (w *Window) refund(at int64, amount decimal.Decimal) {
	i := slices.IndexFunc(w.buckets, func(b bucket) bool { return b.last >= at && b.sum.Cmp(amount) >= 0 })
	if i >= 0 && w.buckets[i].last-at <= w.bucketSpan() {
		w.buckets[i] = bucket{last: w.buckets[i].last, sum: w.buckets[i].sum.Sub(amount)}
		w.total = w.total.Sub(amount)
	}
}
