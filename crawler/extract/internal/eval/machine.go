package eval

import (
	"context"

	"github.com/toolward/toolward/crawler/extract/internal/project"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A machine is the interpreter. It knows nothing of MCP, and tells its observer what the program does with libraries.
type machine struct {
	heap
	project  *project.Project
	library  *standardLibrary
	schemas  schemaReader
	observer observer
	trace    *tracer // nil unless a handler is being read

	frame  *frame
	calls  int
	usage  map[*syntax.Function]*usage
	queue  []callback
	listed bool // inside a branch for which the observer's answersList holds

	modules    map[string]*module
	loaded     []*module
	externals  map[string]*term
	patterns   map[string]*pattern
	enumNames  map[value]string
	identities map[value]string // of objects used as keys; an address would be used again once freed
	classes    []*class
	variables  markTable[string]        // of the environment
	defaults   *object                  // of settings
	flags      *object                  // the options of commander and yargs
	importing  map[syntax.Language]bool // languages in which an import could not be followed

	collectionMethods map[collectionMethod]*function // nil for one that cannot be used
}

// An observer is told what a program does with values from outside its source.
type observer interface {
	noticeImport(origin string)
	noticeCall(callee *term, c call) value // a result other than nil stands for the call's
	noticeHandover(callee *term, c call)   // a call that nothing here understands
	noticeResult(result *term, c call)
	noticeObject(o *object, n *syntax.Node, s *scope)
	noticeClass(c *class)        // one with a library's class among its ancestors
	noticeInstance(c *class)     // of such a class
	noticeBase(of *term, c call) // the arguments that reach the constructor of such an ancestor
	noticeDecorator(decorator value, c call)
	noticeSet(target, key value)
	noticeIndexed(target *syntax.Node, v value, s *scope) value // a result other than nil stands for the assignment
	answersList(condition *syntax.Node) bool
	registersThrough(method string) bool
	hasFound() bool
}

func newMachine(ctx context.Context, p *project.Project, o observer) *machine {
	m := &machine{
		project: p, library: &standard, observer: o, frame: &frame{scope: &scope{module: &module{}}},
		usage: map[*syntax.Function]*usage{}, modules: map[string]*module{}, externals: map[string]*term{},
		patterns: map[string]*pattern{}, enumNames: map[value]string{}, importing: map[syntax.Language]bool{},
		collectionMethods: map[collectionMethod]*function{},
		identities:        map[value]string{}, defaults: &object{}, flags: &object{base: &term{}},
	}
	m.variables = newMarkTable[string](firstVariable)
	m.ctx, m.stepLimit, m.schemas = ctx, maxSteps, schemaReader{m}
	return m
}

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
	t.busy = false
	if t.scope.module.language == syntax.Go && v != unknown {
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
	m.unobserved(f)
	m.deadline = deadline
	if deadline > 0 {
		m.deadline = max(deadline, m.progress+callbackSteps) + m.steps - start
	}
	m.frame, m.guard, m.branchEpoch, m.listed = outer, guard, epoch, listed
}
