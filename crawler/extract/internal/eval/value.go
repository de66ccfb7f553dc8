package eval

import (
	"iter"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A value is what is known of an expression. All kinds of value are comparable.
type value interface{ isValue() }

type (
	str     string
	partial string // text of which some is unknown, and shown as a gap
	num     float64
	boolean bool
	nothing uint8
)

const (
	null nothing = iota
	undefined
)

// gap stands for the unknown parts of a text.
const gap = "…"

// An item is a value with the likelihood that it is there.
type item struct {
	value      value
	likelihood likelihood
}

func (it item) uncertain() bool { return it.likelihood != always }

// A choice is one of several values, none of them a choice itself.
type choice struct{ options []item }

// A list is an array, slice, tuple or set. An unknown stretch of it is one unknown item.
type list struct {
	items      []item
	guard      *guard // where it was made
	born       int
	tuple, set bool
}

// An object is an object literal, dictionary, map, struct or instance.
type object struct {
	keys    []string
	cells   map[string]*cell
	guard   *guard
	born    int
	class   *class
	base    *term // the part of an instance that a library's class provides
	kind    *term // the library's type of a Go struct
	factory value // makes what a defaultdict lacks
	callee  value // what runs when it is called
	open    bool  // may have members that are not known
	isMap   bool  // JavaScript's Map
	kept    bool  // a handler made it and stored it for later calls, so it stands for one that earlier calls may have changed
}

// A function is code with its surroundings.
type function struct {
	code       *syntax.Function
	scope      *scope
	owner      *class
	this       value   // the receiver, if it is bound
	bound      []value // leading arguments
	boundNames *object
	attributes *object
	command    *term   // the library's call that makes it a command of a command line
	options    *object // the values of that command's options
	wraps      *function
	role       role
}

// A role is how a class offers a function.
type role uint8

const (
	instanceMethod role = iota
	staticMethod
	classMethod
	property
)

// A native is a function of a standard library. A nil result means that it is not known.
type native struct {
	run func(m *machine, c call) value
}

// A term is a value from outside the source, kept as the expression that gave it:
// an import, a member of another term, or a call. Schemas are read from terms.
type term struct {
	parent   *term
	name     string // of the import or member; for a call, of what was called
	path     string // dotted, if no call leads to it
	origin   string // the import or global at the root
	isCall   bool
	args     []value
	named    *object
	members  map[string]value
	guard    *guard
	born     int
	distance int    // from the root
	spelling string // what is known of it as text, with gaps and marks
}

// A thunk is an expression that has not been needed yet.
type thunk struct {
	node  *syntax.Node
	scope *scope
	busy  bool
	value value
}

func (str) isValue()       {}
func (partial) isValue()   {}
func (num) isValue()       {}
func (boolean) isValue()   {}
func (nothing) isValue()   {}
func (*choice) isValue()   {}
func (*list) isValue()     {}
func (*object) isValue()   {}
func (*function) isValue() {}
func (*native) isValue()   {}
func (*term) isValue()     {}
func (*thunk) isValue()    {}
func (*class) isValue()    {}
func (*module) isValue()   {}
func (*pattern) isValue()  {}

// unknown is the value of which nothing is known. It is shared, and never changed.
var unknown = &term{}

func is[T value](v value) bool {
	_, ok := v.(T)
	return ok
}

func missing(v value) bool { return v == nil || is[nothing](v) }

// options returns what v may be.
func options(v value) []item {
	if c, ok := v.(*choice); ok {
		return c.options
	}
	return []item{{v, always}}
}

// likeliest returns the likeliest of v's options that is a T.
func likeliest[T value](v value) (best T, found bool) {
	bestChance := never
	for _, option := range options(v) {
		if t, ok := option.value.(T); ok && option.likelihood < bestChance {
			best, bestChance, found = t, option.likelihood, true
		}
	}
	return best, found
}

// settle returns the one value that best stands for v: known before unknown, and then the likeliest.
func settle(v value) value {
	c, ok := v.(*choice)
	if !ok {
		return v
	}
	rank := func(option item) int {
		switch {
		case handlerMarks(option.value) > 0: // what a caller can choose matters more than its default
			return -handlerMarks(option.value)
		case option.value == unknown, is[*term](option.value) && option.value.(*term).parent == nil && spelling(option.value) != "":
			return 30
		case missing(option.value), option.value == str(""):
			return 20 + int(option.likelihood)
		case is[*term](option.value), is[partial](option.value):
			return 10 + int(option.likelihood)
		}
		return int(option.likelihood)
	}
	return slices.MinFunc(c.options, func(a, b item) int { return rank(a) - rank(b) }).value
}

// textOf returns v if it is text, gaps and all, and otherwise "".
func textOf(v value) string {
	switch v := settle(v).(type) {
	case str:
		return string(v)
	case partial:
		if strings.Trim(string(v), gap+" \n") != "" {
			return string(v)
		}
	}
	return ""
}

// get returns an object's own member, or nil. o may be nil.
func (o *object) get(key string) value {
	if o != nil {
		if c := o.cells[key]; c != nil {
			return c.value
		}
	}
	return nil
}

// all yields the members in the order of their making. o may be nil.
func (o *object) all() iter.Seq2[string, *cell] {
	return func(yield func(string, *cell) bool) {
		if o == nil {
			return
		}
		for _, key := range o.keys {
			if c := o.cells[key]; c.value != nil && !yield(key, c) {
				return
			}
		}
	}
}

// arg returns a call term's positional argument, or nil.
func (t *term) arg(i int) value {
	if i < len(t.args) {
		return t.args[i]
	}
	return nil
}

// functionIn returns v, or the function that a library wrapped to make v, or nil.
func functionIn(v value, depth int) *function {
	switch v := settle(v).(type) {
	case *function:
		return v
	case *term:
		for _, argument := range v.args[:min(len(v.args), 4*depth)] {
			if f := functionIn(argument, depth-1); f != nil {
				return f
			}
		}
	}
	return nil
}
