package crawler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/text/plain"
)

const (
	maxBatch   = 25
	maxMessage = 2000
)

// A delivery is a result on its way to the database.
type delivery struct {
	task   *source.Task // nil for a result that came straight from a target
	result source.Result
	stored chan struct{}
}

// commit stores results in one transaction.
func (r *run) commit(ctx context.Context, group []delivery) error {
	var problems []crawldb.Problem
	err := r.update(ctx, func(u crawldb.Update) error {
		var observations []catalog.Observation
		var next []source.Task
		for _, d := range group {
			if d.task != nil {
				if first, err := u.FinishTask(ctx, d.task.Key()); err != nil {
					return err
				} else if !first {
					continue
				}
			}
			fresh, err := account(ctx, u, d)
			if err != nil {
				return err
			}
			problems = append(problems, fresh...)
			if d.result.Mirrored != nil {
				results, err := r.catalog.MirrorIn(ctx, u.Tx, *d.result.Mirrored)
				if countEffects(u.Run, results); err != nil {
					return err
				}
			}
			observations, next = append(observations, d.result.Observations...), append(next, d.result.Next...)
		}
		if err := r.ingest(ctx, u, observations); err != nil {
			return err
		}
		return r.enqueue(ctx, u, next)
	})
	if err == nil {
		for _, p := range problems {
			r.watcher.Problem(p)
		}
	}
	return err
}

// account stores a result's counts, notes and problems, and returns the problems that are new.
func account(ctx context.Context, u crawldb.Update, d delivery) (fresh []crawldb.Problem, err error) {
	for outcome, n := range d.result.Counts {
		u.Run.Outcomes[string(outcome)] += n
	}
	resume := &u.Run.Resume
	if resume.Checkpoints == nil {
		resume.Checkpoints = map[string][]byte{}
	}
	maps.Copy(resume.Checkpoints, d.result.Checkpoints)

	if resume.Kinds == nil {
		resume.Kinds = map[catalog.SourceKind]bool{}
	}
	for _, o := range d.result.Observations {
		resume.Kinds[o.Listing.Source.Kind] = true
	}
	if c := d.result.Coverage; c != nil {
		u.Run.Cover(crawldb.Directory(*c))
	}

	var problems []crawldb.Problem
	for _, err := range d.result.Errors {
		message := err.Error()
		if d.task != nil {
			message = d.task.String() + ": " + message
		}
		problems = append(problems, crawldb.Problem{Failure: true, Message: message})
		e, fetched := errors.AsType[*fetch.Error](err)
		// A service's limit, unlike the fault of one server, leaves unread whatever else was to come from there.
		if d.task == nil || d.task.Named || fetched && e.Limited && d.task.Kind != source.Remote {
			u.Run.Failures++
			u.Run.Reason = cmp.Or(u.Run.Reason, source.Explain(err))
		}
		resume.Transient = resume.Transient || fetched && e.Transient
	}
	for _, warning := range d.result.Warnings {
		problems = append(problems, crawldb.Problem{Message: warning})
	}
	for _, p := range problems {
		p.Message = plain.Clip(plain.Line(p.Message), maxMessage)
		if added, err := u.AddProblem(ctx, p); err != nil {
			return nil, err
		} else if added {
			fresh = append(fresh, p)
		}
	}
	return fresh, u.PutNotes(ctx, d.result.Notes)
}

func (r *run) ingest(ctx context.Context, u crawldb.Update, observations []catalog.Observation) error {
	results, err := r.catalog.IngestIn(ctx, u.Tx, observations...)
	countEffects(u.Run, results)
	return err
}

func countEffects(run *crawldb.Run, results []catalogdb.Ingested) {
	for _, result := range results {
		switch result.Effect {
		case catalogdb.Added:
			run.Added++
		case catalogdb.Updated:
			run.Updates++
		case catalogdb.Removed:
			run.Removed++
		}
	}
}

// enqueue adds the tasks that the run does not have yet, in batches small enough to keep every
// worker busy. A page goes alone and first, so that the size of the crawl is soon known.
func (r *run) enqueue(ctx context.Context, u crawldb.Update, tasks []source.Task) error {
	if !u.Run.Finished.IsZero() {
		return nil // another process has just done the same crawl
	}
	size := min(1+len(tasks)/r.options.Workers, maxBatch)
	open, free := 0, 0
	for _, t := range tasks {
		data, err := json.Marshal(t)
		if err != nil {
			return err
		}
		// A batch is numbered after its first task.
		batch, starts := open, free == 0 || t.IsPage()
		if starts {
			batch = u.Run.Tasks
		}
		added, err := u.AddTask(ctx, batch, t.Key(), data)
		if added && starts {
			err = r.queue.Add(ctx, u, batch, t.IsPage())
		}
		switch {
		case err != nil:
			return err
		case !added, t.IsPage():
		case starts:
			open, free = batch, size-1
		default:
			free--
		}
	}
	return nil
}
