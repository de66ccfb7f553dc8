// Package isolate runs a function in worker processes, with caps on memory and time,
// so that input which crashes it costs that one job. A worker is this same program, started again.
// It is no sandbox: a worker has the rights of its parent. It is not API.
package isolate

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Limits are those of one job.
type Limits struct {
	Memory int64 // resident bytes
	Time   time.Duration
}

// A Crash says that a job ended its worker, or met a limit. Its text may be published.
type Crash struct {
	Reason   string // completes "it …"
	timedOut bool
}

func (c *Crash) Error() string { return "it " + c.Reason }

// A Pool keeps workers between jobs. It is safe for concurrent use.
type Pool[Job, Reply any] struct {
	role   Role[Job, Reply]
	limits Limits
	places chan struct{} // one for each job in progress
	idle   chan *process
}

// NewPool returns a pool of up to size workers, which start when they are needed. Close it after use.
func (r Role[Job, Reply]) NewPool(size int, limits Limits) *Pool[Job, Reply] {
	return &Pool[Job, Reply]{role: r, limits: limits, places: make(chan struct{}, size), idle: make(chan *process, size)}
}

// Do has a worker do the job. The error is a [*Crash] only if the job is to blame.
func (p *Pool[Job, Reply]) Do(ctx context.Context, job Job) (reply Reply, err error) {
	select {
	case p.places <- struct{}{}:
		defer func() { <-p.places }()
	case <-ctx.Done():
		return reply, context.Cause(ctx)
	}
	select {
	case worker := <-p.idle:
		// A used worker may die of an earlier job, or have been killed while it waited, so a new one gets the last word.
		reply, err = p.doIn(ctx, worker, job)
		if crash, ok := errors.AsType[*Crash](err); !ok || crash.timedOut {
			return reply, err
		}
	default:
	}
	worker, err := start(ctx, p.role.name, p.limits)
	if err != nil {
		return reply, fmt.Errorf("start a worker process: %w", err)
	}
	return p.doIn(ctx, worker, job)
}

func (p *Pool[Job, Reply]) doIn(ctx context.Context, worker *process, job Job) (reply Reply, err error) {
	var a answer[Reply]
	if err := worker.exchange(ctx, job, &a); err != nil {
		return reply, err
	}
	if a.Resident > p.limits.Memory/4 { // the next job should have all of the memory
		worker.end()
	} else {
		p.idle <- worker
	}
	return a.Reply, nil
}

// Close ends the idle workers. A busy one ends with its job's context.
func (p *Pool[Job, Reply]) Close() {
	for {
		select {
		case worker := <-p.idle:
			worker.end()
		default:
			return
		}
	}
}
