package crawler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/riverqueue/river"

	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/crawldb"
)

// A worker does batches of tasks. If some must be tried again it fails the job, and River brings it back later.
type worker struct {
	river.WorkerDefaults[crawldb.Batch]
	run *run
}

func (w *worker) Work(ctx context.Context, job *river.Job[crawldb.Batch]) error {
	pending, err := w.run.store.Pending(ctx, w.run.id, job.Args.Number)
	if err != nil {
		return w.fatal(ctx, err)
	}
	var later []*fetch.Error
	for _, data := range pending {
		var task source.Task
		if err := json.Unmarshal(data, &task); err != nil {
			return w.fatal(ctx, err)
		}
		result := w.do(ctx, task)
		if ctx.Err() != nil {
			return ctx.Err() // the result may be a failure that says nothing about the server
		}
		err := errors.Join(result.Errors...)
		if e, ok := errors.AsType[*fetch.Error](err); ok && worthRetrying(task, e, job.Attempt) {
			later = append(later, e)
			w.announce(task, err, e, job.Attempt)
		} else if err := w.deliver(ctx, task, result); err != nil {
			return err
		}
	}
	return postpone(later, len(later) < len(pending))
}

// fatal ends the run, which would otherwise wait for this batch for ever.
func (w *worker) fatal(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		w.run.abort(fmt.Errorf("read the crawl's tasks: %w", err))
	}
	return err
}

// do keeps a bug that one server's data sets off from ending the crawl of the others.
func (w *worker) do(ctx context.Context, task source.Task) (result source.Result) {
	defer func() {
		if p := recover(); p != nil {
			result = source.Result{Errors: []error{fmt.Errorf("internal error: %v", p)}, Counts: map[source.Outcome]int{source.Failed: 1}}
		}
	}()
	return w.run.reader.Do(ctx, task)
}

// deliver waits until the result is stored, so that a kill costs each worker one task at most.
func (w *worker) deliver(ctx context.Context, task source.Task, result source.Result) error {
	d := delivery{task: &task, result: result, stored: make(chan struct{})}
	select {
	case w.run.results <- d:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-d.stored:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
