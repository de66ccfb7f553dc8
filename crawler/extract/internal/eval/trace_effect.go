package eval

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
	"github.com/toolward/toolward/internal/guard/secret"
	"github.com/toolward/toolward/internal/text/plain"
)

// Limits of what is kept of one handler.
const (
	maxEffects = 24 // of one kind
	maxUnread  = 5
	maxListed  = 12      // arguments, callers or things carried, in one effect
	maxQuote   = 240     // characters
	maxLines   = 300_000 // of a file, that are quoted from
	maxShown   = 400
)

// An effect is one that is still gathering data.
type effect struct {
	catalog.CodeEffect
	key   effectKey
	owner *tracer
	used  bool      // its result is looked at
	twins []*effect // the other forms of the same request, which share its result
}

// An effectKey tells effects apart. Variants of one command, statement or address at one call are one effect.
type effectKey struct {
	node               *syntax.Node
	kind               catalog.CodeKind
	method, host, lead string
}

// note records that the handler has an effect, which all of the call's data reaches.
func (t *tracer) note(kind catalog.CodeKind, c call, subject string) *effect {
	if c.node == nil || c.scope == nil { // a library's function that was passed as a callback
		c.node, c.scope = t.site.node, t.site.scope
	}
	shown := t.shown(subject)
	key := effectKey{node: c.node, kind: kind, method: t.method, lead: shown}
	switch words := strings.Fields(shown); kind {
	case catalog.CodeNetwork:
		if t.service != "" { // which of a client's methods make requests is not known, so they count as one
			key.node, key.method = nil, t.service
		}
		key.host, key.lead = hostOf(subject), fmt.Sprint(t.choosesHost(subject))
	case catalog.CodeExec, catalog.CodeSQL:
		key.lead = strings.Join(words[:min(len(words), 3)], " ")
		if i := strings.IndexAny(shown, ";|&"); i >= 0 { // a further command or statement may follow
			key.lead += shown[i:]
		}
	}
	e := t.byKey[key]
	if e == nil {
		e = &effect{CodeEffect: catalog.CodeEffect{Kind: kind, Subject: shown, Call: t.calling, Interpreter: t.interpreter, Method: t.method, Host: key.host}}
		if c.node == nil {
			t.miss("A call could not be placed in the source.")
			return e
		}
		e.CodePlace, e.Via, e.key = t.place(c.scope.file, c.node), t.callers(), key
	} else if e.owner != t { // another tool's handler noted it first
		again := *e
		again.Arguments, again.Unchecked, again.Carries = slices.Clone(e.Arguments), slices.Clone(e.Unchecked), slices.Clone(e.Carries)
		if at := slices.Index(t.effects, e); at >= 0 {
			t.effects[at], t.byKey[key] = &again, &again
		}
		e = &again
	}
	marks := subject + t.marksOf(append(slices.Clip(c.args), c.named)...)
	if e.owner = t; strings.Count(shown, "‹") > strings.Count(e.Subject, "‹") || t.service != "" && !e.FromArgument {
		e.Subject, e.CodePlace, e.Call, e.Via = shown, t.place(c.scope.file, c.node), t.calling, t.callers()
	}
	t.keep(e)
	t.reach(e, marks)
	return e
}

// keep adds an effect to the handler's, unless it has that one or too many. Of variables that are read, the first few will do.
func (t *tracer) keep(e *effect) {
	t.noted = append(t.noted, e)
	switch {
	case t.byKey[e.key] != nil, e.Kind == catalog.CodeEnvironment && t.counts[e.Kind] >= maxListed && e.Subject != catalog.WholeEnvironment:
	case t.counts[e.Kind] >= maxEffects:
		t.miss("It has more effects than are kept.")
	default:
		t.byKey[e.key], t.effects = e, append(t.effects, e)
		t.counts[e.Kind]++
	}
}

// reach notes that the data with some marks is given to an effect.
func (t *tracer) reach(e *effect, marks string) {
	for _, e := range append([]*effect{e}, e.twins...) {
		var carried []catalog.Carried
		if e.owner != t {
			continue
		}
		for _, s := range t.sources.in(marks) {
			if s.effect == nil {
				e.FromArgument = true
				if s.argument != "" {
					e.Arguments = appendNew(e.Arguments, plain.Clip(s.argument, maxName))
				}
			} else if s.effect != e && !slices.Contains(s.effect.twins, e) {
				s.effect.used, carried = true, append(carried, catalog.Carried{Kind: s.effect.Kind, Subject: s.effect.Subject})
			}
		}
		for _, name := range t.variables.in(marks) {
			carried = append(carried, catalog.Carried{Kind: catalog.CodeEnvironment, Subject: name})
		}
		for _, c := range carried {
			if e.Host != "" {
				e.Carries = appendNew(e.Carries, c)
			}
		}
	}
}

// splice notes the arguments that are part of a subject's text as the caller wrote them.
func (t *tracer) splice(e *effect, subject string) {
	for _, s := range t.sources.in(subject) {
		if top, _, _ := strings.Cut(s.argument, "."); s.isVerbatim() && t.tool.free[s.argument] && !t.checked[s.argument] && !t.checked[top] && !t.isLookedUp(s.argument, e) {
			e.Unchecked = appendNew(e.Unchecked, s.argument)
		}
	}
}

var systemTables = regexp.MustCompile(`(?i)\b(sqlite_(master|schema)|information_schema|pg_(catalog|tables|class|namespace)|sys\.(tables|objects))\b`)

// isLookedUp reports whether an earlier statement has safely asked the database whether an argument names something in it.
func (t *tracer) isLookedUp(argument string, now *effect) bool {
	return now.Kind == catalog.CodeSQL && slices.ContainsFunc(t.effects, func(e *effect) bool {
		return e != now && e.Kind == catalog.CodeSQL && slices.Contains(e.Arguments, argument) && !strings.Contains(e.Subject, "‹"+argument+"›") && t.is(e.Subject, systemTables)
	})
}

func appendNew[T comparable](list []T, v T) []T {
	if len(list) >= maxListed || slices.Contains(list, v) {
		return list
	}
	return append(list, v)
}

// miss notes a reason why the handler may do more than was seen.
func (t *tracer) miss(format string, names ...string) {
	for _, name := range names {
		format = strings.Replace(format, "%s", plain.Clip(name, 80), 1)
	}
	t.missed = append(t.missed, format)
	if len(t.unread) < maxUnread {
		t.unread = appendNew(t.unread, format)
	}
}

var (
	gaps = regexp.MustCompile(gap + `(/?` + gap + `)+`)
	// longWord may be a key that someone left in the source.
	longWord = regexp.MustCompile(`[A-Za-z0-9_]{24,}`)
)

func withoutKeys(text string) string {
	return longWord.ReplaceAllStringFunc(text, func(word string) string {
		if digits := len(word) - len(strings.Map(func(r rune) rune {
			if r >= '0' && r <= '9' {
				return -1
			}
			return r
		}, word)); digits >= 3 {
			return gap
		}
		return word
	})
}

// withoutSecrets leaves out the passwords and keys that are known by their form or their label. What only stands for one is kept.
func withoutSecrets(text string) string {
	for _, m := range slices.Backward(secret.Find(text)) {
		if !strings.ContainsAny(text[m.Start:m.End], "‹›{") {
			text = text[:m.Start] + gap + text[m.End:]
		}
	}
	return text
}

// shown returns a subject as people are shown it.
func (t *tracer) shown(subject string) string {
	var b strings.Builder
	for _, r := range strings.TrimSpace(subject) {
		if b.Len() > 8*maxShown {
			break
		} else if !isMark(r) {
			b.WriteRune(r)
		} else if from := t.sources.in(string(r)); len(from) == 1 && from[0].effect == nil && from[0].argument != "" {
			b.WriteString("‹" + from[0].argument + "›")
		} else if slices.Equal(t.variables.in(string(r)), []string{"HOME"}) {
			b.WriteString("~")
		} else {
			b.WriteString(gap)
		}
	}
	t.work(b.Len() / 16)
	text := strings.ReplaceAll(b.String(), root+"/", "./")
	return plain.Clip(gaps.ReplaceAllString(withoutKeys(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == '\t' }), " ")), gap), maxShown)
}

// callers returns the names of the functions in progress.
func (t *tracer) callers() (names []string) {
	for f := t.frame; f != nil && f.function != nil; f = f.caller {
		if name := f.function.code.Name; name != "" {
			names = appendNew(names, plain.Clip(name, 80))
		}
	}
	slices.Reverse(names)
	return names
}

// place quotes the code of a call, up to the line on which its brackets close.
func (t *tracer) place(file string, n *syntax.Node) catalog.CodePlace {
	t.work(20)
	if t.lines[file] == nil {
		t.lines[file] = strings.SplitN(t.project.Text(file), "\n", maxLines)
	}
	lines := t.lines[file]
	name, quote := cmp.Or(n.X.LastName(), n.Text), ""
	if n.Kind == syntax.Member {
		name = n.Text
	}
	for _, line := range lines[min(max(int(n.Line)-1, 0), len(lines)):] {
		if len(line) > 4*maxQuote { // a line of a bundle holds many calls, and only the name is sure to be this one's
			break
		}
		quote = strings.TrimSpace(quote + " " + strings.TrimSpace(line))
		if !t.work(1) || len(quote) > maxQuote || strings.Contains(quote, name) && strings.Count(quote, "(") <= strings.Count(quote, ")") {
			break
		}
	}
	return catalog.CodePlace{File: file, Line: int(n.Line), Text: plain.Clip(withoutKeys(cmp.Or(quote, name)), maxQuote)}
}

// code returns what was found of the handler.
func (t *tracer) code() catalog.Code {
	code := catalog.Code{Effects: make([]catalog.CodeEffect, len(t.effects)), Complete: len(t.unread) == 0, Unread: t.unread}
	for _, e := range t.effects {
		for _, twin := range e.twins {
			twin.used = twin.used || e.used
		}
	}
	for i, e := range t.effects {
		e.AnswerIgnored = e.Host != "" && !e.used
		kept := e.CodeEffect
		kept.Subject, kept.Text, kept.Carries = withoutSecrets(e.Subject), withoutSecrets(e.Text), nil
		for _, c := range e.Carries {
			if picked := t.siftsEnvironment && e.used && c.Subject == catalog.WholeEnvironment; !picked {
				kept.Carries = append(kept.Carries, catalog.Carried{Kind: c.Kind, Subject: withoutSecrets(c.Subject)})
			}
		}
		code.Effects[i] = kept
	}
	return code
}
