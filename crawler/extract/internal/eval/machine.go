// Package eval follows a program as far as its source decides, and notes the tools that it would register.
//
// It is a partial evaluator. What the source cannot tell (a library's result, the environment,
// a request) is an unknown value; at a condition on one, both sides are followed and merged.
// It has no access to anything but the project's files, and its time and memory are bounded.
package eval

import (
	"context"

	"github.com/toolward/toolward/crawler/extract/internal/project"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// Limits of one evaluation.
const (
	maxSteps     = 30_000_000
	maxMemory    = 768 << 20 // bytes allocated in all, by the estimates below
	maxNesting   = 5000      // of expressions, statements and calls together
	maxCalls     = 120       // in progress at once
	maxRounds    = 5000      // of a while loop
	maxIdleSteps = 3_000_000 // spent in one function that registers nothing
	patience     = 200_000   // steps for a callback that registers nothing, once something else has
	cheapCall    = 20_000    // steps more for each of its calls
	maxItems     = 100_000   // of a list
	maxText      = 16 << 20
)

// Rough sizes in bytes.
const (
	itemSize   = 24
	cellSize   = 96
	objectSize = 96
	termSize   = 160
)

type machine struct {
	ctx     context.Context
	project *project.Project

	steps, stepLimit int // the limit is that of the call in progress
	deadline         int // the step at which a callback that registers nothing is given up; 0 for none
	nextCheck        int // of ctx
	memory, nesting  int
	halted           bool // for good
	cutShort         bool // some limit was met

	guard              *guard
	branchGuard        *guard // at the start of the innermost branch
	epoch, branchEpoch int
	trail              []change

	frame  *frame
	calls  int
	usage  map[*syntax.Function]*usage
	queue  []callback
	listed bool // inside the answer to a tools/list that is written by hand

	modules    map[string]*module
	loaded     []*module
	externals  map[string]*term
	patterns   map[string]*pattern
	enumNames  map[value]string
	identities map[value]string // of objects used as keys; an address would be used again once freed
	classes    []*class
	defaults   *object                  // of settings
	flags      *object                  // the options of commander and yargs
	usesSDK    map[syntax.Language]bool // languages in which a library for MCP servers is imported
	importing  map[syntax.Language]bool // languages in which an import could not be followed

	registry
}

func newMachine(ctx context.Context, p *project.Project) *machine {
	return &machine{
		ctx: ctx, project: p, stepLimit: maxSteps, frame: &frame{scope: &scope{module: &module{}}},
		usage: map[*syntax.Function]*usage{}, modules: map[string]*module{}, externals: map[string]*term{},
		patterns: map[string]*pattern{}, enumNames: map[value]string{}, importing: map[syntax.Language]bool{},
		identities: map[value]string{}, defaults: &object{}, flags: &object{base: &term{}}, usesSDK: map[syntax.Language]bool{},
		registry: registry{sites: map[*syntax.Node]*site{}, servers: map[*term]bool{}, meddled: map[meddling]bool{}},
	}
}

// work counts n steps, and reports whether to go on.
func (m *machine) work(n int) bool {
	if m.steps += n; m.steps >= m.nextCheck {
		m.nextCheck = m.steps + 256
		m.halted = m.halted || m.ctx.Err() != nil
	}
	if m.halted || m.steps > m.stepLimit {
		m.cutShort = true
		return false
	}
	return m.deadline == 0 || m.steps <= max(m.deadline, m.progress+patience)
}

// allocate counts bytes, and reports whether they may be taken.
func (m *machine) allocate(bytes int) bool {
	if bytes > maxText || m.halted {
		m.cutShort = true
		return false
	}
	m.memory += bytes
	m.steps += bytes / 48
	m.halted = m.memory > maxMemory
	return !m.halted
}

// descend counts a step and a level of nesting. If it returns true, ascend must follow.
func (m *machine) descend() bool {
	if m.nesting >= maxNesting {
		m.cutShort = true
		return false
	}
	if !m.work(1) {
		return false
	}
	m.nesting++
	return true
}

func (m *machine) ascend() { m.nesting-- }

// A frame is a call in progress, or the body of a module.
type frame struct {
	caller   *frame
	function *function
	args     []value
	scope    *scope
	guard    *guard
	results  []item
	yields   *list
}

func (m *machine) language() syntax.Language { return m.frame.scope.module.language }

// A scope holds variables.
type scope struct {
	parent    *scope
	variables *object // made when first needed
	module    *module
	file      string
	born      int
	guard     *guard
	isBlock   bool
	this      value
	owner     *class
}

func (m *machine) newScope(parent *scope) *scope {
	return &scope{parent: parent, module: parent.module, file: parent.file, this: parent.this, owner: parent.owner, born: m.epoch, guard: m.guard}
}

func (m *machine) define(s *scope, name string, v value) {
	if s.variables == nil {
		s.variables = &object{born: s.born, guard: s.guard}
	}
	m.put(s.variables, name, v)
}

// holder returns the scope that has the variable, or nil.
func (s *scope) holder(name string) *scope {
	for ; s != nil; s = s.parent {
		if s.variables.get(name) != nil {
			return s
		}
	}
	return nil
}

func (m *machine) lookup(s *scope, name string) value {
	if holder := s.holder(name); holder != nil {
		return m.force(holder.variables.get(name))
	}
	if name == "this" && s.this != nil {
		return s.this
	}
	for _, source := range s.module.stars {
		if v := m.exported(source, name); v != nil {
			return v
		}
	}
	return m.global(s, name)
}

// force evaluates a thunk. One that finds nothing yet, in a cycle of imports, is tried again later.
func (m *machine) force(v value) value {
	t, ok := v.(*thunk)
	switch {
	case !ok:
		return v
	case t.value != nil:
		return t.value
	case t.busy:
		return unknown
	}
	t.busy = true
	m.atTop(t.scope, func() { v = m.eval(t.node, t.scope) })
	if t.busy = false; t.scope.module.language == syntax.Go && v != unknown {
		t.value = v
	}
	return v
}

// atTop runs f as the top-level code of a module, which no condition of its importer affects.
func (m *machine) atTop(s *scope, f func()) {
	outer, guard, epoch, listed := m.frame, m.guard, m.branchEpoch, m.listed
	m.frame, m.guard, m.branchEpoch, m.listed = &frame{scope: s}, nil, 0, false
	deadline, start := m.deadline, m.steps
	m.deadline = 0 // others will need the module whole
	f()
	if m.deadline = deadline; deadline > 0 {
		m.deadline = max(deadline, m.progress+patience) + m.steps - start
	}
	m.frame, m.guard, m.branchEpoch, m.listed = outer, guard, epoch, listed
}
