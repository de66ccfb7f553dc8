package reading

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/lexicon"
)

const this = "thi" // the key of "this", which is stemmed like a plural

var (
	// selves may stand between the start of a clause and a verb whose subject is the tool: "this call will also delete".
	selves = set("it " + this + " tool call calling function will also then afterward next first always")
	// erased verbs admit a loss in the passive, together with one of the sequels: "the rows are then deleted".
	erased  = set("deleted erased destroyed purged wiped dropped")
	sequels = set("then also afterward")
	being   = set("is are be get")

	erasing = &lexicon.Sense{Category: catalog.Destructive, Plain: true, Effect: "deletes data"}
)

// readAdmitted finds a clause in which the tool itself does something plainly dangerous, however mildly the description
// began: "Gets the totals. Also deletes the rows." Advice, and what other tools or people do, is no admission.
func (r *Reading) readAdmitted() {
	words := r.Description.Words
	negated, aboutOthers := false, false
	for i, w := range words {
		negated = w.Role == lexicon.Negation || negated && w.Gap < lexicon.Colon && w.Key != "but"
		if w.Gap == lexicon.Sentence {
			aboutOthers = false
		}
		// An identifier names another tool or an option, and a relative clause has a subject of its own.
		aboutOthers = aboutOthers || w.Gap == lexicon.Joined && r.Description.Text[w.Start-1] == '_' || i > 0 && relatives[w.Key]
		if i == 0 || negated || aboutOthers {
			continue
		}
		act := r.admission(i)
		if act != nil && (r.Admitted == nil || rank(act) < rank(r.Admitted)) {
			act.Evidence = catalog.Evidence{Field: r.Description.Field, Text: r.Description.Clause(i)}
			r.Admitted = act
		}
	}
}

var relatives = set("that which who whether how what")

func rank(a *Act) int { return slices.Index(catalog.Categories(), a.Category) }

func (r *Reading) admission(i int) *Act {
	words := r.Description.Words
	w := words[i]
	if erased[w.Key] && (inSequel(words, i) || r.isWholeStatement(i)) {
		return &Act{Sense: erasing, Verb: w}
	}
	if w.Strength < lexicon.Usual || w.Gap == lexicon.Joined || !toolIsSubject(words, i) {
		return nil
	}
	// "Transfers" and "downgrades" are nouns too, unless an object plainly follows.
	if (w.Strength < lexicon.Firm || w.Action == "install") && (i+1 == len(words) || words[i+1].Role != lexicon.Determiner) {
		return nil
	}
	if act := r.act(r.Description, i, objectAfter(words, i)); act.Plain && act.Object.Key != "" {
		return act
	}
	return nil
}

func adverb(w lexicon.Word) bool { return strings.HasSuffix(w.Key, "ly") && w.Action == "" }

// toolIsSubject reports whether the verb at i is said of the tool: "deletes", "it then deletes" or "this will delete".
func toolIsSubject(words []lexicon.Word, i int) bool {
	finite := words[i].Plural
	for ; i > 0 && words[i].Gap < lexicon.Comma; i-- {
		before := words[i-1]
		if finite && (before.Role == lexicon.Conjunction || before.Key == "but" || before.Key == "it") {
			break
		}
		if !selves[before.Key] && !adverb(before) {
			return false
		}
		finite = finite || before.Key == "will"
	}
	return finite
}

// inSequel reports whether the participle at i tells what follows the call: "are then deleted", "is deleted afterwards".
func inSequel(words []lexicon.Word, i int) bool {
	follows := i+1 < len(words) && words[i+1].Key == "afterward"
	for i--; i > 0 && (sequels[words[i].Key] || adverb(words[i])); i-- {
		follows = follows || sequels[words[i].Key]
	}
	return follows && being[words[i].Key]
}

// isWholeStatement reports whether the participle at i ends a first sentence that has no other verb: "All rows are permanently deleted."
func (r *Reading) isWholeStatement(i int) bool {
	words := r.Description.Words
	if i != r.Lead-1 || r.Stated != nil && r.Stated.Verb.Start != words[i].Start || slices.ContainsFunc(words[:i], func(w lexicon.Word) bool { return conditions[w.Key] }) {
		return false
	}
	for i--; i > 0 && adverb(words[i]); {
		i--
	}
	return being[words[i].Key]
}

var (
	conditions = set("if when once after before until unless")
	forGood    = set("permanently irreversibly irrevocably irrecoverably unrecoverably forever")
)

// IsForGood reports whether the first sentence says that an act in it cannot be undone.
func (r *Reading) IsForGood(a *Act) bool {
	return a == r.Stated && a.Category == catalog.Destructive && slices.ContainsFunc(affirmed(r.Description.Words[:r.Lead]), func(w lexicon.Word) bool { return forGood[w.Key] })
}
