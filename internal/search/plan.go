package search

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/plain"
)

const maxQueryWords = 6

// A Step matches the entries that have at least one term of each of its groups.
// A term that ends in * stands for all those that begin so.
type Step [][]string

// Steps returns what to ask the index, closest match first.
func (q Query) Steps(kind Kind) []Step {
	p := planner{kind: kind}
	for _, facet := range q.facets() {
		p.filter = append(p.filter, p.anyOf(facet, fieldFacet))
	}
	text := plain.Clip(strings.TrimSpace(q.Text), MaxText)
	if text == "" {
		if p.filter == nil {
			return []Step{{p.anyOf("all", fieldFacet)}}
		}
		return []Step{p.filter}
	}
	if id := Identify(text); id != "" {
		_, text, _ = strings.Cut(id, ":")
	}
	whole, cut := queryWords(text, false), queryWords(text, true)
	if len(whole) == 0 {
		return nil
	}
	p.byName(text, whole)
	p.byWords(whole)
	if !slices.Equal(whole, cut) {
		p.byWords(cut)
	}
	if len(cut) > 2 {
		for i := range cut { // all words but one
			p.add(p.each(slices.Delete(slices.Clone(cut), i, i+1), fieldAny))
		}
	}
	return p.steps
}

// RelatedSteps finds tools of the same name as a tool, then tools on the same subject.
func RelatedSteps(name string) []Step {
	p := planner{kind: Tools}
	p.add(Step{p.anyOf(key(name), fieldKey)})
	if all := words(plain.Clip(name, maxName), true); len(all) > 0 {
		p.add(Step{p.anyOf(all[len(all)-1], fieldSubject)})
	}
	return p.steps
}

func queryWords(text string, humps bool) []string {
	all := telling(words(text, humps))
	return all[:min(len(all), maxQueryWords)]
}

type planner struct {
	kind   Kind
	filter Step
	steps  []Step
}

func (p *planner) add(parts ...Step) {
	p.steps = append(p.steps, slices.Concat(append(parts, p.filter)...))
}

// anyOf is a group that finds the word in any of the fields.
func (p *planner) anyOf(word string, fields ...string) []string {
	group := make([]string, len(fields))
	for i, field := range fields {
		group[i] = string(p.kind) + field + word
	}
	return group
}

// each is a step that finds every word, in any of the fields.
func (p *planner) each(words []string, fields ...string) (step Step) {
	for _, word := range words {
		step = append(step, p.anyOf(word, fields...))
	}
	return step
}

func (p *planner) byName(text string, words []string) {
	if p.kind == Tools {
		p.add(Step{p.anyOf(key(text), fieldKey)})
		if terse := terseKey(text); terse != key(text) { // "send an email" is send_email
			p.add(Step{p.anyOf(terse, fieldKey)})
		}
		if strings.ContainsAny(strings.Trim(text, "_-. "), "_-. ") && len(key(text)) > 3 { // "list_is" is on its way to list_issues
			p.add(Step{p.anyOf(key(text)+"*", fieldKey)})
		}
		return
	}
	// Many servers share a name, and those whose tools are known are the ones worth a visit.
	exact, assessed := Step{p.anyOf(serverKey(text), fieldKey)}, Step{p.anyOf("assessed", fieldFacet)}
	p.add(exact, assessed)
	p.add(p.each(words, fieldName), assessed)
	p.add(exact)
}

func (p *planner) byWords(words []string) {
	last := len(words) - 1
	p.add(p.each(words, fieldName))
	if last > 0 {
		var named []string
		for _, word := range words {
			named = append(named, p.anyOf(word, fieldName)...)
		}
		p.add(p.each(words, fieldName, fieldOwner))
		p.add(p.each(words, fieldAny), Step{named})
	}
	if len(words[last]) > 1 { // it may still be being typed
		p.add(p.each(words[:last], fieldName, fieldOwner), Step{p.anyOf(words[last]+"*", fieldName)})
	}
	if last == 0 {
		p.add(p.each(words, fieldOwner))
	}
	p.add(p.each(words, fieldAny))
}
