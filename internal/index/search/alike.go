package search

import (
	"maps"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
)

var (
	// vague words in a server's name do not say what its job is.
	vague = stems("ai agent api app assistant advanced archived bridge cli client connector enhanced example integration io com js kit " +
		"legacy lite local manager model context protocol official plugin pro python read only readonly remote service simple toolkit ts")
	// umbrellas are makers of so many things that the next word is needed too.
	umbrellas = stems("amazon apple aws azure google microsoft ms web open")
)

// toolsCompared is how many of a server's tools are looked for in others.
const toolsCompared = 12

// ToolsWeighed is how many of a server's tools count toward [Job.Likeness].
const ToolsWeighed = 100

// A Job is what a server does, as far as names tell, for finding others that do the same.
type Job struct {
	// Servers matches the servers with known tools that are named for the same thing. It is nil if the name says nothing.
	Servers Clause
	// Tools matches the tools that have the name of one of its own. It is nil if it has too few telling names.
	Tools Clause

	terms, toolWords []string
}

// JobOf returns a server's job.
func JobOf(server catalog.Record) Job {
	job := Job{terms: jobTerms(ServerEntry(server.Summary).Terms)}
	id := readID(server.ID)
	title := plain.Clip(strings.TrimPrefix(server.Name, server.ID), maxName) // a server without a name goes by its id
	var subject []string
	for _, name := range []string{title[strings.LastIndex(title, "/")+1:], id.name, id.maker} {
		if subject = slices.DeleteFunc(words(name, false), func(w string) bool { return filler[w] || vague[w] }); len(subject) > 0 {
			break
		}
	}
	if len(subject) > 1 && slices.Contains(words(id.maker, false), subject[0]) && !slices.Contains(words(id.name, false), subject[0]) {
		subject = subject[1:] // "Acme Chat" is about chat
	}
	if len(subject) > 0 {
		n := 1
		if len(subject) > 1 && umbrellas[subject[0]] {
			n = 2
		}
		p := planner{kind: Servers}
		job.Servers = append(p.each(subject[:n], fieldName), p.one(facetAssessed, fieldFacet)...)
	}
	var names, weighed []string
	for _, e := range server.Tools[:min(len(server.Tools), ToolsWeighed)] {
		name := plain.Clip(e.Tool.Name, maxName)
		if weighed = append(weighed, name); len(names) < toolsCompared && len(words(name, true)) > 1 {
			names = append(names, string(Tools)+fieldKey+key(name))
		}
	}
	job.toolWords = toolWords(strings.Join(weighed, " "))
	if len(names) >= 3 {
		job.Tools = Clause{names}
	}
	return job
}

// SharedEnough reports whether a server with so many of the tools in [Job.Tools] does the same job.
func (j Job) SharedEnough(tools int) bool { return tools >= max(3, len(j.Tools[0])/3) }

// Likeness weighs the words that the job has in common with a server's entry and with its tools' names, which are given between spaces.
// The tools count for more, since servers that are named for one service can do quite different things with it.
func (j Job) Likeness(terms, tools string) float64 {
	return overlap(j.terms, jobTerms(terms)) + 2*overlap(j.toolWords, toolWords(tools))
}

// overlap is the share of two sorted sets that is in both.
func overlap(own, theirs []string) float64 {
	shared := 0
	for _, word := range theirs {
		if _, found := slices.BinarySearch(own, word); found {
			shared++
		}
	}
	return float64(shared) / float64(max(len(own)+len(theirs)-shared, 1))
}

func toolWords(names string) []string {
	parts := map[string]bool{} // most come many times, and are cheaper to split than to stem
	for part := range strings.FieldsFuncSeq(names, func(r rune) bool { return !inWord(r) }) {
		parts[part] = true
	}
	all := words(strings.Join(slices.Collect(maps.Keys(parts)), " "), true)
	slices.Sort(all)
	return slices.Compact(all)
}

// jobTerms keeps the words of an entry. Those of the name come twice, once in each field.
func jobTerms(terms string) []string {
	return slices.DeleteFunc(strings.Fields(terms), func(term string) bool {
		return term[1:2] != fieldName && term[1:2] != fieldAny || filler[term[2:]] || vague[term[2:]]
	})
}
