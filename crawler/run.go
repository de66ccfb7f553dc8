package crawler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/index/knowledge"
)

const (
	// watchEvery is how often a run is read back, in case another process is working on it too.
	watchEvery     = time.Second
	heartbeatEvery = 20 * time.Second
)

// A run is a crawl under way in this process.
type run struct {
	*Crawler
	id      int64
	reader  *source.Reader
	watcher Watcher
	abort   context.CancelCauseFunc

	queue   *crawldb.Queue // nil while there are no tasks
	results chan delivery
	notices chan notice
	noticed map[string]time.Time // by subject, when the last wait that was told of ends
	state   crawldb.Run          // as last stored or read
}

// attempt works on a run until it ends or fails.
func (c *Crawler) attempt(ctx context.Context, found crawldb.Run, reader *source.Reader, targets int, w Watcher) (crawldb.Run, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	r := &run{
		Crawler: c, id: found.ID, reader: reader, watcher: cmp.Or[Watcher](w, unwatched{}), abort: abort,
		results: make(chan delivery, c.options.Workers), state: found,
		notices: make(chan notice, c.options.Workers), noticed: map[string]time.Time{},
	}
	r.watcher.Progress(found)
	for _, step := range []func(context.Context) error{r.begin, r.seed(targets), r.work, r.finish} {
		if err := step(ctx); err != nil {
			return r.interrupt(ctx), cmp.Or(context.Cause(ctx), err)
		}
	}
	return r.state, nil
}

// update changes the run in one transaction.
func (r *run) update(ctx context.Context, f func(crawldb.Update) error) error {
	state, err := r.store.Update(ctx, r.id, f)
	if err != nil {
		return fmt.Errorf("store the crawl's results: %w", err)
	}
	r.state = state
	r.watcher.Progress(state)
	return nil
}

func (r *run) begin(ctx context.Context) error {
	if _, err := r.catalog.Regrade(ctx); err != nil {
		return fmt.Errorf("assess the stored tools again: %w", err)
	}
	resumed := r.state.Tasks > 0
	if resumed {
		if err := r.openQueue(ctx); err != nil {
			return err
		}
	}
	return r.update(ctx, func(u crawldb.Update) error {
		u.Run.State = crawldb.Running
		if !u.Run.Resume.Seeded {
			clear(u.Run.Outcomes) // the sources are about to be counted again
		}
		if resumed {
			return r.queue.Refill(ctx, u)
		}
		return nil
	})
}

func (r *run) openQueue(ctx context.Context) (err error) {
	if r.queue == nil {
		r.queue, err = r.store.Queue(ctx, r.id, &worker{run: r}, r.options.Workers)
	}
	return err
}

// seed starts every target. A resumed run does so again, because a local source may have changed.
func (r *run) seed(targets int) func(context.Context) error {
	return func(ctx context.Context) error {
		counted := r.state.Resume.Seeded
		for target := range targets {
			err := r.reader.Start(ctx, target, func(result source.Result) error {
				if counted {
					result.Counts = nil
				}
				if len(result.Next) > 0 {
					if err := r.openQueue(ctx); err != nil {
						return err
					}
				}
				return r.commit(ctx, []delivery{{result: result}})
			})
			if err != nil {
				return err
			}
		}
		return r.update(ctx, func(u crawldb.Update) error { u.Run.Resume.Seeded = true; return nil })
	}
}

// work stores the workers' results until every task is done. Those that
// arrive during one transaction share the next, so a busy crawl commits less often.
func (r *run) work(ctx context.Context) error {
	if r.state.TasksDone == r.state.Tasks {
		return nil
	}
	if err := r.openQueue(ctx); err != nil {
		return err
	}
	stop, err := r.queue.Start(ctx)
	if err != nil {
		return err
	}
	defer stop()
	watch, heartbeat := time.NewTicker(watchEvery), time.NewTicker(heartbeatEvery)
	defer watch.Stop()
	defer heartbeat.Stop()
	for r.state.TasksDone < r.state.Tasks && err == nil {
		select {
		case first := <-r.results:
			group := []delivery{first}
			for len(r.results) > 0 {
				group = append(group, <-r.results)
			}
			if err = r.commit(ctx, group); err == nil {
				for _, d := range group {
					close(d.stored)
				}
			}
		case n := <-r.notices:
			r.tell(n)
		case <-watch.C:
			var state crawldb.Run
			if state, err = r.store.Run(ctx, r.id); err == nil {
				r.state = state
				r.watcher.Progress(state)
			}
		case <-heartbeat.C:
			err = r.update(ctx, func(u crawldb.Update) error { u.Run.State = crawldb.Running; return nil })
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return err
}

func (r *run) finish(ctx context.Context) error {
	return r.update(ctx, func(u crawldb.Update) (err error) {
		if u.Run.TasksDone < u.Run.Tasks {
			return nil // another process has added tasks, and will finish
		}
		u.Run.State, u.Run.Finished = crawldb.Done, time.Now().UTC().Truncate(time.Millisecond)
		if u.Run.Failures > 0 {
			u.Run.State = crawldb.Failed
		}
		// With a checkpoint the next crawl would never come back to what this one gave up on.
		if !u.Run.Resume.Transient {
			err = u.PutNotes(ctx, u.Run.Resume.Checkpoints)
		}
		for kind, crawl := range crawls(*u.Run) {
			err = errors.Join(err, u.PutCrawl(ctx, kind, crawl))
		}
		u.Run.Resume.Checkpoints = nil
		if r.queue != nil {
			err = errors.Join(err, r.queue.Clear(ctx, u))
		}
		return errors.Join(err, u.DropTasks(ctx))
	})
}

// crawls says how a finished run went for each kind of source that it read from.
func crawls(run crawldb.Run) map[catalog.SourceKind]knowledge.Crawl {
	all := map[catalog.SourceKind]knowledge.Crawl{}
	for kind := range run.Resume.Kinds {
		all[kind] = knowledge.Crawl{Finished: run.Finished}
	}
	for _, d := range run.Directories {
		word, _, _ := strings.Cut(d.Source, "=")
		if kind := catalog.SourceKind(word); d.Partial {
			all[kind] = knowledge.Crawl{Finished: run.Finished, Partial: true, Listed: d.Listed, Total: d.Total}
		} else if !all[kind].Partial {
			all[kind] = knowledge.Crawl{Finished: run.Finished}
		}
	}
	return all
}

// interrupt marks the run as stopped, if the database still allows. Otherwise its silence will.
func (r *run) interrupt(ctx context.Context) crawldb.Run {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = r.update(ctx, func(u crawldb.Update) error {
		if u.Run.Finished.IsZero() {
			u.Run.State = crawldb.Interrupted
		}
		return nil
	})
	return r.state
}

// maxOutage is how long a crawl waits for its database to come back. After that it can still be resumed.
const maxOutage = 5 * time.Minute

// carryOut works on a run until it ends, resuming it whenever the database comes back from an outage.
func (c *Crawler) carryOut(ctx context.Context, found crawldb.Run, reader *source.Reader, targets int, w Watcher) (crawldb.Run, error) {
	for {
		run, err := c.attempt(ctx, found, reader, targets, w)
		if ctx.Err() != nil || !c.catalog.DB().Unreachable(err) {
			return run, err
		}
		if w != nil {
			w.Problem(crawldb.Problem{Message: "waiting for the database: " + err.Error()})
		}
		if found, err = c.awaitDatabase(ctx, found.ID); err != nil {
			return run, err
		} else if !found.Finished.IsZero() {
			return found, nil // another worker was back sooner
		}
		if found.Resume.Seeded {
			targets = 0
		}
	}
}

func (c *Crawler) awaitDatabase(ctx context.Context, id int64) (crawldb.Run, error) {
	for deadline := time.Now().Add(maxOutage); sleep(ctx, time.Second); {
		if run, err := c.store.Run(ctx, id); !c.catalog.DB().Unreachable(err) || time.Now().After(deadline) {
			return run, err
		}
	}
	return crawldb.Run{}, ctx.Err()
}
