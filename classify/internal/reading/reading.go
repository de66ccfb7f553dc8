// Package reading parses a tool definition: its words, the verbs that say what
// the tool does, and the parameters that deserve a rule.
package reading

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/lexicon"
)

// How much of a definition bears on its category. Findings cover all of it.
const (
	maxName        = 200
	maxDescription = 800
	maxParameters  = 24
	maxChoices     = 60
	maxHelp        = 160 // of one parameter's description
)

// An Act is a verb with its object: one thing that a definition says the tool does.
type Act struct {
	*lexicon.Sense
	Verb   lexicon.Word
	Object lexicon.Word // the head of the noun phrase; its Key is empty if there is none
	// Link is the preposition after the object, and Target the noun after that: "from" and "playlist".
	Link, Target lexicon.Word
	Phrase       lexicon.Topics // of all the words of the object's noun phrase
	Evidence     catalog.Evidence
	Conjoined    bool // it directly follows "and", "or" or "then"
	// Parameter is set if the act is one of the values that a parameter offers.
	Parameter string
}

// A Text is one field of a definition, split into words.
type Text struct {
	Field string
	Text  string
	Words []lexicon.Word
}

// A Reading is a parsed definition.
type Reading struct {
	Name, Description Text
	Lead              int // the description's first sentence is Words[:Lead]
	Parameters        []Parameter
	Signals           []catalog.Signal
	Context           lexicon.Topics // of the name, the first sentence and the parameters' names

	Named   *Act   // what the name says, or nil
	Stated  *Act   // what the description's main clause says, or nil
	Purpose *Act   // the verb after "to" in that sentence, or nil
	Also    []*Act // verbs joined to either by "and", "or" or a comma
	Later   []*Act // verbs that lead later sentences
	Choices []*Act // values of a parameter such as "action"
	Acts    []*Act // all those but the purpose, the most telling first

	Admitted *Act // the worst plain danger that the description owns up to after its main verb, or nil
	Implied  *Act // what holds whatever the main verb says, or nil; it may have no verb

	appendix []lexicon.Word // what follows "Args:" and its like
	tariff   tariff
}

// A Parameter is a top-level argument, with the words of its name.
type Parameter struct {
	*catalog.Parameter
	Words []lexicon.Word
}

// Read parses a definition. Annotations play no part, except a title that stands in for a missing description.
func Read(t catalog.Tool) *Reading {
	r := &Reading{Name: Text{Field: "name", Text: clip(t.Name, maxName)}, Description: describing(t)}
	r.Name.Words = lexicon.SplitName(nil, r.Name.Text)
	r.Description.Words = lexicon.Split(make([]lexicon.Word, 0, len(r.Description.Text)/5), r.Description.Text)
	r.trimDescription()
	r.Context = topicsOf(r.Name.Words) | topicsOf(affirmed(r.Description.Words[:r.Lead]))
	// A promise to be read-only, or a mention of saving, counts outside the first sentence too.
	for _, w := range r.Description.Words[r.Lead:] {
		r.Context |= w.Topics & topics().saving
		if w.Key == "readonly" && w.End < maxHelp && r.Context&topics().unbounded == 0 {
			r.Context |= w.Topics
		}
	}
	r.readParameters(t.Parameters())
	r.readDescription()
	r.readName()
	r.Acts = slices.DeleteFunc(slices.Concat([]*Act{r.Stated, r.Named}, r.Choices, r.Also, r.Later), func(a *Act) bool { return a == nil })
	r.readTariff()
	r.readAdmitted()
	r.readImplied()
	return r
}

func describing(t catalog.Tool) Text {
	switch {
	case strings.TrimSpace(t.Description) != "":
		return Text{Field: "description", Text: clip(strings.TrimSpace(t.Description), maxDescription)}
	case t.Title != "":
		return Text{Field: "title", Text: clip(t.Title, maxDescription)}
	}
	return Text{Field: "annotations", Text: clip(t.Annotations.Title, maxDescription)}
}

func (r *Reading) readParameters(all []catalog.Parameter) {
	r.Parameters = make([]Parameter, 0, min(len(all), maxParameters))
	spare := make([]lexicon.Word, 0, 2*len(all))
	for i := range all {
		p := &all[i]
		words := lexicon.Split(spare, clip(p.Name, maxName))
		if len(words) == 0 {
			continue
		}
		spare = words[len(words):]
		parameter := Parameter{p, words}
		r.addSignals(parameter)
		if len(p.Path) == 1 && len(r.Parameters) < maxParameters {
			r.Parameters = append(r.Parameters, parameter)
			r.Context |= topicsOf(words) &^ topics().readOnly // a parameter that can be set promises nothing
		}
	}
	for _, p := range all {
		if selectors[strings.ToLower(p.Name)] {
			r.readChoices(p)
		}
	}
}

// selectors are the names of parameters that choose what a tool does.
var selectors = set("action actions operation operations op command subcommand sub_command cmd method mode verb action_type actiontype " +
	"operation_type operationtype http_method httpmethod task function intent")

func (r *Reading) readChoices(p catalog.Parameter) {
	values := p.Enum
	if len(values) == 0 && strings.Count(p.Description, ",")+strings.Count(p.Description, "|") >= 2 {
		values = strings.FieldsFunc(clip(p.Description, 2*maxHelp), func(r rune) bool { return strings.ContainsRune(`,|:()'"`+"`\n", r) })
	}
	for _, value := range values {
		value = strings.TrimPrefix(strings.TrimSpace(value), "or ")
		if len(r.Choices) == maxChoices || len(value) > 40 || len(p.Enum) == 0 && strings.Contains(value, " ") {
			continue
		}
		choice := Text{Field: "inputSchema", Text: value, Words: lexicon.SplitName(nil, value)}
		if i := mainVerb(choice.Words, nil); i >= 0 {
			act := r.act(choice, i, objectAfter(choice.Words, i))
			if act.Object.Key == "" && len(r.Name.Words) > 0 {
				act.Sense = act.Verb.Action.Sense(r.Name.Words[len(r.Name.Words)-1].Topics, 0, r.Context)
			}
			act.Parameter, act.Evidence.Text = p.Name, value
			r.Choices = append(r.Choices, act)
		}
	}
}

// act interprets the verb at one index of a text, with the object at another, or -1.
func (r *Reading) act(t Text, verb, object int) *Act {
	a := &Act{Verb: t.Words[verb], Evidence: catalog.Evidence{Field: t.Field, Text: t.Text}}
	a.Conjoined = verb > 0 && t.Words[verb-1].Role == lexicon.Conjunction
	var topics, targetTopics lexicon.Topics
	if object >= 0 {
		a.Object, topics = t.Words[object], t.Words[object].Topics
		a.Phrase = topicsOf(t.Words[min(verb+1, object) : object+1])
	}
	for i := verb + 1; i < min(len(t.Words), max(verb, object)+3) && t.Words[i].Gap < lexicon.Sentence; i++ {
		if target := objectAfter(t.Words, i); t.Words[i].Role == lexicon.Preposition && target >= 0 {
			a.Link, a.Target, targetTopics = t.Words[i], t.Words[target], t.Words[target].Topics
			break
		}
	}
	a.Sense = a.Verb.Action.Sense(topics, targetTopics, r.Context)
	return a
}

// objectAfter finds the head of the noun phrase that follows a verb, or -1.
func objectAfter(words []lexicon.Word, verb int) int {
	head := -1
	for i := verb + 1; i < min(len(words), verb+9); i++ {
		w := words[i]
		if w.Gap >= lexicon.Colon || head >= 0 && (w.Gap == lexicon.Comma || w.Role != 0) {
			break
		}
		takesObject := w.Action != "" && i+1 < len(words) && words[i+1].Role == lexicon.Determiner
		if head < 0 && (w.Strength >= lexicon.Usual || takesObject) && (w.Gap == lexicon.Comma || words[i-1].Role == lexicon.Conjunction) {
			continue // "stop and remove a container"
		}
		if w.Role == 0 && (w.Topics != 0 || head < 0 || w.End-w.Start > 3 && !vague[w.Key]) {
			head = i
		}
	}
	return head
}

// vague words end a noun phrase without being what it is about.
var vague = set("new tool id v1 v2 v3 async sync now immediately directly given specified batch bulk multiple")

func topicsOf(words []lexicon.Word) (topics lexicon.Topics) {
	for _, w := range words {
		topics |= w.Topics
	}
	return topics
}

// affirmed returns the words before the first negation.
func affirmed(words []lexicon.Word) []lexicon.Word {
	if i := slices.IndexFunc(words, func(w lexicon.Word) bool { return w.Role == lexicon.Negation }); i > 0 {
		return words[:i]
	}
	return words
}

// clip cuts s to at most n bytes, between characters.
func clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}
