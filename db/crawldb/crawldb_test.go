package crawldb_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/riverqueue/river"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/testenv/dbtest"
)

// A fixture is a store with one open run.
type fixture struct {
	*testing.T
	db    *db.DB
	store *crawldb.Store
	run   crawldb.Run
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t}
	catalog, err := catalogdb.Open(t.Context(), dbtest.Location(t), catalogdb.Classifier{})
	f.must(err)
	t.Cleanup(func() { catalog.Close() })
	f.db, f.store = catalog.DB(), crawldb.New(catalog.DB())
	f.run = f.open("key", "")
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) open(key, request string) crawldb.Run {
	f.Helper()
	run, err := f.store.Open(f.Context(), key, "registry", request)
	f.must(err)
	return run
}

func (f *fixture) update(change func(crawldb.Update)) {
	f.Helper()
	var err error
	f.run, err = f.store.Update(f.Context(), f.run.ID, func(u crawldb.Update) error { change(u); return nil })
	f.must(err)
}

// did returns what a step of an update reported. An error must not end the test inside the transaction.
func (f *fixture) did(done bool, err error) bool {
	f.Helper()
	if err != nil {
		f.Error(err)
	}
	return done
}

// age makes the run's last heartbeat older.
func (f *fixture) age(by time.Duration) {
	f.Helper()
	_, err := f.db.Exec(f.Context(), "UPDATE crawl_runs SET updated_at = updated_at - $1", by.Milliseconds())
	f.must(err)
}

func TestARunIsResumedUntilItEndsOrGoesStale(t *testing.T) {
	f := newFixture(t)
	f.update(func(u crawldb.Update) {
		u.Run.State, u.Run.Resume.Checkpoints = crawldb.Running, map[string][]byte{"registry": []byte("page 2")}
	})
	if again := f.open("key", ""); again.ID != f.run.ID || again.State != crawldb.Running || string(again.Resume.Checkpoints["registry"]) != "page 2" {
		t.Errorf("reopened as %+v", again)
	}
	f.age(3 * time.Minute)
	if silent := f.open("key", ""); silent.ID != f.run.ID || silent.State != crawldb.Interrupted {
		t.Errorf("a run with no heartbeat is %+v", silent)
	}
	f.age(8 * 24 * time.Hour)
	f.run = f.open("key", "")
	if f.run.State != crawldb.Queued || f.run.Resume.Checkpoints != nil {
		t.Errorf("a stale run was resumed: %+v", f.run)
	}

	f.update(func(u crawldb.Update) { u.Run.State, u.Run.Finished = crawldb.Done, time.Now() })
	if finished, err := f.store.LastFinished(t.Context(), "key"); err != nil || !finished.Equal(f.run.Finished) {
		t.Errorf("it last finished at %v: %v", finished, err)
	}
	next := f.open("key", "registry")
	f.open("another", "")
	if requested, err := f.store.Requested(t.Context()); err != nil || next.ID == f.run.ID || len(requested) != 1 || requested[0].ID != next.ID {
		t.Errorf("after run %d, %+v are requested: %v", f.run.ID, requested, err)
	}
}

func TestATaskIsAddedAndFinishedOnce(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	long := strings.Repeat("k", 10_000)
	f.update(func(u crawldb.Update) {
		got := []bool{
			f.did(u.AddTask(ctx, 1, long+"a", []byte("first"))), f.did(u.AddTask(ctx, 2, long+"a", []byte("repeat"))), f.did(u.AddTask(ctx, 1, long+"b", []byte("second"))),
			f.did(u.FinishTask(ctx, long+"a")), f.did(u.FinishTask(ctx, long+"a")), f.did(u.AddTask(ctx, 1, long+"a", []byte("late"))),
		}
		if !slices.Equal(got, []bool{true, false, true, true, false, false}) {
			t.Errorf("the steps reported %v", got)
		}
	})
	pending, err := f.store.Pending(ctx, f.run.ID, 1)
	if err != nil || fmt.Sprintf("%s", pending) != "[second]" || f.run.Tasks != 2 || f.run.TasksDone != 1 {
		t.Errorf("%s are pending in %+v: %v", pending, f.run, err)
	}
}

func TestAFailedUpdateStoresNothing(t *testing.T) {
	f, ctx, failure := newFixture(t), t.Context(), errors.New("failed")
	f.update(func(u crawldb.Update) { f.did(true, u.PutNotes(ctx, map[string][]byte{"etag": []byte("old")})) })
	_, err := f.store.Update(ctx, f.run.ID, func(u crawldb.Update) error {
		f.did(u.AddTask(ctx, 1, "task", []byte("task")))
		return errors.Join(u.PutNotes(ctx, map[string][]byte{"etag": []byte("new")}), failure)
	})
	run, runErr := f.store.Run(ctx, f.run.ID)
	note, noteErr := f.store.Note(ctx, "etag")
	pending, pendingErr := f.store.Pending(ctx, f.run.ID, 1)
	f.must(errors.Join(runErr, noteErr, pendingErr))
	if !errors.Is(err, failure) || run.Tasks != 0 || string(note) != "old" || len(pending) > 0 {
		t.Errorf("after %v: %d tasks, the note %q, and %s pending", err, run.Tasks, note, pending)
	}
}

func TestProblemsAreAllCountedButKeptWithinBounds(t *testing.T) {
	f := newFixture(t)
	f.update(func(u crawldb.Update) {
		long := crawldb.Problem{Message: "a" + strings.Repeat("é", 5000)}
		f.did(u.AddProblem(t.Context(), long))
		for i := range 1004 {
			f.did(u.AddProblem(t.Context(), crawldb.Problem{Message: fmt.Sprint(i)}))
		}
		if f.did(u.AddProblem(t.Context(), long)) {
			t.Error("a repeated problem was counted")
		}
	})
	kept, err := f.store.Problems(t.Context(), f.run.ID)
	f.must(err)
	if f.run.Problems != 1005 || len(kept) != 1000 || len(kept[0].Message) > 2000 || !utf8.ValidString(kept[0].Message) {
		t.Errorf("%d are counted and %d kept, the first with %d bytes", f.run.Problems, len(kept), len(kept[0].Message))
	}
}

func TestTheQueueRefillsUnfinishedBatchesAndRunsUrgentOnesFirst(t *testing.T) {
	f, ctx, worked := newFixture(t), t.Context(), make(chan int, 10)
	queue, err := f.store.Queue(ctx, f.run.ID, river.WorkFunc(func(_ context.Context, job *river.Job[crawldb.Batch]) error {
		worked <- job.Args.Number
		return nil
	}), 1)
	f.must(err)
	f.update(func(u crawldb.Update) {
		for batch := 1; batch <= 3; batch++ {
			f.did(u.AddTask(ctx, batch, fmt.Sprint(batch), []byte("task")))
		}
		f.did(u.FinishTask(ctx, "2"))
		f.did(true, errors.Join(queue.Add(ctx, u, 1, false), queue.Add(ctx, u, 2, false), queue.Refill(ctx, u), queue.Add(ctx, u, 4, true)))
	})
	stop, err := queue.Start(ctx)
	f.must(err)
	defer stop()
	if got := []int{<-worked, <-worked, <-worked}; !slices.Equal(got, []int{4, 1, 3}) {
		t.Errorf("the batches ran in the order %v", got)
	}
}
