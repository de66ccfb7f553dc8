package reading

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolward/toolward/classify/internal/lexicon"
)

const (
	maxLead   = 40  // words
	maxClause = 110 // bytes of evidence
)

var (
	// appendices head the parts of a description that no longer say what the tool does.
	appendices = set("arg argument parameter param example raise usage input error response")
	// introductions come just before a main verb: "this tool deletes", "lets you delete".
	introductions = set("to tool function endpoint command method will can you it that which user agent api operation action server please must")
	// gerundIntroductions do so for an -ing form: "a tool for deleting".
	gerundIntroductions = set("for support allow enable including include like by handle")
	// auxiliaries are verbs that hand over to another: "use this to delete".
	auxiliaries = set("enable call provide run")
	examples    = set("including like")
	// advice begins a sentence that is about other tools, or about when to call this one.
	advice = set("use call see prefer try if for to after before first then always you when note unlike")
)

// trimDescription drops labels before the first sentence and appendices after it, and finds that sentence's end.
func (r *Reading) trimDescription() {
	words := r.Description.Words
	if i := slices.IndexFunc(words[:min(len(words), 12)], func(w lexicon.Word) bool { return w.Key == "description" }); i >= 0 &&
		i+1 < len(words) && words[i+1].Gap >= lexicon.Colon && (i == 0 || words[0].Key == "tool" || words[0].Key == "name") {
		words = words[i+1:]
	}
	if text := r.Description.Text; strings.HasPrefix(text, "[") {
		end := strings.IndexByte(text, ']')
		if i := slices.IndexFunc(words, func(w lexicon.Word) bool { return w.Start > end }); i > 0 {
			words = words[i:]
		}
	}
	for i := 1; i+1 < len(words); i++ {
		if words[i].Gap == lexicon.Sentence && words[i+1].Gap >= lexicon.Colon && appendices[words[i].Key] {
			words, r.appendix = words[:i], words[i:]
		}
	}
	r.Description.Words = words
	r.Lead = sentenceEnd(words, 0)
	if r.Lead <= 4 && !slices.ContainsFunc(words[:r.Lead], func(w lexicon.Word) bool { return w.Strength >= lexicon.Usual }) {
		r.Lead = sentenceEnd(words, r.Lead) // the first was only a heading
	}
	r.Lead = min(r.Lead, maxLead)
}

func sentenceEnd(words []lexicon.Word, start int) int {
	for i := start + 1; i < len(words); i++ {
		if words[i].Gap == lexicon.Sentence {
			return i
		}
	}
	return len(words)
}

func (r *Reading) readDescription() {
	words := r.Description.Words
	if slices.ContainsFunc(words[:r.Lead], func(w lexicon.Word) bool { return w.VerbLast }) {
		r.readVerbLast()
		return
	}
	for i := 2; i < r.Lead && r.Purpose == nil; i++ {
		if words[i-1].Key == "to" && words[i].Strength >= lexicon.Usual {
			r.Purpose = r.act(r.Description, i, objectAfter(words, i))
		}
	}
	for i, act := range r.verbs(0, r.Lead) {
		if i == 0 {
			r.Stated = act
		} else {
			r.Also = append(r.Also, act)
		}
	}
	for start := r.Lead; start < len(words); start = sentenceEnd(words, start) {
		if !advice[words[start].Key] || start+1 < len(words) && words[start+1].Key == this {
			r.Later = append(r.Later, r.verbs(start, sentenceEnd(words, start))...)
		}
	}
}

// readVerbLast reads a Japanese or Korean sentence, whose verb follows its object.
func (r *Reading) readVerbLast() {
	words := r.Description.Words[:r.Lead]
	verb, object := -1, -1
	for i, w := range words {
		// In "clicks and returns the result", or "performs a click", the earlier verb is the one that counts.
		light := w.Key == "get" || w.Key == "execute"
		if w.Foreign && w.Strength >= lexicon.Usual && (verb < 0 || !light || i-verb > 3 && w.Key == "get") {
			verb = i
		}
	}
	for i := range verb {
		if words[i].Topics != 0 {
			object = i
		}
	}
	if verb >= 0 {
		r.Stated = r.act(r.Description, verb, object)
		r.Stated.Evidence.Text = r.Description.Clause(0)
	}
}

// verbs finds the main verb of one sentence and those joined to it, leaving out what is negated.
func (r *Reading) verbs(start, end int) (acts []*Act) {
	words := r.Description.Words[:end]
	negated := false
	for i := start; i < end; i++ {
		w := words[i]
		negated = w.Role == lexicon.Negation || negated && w.Gap < lexicon.Colon && w.Key != "but"
		// What follows "gets trades (" or "gets trades, including" is a list of nouns.
		if len(acts) > 0 && acts[0].Verb.Action == "get" && (w.Gap == lexicon.Colon || examples[w.Key]) {
			break
		}
		if negated || w.Action == "" || !isVerb(words[start:], i-start, len(acts) > 0) {
			continue
		}
		// Joined verbs agree: "upgrades" is a noun in "get ratings and upgrades".
		if len(acts) > 0 && w.Plural && !acts[0].Verb.Plural && w.Strength < lexicon.Firm && !w.Foreign {
			continue
		}
		act := r.act(r.Description, i, objectAfter(words, i))
		act.Evidence.Text = r.Description.Clause(i)
		acts = append(acts, act)
	}
	return acts
}

// isVerb reports whether a word that can be a verb is one here.
func isVerb(sentence []lexicon.Word, i int, afterMain bool) bool {
	w := sentence[i]
	if i+1 < len(sentence) {
		next := sentence[i+1]
		if next.Gap == lexicon.Joined && !w.Foreign && (w.Strength < lexicon.Firm || i > 0) {
			return false // part of an identifier or a compound
		}
		if w.Key == "use" || auxiliaries[w.Key] && (next.Key == this || next.Key == "you" || next.Key == "to" || next.Gerund) {
			return false
		}
	}
	if i == 0 {
		return true
	}
	before := sentence[i-1]
	switch {
	case w.Gap == lexicon.Joined:
		return false
	case w.Gap >= lexicon.Comma || before.Role == lexicon.Conjunction:
		return w.Strength >= lexicon.Usual || w.Gerund || !afterMain && w.Gap >= lexicon.Colon
	case afterMain: // "and optionally runs it"
		return strings.HasSuffix(before.Key, "ly") && i > 1 && sentence[i-2].Role == lexicon.Conjunction && w.Strength >= lexicon.Usual
	case w.Gerund:
		return gerundIntroductions[before.Key]
	case before.Key == "how" || i > 1 && sentence[i-2].Key == "how":
		return false
	case introductions[before.Key] || strings.HasSuffix(before.Key, "ly"):
		return true
	}
	return before.Role != lexicon.Determiner && (w.Strength == lexicon.Firm || w.Strength == lexicon.Usual && (w.Foreign || i == 1))
}

// Clause returns the words around index i, to quote: from the start of their sentence if that is near,
// to its end. A long one is cut at a pause, or else between words.
func (t Text) Clause(i int) string {
	words, first := t.Words, i
	for first > 0 && words[first].Gap < lexicon.Sentence {
		first--
	}
	if words[i].End-words[first].Start > maxClause*2/3 {
		first = i
	}
	start, last, pause := words[first].Start, i, 0
	for j := i + 1; j < len(words) && words[j].Gap < lexicon.Sentence; j++ {
		if j-i > 2 && (words[j].Gap >= lexicon.Comma || words[j].Role > lexicon.Determiner) && words[j-1].Role == 0 {
			pause = j - 1
		}
		if words[j].End-start > maxClause {
			last = cmp.Or(pause, last)
			break
		}
		last = j
	}
	return balanced(t.Text[start:], words[last].End-start, words[i].End-start)
}

// balanced returns text[:end] with no bracket left open, where that spares text[:keep].
func balanced(text string, end, keep int) string {
	open := strings.LastIndexByte(text[:end], '(')
	switch {
	case open < 0 || strings.Contains(text[open:end], ")"):
	case strings.HasPrefix(text[end:], ")"):
		end++
	case open >= keep:
		end = open
	}
	return strings.TrimSpace(text[:end])
}
