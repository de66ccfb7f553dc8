package eval

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// The evaluator loses the thread where a library calls back in a way that it does not know.
// The functions that register tools are then found by name, and called with unknown arguments.

// An outline is what one function, or the top of one file, has directly in it.
type outline struct {
	code      *syntax.Function // nil for the top of a file
	parent    *outline
	mentions  map[string]bool
	registers bool // it has what looks like a registration
	distance  int  // in calls, by name, to a function that registers; 0 if none is near
	tried     bool
}

type outlines struct {
	all  []*outline
	done map[*syntax.File]bool
}

const maxCallDistance = 4

var registeringNames = map[syntax.Language][]string{
	syntax.JavaScript: {"tool", "registerTool", "registerToolTask", "registerAppTool", "addTool", "addTools", "setRequestHandler"},
	syntax.Python:     {"tool", "add_tool", "list_tools"},
	syntax.Go:         {"AddTool", "AddTools", "SetTools", "RegisterTool", "NewTool", "NewToolWithRawSchema"},
}

func (m *machine) outlineLoaded(o *outlines) {
	for _, mod := range m.loaded {
		for _, file := range mod.files {
			if o.done[file] {
				continue
			}
			o.done[file] = true
			top := o.add(nil, nil)
			for _, n := range file.Body {
				o.walk(n, top, file.Language, 0)
			}
		}
	}
}

func (o *outlines) add(code *syntax.Function, parent *outline) *outline {
	added := &outline{code: code, parent: parent, mentions: map[string]bool{}}
	o.all = append(o.all, added)
	return added
}

func (o *outlines) walk(n *syntax.Node, in *outline, language syntax.Language, depth int) {
	if n == nil || depth > maxNesting {
		return
	}
	children := n.Children()
	switch n.Kind {
	case syntax.Func, syntax.Method:
		in = o.add(n.Func, in)
	case syntax.Name, syntax.Member:
		if !n.X.Is(syntax.Import) {
			in.mentions[n.Text] = true
		}
	case syntax.Call, syntax.Decorate:
		in.registers = in.registers || slices.Contains(registeringNames[language], n.X.LastName()) ||
			len(n.List) >= 3 && n.List[0].Is(syntax.String) && strings.HasSuffix(n.X.LastName(), "Tool")
	case syntax.If:
		in.registers = in.registers || asksForList(n.X)
	case syntax.Composite:
		in.registers = in.registers || n.Z.Is(syntax.Member) && n.Z.Text == "Tool"
		children = slices.Values(n.List)
	case syntax.Export, syntax.Assign:
		if n.X.Is(syntax.Lazy) || n.X.Is(syntax.Member) && n.X.X.LastName() == "exports" && n.Y.Is(syntax.Name) {
			return // to offer a function is not to use it
		}
		if n.Kind == syntax.Assign {
			in.registers = in.registers || n.X.Is(syntax.Index) && isToolTable(n.X.X)
			children = slices.Values([]*syntax.Node{n.Y})
		}
	case syntax.Declare, syntax.Field:
		children = slices.Values([]*syntax.Node{n.Y})
	case syntax.Zero:
		return
	}
	for child := range children {
		o.walk(child, in, language, depth+1)
	}
}

// measure sets each function's distance.
func (o *outlines) measure() {
	var near []*outline
	for _, f := range o.all {
		if f.distance = 0; f.registers {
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
		for _, f := range o.all {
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
func (m *machine) live(o *outlines) map[*outline]bool {
	live, byName, inside := map[*outline]bool{}, map[string][]*outline{}, map[*outline][]*outline{}
	var pending []*outline
	for _, f := range o.all {
		switch {
		case f.code == nil || m.usage[f.code] != nil && m.usage[f.code].calls > 0:
			pending = append(pending, f)
		case f.code.Name == "" || f.code.Name == "constructor" || f.code.Name == "__init__":
			inside[f.parent] = append(inside[f.parent], f)
		default:
			byName[f.code.Name] = append(byName[f.code.Name], f)
		}
	}
	for len(pending) > 0 {
		f := pending[0]
		if pending = pending[1:]; live[f] {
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
func (m *machine) callUnreached(o *outlines, library bool) {
	for range 6 {
		m.outlineLoaded(o)
		o.measure()
		live, called := m.live(o), false
		for _, onlyLive := range []bool{true, false} {
			for distance := maxCallDistance; distance > 0 && (onlyLive || library && !called); distance-- {
				for _, f := range o.all {
					if f.distance == distance && (live[f] || !onlyLive) && m.work(1) {
						called = m.callIfUnreached(f) || called
					}
				}
			}
		}
		if !called {
			return
		}
	}
}

func (m *machine) callIfUnreached(f *outline) bool {
	u := m.usage[f.code]
	if f.tried || u == nil || u.calls > 0 || u.latest == nil {
		return false
	}
	f.tried = true
	m.frame = &frame{scope: u.latest.scope}
	if owner := u.latest.owner; owner == nil || u.latest.scope != owner.scope && owner.methods.get(f.code.Name) != u.latest {
		m.callBlind(u.latest)
	} else {
		m.callOnInstances(owner, f.code.Name)
	}
	m.finish()
	return true
}

// callOnInstances calls a method on the instances of a class, making one of each kind if there are none.
func (m *machine) callOnInstances(owner *class, name string) {
	if f, ok := m.bindMethod(owner.statics.get(name), owner).(*function); ok && (owner.statics != owner.methods || f.role == staticMethod || f.role == classMethod) {
		m.callBlind(f)
		return
	}
	family := []*class{owner}
	for _, c := range m.classes {
		if m.work(1) && c != owner && slices.Contains(c.lineage, owner) {
			family = append(family, c)
		}
	}
	if !slices.ContainsFunc(family, func(c *class) bool { return len(c.instances) > 0 }) {
		for _, c := range family[min(1, len(family)-1):] {
			m.instantiateBlind(c)
		}
	}
	for _, c := range family {
		if len(c.instances) > 0 && name != "constructor" && name != "__init__" {
			if f, ok := m.member(c.instances[len(c.instances)-1], name).(*function); ok {
				m.callBlind(f)
			}
		}
	}
}

func (m *machine) instantiateBlind(c *class) {
	if c.scope.module.language == syntax.Go {
		o := m.newObject()
		o.class, o.open, c.instances = c, true, append(c.instances, o)
		return
	}
	var args call
	for _, name := range []string{"constructor", "__init__"} {
		if f, ok := m.inherited(c, name, false).(*function); ok {
			for range f.code.Params {
				args.args = append(args.args, m.fresh())
			}
		}
	}
	m.instantiate(c, args)
}
