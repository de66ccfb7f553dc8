package reading

import (
	"slices"
	"unicode/utf8"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/lexicon"
)

// A Feature is one property of a definition, such as {"name", "delete", ""}.
type Feature struct{ Kind, A, B string }

// Full is the value of a feature that counts fully.
const Full = 10

// The values of features: words count for less the further they are from the main clause.
const (
	full  = Full
	half  = 6
	light = 4
	faint = 2
)

// Lengths in bytes.
const (
	prefix    = 5   // of a word, which its other forms share
	early     = 260 // the part of a description that is more than detail
	helpStart = 80  // the part of a parameter's description that says what it is
)

const maxReturned = 16 // words

// Features calls emit with each feature and its value. A feature may come more than once, and then the first counts.
func (r *Reading) Features(emit func(Feature, int)) {
	f := featurizer{Reading: r, emit: emit, verdict: verdict(r.main()), action: "none"}
	if main := r.main(); main != nil {
		f.action = string(main.Verb.Action)
	}
	f.verdicts()
	f.act("named", r.Named)
	f.act("stated", r.Stated)
	f.otherActs()
	if f.Implied != nil {
		f.add(full, "implied", f.Implied.Effect, "")
	}
	f.cues()
	f.nameWords()
	f.descriptionWords()
	f.returned()
	f.parameters()
}

type featurizer struct {
	*Reading
	emit            func(Feature, int)
	verdict, action string // of the main act
}

func (f *featurizer) add(value int, kind, a, b string) { f.emit(Feature{kind, a, b}, value) }

func (f *featurizer) addTopics(value int, kind, a string, set lexicon.Topics) {
	for topic := range set.Names() {
		f.add(value, kind, a, topic)
	}
}

func (f *featurizer) addPrefix(value int, kind, word string) {
	if len(word) > prefix && utf8.RuneStart(word[prefix]) {
		f.add(value, kind, word[:prefix], "")
	}
}

func verdict(a *Act) string {
	if a == nil {
		return "none"
	}
	return string(a.Category)
}

// main is the act that best says what the tool does, or nil.
func (r *Reading) main() *Act {
	if r.Named != nil && (r.Stated == nil || r.Named.Verb.Strength >= r.Stated.Verb.Strength) {
		return r.Named
	}
	return r.Stated
}

func (f *featurizer) verdicts() {
	stated := verdict(f.Stated)
	if len(f.Description.Words) == 0 {
		stated = "absent"
	}
	f.add(full, "verdicts", verdict(f.Named), stated)
	f.add(full, "verdict", f.verdict, "")
	f.addTopics(half, "verdict-topic", f.verdict, f.Context)
	f.addTopics(light, "topic", "", f.Context)
	if f.main() != nil {
		f.addTopics(half, "action-topic", f.action, f.Context)
		f.addTopics(half, "action-name-topic", f.action, topicsOf(f.Name.Words))
	}
	if f.Named != nil && f.Stated != nil {
		f.add(half, "actions", string(f.Named.Verb.Action), string(f.Stated.Verb.Action))
	}
	for topic := range topicsOf(f.Name.Words).Names() {
		f.addTopics(light, "topics", topic, f.Context)
	}
	if f.Vacuous() {
		f.add(full, "vacuous", "", "")
	}
}

// Vacuous reports whether the name and description hold nothing but placeholders, such as "my_tool".
func (r *Reading) Vacuous() bool {
	telling := func(w lexicon.Word) bool {
		return w.Role == 0 && w.Topics&topics().placeholder == 0 && w.Key != "is" && (w.Action != "" || w.Topics != 0 || !numbered(w.Key))
	}
	return !slices.ContainsFunc(r.Name.Words, telling) && !slices.ContainsFunc(r.Description.Words, telling)
}

// numbered reports whether a word is as empty as "x", "fn" or "action1".
func numbered(key string) bool { return len(key) <= 2 || key[len(key)-1] <= '9' }

var strengths = [...]string{lexicon.Weak: "weak", lexicon.Usual: "usual", lexicon.Firm: "firm"}

func (f *featurizer) act(kind string, a *Act) {
	if a == nil {
		return
	}
	action := string(a.Verb.Action)
	f.add(full, kind, string(a.Category), strengths[a.Verb.Strength])
	f.add(full, kind, action, "")
	f.add(full, "sense", a.Effect, "")
	f.add(full, "verb", a.Verb.Key, "")
	f.add(half, kind, "verb", a.Verb.Key)
	if a.Object.Key != "" {
		f.add(half, "object", a.Object.Key, "")
		f.add(full, "action-object", action, a.Object.Key)
		f.add(half, "verdict-object", string(a.Category), a.Object.Key)
		f.addTopics(half, "action-object-topic", action, a.Object.Topics)
		f.addTopics(half, "object-topic", "", a.Object.Topics)
		f.addTopics(half, "phrase-topic", "", a.Phrase)
		f.addTopics(half, "phrase-topic", string(a.Category), a.Phrase)
	}
	if a.Target.Key != "" {
		f.add(half, "action-link", action, a.Link.Key)
		f.add(half, "action-target", action, a.Target.Key)
		f.addTopics(half, "action-target-topic", action, a.Target.Topics)
		f.addTopics(half, "link-topic", a.Link.Key, a.Target.Topics)
	}
}

func (f *featurizer) otherActs() {
	if f.Purpose != nil {
		f.add(half, "purpose", verdict(f.Purpose), f.verdict)
		f.add(half, "purpose", string(f.Purpose.Verb.Action), f.action)
	}
	for _, group := range []struct {
		kind  string
		acts  []*Act
		value int
	}{{"choice", f.Choices, full}, {"also", f.Also, full}, {"later", f.Later, light}} {
		worst := len(catalog.Categories())
		for _, a := range group.acts {
			f.add(group.value*2/3, group.kind, string(a.Verb.Action), "")
			f.addTopics(light, "other-topic", string(a.Verb.Action), a.Phrase)
			f.add(light, "other-object", string(a.Verb.Action), a.Object.Key)
			worst = min(worst, slices.Index(catalog.Categories(), a.Category))
		}
		if len(group.acts) > 0 {
			f.add(group.value, group.kind, string(catalog.Categories()[worst]), "")
			f.add(group.value, group.kind, string(catalog.Categories()[worst]), f.verdict)
		}
	}
}

func (f *featurizer) nameWords() {
	words := f.Name.Words
	for i, w := range words {
		f.add(half, "name", w.Key, "")
		f.add(half, "word", w.Key, "")
		f.add(half, "verdict-word", f.verdict, w.Key)
		f.addPrefix(half, "prefix", w.Key)
		if i > 0 {
			f.add(half, "pair", words[i-1].Key, w.Key)
		}
		if w.Action != "" && !w.Plural {
			f.add(light, "name-action", string(w.Action), "")
		}
	}
	f.addTopics(half, "name-topic", "", topicsOf(words))
	if n := len(words); n > 0 {
		f.add(half, "first", words[0].Key, "")
		f.add(light, "last", words[n-1].Key, "")
		f.addTopics(half, "last-topic", "", words[n-1].Topics)
	}
}

var asking = set("what how whether who")

func (f *featurizer) descriptionWords() {
	words, negated := f.Description.Words, false
	if len(words) > 1 {
		if f.Stated == nil && (words[0].Role != 0 || asking[words[0].Key] || words[1].Key == "of") {
			f.add(full, "opening", "noun-phrase", "") // "The fees of a fund" says what is returned
		}
		if f.opensWithUnknownVerb() {
			f.add(full, "opening", "unknown-verb", "")
		}
		f.add(half, "opening", words[0].Key, "")
		f.add(light, "opening", words[0].Key, words[1].Key)
	}
	for i, w := range words {
		negated = w.Role == lexicon.Negation || negated && w.Gap < lexicon.Colon
		switch {
		case negated:
			f.add(light, "not", w.Key, "")
			if w.Action != "" {
				f.add(half, "not-action", string(w.Action), "")
				f.add(full, "not-verdict", string(w.Action.Sense(0, 0, f.Context).Category), f.verdict)
			}
		case i < f.Lead:
			f.leadWord(w)
		case w.Role == 0:
			f.laterWord(w)
		}
		switch {
		case i == 0 || negated || w.End >= early:
		case i < f.Lead && w.Role == 0 && words[i-1].Role == 0:
			f.add(light, "pair", words[i-1].Key, w.Key)
		default:
			f.add(faint, "loose-pair", words[i-1].Key, w.Key)
		}
	}
}

// opensWithUnknownVerb reports whether the description begins as "Secures a campsite" does.
func (r *Reading) opensWithUnknownVerb() bool {
	words := r.Description.Words
	return len(words) > 2 && words[0].Action == "" && words[0].Role == 0 && !asking[words[0].Key] &&
		words[1].Role == lexicon.Determiner && words[1].Key != "that" && words[1].Gap == lexicon.Space
}

// returned notes what a docstring lists under "Returns:", after its arguments.
func (f *featurizer) returned() {
	i := slices.IndexFunc(f.appendix, func(w lexicon.Word) bool { return w.Key == "return" && w.Gap == lexicon.Sentence })
	if i < 0 {
		return
	}
	for _, w := range f.appendix[i+1 : min(len(f.appendix), i+maxReturned)] {
		if w.Role == 0 {
			f.add(faint, "word", w.Key, "")
			f.addTopics(faint, "returned-topic", "", w.Topics)
		}
	}
}

func (f *featurizer) leadWord(w lexicon.Word) {
	f.add(half, "word", w.Key, "")
	if w.Action != "" {
		f.add(light, "lead-action", string(w.Action), "")
		f.add(light, "lead-action", string(w.Action), f.verdict)
	}
	if w.Role == 0 {
		f.add(light, "verdict-lead", f.verdict, w.Key)
		f.addPrefix(light, "lead-prefix", w.Key)
	}
}

func (f *featurizer) laterWord(w lexicon.Word) {
	f.add(faint, "word", w.Key, "")
	f.addTopics(faint, "later-topic", "", w.Topics)
	if w.End >= early {
		return
	}
	f.add(faint, "early", w.Key, "")
	f.addTopics(light, "early-topic", f.verdict, w.Topics)
	if w.Action != "" {
		f.add(faint, "early-action", string(w.Action), f.verdict)
	}
}

func (f *featurizer) parameters() {
	var helpWords []lexicon.Word
	for _, p := range f.Parameters {
		value := faint
		if p.Required || len(f.Parameters) <= 3 {
			value = half
		}
		for _, w := range p.Words {
			f.add(value, "parameter", w.Key, "")
		}
		f.add(value, "parameter-verdict", f.verdict, p.Words[len(p.Words)-1].Key)
		f.addTopics(half, "parameter-topic", "", topicsOf(p.Words))
		if value == half {
			helpWords = lexicon.Split(helpWords[:0], clip(p.Description, helpStart))
			f.help(helpWords)
		}
		f.addTopics(value, "parameter-topic", f.verdict, p.Words[len(p.Words)-1].Topics)
	}
	for _, s := range f.Signals {
		f.add(half, "signal", string(s.ID), "")
		f.add(full, "signal", string(s.ID), f.verdict)
		f.add(half, "signal", string(s.ID), f.action)
	}
}

func (f *featurizer) help(words []lexicon.Word) {
	for _, w := range words {
		if w.Role == 0 {
			f.add(faint, "help", w.Key, "")
		}
		if w.Action != "" {
			f.add(light, "help-action", string(w.Action), "")
		}
		f.addTopics(faint, "help-topic", "", w.Topics)
	}
}
