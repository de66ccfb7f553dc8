package eval

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// Limits of reading handlers, which starts when the tools are known.
const (
	maxTraceSteps   = 2_000_000 // for all handlers together
	maxHandlerSteps = 200_000
	minHandlerSteps = 10_000
	traceRounds     = 2 // of a while loop
)

// A tracer has the machine run one tool's handler with marked arguments, and notes what it does with libraries.
// Both sides of every undecided condition run, so an effect is one that the handler may have.
type tracer struct {
	*machine
	*survey
	tool    signature
	checked map[string]bool // arguments
	active  map[*syntax.Function]int

	opensDatabase           bool
	refused                 bool // some function gave up because something seemed surely to be missing
	returned                bool // some path through the handler has ended without failing
	dispatching, dispatched bool // the handler serves many tools; it has picked this one by its name

	effects []*effect
	byKey   map[effectKey]*effect
	counts  map[catalog.CodeKind]int
	unread  []string
	// noted and missed are the effects and the reasons again, with repeats, so that a memo can take those of one call.
	noted  []*effect
	missed []string

	// These describe the call that is being read.
	site                                   call
	calling, method, service, variableRead string
	interpreter                            catalog.Interpreter
	environmentAt                          call // the latest process.env whose variable has not been noted
}

// A survey is what the tracers of one project share.
type survey struct {
	names     map[string]bool                         // of all the tools
	assigned  map[string]bool                         // the variables and fields that some code sets
	owners    map[syntax.Language]map[string][]*class // the classes that define each method
	usesSQL   bool
	lines     map[string][]string
	documents string
	served    map[*syntax.Function]int // how many tools each dispatcher serves
	sources   markTable[source]
	memos     map[memoKey]*memo
	matches   map[match]bool
	damaged   map[string]bool // whether each file has parts that could not be parsed
	// siftsEnvironment says that some handler tests the names of variables, as one does that looks for its own keys.
	siftsEnvironment bool

	// The survey holds these tables, because their entries lead back to the tracer's methods.
	sinks                    map[syntax.Language]map[string]sink
	nodeFileSinks, pathSinks map[string]sink
}

// made reports whether something of that epoch was made by the handler.
func (t *tracer) made(born int) bool { return born >= t.handlerStart }

type match struct {
	pattern *regexp.Regexp
	name    string
}

// is reports whether a name fits a pattern. The same few names are asked about at nearly every call.
func (t *tracer) is(name string, pattern *regexp.Regexp) bool {
	fits, known := t.matches[match{pattern, name}]
	if !known && t.work(5+len(name)/4) && t.allocate(cellSize) {
		fits = pattern.MatchString(name)
		t.matches[match{pattern, name}] = fits
	}
	return fits
}

// missDamage notes that a function may have lost statements to a syntax error in its file.
func (t *tracer) missDamage(f *function) {
	file := f.scope.file
	if _, known := t.damaged[file]; !known {
		t.damaged[file] = slices.ContainsFunc(f.scope.module.files, func(parsed *syntax.File) bool { return parsed.Damaged && parsed.Path == file })
	}
	if t.damaged[file] {
		t.miss("Some of %s could not be parsed.", file)
	}
}

// unobserved runs f as something that happened before the handler was called.
func (m *machine) unobserved(f func()) {
	trace := m.trace
	m.trace = nil
	f()
	m.trace = trace
}

// readHandlers gives each tool its code.
func (e *explorer) readHandlers(tools []Tool) {
	if len(tools) == 0 {
		return
	}
	e.halted, e.memory, e.deadline, e.guard = false, min(e.memory, maxMemory/2), 0, nil
	end := e.steps + maxTraceSteps
	e.stepLimit = end
	shared := e.survey(tools)
	for i := range tools {
		share := max(min(maxHandlerSteps, 4*(end-e.steps)/(len(tools)-i)), minHandlerSteps)
		e.stepLimit, e.cutShort = min(end, e.steps+share), false
		tools[i].code = new(e.readHandler(tools[i], shared))
	}
}

func (e *explorer) survey(tools []Tool) *survey {
	e.outlineLoaded()
	s := &survey{names: map[string]bool{}, assigned: e.assigned, owners: map[syntax.Language]map[string][]*class{}, lines: map[string][]string{}}
	s.served, s.sources, s.memos, s.matches = map[*syntax.Function]int{}, newMarkTable[source](firstMark), map[memoKey]*memo{}, map[match]bool{}
	s.sinks, s.nodeFileSinks, s.pathSinks, s.damaged = sinks, nodeFileSinks, pathSinks, map[string]bool{}
	for _, tool := range tools {
		s.names[tool.binding.name] = true
		if f, dispatches := e.handlerOf(tool.binding); dispatches {
			s.served[f.code]++
		}
	}
	for _, t := range e.externals {
		s.usesSQL = s.usesSQL || sqlLibraries.MatchString(t.origin)
	}
	classes := slices.Clone(e.classes)
	for _, mod := range e.loaded {
		for name := range mod.scope.variables.all() { // Go's types are made only when they are needed
			if len(mod.methods[name]) > 0 {
				if c, ok := e.lookup(mod.scope, name).(*class); ok && c.isStruct() {
					classes = append(classes, c)
				}
			}
		}
	}
	seen := map[*syntax.Node]bool{}
	for _, c := range classes {
		language := c.scope.module.language
		if s.owners[language] == nil {
			s.owners[language] = map[string][]*class{}
		}
		for name, member := range c.methods.all() {
			if is[*function](member.value) && !seen[c.node] {
				s.owners[language][name] = append(s.owners[language][name], c)
			}
		}
		seen[c.node] = true
	}
	return s
}

func (e *explorer) readHandler(tool Tool, shared *survey) catalog.Code {
	t := &tracer{
		machine: e.machine, survey: shared,
		checked: map[string]bool{}, active: map[*syntax.Function]int{}, byKey: map[effectKey]*effect{}, counts: map[catalog.CodeKind]int{},
	}
	f, dispatches := e.handlerOf(tool.binding)
	if f == nil {
		t.miss("Its handler was not found.")
		return t.code()
	}
	if e.work(len(tool.Body) / 16) {
		t.tool, t.dispatching = signatureOf(tool.binding.name, tool.Body), dispatches
		e.frame, e.trace, e.handlerStart, e.stirred = &frame{scope: f.scope}, t, e.epoch+1, 0
		e.branch(always, func() flow { // which undoes what the handler changes
			t.use(t.marksOf(t.apply(f, t.callOf(f, tool.binding))))
			return next
		})
		e.trace = nil
	}
	switch {
	case dispatches && !t.dispatched && shared.served[f.code] > 1:
		// What was seen may be other tools' doing.
		t.effects = slices.DeleteFunc(t.effects, func(e *effect) bool { return !strings.Contains(e.Subject, tool.binding.name) })
		t.unread = []string{"The code that picks this tool by its name was not followed."}
	case e.cutShort:
		t.unread = append([]string{"It was not followed to its end: it met a limit of time, memory or depth."}, t.unread...)
	case !t.returned:
		t.miss("No path through it was followed to a result.")
	case t.refused && len(t.effects) == t.counts[catalog.CodeEnvironment]:
		t.miss("It seems always to stop at a test, so what follows that test was not read.")
	case t.opensDatabase && t.counts[catalog.CodeSQL] == 0:
		t.miss("It uses a database's library, but no statement was seen.")
	}
	return t.code()
}
