package ledgerdb

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/policy"
)

// loseCount makes Redis forget a count, if the fixture has Redis.
func (f *fixture) loseCount(charge policy.Charge) {
	if r := f.a.redis; r != nil {
		if err := r.client.Del(f.Context(), r.prefix+counterKey(entryFor().Counter(charge))).Err(); err != nil {
			f.Error(err)
		}
	}
}

func TestLostCountsAreRebuiltExactly(t *testing.T) {
	contract(t, func(f *fixture) {
		if f.counters == "" {
			f.Skip("only Redis loses counts")
		}
		one, stores := perMinute("c", "1", "300"), []*Ledger{f.a, f.b, f.open(), f.open()}
		var admitted atomic.Int64
		var callers sync.WaitGroup
		for i := range 16 {
			callers.Go(func() {
				for n := range 30 {
					if f.admit(stores[i%len(stores)], entryFor(one)) {
						admitted.Add(1)
					}
					if (n+i)%7 == 0 {
						f.loseCount(one)
					}
				}
			})
		}
		callers.Wait()
		f.equal("admitted, and used", fmt.Sprint(admitted.Load(), " ", f.used(one)), "300 300")
	})
}

func TestCountsCarryOverToAndFromRedis(t *testing.T) {
	contract(t, func(f *fixture) {
		if f.counters == "" {
			f.Skip("there is no Redis to move to")
		}
		one := perMinute("c", "1", "3")
		f.counters = ""
		without := f.open()
		for i, s := range []*Ledger{without, f.a, without} {
			f.equal(fmt.Sprint("call ", i), f.admit(s, entryFor(one)), true)
		}
		f.equal("a fourth", f.admit(without, entryFor(one)), false)
	})
}

func TestProcessesWithAndWithoutRedisShareALimit(t *testing.T) {
	contract(t, func(f *fixture) {
		if f.counters == "" {
			f.Skip("there is no Redis to differ in")
		}
		f.counters = ""
		one, stores := perMinute("c", "1", "200"), []*Ledger{f.a, f.b, f.open(), f.open()}
		var admitted atomic.Int64
		var callers sync.WaitGroup
		for i := range 8 {
			callers.Go(func() {
				for n := range 40 {
					if f.admit(stores[(i+n)%len(stores)], entryFor(one)) {
						admitted.Add(1)
					}
				}
			})
		}
		callers.Wait()
		f.equal("admitted, and used", fmt.Sprint(admitted.Load(), " ", f.used(one)), "200 200")
	})
}

func TestWithoutRedisOnlyLimitedCallsAreDenied(t *testing.T) {
	contract(t, func(f *fixture) {
		if f.counters == "" {
			f.Skip("there is no Redis to lose")
		}
		f.ok(f.a.redis.client.Close())
		f.ok(f.a.Admit(f.Context(), []*audit.Entry{entryFor(perMinute("c", "1", "9")), entryFor()}))
		records, err := f.b.Records(f.Context(), Filter{})
		f.ok(err)
		f.equal("records", column(records, func(r audit.Record) string { return string(r.Decision) + r.Rule }), []string{"denystore", "allow"})
	})
}

func TestFollowerMissesNoRecord(t *testing.T) {
	contract(t, func(f *fixture) {
		const writers, each = 4, 60
		var running atomic.Int64
		running.Store(writers)
		for w := range writers {
			s := f.open()
			go func() {
				defer running.Add(-1)
				for range each {
					e := entryFor()
					e.Message = strings.Repeat("slower ", w*5000)
					f.admit(s, e)
				}
			}()
		}
		var filter Filter
		seen := 0
		for last := false; !last; {
			last = running.Load() == 0
			var err error
			if filter.After, err = f.b.EachRecord(f.Context(), filter, func(audit.Record) error { seen++; return nil }); err != nil {
				f.Error(err)
			}
		}
		f.equal("records seen", seen, writers*each)
	})
}

func TestRedisPasswordIsInNoMessage(t *testing.T) {
	s := New(nil)
	for _, location := range []string{
		"hunter2", "redis://:hunter2", "redis://:hunter2%@127.0.0.1", "redis://:x/hunter2@127.0.0.1",
		"redis://:hunter2@127.0.0.1/first", "redis://127.0.0.1?password=hunter2", "valkey://:hunter2@127.0.0.1",
	} {
		if err := s.UseRedis(t.Context(), location, slog.New(slog.DiscardHandler)); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want an error without the password", location, err)
		}
	}
}
