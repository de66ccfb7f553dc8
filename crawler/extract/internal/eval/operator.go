package eval

import (
	"cmp"
	"math"
	"path"
	"strconv"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

func (m *machine) unary(n *syntax.Node, s *scope) value {
	if n.Text == "delete" && (n.X.Is(syntax.Member) || n.X.Is(syntax.Index)) {
		key := n.X.Text
		if n.X.Is(syntax.Index) {
			key = textOf(m.eval(n.X.Y, s))
		}
		if o, ok := m.eval(n.X.X, s).(*object); ok {
			m.put(o, key, nil)
		}
		return boolean(true)
	}
	v := m.eval(n.X, s)
	switch n.Text {
	case "!":
		return m.truth(v).not().value()
	case "void":
		return undefined
	case "&", "+":
		return v
	case "-":
		return m.binary("-", num(0), v)
	case "typeof":
		return m.across(v, typeName)
	}
	return unknown
}

func typeName(v value) value {
	switch v := v.(type) {
	case str, partial:
		return str("string")
	case num:
		return str("number")
	case boolean:
		return str("boolean")
	case *function, *native, *class:
		return str("function")
	case *term:
		if !v.isZod() {
			return unknown
		}
	}
	if v == undefined {
		return str("undefined")
	}
	return str("object")
}

func (m *machine) binary(op string, x, y value) value {
	if m.trace != nil {
		if v := m.trace.binary(op, x, y); v != nil {
			return v
		} else if op == "+" {
			x, y = m.trace.fewVariants(x), m.trace.fewVariants(y)
		}
	}
	switch op {
	case "==", "===":
		return m.equal(x, y, op == "===").value()
	case "!=", "!==":
		return m.equal(x, y, op == "!==").not().value()
	case "in":
		return m.contains(y, x).value()
	case "instanceof":
		return m.instanceOf(x, y).value()
	}
	return m.pairwise(x, y, func(x, y value) value { return m.operate(op, x, y) })
}

func (m *machine) operate(op string, x, y value) value {
	switch x := x.(type) {
	case num:
		if y, ok := y.(num); ok {
			return arithmetic(op, x, y)
		}
	case str:
		if v := m.operateOnText(op, x, y); v != nil {
			return v
		}
	case *list:
		switch op {
		case "+", "|":
			return m.listOf(append(m.items(x), m.items(y)...))
		case "-", "&":
			return sift(m, x, y, op == "&")
		}
	case *object:
		if op == "|" {
			merged := m.clone(x)
			m.copyInto(merged, y)
			return merged
		}
	}
	switch {
	case op == "+" && (is[str](x) || is[partial](x) || is[str](y) || is[partial](y)):
		return m.concat(x, y)
	case op == "+" && is[*list](y):
		return m.listOf(append(m.items(x), m.items(y)...))
	case op == "/" && m.language() == syntax.Python && !is[num](x) && !is[num](y):
		return m.spellPath(x, y)
	case m.trace != nil:
		return m.trace.operate(op, x, y)
	case op == "|" && m.language() == syntax.Python:
		return m.callResult(m.external("Union", globalOrigin), call{args: []value{x, y}})
	}
	return unknown
}

func (m *machine) operateOnText(op string, x str, y value) value {
	other, isText := y.(str)
	switch {
	case op == "%":
		if l, ok := y.(*list); ok && l.tuple {
			return sprintf(m, string(x), values(l.items))
		}
		return sprintf(m, string(x), []value{y})
	case op == "/" && isText: // pathlib
		return m.newText(path.Join(string(x), string(other)))
	case isText && op != "+":
		m.work(len(x) / 64)
		return arithmetic(op, num(cmp.Compare(x, other)), 0)
	}
	return nil
}

func arithmetic(op string, x, y num) value {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "//":
		return num(math.Floor(float64(x / y)))
	case "%":
		return num(math.Mod(float64(x), float64(y)))
	case "**":
		return num(math.Pow(float64(x), float64(y)))
	case "<<":
		return num(float64(x) * math.Exp2(float64(y)))
	case "<":
		return boolean(x < y)
	case "<=":
		return boolean(x <= y)
	case ">":
		return boolean(x > y)
	case ">=":
		return boolean(x >= y)
	}
	return unknown
}

// equal returns the likelihood that two values are equal. Only a strict test tells null from undefined.
func (m *machine) equal(x, y value, strict bool) likelihood {
	if is[*choice](x) || is[*choice](y) {
		if !m.work(len(options(x)) * len(options(y))) {
			return maybe
		}
		return likelihoodOver(x, func(x value) likelihood {
			return likelihoodOver(y, func(y value) likelihood { return m.equal(x, y, strict) })
		})
	}
	if missing(x) || is[*term](y) && !is[*term](x) && !missing(y) {
		x, y = y, x
	}
	switch x := x.(type) {
	case nothing:
		return certainty(!strict || x == y || m.language() != syntax.JavaScript)
	case *term:
		if missing(y) && m.exists(x) {
			return never
		} else if x == y && x != unknown {
			return always
		} else if is[boolean](y) && x.isOption() {
			return rarely
		}
		return maybe
	case str:
		m.work(len(x) / 64)
	}
	switch {
	case missing(y) && m.language() == syntax.Go: // what a map gives for a key that it lacks
		return m.truth(x).not()
	case missing(y):
		return never
	case x == programPath && strings.HasPrefix(textOf(y), "-"), y == programPath && strings.HasPrefix(textOf(x), "-"):
		return never
	case is[partial](x) || is[partial](y), is[*list](x) && is[*list](y) && x != y:
		return maybe
	}
	return certainty(x == y)
}

// contains returns the likelihood that a list has an item, an object a key, or a text a part.
func (m *machine) contains(container, sought value) likelihood {
	return likelihoodOver(container, func(container value) likelihood {
		switch container := container.(type) {
		case nothing:
			return never
		case str:
			if part, ok := sought.(str); ok && m.work(len(container)/64) {
				return certainty(strings.Contains(string(container), string(part)))
			}
		case *list:
			best := never
			for _, it := range m.items(container) {
				best = min(best, max(it.likelihood, m.equal(it.value, sought, true)))
			}
			m.work(len(container.items))
			return best
		case *term:
			if container.path == "os.environ" || container.path == "process.env" {
				return rarely
			}
		case *object:
			return likelihoodOver(sought, func(sought value) likelihood { return m.hasKey(container, sought) })
		}
		return maybe
	})
}

func (m *machine) hasKey(o *object, sought value) likelihood {
	key, known := m.keyOf(sought)
	switch {
	case !known && len(o.keys) == 0 && !o.open:
		return never
	case !known:
		return maybe
	case o.get(key) != nil:
		return o.cells[key].likelihood
	case o.class != nil && o.class.inherited(key, false) != nil:
		return always
	case o.open || o.base != nil:
		return maybe
	}
	return never
}

// concat joins two values as text.
func (m *machine) concat(x, y value) value {
	if m.trace != nil {
		x, y = m.trace.fewVariants(x), m.trace.fewVariants(y)
	} else if n := len(options(x)) * len(options(y)); n > 16 && len(textOf(x)) > 128 {
		x = settle(x) // prose need not be kept in all its variants
	}
	return m.pairwise(x, y, func(x, y value) value {
		a, aKnown := m.show(x)
		b, bKnown := m.show(y)
		if !m.allocate(len(a) + len(b)) {
			return unknown
		}
		if aKnown && bKnown {
			return str(a + b)
		}
		return partial(a + b)
	})
}

// show returns v as text, and whether all of that is known.
func (m *machine) show(v value) (text string, known bool) {
	switch v := v.(type) {
	case str:
		return string(v), true
	case partial:
		return string(v), false
	case num:
		return strconv.FormatFloat(float64(v), 'f', -1, 64), true
	case boolean:
		if m.language() == syntax.Python {
			return map[boolean]string{true: "True", false: "False"}[v], true
		}
		return strconv.FormatBool(bool(v)), true
	}
	if m.trace != nil && !is[*choice](v) {
		return cmp.Or(spelling(v), blend(m.marksOf(v)), gap), false
	}
	return gap, false
}

func values(items []item) []value {
	all := make([]value, len(items))
	for i, it := range items {
		all[i] = it.value
	}
	return all
}

// slice is v[from:to], of a list or a text.
func (m *machine) slice(v, from, to value) value {
	bounds := func(length int) (int, int, bool) {
		start, startKnown := place(from, 0, length)
		end, endKnown := place(to, length, length)
		return start, max(start, end), startKnown && endKnown
	}
	return m.across(m.present(v), func(v value) value {
		switch v := v.(type) {
		case str:
			if m.allocate(4 * len(v)) {
				runes := []rune(v)
				if start, end, ok := bounds(len(runes)); ok {
					return str(runes[start:end])
				}
			}
		case partial:
			return v
		case *list:
			if start, end, ok := bounds(len(v.items)); ok && m.exact(v) {
				return m.listOf(v.items[start:end])
			}
			if start, _, ok := bounds(len(v.items)); ok && missing(to) && m.exact(&list{items: v.items[:start]}) {
				return m.listOf(v.items[start:])
			}
			return m.listOf(v.items) // which part is unknown: a page of tools, most likely
		}
		return m.part(v)
	})
}

// place turns an index, which may be missing or count from the end, into one from 0 to length.
func place(v value, fallback, length int) (int, bool) {
	n, ok := v.(num)
	if !ok || math.IsNaN(float64(n)) {
		return fallback, missing(v)
	}
	if n < 0 {
		n += num(length)
	}
	return int(max(0, min(n, num(length)))), true
}
