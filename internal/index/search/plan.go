package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/text/plain"
)

const (
	maxQueryWords  = 6
	shortestPrefix = 3 // bytes; a shorter one can begin a third of all names
)

// A Clause matches the entries that have at least one term of each of its groups.
// A term that ends in * stands for all those that begin so.
type Clause [][]string

// Holds reports whether the clause matches an entry's terms.
func (c Clause) Holds(terms string) bool {
	terms = " " + terms + " "
	has := func(term string) bool { return strings.Contains(terms, " "+strings.TrimSuffix(term+" ", "* ")) }
	return !slices.ContainsFunc(c, func(group []string) bool { return !slices.ContainsFunc(group, has) })
}

// Filters reports whether the clause asks for a facet, such as a category, and not for words alone.
func (c Clause) Filters() bool {
	return slices.ContainsFunc(c, func(group []string) bool { return strings.HasPrefix(group[0][1:], fieldFacet) })
}

// Expands reports whether the clause has a term that stands for many.
func (c Clause) Expands() bool {
	return slices.ContainsFunc(c, func(group []string) bool { return strings.HasSuffix(group[0], "*") })
}

// A Step finds the entries that match both Words and Filter. They are kept apart
// because a filter can match half the index, and is then cheaper to test than to look up.
type Step struct {
	Words, Filter Clause
	// Prefer moves entries forward among the step's first few hundred: see [Step.Preference].
	Prefer []Clause
	// LastResort steps are taken only if the words of the others match nothing, whatever the filter.
	LastResort bool
	// UnlessCommon, if set, has the step left out when it matches hundreds of entries, whatever the filter.
	UnlessCommon Clause
	// Ordering steps find nothing that a later step does not. Only they may depend on the filter, which therefore only ever narrows.
	Ordering bool
	named    bool // its words are all in the name
}

// Preference is the index of the first clause of Prefer that an entry matches. The lowest goes first.
func (s Step) Preference(terms string) int {
	if i := slices.IndexFunc(s.Prefer, func(c Clause) bool { return c.Holds(terms) }); i >= 0 {
		return i
	}
	return len(s.Prefer)
}

// Steps returns what to ask the index, closest match first.
func (q Query) Steps(kind Kind) []Step {
	p := planner{kind: kind}
	if p.filter = p.each(q.facets(), fieldFacet); kind == Tools {
		p.filter = p.each(q.toolFacets(), fieldFacet)
	}
	if q.Respelled != "" {
		p.bySubject(readRequest(q.Text).subject)
		p.steps = slices.DeleteFunc(p.steps, func(s Step) bool { return s.LastResort || s.Ordering })
	}
	p.bySubject(readRequest(q.meant()).subject)
	return p.steps
}

// Sorted returns the steps that find the same servers as those of [Query.Steps], in the order that the query asks for.
// Where only its text asks for the safest, those that have its words in their names still come before the rest.
func (q Query) Sorted(steps []Step) (sorted []Step) {
	tiers := [][]Step{steps}
	if q.Safest() {
		tiers = [][]Step{slices.DeleteFunc(slices.Clone(steps), func(s Step) bool { return !s.named }), steps}
	} else if q.Order != ByGrade {
		return steps
	}
	p := planner{kind: Servers}
	for _, tier := range tiers {
		for _, grade := range gradeOrder {
			for _, step := range tier {
				if q.Grade == "" || q.Grade == grade {
					step.Prefer = nil
					step.Filter = slices.Concat(step.Filter, p.each(Filter{Grade: grade}.facets(), fieldFacet))
					sorted = append(sorted, step)
				}
			}
		}
	}
	return sorted
}

func (p *planner) bySubject(text string) {
	if text == "" && p.filter == nil {
		p.steps = append(p.steps, Step{Words: p.one("all", fieldFacet)})
		return
	} else if text == "" {
		p.steps = append(p.steps, Step{Words: p.filter})
		return
	}
	if id := Identify(text); id != "" {
		_, text, _ = strings.Cut(id, ":")
	}
	if server, tool := unqualify(text); server != "" && p.kind == Servers {
		text = server
	} else if server != "" {
		text = tool
		p.add(Step{Words: append(p.one(key(tool), fieldKey), p.each(queryWords(server, false), fieldOwner)...), Ordering: true})
	}
	whole, cut := queryWords(text, false), queryWords(text, true)
	if len(whole) == 0 {
		return
	}
	if p.kind == Tools {
		p.byToolName(text)
	} else {
		p.byServerName(text, whole)
	}
	p.byWords(whole)
	if !slices.Equal(whole, cut) {
		p.byWords(cut)
	}
	p.byNearMiss(cut)
}

// RelatedClauses find tools of the same name as a tool, then tools on the same subject.
func RelatedClauses(name string) []Clause {
	p := planner{kind: Tools}
	clauses := []Clause{p.one(key(name), fieldKey)}
	for _, word := range subject(words(plain.Clip(name, maxName), true)) {
		clauses = append(clauses, p.one(word, fieldSubject))
	}
	return clauses
}

func queryWords(text string, humps bool) []string {
	all := telling(words(text, humps))
	return all[:min(len(all), maxQueryWords)]
}

type planner struct {
	kind   Kind
	filter Clause
	steps  []Step
}

func (p *planner) add(step Step) {
	step.Filter = slices.Concat(step.Filter, p.filter)
	p.steps = append(p.steps, step)
}

// each is a clause that finds every word, in any of the fields.
func (p *planner) each(words []string, fields ...string) (clause Clause) {
	for _, word := range words {
		group := make([]string, len(fields))
		for i, field := range fields {
			group[i] = string(p.kind) + field + word
		}
		clause = append(clause, group)
	}
	return clause
}

func (p *planner) one(word, field string) Clause { return p.each([]string{word}, field) }

func (p *planner) byToolName(text string) {
	p.add(Step{Words: p.one(key(text), fieldKey)})
	if terse := terseKey(text); terse != key(text) { // "send an email" is send_email
		p.add(Step{Words: p.one(terse, fieldKey)})
	} else if strings.ContainsAny(strings.Trim(text, "_-. "), "_-. ") && len(terse) > 3 { // "list_is" is on its way to list_issues
		p.add(Step{Words: p.one(terse+"*", fieldKey)})
	}
}

// byServerName puts first the server that most people mean by a name that many share: a well-known one,
// or that of the maker who has the name. Those whose tools are known follow, being worth a visit.
func (p *planner) byServerName(text string, words []string) {
	spelled := slices.Compact([]string{serverKey(text), cmp.Or(stem(terseKey(text)), serverKey(text))}) // "file system" is filesystem
	exact, maker := Clause{slices.Concat(p.each(spelled, fieldKey)...)}, Clause{slices.Concat(p.each(spelled, fieldMaker)...)}
	either, named := Clause{slices.Concat(exact[0], maker[0])}, p.each(words, fieldName)
	assessed, known, branded := p.one(facetAssessed, fieldFacet), p.one(facetWellKnown, fieldFacet), p.one(facetBranded, fieldFacet)
	all := slices.Concat[Clause]
	for _, step := range []Step{
		{Words: either, Filter: Clause{slices.Concat(known[0], branded[0])}, Prefer: []Clause{
			all(exact, maker, assessed), all(exact, known), all(exact, assessed), assessed, exact,
		}},
		{Words: named, Filter: known},
		{Words: either, Filter: assessed, Prefer: []Clause{exact}},
		{Words: named, Prefer: []Clause{assessed, exact}},
	} {
		step.named, step.Ordering = true, true
		p.add(step)
	}
	p.add(Step{Words: either, named: true})
}

func (p *planner) byWords(words []string) {
	named := p.each(words, fieldName)
	// A step that finds little reads its terms' lists to the end. Where the next step
	// will find little too, its preferences put the names first at no such cost.
	if p.kind == Tools && (len(words) == 1 || len(words) < 4 && p.filter == nil) {
		p.add(Step{Words: named, Ordering: true})
	}
	if len(words) == 1 && len(words[0]) >= shortestPrefix { // it may still be being typed
		step := Step{Words: p.one(words[0]+"*", fieldName), named: true}
		if p.kind == Tools { // a word in so many names is a whole one, and a prefix has all their entries read at once
			step.UnlessCommon = named
		}
		p.add(step)
	}
	p.add(Step{Words: p.each(specific(words), fieldAny), Prefer: []Clause{
		named, p.each(words, fieldName, fieldOwner), p.each(specific(words), fieldName), {slices.Concat(named...)},
	}})
}

// byNearMiss tries the last word as unfinished, and then every word but one.
func (p *planner) byNearMiss(words []string) {
	last := len(words) - 1
	if len(words[last]) >= shortestPrefix {
		p.add(Step{Words: append(p.each(specific(words[:last]), fieldAny), p.one(words[last]+"*", fieldName)...), LastResort: true})
	}
	if words = specific(words); len(words) > 2 {
		for i := range words {
			p.add(Step{Words: p.each(slices.Delete(slices.Clone(words), i, i+1), fieldAny), LastResort: true})
		}
	}
}

// specific leaves out the verbs for which every description has a word of its own, if two other words remain.
func specific(words []string) []string {
	if kept := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "get" || word == "list" }); len(kept) > 1 {
		return kept
	}
	return words
}
