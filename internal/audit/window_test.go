package audit

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/toolward/toolward/policy"
)

func costing(amount int64) *Entry {
	charge := policy.Charge{Counter: "c", Window: time.Minute, Amount: decimal.NewFromInt(amount), Max: decimal.NewFromInt(1e9)}
	return &Entry{Record: Record{Decision: Allowed}, Charges: []policy.Charge{charge}}
}

var testCounter = costing(1).Counter(costing(1).Charges[0])

func parsed(t *testing.T, texts ...string) Counts {
	t.Helper()
	w, err := ParseWindow(time.Minute, texts...)
	if err != nil {
		t.Fatal(err)
	}
	return Counts{testCounter: w}
}

func wantTotal(t *testing.T, c Counts, millis int64, want string) {
	t.Helper()
	if got := c.At(testCounter, time.UnixMilli(millis)).Total().String(); got != want {
		t.Errorf("at %d ms the count is %s, want %s", millis, got, want)
	}
}

func TestStoredCountsKeepTheirAmountsAndTimes(t *testing.T) {
	const stored = "1500000:2 2900000:0.5 "
	c := parsed(t, stored)
	if got := c[testCounter].String(); got != stored {
		t.Errorf("written back as %q", got)
	}
	wantTotal(t, c, 61_499, "2.5")
	wantTotal(t, c, 61_500, "0.5")
	wantTotal(t, c, 62_900, "0")
}

func TestAChargeDoesNotProlongAnotherShare(t *testing.T) {
	c := parsed(t, "1900000:1 ", "2000000:10 ")
	c.Charge(costing(100), time.UnixMilli(2800))
	wantTotal(t, c, 62_000, "100")
}

func TestAChargeThatHasLeftIsNotRefunded(t *testing.T) {
	c, first := Counts{}, costing(1)
	c.Charge(first, time.UnixMilli(1000))
	c.Charge(costing(1), time.UnixMilli(1500))
	c.Refund(first, time.UnixMilli(61_200))
	wantTotal(t, c, 61_200, "1")
}

func TestBucketsAreFewAtAnyRate(t *testing.T) {
	for _, gap := range []int64{3, 333, 501, 1001} {
		c := Counts{}
		for at := gap; at < 130_000; at += gap {
			c.Charge(costing(1), time.UnixMilli(at))
		}
		if n := strings.Count(fmt.Sprint(c[testCounter]), ":"); n > 122 {
			t.Errorf("a call every %d ms makes %d buckets", gap, n)
		}
	}
}
