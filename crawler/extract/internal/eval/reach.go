package eval

import (
	"slices"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// The evaluator loses the thread where a library calls back in a way that it does not know.
// The functions that register tools are then found by name, and called with unknown arguments.

// An outline is what one function, or the top of one file, has directly in it.
type outline struct {
	code         *syntax.Function // nil for the top of a file
	parent       *outline
	mentions     map[string]bool
	registers    bool // it has what looks like a registration
	distance     int  // in calls, by name, to a function that registers; 0 if none is near
	tried        bool
	answersCalls bool // it has a branch for tools/call
}

const maxCallDistance = 4

func (e *explorer) outlineLoaded() {
	for _, mod := range e.loaded {
		for _, file := range mod.files {
			if e.outlined[file] {
				continue
			}
			e.outlined[file] = true
			top := e.addOutline(nil, nil)
			for _, n := range file.Body {
				e.walk(n, top, file.Language, 0)
			}
		}
	}
}

func (e *explorer) addOutline(code *syntax.Function, parent *outline) *outline {
	added := &outline{code: code, parent: parent, mentions: map[string]bool{}}
	e.outlines = append(e.outlines, added)
	return added
}

func (e *explorer) walk(n *syntax.Node, in *outline, language syntax.Language, depth int) {
	if n == nil || depth > maxNesting {
		return
	}
	in.registers = in.registers || e.styles.looksLikeRegistration(language, n)
	in.answersCalls = in.answersCalls || asksForCall(n)
	if n.Is(syntax.Assign) || n.Is(syntax.Declare) && n.X.Is(syntax.Member) {
		e.assigned[n.X.LastName()] = true
	}
	children := n.Children()
	switch n.Kind {
	case syntax.Func, syntax.Method:
		in = e.addOutline(n.Func, in)
	case syntax.Name, syntax.Member:
		if !n.X.Is(syntax.Import) {
			in.mentions[n.Text] = true
		}
	case syntax.Composite:
		children = slices.Values(n.List)
	case syntax.Export, syntax.Assign:
		if n.X.Is(syntax.Lazy) || n.X.Is(syntax.Member) && n.X.X.LastName() == "exports" && n.Y.Is(syntax.Name) {
			return // to offer a function is not to use it
		}
		if n.Kind == syntax.Assign {
			children = slices.Values([]*syntax.Node{n.Y})
		}
	case syntax.Declare, syntax.Field:
		children = slices.Values([]*syntax.Node{n.Y})
	case syntax.Zero, syntax.Defer:
		return
	}
	for child := range children {
		e.walk(child, in, language, depth+1)
	}
}

// measure sets each function's distance.
func (e *explorer) measure() {
	var near []*outline
	for _, f := range e.outlines {
		f.distance = 0
		if f.registers {
			f.distance, near = 1, append(near, f)
		}
	}
	for distance := 2; distance <= maxCallDistance; distance++ {
		names, reached := map[string]bool{}, near
		near = nil
		for _, f := range reached {
			if f.code != nil && f.code.Name != "" && f.code.Name != "constructor" && f.code.Name != "__init__" {
				names[f.code.Name] = true
			}
			if p := f.parent; p != nil && p.distance == 0 {
				p.distance, near = distance, append(near, p)
			}
		}
		for _, f := range e.outlines {
			if f.distance == 0 && f.mentionsAny(names) {
				f.distance, near = distance, append(near, f)
			}
		}
	}
}

func (f *outline) mentionsAny(names map[string]bool) bool {
	for name := range f.mentions {
		if names[name] {
			return true
		}
	}
	return false
}

// live returns the functions that have run, and those whose names they lead to.
func (e *explorer) live() map[*outline]bool {
	live, byName, inside := map[*outline]bool{}, map[string][]*outline{}, map[*outline][]*outline{}
	var pending []*outline
	for _, f := range e.outlines {
		switch {
		case f.code == nil || e.usage[f.code] != nil && e.usage[f.code].calls > 0:
			pending = append(pending, f)
		case f.code.Name == "" || f.code.Name == "constructor" || f.code.Name == "__init__":
			inside[f.parent] = append(inside[f.parent], f)
		default:
			byName[f.code.Name] = append(byName[f.code.Name], f)
		}
	}
	for len(pending) > 0 {
		f := pending[0]
		pending = pending[1:]
		if live[f] {
			continue
		}
		live[f], pending = true, append(pending, inside[f]...)
		for name := range f.mentions {
			pending = append(pending, byName[name]...)
			delete(byName, name)
		}
	}
	return live
}

// callUnreached calls the functions that lead to a registration but have not run, the outermost first.
// Those that nothing uses are left alone, unless the source is taken for a library.
func (e *explorer) callUnreached(library bool) {
	for range 6 {
		e.outlineLoaded()
		e.measure()
		live, called := e.live(), false
		for _, onlyLive := range []bool{true, false} {
			for distance := maxCallDistance; distance > 0 && (onlyLive || library && !called); distance-- {
				for _, f := range e.outlines {
					if f.distance == distance && (live[f] || !onlyLive) && e.work(1) {
						called = e.callIfUnreached(f) || called
					}
				}
			}
		}
		if !called {
			return
		}
	}
}

func (e *explorer) callIfUnreached(f *outline) bool {
	u := e.usage[f.code]
	if f.tried || u == nil || u.calls > 0 || u.latest == nil {
		return false
	}
	f.tried = true
	e.frame = &frame{scope: u.latest.scope}
	if owner := u.latest.owner; owner == nil || u.latest.scope != owner.scope && owner.methods.get(f.code.Name) != u.latest {
		e.callBlind(u.latest)
	} else {
		e.callOnInstances(owner, f.code.Name)
	}
	e.finish()
	return true
}
