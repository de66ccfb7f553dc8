package eval

import "context"

// Limits of one evaluation.
const (
	maxSteps      = 30_000_000
	maxMemory     = 768 << 20 // bytes allocated in all, by the estimates below
	maxNesting    = 5000      // of expressions, statements and calls together
	maxCalls      = 120       // in progress at once
	maxRounds     = 5000      // of a while loop
	maxIdleSteps  = 3_000_000 // spent in one function that registers nothing
	callbackSteps = 200_000   // steps for a callback that registers nothing, once something else has
	cheapCall     = 20_000    // steps more for each of its calls
	maxItems      = 100_000   // of a list
	maxText       = 16 << 20
)

// Rough sizes in bytes.
const (
	itemSize   = 24
	cellSize   = 96
	objectSize = 96
	termSize   = 160
)

// A budget bounds the time and memory of an evaluation.
type budget struct {
	ctx              context.Context
	steps, stepLimit int // the limit is that of the call in progress
	deadline         int // the step at which a callback that registers nothing is given up; 0 for none
	progress         int // the step at which the observer last found something
	nextCheck        int // of ctx
	memory, nesting  int
	halted           bool // for good
	cutShort         bool // some limit was met
}

// work counts n steps, and reports whether to go on.
func (b *budget) work(n int) bool {
	b.steps += n
	if b.steps >= b.nextCheck {
		b.nextCheck = b.steps + 256
		b.halted = b.halted || b.ctx.Err() != nil
	}
	if b.halted || b.steps > b.stepLimit {
		b.cutShort = true
		return false
	}
	return b.deadline == 0 || b.steps <= max(b.deadline, b.progress+callbackSteps)
}

// allocate counts bytes, and reports whether they may be taken.
func (b *budget) allocate(bytes int) bool {
	if bytes > maxText || b.halted {
		b.cutShort = true
		return false
	}
	b.memory += bytes
	b.steps += bytes / 48
	b.halted = b.memory > maxMemory
	return !b.halted
}

// descend counts a step and a level of nesting. If it returns true, ascend must follow.
func (b *budget) descend() bool {
	if b.nesting >= maxNesting {
		b.cutShort = true
		return false
	}
	if !b.work(1) {
		return false
	}
	b.nesting++
	return true
}

func (b *budget) ascend() { b.nesting-- }
