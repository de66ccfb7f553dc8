package eval

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// member is v.name. It is lenient: a member of nothing is unknown, not a failure.
func (m *machine) member(v value, name string) value {
	if !m.descend() {
		return unknown
	}
	defer m.ascend()
	if m.trace != nil {
		return m.trace.member(v, name, m.memberOf(v, name))
	}
	return m.memberOf(v, name)
}

func (m *machine) memberOf(v value, name string) value {
	switch v := v.(type) {
	case *choice:
		return m.across(m.present(v), func(v value) value { return m.member(v, name) })
	case *object:
		return m.objectMember(v, name)
	case *term:
		return m.termMember(v, name)
	case *module:
		return m.moduleMember(v, name)
	case *class:
		return m.classMember(v, name)
	case *function:
		return m.functionMember(v, name)
	case *list:
		if name == "length" {
			return m.length(v)
		}
		return m.method(m.library.listMethods[name], v)
	case *pattern:
		return m.method(m.library.patternMethods[name], v)
	case str, partial, num:
		return m.scalarMember(v, name)
	}
	return unknown
}

// method binds a library's method, which may be nil, to its receiver.
func (m *machine) method(run libraryFunction, receiver value) value {
	if run == nil {
		return unknown
	}
	return &native{func(m *machine, c call) value {
		c.this = receiver
		return run(m, c)
	}}
}

func (m *machine) objectMember(o *object, name string) value {
	language := m.language()
	if o.isMap || language == syntax.Python && o.class == nil && !o.open && o.kind == nil {
		if name == "size" {
			return m.length(o)
		} else if run := m.library.mapMethods[name]; run != nil || o.isMap {
			return m.method(run, o)
		}
	} else if language == syntax.Python && o.class == nil && m.library.mapMethods[name] != nil {
		return m.method(m.library.mapMethods[name], o)
	}
	if o.isBundledZod() {
		return m.termMember(m.external("zod", "zod"), name)
	}
	if v := o.get(name); v != nil {
		v = m.read(v, o)
		if o.open && o.class != nil && isSettable(v) {
			return m.setting(v)
		}
		return v
	}
	if o.class != nil {
		if v := m.instanceMember(o, name); v != nil {
			return v
		}
	}
	switch {
	case o.base != nil:
		return m.termMember(o.base, name)
	case o.kind != nil && language == syntax.Go:
		return m.libraryField(o, name)
	case name == "hasOwnProperty":
		return m.method(m.library.mapMethods["has"], o)
	case o.open || language == syntax.Go:
		return unknown
	}
	return undefined
}

func isScalar(v value) bool { return is[str](v) || is[num](v) || is[boolean](v) || is[nothing](v) }

// isSettable reports whether v is the kind of value that a file of settings holds: a scalar, or a list of them.
func isSettable(v value) bool {
	if l, ok := v.(*list); ok && len(l.items) <= maxOptions {
		return !slices.ContainsFunc(l.items, func(it item) bool { return !isScalar(it.value) })
	}
	return isScalar(v)
}

// read returns what a stored value gives when it is read from receiver.
func (m *machine) read(v, receiver value) value {
	v = m.force(v)
	if f, ok := v.(*function); ok && f.code.Getter {
		return m.apply(f, call{this: receiver})
	}
	return v
}

func (m *machine) functionMember(f *function, name string) value {
	if v := f.attributes.get(name); v != nil {
		return m.read(v, f)
	}
	switch {
	case f.wraps != nil && name != "__wrapped__":
		return m.member(f.wraps, name)
	case name == "name" && m.language() == syntax.JavaScript, name == "__name__", name == "__qualname__":
		return str(f.code.Name)
	case name == "__doc__":
		return str(f.code.Doc)
	case name == "__func__", name == "fn":
		return f
	case name == "prototype":
		m.setMember(f, str(name), m.newObject())
		return orUnknown(f.attributes.get(name))
	case m.language() == syntax.JavaScript && m.library.functionMethods[name] != nil:
		return m.method(m.library.functionMethods[name], f)
	}
	return undefined
}

// maxDistance bounds a chain of terms.
const maxDistance = 200

func (m *machine) termMember(t *term, name string) value {
	if v := t.named.get(name); v != nil {
		return v
	}
	if v := t.members[name]; v != nil && (m.trace == nil || t.path != "os.environ") {
		return v
	}
	switch {
	case t.distance >= maxDistance || !m.allocate(termSize):
		return unknown
	case t.parent == nil && t.path != "" && (name == "default" || name == "promises"):
		return t
	case t.path == "process.env":
		return m.variableOr(name, undefined)
	case name == "shape" && t.isZod():
		if shape := m.schemas.zodShape(t); shape != nil {
			return shape
		}
	case name == "options" && t.isZod() && t.name == "enum":
		return orUnknown(t.arg(0))
	}
	child := &term{parent: t, name: name, origin: t.origin, guard: t.guard, distance: t.distance + 1}
	if t.path != "" && len(t.path)+len(name) < 200 {
		child.path = t.path + "." + name
	}
	if v := knownMember(m, child.path); v != nil {
		return v
	}
	child.spelling = m.spellMember(t, name, child.path)
	m.remember(t, name, child)
	return child
}

func (m *machine) remember(t *term, name string, v value) {
	if t == unknown || !m.allocate(cellSize) {
		return
	}
	if t.members == nil {
		t.members = map[string]value{}
	}
	t.members[name] = v
}

// index is v[key]. Under an unknown key it is any of the values.
func (m *machine) index(v, key value) value {
	if is[*choice](v) || is[*choice](key) {
		return m.pairwise(m.present(v), key, m.index)
	}
	name, known := m.keyOf(key)
	switch v := v.(type) {
	case *list:
		if n, ok := key.(num); ok {
			return m.itemAt(v, n)
		} else if !known {
			return m.anyValue(v.items, key)
		}
	case *object:
		if !known {
			return m.anyValue(m.entries(v, valueOnly), key)
		} else if v.class == nil && m.language() != syntax.JavaScript {
			if !missing(v.factory) && v.get(name) == nil {
				m.put(v, name, m.call(v.factory, call{}))
			}
			return m.lookupKey(v, key, undefined)
		}
	case *term:
		if m.language() != syntax.JavaScript && v.path != "os.environ" && v.path != "" { // a generic type
			return m.subscript(v, key)
		}
	case *function, *class:
		if m.language() != syntax.JavaScript {
			return v
		}
	case str:
		if n, ok := key.(num); ok && n != -1 {
			return m.slice(v, n, n+1)
		}
	case nothing:
		if m.language() == syntax.Go {
			return null
		}
	}
	if !known {
		return m.pick(v, key)
	}
	return m.member(v, name)
}

func (m *machine) subscript(t *term, key value) value {
	if m.language() == syntax.Go && !is[*class](key) {
		return t
	}
	if l, ok := key.(*list); ok && l.tuple {
		return m.callResult(t, call{args: values(l.items)})
	}
	return m.callResult(t, call{args: []value{key}})
}

func (m *machine) itemAt(l *list, n num) value {
	if n < 0 {
		n += num(len(l.items))
	}
	if n >= 0 && n < num(len(l.items)) {
		if it := l.items[int(n)]; it == (item{unknown, rarely}) { // such as an argument of the program
			return m.setting(undefined)
		}
		return l.items[int(n)].value
	} else if m.exact(l) {
		return undefined
	}
	return unknown
}

func (m *machine) anyValue(items []item, key value) value {
	if m.trace != nil && m.trace.dispatching && handlerMarks(key) == 0 && len(items) > 1 && !slices.ContainsFunc(items, func(it item) bool { return isScalar(it.value) || spelling(it.value) != "" }) {
		return unknown // one tool must not be given the effects of all in a table
	}
	if m.trace != nil {
		m.trace.checkByTable(items, key)
	}
	alternatives := []item{{undefined, maybe}}
	for _, it := range items[:min(len(items), 4*maxOptions)] {
		if isScalar(it.value) { // an unknown pick among words is no better than unknown
			it.value = unknown
		}
		alternatives = append(alternatives, item{it.value, max(it.likelihood, maybe)})
	}
	if len(items) == 0 { // a library may have filled it
		return unknown
	}
	return m.join(alternatives...)
}

// lookupKey reads a dictionary or map.
func (m *machine) lookupKey(o *object, key, fallback value) value {
	return m.across(key, func(key value) value {
		name, known := m.keyOf(key)
		switch v := o.get(name); {
		case !known && len(o.keys) == 0 && !o.open:
			return fallback
		case !known:
			return m.anyValue(m.entries(o, valueOnly), key)
		case v != nil:
			if m.trace != nil {
				return m.trace.member(o, name, m.force(v))
			}
			return m.force(v)
		case o.get(restKey) != nil:
			return m.member(o.get(restKey), name)
		case o.open && !missing(fallback):
			return m.setting(fallback)
		case o.open:
			return unknown
		}
		return fallback
	})
}

// identityKey starts the key for a value that is not text.
const identityKey = "\x00"

func (m *machine) keyOf(v value) (key string, known bool) {
	switch v := v.(type) {
	case str, num, boolean:
		key, known = m.show(v)
		m.work(len(key) / 64)
		return key, known
	case nothing:
		return identityKey, true
	case *object, *class, *function:
		if m.identities[v] == "" {
			m.allocate(cellSize)
			m.identities[v] = fmt.Sprint(identityKey, "#", len(m.identities))
		}
		return m.identities[v], true
	}
	return "", false
}

func keyValue(key string) value {
	if strings.HasPrefix(key, identityKey) {
		return unknown
	}
	return str(key)
}

// setMember is target[key] = v.
func (m *machine) setMember(target, key, v value) {
	key = settle(key)
	name, known := m.keyOf(key)
	switch target := target.(type) {
	case *choice:
		m.across(m.present(target), func(target value) value { m.setMember(target, key, v); return nil })
	case *object:
		if target.base != nil && target.class != nil {
			m.observer.noticeSet(target, key)
		}
		if !known { // keep the value for those who list the values
			name, target.open = fmt.Sprint(identityKey, len(target.keys)), target.open || target.class != nil || isScalar(v)
		}
		m.put(target, name, m.overwrite(target.get(name), v, target.guard))
	case *list:
		if n, ok := key.(num); ok && n >= 0 && n < num(len(target.items)) {
			target.items[int(n)].value = v
		} else if ok || !known {
			m.push(target, item{v, always})
		}
	case *function:
		if target.attributes == nil {
			target.attributes = m.newObject()
		}
		m.put(target.attributes, name, v)
	case *class:
		m.put(target.statics, name, v)
	case *module:
		m.define(target.scope, name, v)
	case *term:
		if m.trace != nil && target.parent != nil && handlerMarks(target) == 0 {
			return // a library's value outlives the handler, and its marks do not
		}
		m.observer.noticeSet(target, key)
		if target.path != "process.env" && known {
			chance := m.guard.since(target.guard) // no branch undoes this
			m.remember(target, name, m.join(item{v, chance}, item{m.termMember(target, name), chance.not()}))
		}
		if !m.observer.registersThrough(name) { // the source itself calls those
			m.escape(v, 1)
		}
	}
}

func (m *machine) length(v value) value {
	return m.across(v, func(v value) value {
		switch v := v.(type) {
		case nothing:
			return num(0)
		case str:
			m.work(len(v) / 16)
			return num(len([]rune(v)))
		case *list, *object:
			return m.count(m.items(v))
		}
		return unknown
	})
}

// count is the number of the items: by default that of the usual ones.
func (m *machine) count(items []item) value {
	var counts [never + 1]int
	for _, it := range items {
		counts[it.likelihood]++
	}
	switch {
	case counts[always] == len(items):
		return num(len(items))
	case counts[maybe] > 0 && (len(items) == 1 || slices.ContainsFunc(items, isUnknownStretch)):
		return unknown
	}
	return m.join(item{num(len(items) - counts[rarely]), usually}, item{num(len(items)), rarely}, item{num(counts[always]), rarely})
}

// isUnknownStretch reports whether an item stands for any number of them.
func isUnknownStretch(it item) bool {
	t, ok := it.value.(*term)
	return ok && t.origin == "" && it.likelihood == maybe
}

// copyInto spreads the members of from into o. A nil object has none.
func (m *machine) copyInto(o *object, from value) {
	for _, option := range options(from) {
		if t, ok := option.value.(*term); ok && m.trace != nil && t.spelling != "" {
			m.trace.copyInto(o, t)
		} else if ok && t.named != nil {
			option.value = t.named
		} else if mod, ok := option.value.(*module); ok {
			option.value = mod.scope.variables
		}
		source, _ := option.value.(*object)
		if source == nil {
			o.open = o.open || is[*term](option.value)
			continue
		}
		o.open = o.open || source.open
		for key, c := range source.all() {
			if !m.work(1) {
				return
			}
			v, chance := m.read(c.value, source), max(option.likelihood, c.likelihood)
			if old := o.get(key); old != nil && chance != always {
				v = m.join(item{v, chance}, item{old, chance.not()})
			}
			m.under(chance, func() { m.put(o, key, v) })
		}
	}
}

func (m *machine) clone(from value) *object {
	o := m.newObject()
	m.copyInto(o, from)
	return o
}

// field returns the first of the named members that v is known to have, or nil.
func (m *machine) field(v value, names ...string) value {
	for _, name := range names {
		var found value
		switch v := v.(type) {
		case *term:
			found = v.named.get(name)
		case *object:
			found = v.get(name)
			if found != nil {
				found = m.read(found, v)
			} else if v.class != nil {
				found = m.instanceMember(v, name)
			}
		}
		if !missing(found) && found != str("") {
			return found
		}
	}
	return nil
}

func (m *machine) scalarMember(v value, name string) value {
	if run := m.library.textMethods[name]; run != nil {
		return m.method(run, v)
	}
	s, isText := v.(str)
	switch {
	case name == "length":
		return m.length(v)
	case name == "value", name == "href", name == "pathname": // of an enum's member; of a URL
		return v
	case name == "name" && m.enumNames[v] != "":
		return str(m.enumNames[v])
	case !isText || m.language() != syntax.Python || !m.work(len(s)/16):
		return unknown
	case name == "parent":
		return str(path.Dir(string(s)))
	case name == "name":
		return str(path.Base(string(s)))
	case name == "suffix":
		return str(path.Ext(string(s)))
	case name == "stem":
		return str(strings.TrimSuffix(path.Base(string(s)), path.Ext(string(s))))
	}
	return m.method(m.library.pathMethods[name], v)
}
