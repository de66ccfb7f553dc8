package ledgerdb

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/testenv/dbtest"
	"github.com/toolward/toolward/policy"
)

// A backEnd makes an empty database, and empty counters if they are kept apart. It skips the test if it has no server.
type backEnd struct{ database, counters func(testing.TB) string }

var backEnds = map[string]backEnd{
	"sqlite":         {database: dbtest.SQLite},
	"postgres":       {database: dbtest.Postgres},
	"sqlite+redis":   {dbtest.SQLite, dbtest.Redis},
	"postgres+redis": {dbtest.Postgres, dbtest.Redis},
}

// A fixture is two stores on one database, as two processes have, under one fake clock.
type fixture struct {
	*testing.T
	location string
	counters string // empty without Redis
	a, b     *Ledger
	clock    atomic.Int64
}

// contract runs a test on each back end.
func contract(t *testing.T, test func(*fixture)) {
	t.Parallel()
	for name, backEnd := range backEnds {
		t.Run(name, func(t *testing.T) {
			f := &fixture{T: t, location: backEnd.database(t)}
			if backEnd.counters != nil {
				f.counters = backEnd.counters(t)
			}
			f.clock.Store(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro())
			f.a, f.b = f.open(), f.open()
			test(f)
		})
	}
}

func (f *fixture) open() *Ledger {
	d, err := db.Open(f.Context(), f.location, db.Schema{Name: "state", FileSuffix: "-state", Migrations: os.DirFS("../statedb")})
	f.ok(err)
	s := New(d)
	if s.Now = f.now; f.counters != "" {
		f.ok(s.UseRedis(f.Context(), f.counters, slog.New(slog.DiscardHandler)))
	}
	f.Cleanup(func() { s.Close(); d.Close() })
	return s
}

func (f *fixture) now() time.Time          { return fromMicros(f.clock.Load()) }
func (f *fixture) advance(d time.Duration) { f.clock.Add(d.Microseconds()) }

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func perMinute(counter, amount, most string) policy.Charge {
	return policy.Charge{Rule: counter, Counter: counter, Window: time.Minute, Scope: policy.ScopeGrant,
		Amount: decimal.RequireFromString(amount), Max: decimal.RequireFromString(most)}
}

func entryFor(charges ...policy.Charge) *audit.Entry {
	return &audit.Entry{Charges: charges, Record: audit.Record{Server: "s", Grant: "g", Tool: "t", Decision: audit.Allowed}}
}

func (f *fixture) admit(s *Ledger, e *audit.Entry) bool {
	if err := s.Admit(f.Context(), []*audit.Entry{e}); err != nil {
		f.Error(err)
	}
	return e.Decision == audit.Allowed
}

func (f *fixture) used(charge policy.Charge) string {
	used, err := f.b.Used(f.Context(), entryFor().Counter(charge))
	f.ok(err)
	return used.String()
}

func TestWindowSlides(t *testing.T) {
	contract(t, func(f *fixture) {
		one := perMinute("c", "1", "2")
		f.admit(f.a, entryFor(one))
		f.advance(40 * time.Second)
		f.admit(f.b, entryFor(one))
		refused := entryFor(one)
		f.equal("a third", f.admit(f.a, refused), false)
		f.equal("its message", refused.Message, one.Denial(20*time.Second).Message)
		f.advance(20*time.Second - time.Microsecond)
		f.equal("just too soon", f.admit(f.a, entryFor(one)), false)
		f.advance(time.Microsecond)
		f.equal("on time, after a restart", f.admit(f.open(), entryFor(one)), true)
		f.advance(-time.Hour)
		f.equal("with the clock set back", f.admit(f.a, entryFor(one)), false)
	})
}

func TestChargesAreReservedTogether(t *testing.T) {
	contract(t, func(f *fixture) {
		wide, narrow := perMinute("wide", "0.1", "10"), perMinute("narrow", "1", "1")
		f.ok(f.a.Check(f.Context(), entryFor(wide, narrow)))
		f.equal("the first", f.admit(f.a, entryFor(wide, narrow)), true)
		f.equal("the second", f.admit(f.a, entryFor(wide, narrow)), false)
		f.equal("used", f.used(wide), "0.1")
		elsewhere := entryFor(narrow)
		elsewhere.Organization = "other"
		f.equal("in another organization", f.admit(f.a, elsewhere), true)
	})
}

func TestRefundIsGivenOnce(t *testing.T) {
	contract(t, func(f *fixture) {
		one := perMinute("c", "1", "5")
		unsent, lost := entryFor(one), entryFor(one)
		f.admit(f.a, unsent)
		f.admit(f.a, lost)
		unsent.Outcome, lost.Outcome = audit.NotSent, audit.Lost
		for _, e := range []*audit.Entry{unsent, unsent, lost} {
			f.a.Settle(e)
		}
		f.admit(f.a, entryFor())
		f.equal("used", f.used(one), "1")
	})
}

func TestConcurrentCallersGetExactlyTheLimit(t *testing.T) {
	contract(t, func(f *fixture) {
		var admitted atomic.Int64
		var callers sync.WaitGroup
		for i := range 64 {
			callers.Go(func() {
				for range 4 {
					if f.admit([]*Ledger{f.a, f.b}[i%2], entryFor(perMinute("c", "0.99", "100"))) {
						admitted.Add(1)
					}
				}
			})
		}
		callers.Wait()
		records, err := f.a.Records(f.Context(), Filter{})
		f.ok(err)
		f.equal("admitted, and recorded", fmt.Sprint(admitted.Load(), len(records)), "101 256")
	})
}

func TestRecordsRoundTrip(t *testing.T) {
	contract(t, func(f *fixture) {
		e := &audit.Entry{Record: audit.Record{
			Organization: "o", Server: "s", Grant: "g", Session: "x", Method: "m", Tool: "'; DROP TABLE audit; $1", Target: "u",
			Decision: audit.Denied, Rule: "r", Message: "no", Observed: true, Approver: "p", Policy: "d1", ToolDigest: "d2",
			ArgumentNames: []string{"a,b", `"`}, ArgumentsDigest: "d3", Arguments: []byte(`{"a,b":1.10}`),
		}}
		f.admit(f.a, e)
		e.Outcome, e.Latency = audit.Succeeded, 12
		f.a.Settle(e)
		f.ok(f.a.Flush())
		records, err := f.b.Records(f.Context(), Filter{Organization: "o"})
		f.ok(err)
		f.equal("records", records, []audit.Record{e.Record})
	})
}

func TestFiltersAndRetention(t *testing.T) {
	contract(t, func(f *fixture) {
		start := f.now()
		var ids []int64
		for _, r := range []audit.Record{{Tool: "a", Server: "s"}, {Tool: "b", Server: "other"}, {Tool: "c", Organization: "o"}, {Tool: "d", Server: "s", Grant: "g", Decision: audit.Denied}} {
			e := &audit.Entry{Record: r}
			f.admit(f.a, e)
			ids = append(ids, e.ID)
			f.advance(time.Hour)
		}
		check := func(filter Filter, want string) {
			f.Helper()
			records, err := f.b.Records(f.Context(), filter)
			f.ok(err)
			var got strings.Builder
			for _, r := range records {
				got.WriteString(r.Tool)
			}
			f.equal(fmt.Sprintf("%+v", filter), got.String(), want)
		}
		check(Filter{}, "abd")
		check(Filter{Organization: "o"}, "c")
		check(Filter{Server: "s", NewestFirst: true, Limit: 1}, "d")
		check(Filter{Grant: "g", Tool: "d", Decision: audit.Denied}, "d")
		check(Filter{AllOrganizations: true, Since: start.Add(time.Hour), Until: start.Add(3 * time.Hour)}, "bc")
		check(Filter{After: ids[0], Before: ids[3]}, "b")

		week := perMinute("c", "1", "1")
		week.Window = 7 * 24 * time.Hour
		f.admit(f.a, entryFor(week))
		f.ok(f.a.Prune(f.Context(), Retention{Standalone: "s"}))
		check(Filter{AllOrganizations: true}, "abcdt")
		f.ok(f.a.Prune(f.Context(), Retention{Keep: 90 * time.Minute, Standalone: "s"}))
		check(Filter{AllOrganizations: true}, "bcdt")
		f.ok(f.a.Prune(f.Context(), Retention{Keep: 90 * time.Minute}))
		check(Filter{AllOrganizations: true}, "bdt")
		f.advance(24 * time.Hour)
		f.ok(f.a.Prune(f.Context(), Retention{Keep: time.Minute, Standalone: "s"}))
		f.equal("a count that outlives its record", f.used(week), "1")
	})
}

func (f *fixture) request(id, call, attempt string) audit.Approval {
	a, err := f.a.Request(f.Context(), audit.Approval{
		ID: id, Organization: "o", Tool: "refund", Call: call, Attempt: attempt, Arguments: []byte(`{"n":1}`), Requested: f.now(), Expires: f.now().Add(time.Minute),
	})
	f.ok(err)
	return a
}

func TestAnswerGoesToTheLatestAttemptOnly(t *testing.T) {
	contract(t, func(f *fixture) {
		ctx := f.Context()
		first, retry := f.request("a", "refund", "1"), f.request("b", "refund", "2")
		f.equal("the retry's approval", retry.ID, "a")
		f.ok(f.b.Leave(ctx, first, audit.Withdrawn))
		f.ok(f.b.Answer(ctx, "o", "a", audit.Answer{Status: audit.Approved}))
		for want, attempt := range map[audit.Status]audit.Approval{audit.Superseded: first, audit.Approved: retry} {
			answer, err := f.b.Await(ctx, attempt)
			f.ok(err)
			f.equal("the answer", answer.Status, want)
		}
		f.equal("a third call's approval", f.request("c", "refund", "3").ID, "c")
	})
}

func TestCallOfAKilledGatewayIsRecorded(t *testing.T) {
	contract(t, func(f *fixture) {
		ctx := f.Context()
		f.request("answered", "1", "gone")
		f.request("forgotten", "2", "gone")
		_, err := f.b.Deliver(ctx, "o", "answered", audit.Answer{Status: audit.Approved, By: "ops"})
		f.equal("the gateway is gone", errors.Is(err, ErrGatewayGone), true)
		f.equal("a retry's approval", f.request("new", "1", "").ID, "new")
		f.advance(time.Hour)
		f.ok(f.b.Prune(ctx, Retention{}))
		records, err := f.b.Records(ctx, Filter{Organization: "o"})
		f.ok(err)
		var log []string
		for _, r := range records {
			log = append(log, fmt.Sprint(r.Tool, " ", r.Decision, " ", r.Rule, " ", r.Approver))
		}
		f.equal("the log", fmt.Sprint(log), "[refund deny approval ops refund deny approval ]")
	})
}

func TestApprovalIsAnsweredOnce(t *testing.T) {
	contract(t, func(f *fixture) {
		ctx, yes := f.Context(), audit.Answer{Status: audit.Approved, By: "ops"}
		for _, id := range []string{"first", "late"} {
			f.request(id, id, "")
		}
		pending, err := f.b.Pending(ctx, "o")
		f.ok(err)
		f.equal("pending", slices.IndexFunc(pending, func(a audit.Approval) bool { return a.ID == "late" && string(a.Arguments) == `{"n":1}` }), 1)
		answered := make(chan audit.Answer)
		go func() {
			answer, _ := f.a.Await(ctx, audit.Approval{Organization: "o", ID: "first"})
			answered <- answer
		}()
		tooLate := func(err error) bool { return errors.Is(err, audit.ErrNotPending) }
		f.equal("from another organization", tooLate(f.b.Answer(ctx, "", "first", yes)), true)
		f.ok(f.b.Answer(ctx, "o", "first", yes))
		f.equal("answer", <-answered, yes)
		f.equal("a second answer", tooLate(f.b.Answer(ctx, "o", "first", audit.Answer{Status: audit.Refused})), true)

		f.advance(time.Minute)
		f.equal("after expiry", tooLate(f.b.Answer(ctx, "o", "late", yes)), true)
		for id, want := range map[string]audit.Status{"first": audit.Approved, "late": audit.Expired} {
			a, err := f.b.Approval(ctx, "o", id)
			f.ok(err)
			f.equal("status, and arguments kept", fmt.Sprint(a.Status, len(a.Arguments)), fmt.Sprint(want, 0))
		}
		brief, cancel := context.WithTimeout(ctx, time.Millisecond)
		defer cancel()
		_, err = f.a.Await(brief, audit.Approval{Organization: "o", ID: "late"})
		f.equal("giving up fails", err != nil, true)
	})
}
