package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// Most handlers of a server start by making the same client, and call the same helpers many times.
// A costly call is therefore followed once for each set of arguments that can be told apart.
const (
	costlyCall = 150 // steps
	maxDigest  = 2000
)

type memoKey struct {
	code  *syntax.Function
	scope *scope
	given string
}

// A memo is all that one call did.
type memo struct {
	result  value
	effects []*effect
	unread  []string
	changes []change // to cells that are older than the call, with their new values
	cut     bool
}

// apply calls a function of the source. A function that calls itself shows its effects in two rounds.
func (t *tracer) apply(f *function, c call) value {
	if t.active[f.code] > 1 && !t.made(f.scope.born) || t.active[f.code] > 4 {
		return unknown
	} else if t.calls >= maxCalls {
		t.cutShort = true
		return unknown
	}
	key, repeatable := t.memoKey(f, c)
	if known := t.memos[key]; repeatable && known != nil {
		return t.replay(known)
	}
	limit, start, epoch, trail, noted, missed := t.stepLimit, t.steps, t.epoch, len(t.trail), len(t.noted), len(t.missed)
	t.stepLimit -= (limit - t.steps) / 8
	t.active[f.code], t.calls = t.active[f.code]+1, t.calls+1
	t.missDamage(f)
	result := t.enter(f, c)
	cut := t.steps > t.stepLimit
	t.active[f.code], t.calls, t.stepLimit = t.active[f.code]-1, t.calls-1, limit
	if repeatable && t.steps-start > costlyCall && t.allocate(cellSize+len(key.given)) {
		done := &memo{result: result, effects: slices.Clone(t.noted[noted:]), unread: slices.Clone(t.missed[missed:]), cut: cut}
		for _, old := range t.trail[min(trail, len(t.trail)):] {
			if old.cell.born <= epoch && !t.made(old.cell.born) {
				done.changes = append(done.changes, change{old.cell, old.cell.value})
			}
		}
		t.work((len(t.trail) - trail + len(done.effects) + len(done.unread)) / 2)
		t.memos[key] = done
	}
	return result
}

func (t *tracer) replay(done *memo) value {
	t.work(len(done.effects) + len(done.unread) + len(done.changes))
	for _, e := range done.effects {
		t.keep(e)
	}
	for _, reason := range done.unread {
		t.miss(reason)
	}
	stirred := t.stirred
	for _, c := range done.changes {
		t.store(c.cell, c.value)
	}
	t.stirred, t.cutShort = stirred, t.cutShort || done.cut
	return done.result
}

// memoKey tells a call from those that may do something else. It reports false for a call that must be made afresh:
// that of the handler itself, of a closure over its variables, or one that is given a callback or something to fill.
func (t *tracer) memoKey(f *function, c call) (key memoKey, repeatable bool) {
	if t.frame.function == nil || t.made(f.scope.born) || f.boundNames != nil {
		return key, false
	}
	var b strings.Builder
	repeatable = true
	var write func(v value, depth int)
	write = func(v value, depth int) {
		if repeatable = repeatable && depth < 4 && b.Len() < maxDigest && t.work(1); !repeatable {
			return
		}
		switch v := v.(type) {
		case nil:
		case *choice:
			for _, option := range v.options {
				write(option.value, depth+1)
			}
		case *term:
			b.WriteString(v.origin + v.path + " " + v.spelling)
		case *list:
			repeatable = !t.made(v.born)
			fmt.Fprintf(&b, "%p", v)
		case *object:
			if v != nil && (v.class != nil || !t.made(v.born)) {
				fmt.Fprintf(&b, "%s%s", t.identity(v), t.marksOf(v))
			} else if v != nil {
				repeatable = v == c.named // any other may be changed by the call
				for name, member := range v.all() {
					b.WriteString(name)
					write(member.value, depth+1)
				}
			}
		case *function:
			repeatable = !t.made(v.scope.born) && v.this == nil
			fmt.Fprintf(&b, "%p%p", v.code, v.scope)
		case *native:
			repeatable = false
		case *class, *module, *pattern:
			fmt.Fprintf(&b, "%p", v)
		default:
			b.WriteString(t.spell(v))
			fmt.Fprintf(&b, "%T%t", v, v == undefined)
		}
		b.WriteByte(0)
	}
	for _, v := range slices.Concat(f.bound, c.args, []value{c.named, f.this, c.this}) {
		write(v, 0)
	}
	// What depends on the arguments, or on text that the handler has stored, holds for one tool only.
	if given := b.String(); t.stirred > 0 || t.dispatching && !t.dispatched || handlerMarks(partial(given)) > 0 {
		fmt.Fprint(&b, t.handlerStart, t.stirred)
	}
	return memoKey{f.code, f.scope, b.String()}, repeatable
}

// identity names an object for as long as the evaluation lasts.
func (t *tracer) identity(o *object) string {
	key, _ := t.keyOf(o)
	return key
}
