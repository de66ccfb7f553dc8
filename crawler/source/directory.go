package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/toolward/toolward/crawler/extract"
	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/internal/index/knowledge"
)

// maxPages is the most pages of any one directory.
const maxPages = 100_000

// Coverage says how much of a directory has been read so far.
type Coverage struct {
	Source        string
	Listed, Total int // Total is 0 if the directory does not say
	Partial       bool
}

// Shortfall words a partial reading.
func (c Coverage) Shortfall() string {
	return knowledge.Crawl{Partial: true, Listed: c.Listed, Total: c.Total}.Shortfall()
}

// directoryPage does what is the same for every directory. It counts the servers, calls any
// failure a partial reading, and lets the next crawl carry on from a page that this one gives up on.
func (r *Reader) directoryPage(ctx context.Context, t Task, s definition) Result {
	target := r.targets[t.Target]
	key := "stopped " + target.String() + " " + fingerprint(target.URL, fmt.Sprint(r.config.URLs), r.depth(t))
	var result Result
	var stopped Task
	if t.Page.Number == 0 && r.recall(ctx, key, &stopped) && stopped.Kind != "" {
		if !r.config.Full && time.Since(stopped.Page.Stopped) < fullEvery {
			stopped.Target = t.Target
			result.Next = []Task{stopped}
			result.warn("%s: carrying on from page %d, where the last crawl stopped; --full starts again", t, stopped.Page.Number+1)
			result.note(key, Task{})
			return result
		}
	}
	if result = s.step(r, ctx, t); stopped.Kind != "" {
		result.note(key, Task{})
	}

	c := Coverage{Source: target.String(), Listed: t.Page.Listed + result.servers(), Total: cmp.Or(result.total, t.Page.Total), Partial: len(result.Errors) > 0}
	if i := slices.IndexFunc(result.Next, Task.IsDirectoryPage); i >= 0 {
		next := &result.Next[i].Page
		next.Listed, next.Total, next.Stopped = c.Listed, c.Total, t.Page.Stopped
	}
	result.Coverage = &c
	if !c.Partial {
		return result
	}
	result.Checkpoints = nil
	if c.Listed > 0 {
		result.Errors[0] = fmt.Errorf("%s: %w", c.Shortfall(), result.Errors[0])
	}
	if e, ok := errors.AsType[*fetch.Error](result.Errors[0]); ok && e.Transient && t.Page.Number > 0 {
		t.Page.Stopped = cmp.Or(t.Page.Stopped, time.Now())
		result.note(key, t)
		result.Errors[0] = fmt.Errorf("%w; the next crawl carries on from this page", result.Errors[0])
	}
	return result
}

// depth is equal for crawls that learn as much about each server.
func (r *Reader) depth(t Task) string {
	return fmt.Sprint(r.follows(t.Target), r.config.Sandbox != nil, extract.Version)
}

// servers counts those that a page lists. Each has an outcome already, or a task that will give it one.
func (r *Result) servers() int {
	n := r.Counts[Read] + r.Counts[Listed] + r.Counts[Withdrawn]
	for _, next := range r.Next {
		if !next.IsDirectoryPage() {
			n++
		}
	}
	return n
}

// nextPage queues the page after t.
func (r *Result) nextPage(t Task, cursor string) {
	if t.Page.Number >= maxPages {
		r.fail(errors.New("its pages do not end"))
		return
	}
	t.Page.Number, t.Page.Cursor = t.Page.Number+1, cursor
	r.Next = append(r.Next, t)
}
