package eval

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// call makes a handler's call of anything but a function of the source. It returns nil to leave the call to the machine.
func (t *tracer) call(callee value, c call) value {
	name := ""
	if c.node != nil {
		name, t.site = c.node.X.LastName(), c
	}
	switch f, isSource := callee.(*function); {
	case isSource && t.is(name, checkerName):
		// What such a function does itself, as check_port may, comes before its check. If it has such an effect, it is no mere check.
		noted := len(t.noted)
		result := t.machine.apply(f, c)
		if !slices.ContainsFunc(t.noted[noted:], func(e *effect) bool { return e.Kind == catalog.CodeExec || e.Kind == catalog.CodeNetwork }) {
			t.checkAll(c)
		}
		return result
	case isSource, is[*choice](callee), originOf(callee) == "subprocess":
	case name == "exec" || name == "search":
		if is[*pattern](c.this) || originOf(callee) == "re" {
			t.checkAll(c)
		}
	case strings.HasPrefix(strings.ToLower(name), "replace") && len(c.args) > 1 && strings.ContainsAny(textOf(c.arg(len(c.args)-1)), `'"\`): // escapes all that is in a text
		t.check(c.this, c.arg(0))
	case name == "split" && strings.ContainsAny(textOf(c.arg(0)), `'"`): // to be joined with an escape
		t.check(c.this)
	case testers[name] || t.is(name, checkerName), name == "call" && testers[c.node.X.X.LastName()]:
		t.checkAll(c)
	}
	switch callee := callee.(type) {
	case *native:
		if c.node != nil && c.node.X.Is(syntax.Tagged) {
			return t.callTag(c)
		} else if read := t.pathSinks[name]; read != nil && is[str](c.this) {
			return t.sink(read, name, nil, c)
		}
		return t.carry(orUnknown(callee.run(t.machine, c)), t.spellCall(name, c))
	case *term:
		return t.callLibrary(callee, c)
	case *function, *class, *choice, *object:
	default:
		if callee != null && (c.node == nil || !inOptionalChain(c.node)) && name != "" {
			t.miss("A call of %s could not be followed.", name)
		}
	}
	return nil
}

func (t *tracer) checkAll(c call) {
	t.check(append(slices.Clip(c.args), c.this)...)
	for _, given := range c.named.all() {
		t.check(given.value)
	}
}

// receiver leaves one of each kind among the options of a receiver. It drops the unknown one beside a client, as is there when that is made on first use.
func (t *tracer) receiver(v value) value {
	if !is[*choice](v) {
		return v
	}
	isClient := slices.ContainsFunc(options(v), func(option item) bool { return is[*object](option.value) || originOf(option.value) != "" })
	type kind struct {
		class *class
		text  string
	}
	seen := map[kind]bool{}
	return t.join(slices.DeleteFunc(slices.Clone(options(v)), func(option item) bool {
		var k kind
		switch v := option.value.(type) {
		case *term:
			k.text = v.origin + " " + v.name + " " + v.spelling
		case *object:
			k.class = v.class
		}
		repeated := k != kind{} && seen[k]
		seen[k] = true
		return repeated || isClient && option.value == unknown
	})...)
}

func originOf(v value) string {
	if t, ok := v.(*term); ok {
		return t.origin
	}
	return ""
}

func (t *tracer) callLibrary(callee *term, c call) value {
	if inner, ok := callee.arg(0).(*term); ok && callee.isCall && callee.name == "promisify" {
		return t.call(inner, c)
	} else if wrapped := functionIn(callee, 1); wrapped != nil && callee.isCall && !callee.isZod() {
		return t.apply(wrapped, c) // as a library's memoize or retry gives
	}
	name := callee.name
	if read := t.sinkOf(callee, c); read != nil {
		if v := t.sink(read, name, callee, c); v != nil {
			return v
		}
	}
	if v := t.callByShape(callee, c); v != nil {
		return v
	}
	if is[*choice](c.arg(0)) && respellers[name] && callee.path != "" {
		return t.across(t.fewVariants(c.arg(0)), func(v value) value {
			one := c
			one.args = slices.Concat([]value{v}, c.args[1:])
			return t.callLibrary(callee, one)
		})
	}
	text := t.spellCall(name, c)
	if run := t.libraryFunction(callee); run != nil && (name != "GetString" || text == "") {
		if v := run(t.machine, c); v != nil {
			return t.carry(v, text)
		}
	}
	t.feed(name, c)
	if !t.isHarmless(callee, c) {
		if v := t.callByName(name, c); v != nil {
			return v
		}
		t.missLibrary(callee, c)
	}
	if t.language() == syntax.Go {
		t.decodeInto(callee, c, text)
	}
	results := t.callBack(name, c, cmp.Or(spelling(c.this), t.marksOf(c.args...)))
	switch {
	case len(results) == 0:
	case name == "map" || name == "flatMap":
		return t.listOf(results)
	case name == "then" || t.language() == syntax.Python && !keepers[name] && name != "max" && name != "min":
		return t.join(results...)
	}
	if stores[name] && callee.path == "" && text == "" { // what comes out of a store is not the library's own
		return t.fresh()
	}
	result := t.callResult(callee, c)
	if result != unknown && (result.spelling == "" || places[name] == "" && t.marksOf(result) != t.marksOf(partial(text))) {
		result.spelling = text
	}
	return result
}

var stores = setOf("Value Load get getStore get_state")

// callByShape acts on the calls that give back what they were given. It returns nil for any other.
func (t *tracer) callByShape(callee *term, c call) value {
	if v := t.callThrough(callee, c); v != nil {
		return v
	}
	switch name := callee.name; {
	case callee.path == "Promise" && is[*function](c.arg(0)):
		settled := []item{}
		resolve := &native{func(_ *machine, c call) value { settled = append(settled, item{c.arg(0), maybe}); return undefined }}
		t.machine.call(c.arg(0), with(resolve, &native{constant(undefined)}))
		return t.join(settled...)
	case callee.parent != nil && callee.parent.isZod() && (name == "parse" || name == "parseAsync"):
		t.checkBySchema(callee.parent)
		return c.arg(0)
	case callee.parent != nil && callee.parent.isZod() && strings.HasPrefix(name, "safeParse"):
		t.checkBySchema(callee.parent)
		outcome := t.record("data", c.arg(0))
		outcome.open = true
		return outcome
	case (callee.path == "JSON.parse" || callee.path == "json.loads") && is[*object](c.arg(0)): // the request, taken for its text
		return c.arg(0)
	case callee.origin == "ts-pattern" && t.dispatching && (name == "with" || name == "otherwise" || name == "exhaustive"):
		return t.matchTool(callee, c)
	case callee.origin == "asyncio" && (name == "wait_for" || name == "create_task" || name == "shield"):
		return c.arg(0)
	case callee.origin == "" && is[*list](c.this) && t.language() == syntax.Python && len(c.this.(*list).items) > 0 && !plainMethods[name]:
		// A context manager that is written as a generator stands for what it yields.
		if yielded := c.this.(*list).items[0].value; !is[*list](yielded) {
			return t.across(t.present(yielded), func(v value) value { return t.callMethod(v, name, c) })
		}
	}
	return nil
}

// A runner calls a function that it is given. These are the places, among its arguments, of that function and of the first that it passes on.
type runner struct{ function, arguments int }

var runners = spread(map[string]runner{
	"to_thread run_sync run_in_threadpool submit call_soon setImmediate nextTick": {0, 1},
	"run_in_executor call_later": {1, 2},
	"setTimeout setInterval":     {0, 2},
})

var runnerLibraries = setOf("asyncio anyio concurrent threading multiprocessing starlette fastapi timers " + globalOrigin)

func isPartial(f *term) bool {
	return f.isCall && f.origin == "functools" && f.name == "partial" && len(f.args) > 0
}

// callThrough calls a library's function that is given to a runner or a thread, as in to_thread(os.remove, path). It returns nil for any other call.
func (t *tracer) callThrough(callee *term, c call) value {
	var target value
	if isPartial(callee) {
		named := t.clone(callee.named)
		t.machine.copyInto(named, t.clone(c.named))
		target, c.args, c.named = callee.args[0], slices.Concat(callee.args[1:], c.args), named
	} else if !runnerLibraries[callee.origin] {
		return nil
	} else if r, ok := runners[callee.name]; ok {
		target, c.args = c.arg(r.function), values(c.rest(r.arguments))
	} else if callee.name == "Thread" || callee.name == "Process" {
		target, c.args = c.named.get("target"), values(t.items(orUnknown(c.named.get("args"))))
		c.named, _ = c.named.get("kwargs").(*object)
	}
	f, ok := target.(*term)
	if !ok || f.isCall && !isPartial(f) || f.name == "" {
		return nil
	}
	if c.this = nil; f.parent != nil {
		c.this = f.parent
	}
	return t.machine.call(f, c)
}

// matchTool follows ts-pattern's match(request.params).with({name}, handler), where that picks a tool by its name.
func (t *tracer) matchTool(callee *term, c call) value {
	match := callee
	for match != nil && (!match.isCall || match.name != "match") {
		match = match.parent
	}
	if match == nil || t.toolNamedBy(match.arg(0)) != t.tool.name {
		return nil
	}
	if callee.name == "with" && t.toolNamedBy(c.arg(0)) == t.tool.name {
		t.dispatched = true
		t.use(t.marksOf(t.machine.call(c.arg(len(c.args)-1), with(match.arg(0)))))
	}
	return t.callResult(callee, c)
}

func (t *tracer) toolNamedBy(v value) string {
	if o, ok := v.(*object); ok {
		v = orUnknown(o.get("name"))
	}
	return textOf(v)
}

// checkBySchema counts the arguments that a zod schema narrows as checked.
func (t *tracer) checkBySchema(schema *term) {
	for name, field := range t.clone(t.schemas.zodShape(schema)).all() {
		for step, _ := settle(field.value).(*term); step != nil && t.work(1); step = step.parent {
			t.checked[name] = t.checked[name] || narrowingTypes[step.name]
		}
	}
}

var narrowingTypes = setOf("enum nativeEnum literal number int boolean regex refine superRefine transform uuid datetime date email ip")

// callBack calls the functions that a library is given, with values that have the spelling.
func (t *tracer) callBack(name string, c call, text string) (results []item) {
	given := slices.Clone(c.args)
	for key, argument := range c.named.all() {
		if key == "args" { // of a thread
			given = append(given, values(t.items(argument.value))...)
		} else {
			given = append(given, argument.value)
		}
	}
	for i, v := range given {
		f, ok := v.(*function)
		if !ok {
			continue
		}
		passed := call{args: given[i+1:]}
		if t.language() == syntax.Python && i < len(c.args) {
			passed = call{args: c.args[i+1:], named: c.named}
		}
		if t.language() != syntax.Python || len(passed.args) == 0 && passed.named == nil {
			passed = call{}
			for _, p := range f.code.Params[min(len(f.bound), len(f.code.Params)):] {
				if name == "catch" || c.arg(0) == str("error") || strings.HasPrefix(p.Name(), "err") {
					passed.args = append(passed.args, unknown)
				} else if p.Default == nil {
					passed.args = append(passed.args, t.spelled(text))
				}
			}
		}
		t.perhaps(maybe, func() { results = append(results, item{t.apply(f, passed), maybe}) })
	}
	if name == "on" && c.arg(0) == str("data") {
		t.use(text)
	}
	return results
}

// decodeInto accounts for a Go library's filling what it is given a pointer to.
func (t *tracer) decodeInto(callee *term, c call, text string) {
	t.expose(callee, c)
	if text == "" || c.node == nil || len(c.node.List) != len(c.args) {
		return
	}
	decodes := strings.Contains(callee.name, "Unmarshal") || strings.HasPrefix(callee.name, "Decode") || strings.HasPrefix(callee.name, "Bind")
	for i, argument := range c.node.List {
		pointer := argument.Is(syntax.Unary) && argument.Text == "&"
		if o, ok := c.args[i].(*object); ok && (pointer || decodes && i == len(c.args)-1) {
			o.open = true
			t.put(o, restKey, t.spelled(text))
		} else if pointer {
			t.bind(argument.X, t.spelled(text), c.scope, nil)
		}
	}
}

// callByName follows a method of an unknown receiver, such as a client that a framework hands over, if only one class of the source has it.
func (t *tracer) callByName(name string, c call) value {
	owners := t.owners[t.language()][name]
	if origin := originOf(c.this); len(owners) != 1 || c.this == nil || origin != "" && !t.is(origin, sdks) || vagueMethods[name] {
		return nil
	}
	owner := owners[0]
	if len(owner.instances) == 0 {
		t.unobserved(func() { t.instantiateBlind(owner) })
	}
	if len(owner.instances) == 0 {
		return nil
	}
	c.this = owner.instances[len(owner.instances)-1]
	f, ok := t.machine.member(c.this, name).(*function)
	if !ok || t.active[f.code] > 0 { // a method that passes its call on to a library's method of the same name
		return nil
	}
	t.miss("A call of %s was matched to its method by name alone.", name)
	return t.apply(f, c)
}

// vagueMethods have names that many libraries use too.
var vagueMethods = setOf(`close Close connect start Start stop Stop run Run execute Execute exec query Query send call Call request Do delete Delete remove save write Write read Read
	create Create update Update list List Get Set open Open init initialize handle handler invoke destroy dispose kill end`)

// plainMethods are those of text, collections, logs and a request's context, which are taken to have no effect on any receiver.
var plainMethods = setOf(`get set has keys values items entries map flatMap filter find findIndex some every reduce forEach sort sorted reverse slice splice join split concat push pop shift unshift
	append extend insert add clear copy includes indexOf index count at flat trim strip lstrip rstrip trimStart trimEnd toString toLowerCase toUpperCase lower upper title capitalize replace replaceAll
	startsWith endsWith startswith endswith substring charAt padStart padEnd repeat match test format encode decode splitlines toFixed toISOString toLocaleString toLocaleDateString getTime isoformat strftime
	localeCompare then catch finally setdefault model_dump model_dump_json dict json exists is_file is_dir resolve expanduser absolute relative_to is_relative_to with_suffix group groups isDirectory isFile
	log debug info warn warning error exception trace critical report_progress sendNotification sendRequest elicit elicitInput createMessage create_message list_roots listRoots getClientCapabilities getClientVersion SessionID
	is_absolute as_posix casefold isdigit isalnum isalpha zfill partition rsplit removeprefix removesuffix total_seconds timestamp is_integer setAttribute setStatus recordException reportProgress sendLoggingMessage send_log_message bind
	Error String Debug Info Warn Debugf Infof Warnf Errorf Printf Println WithField WithFields WithError With Lock Unlock RLock RUnlock Done Err Value Len Format`)
