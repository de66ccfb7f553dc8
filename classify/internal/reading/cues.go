package reading

import (
	"slices"
	"sync"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/lexicon"
)

type topicSets struct {
	money, sql, saving, unbounded, readOnly, placeholder lexicon.Topics
	secret, key, auth, address, writing                  lexicon.Topics
	public, private, runnable                            lexicon.Topics
	cost, goods, access, service, page, prose, source    lexicon.Topics
	settings, file, irreversible, incidental             lexicon.Topics
}

var topics = sync.OnceValue(func() topicSets {
	return topicSets{
		money:        lexicon.Topic("payment", "money", "market", "chain"),
		sql:          lexicon.Topic("sql"),
		saving:       lexicon.Topic("saving"),
		unbounded:    lexicon.Topic("unbounded"),
		readOnly:     lexicon.Topic("readonly"),
		placeholder:  lexicon.Topic("placeholder"),
		secret:       lexicon.Topic("secret"),
		key:          lexicon.Topic("key"),
		auth:         lexicon.Topic("auth"),
		address:      lexicon.Topic("address"),
		writing:      lexicon.Topic("message", "forum", "publication"),
		public:       lexicon.Topic("social", "web", "registry"),
		runnable:     lexicon.Topic("code", "sql"),
		private:      lexicon.Topic("workspace"),
		cost:         lexicon.Topic("cost"),
		goods:        lexicon.Topic("goods"),
		access:       lexicon.Topic("access"),
		service:      lexicon.Topic("social", "registry", "workspace", "tracker", "scene"),
		page:         lexicon.Topic("page"),
		prose:        lexicon.Topic("message", "forum", "publication", "tracker", "content", "page"),
		source:       lexicon.Topic("social", "web", "registry", "workspace", "tracker", "publication", "browser", "curated", "file", "llm"),
		settings:     lexicon.Topic("settings"),
		irreversible: lexicon.Topic("irreversible"),
		incidental:   lexicon.Topic("label", "bookkeeping", "information", "settings", "message", "forum", "media", "text", "container"),
		file:         lexicon.Topic("file"),
	}
})

// cues pool the many ways of saying what a flag is about into a few features, so that the rare ways count too.
func (f *featurizer) cues() {
	address := f.takesAddress(f.Acts)
	if address {
		f.add(full, "cue", "address", "")
		f.add(full, "cue", "address", f.verdict)
	}
	if address || slices.ContainsFunc(f.Signals, func(s catalog.Signal) bool { return s.ID == catalog.SignalURL }) {
		f.addTopics(half, "cue", "url", f.Context)
		f.add(half, "cue", "url-action", f.action)
	}
	if f.Context&topics().unbounded != 0 && f.Context&topics().runnable != 0 {
		f.add(full, "cue", "caller-code", "")
	}
	subject := topicsOf(f.Name.Words)
	if f.Stated != nil {
		subject |= f.Stated.Phrase
	}
	where, everywhere := "nowhere", f.Context|topicsOf(f.Description.Words)
	switch {
	case everywhere&topics().private != 0 && f.Context&topics().public == 0:
		where = "private"
	case everywhere&topics().public != 0:
		where = "public"
	}
	if subject&topics().writing != 0 {
		where += "-writing"
	}
	f.add(full, "cue", where, f.verdict)
	f.sourceCues(subject, everywhere, where)
	f.reachCues(subject)
	f.moneyCues(subject)
	f.lossCues(everywhere)
	f.secretCues(subject, everywhere)
}

// sourceCues pair what a tool returns with where that comes from.
func (f *featurizer) sourceCues(subject, everywhere lexicon.Topics, where string) {
	if f.verdict != string(catalog.Read) && f.main() != nil {
		return
	}
	head := "none"
	if main := f.main(); main != nil && main.Object.Key != "" {
		head = main.Object.Key
		kind := "thing"
		if main.Object.Topics&topics().prose != 0 {
			kind = "prose"
		}
		f.addTopics(full, "returns", kind, everywhere&topics().source)
		f.addTopics(half, "returns", where, main.Object.Topics)
	}
	f.add(half, "returns-word", where, head)
	f.addTopics(half, "returns-subject", f.action, subject&topics().prose)
	f.addTopics(half, "returns-from", f.action, everywhere&topics().source)
}

// reachCues tell an address on any host from one within a service, and pool the ways of sending text to someone.
func (f *featurizer) reachCues(subject lexicon.Topics) {
	how := ""
	switch {
	case slices.ContainsFunc(f.Signals, func(s catalog.Signal) bool { return s.ID == catalog.SignalURL }):
		how = "parameter"
	case slices.ContainsFunc(affirmed(f.Description.Words[:f.Lead]), func(w lexicon.Word) bool { return w.Key == "url" }), f.named("url"):
		how = "mentioned"
	case subject&topics().page != 0 && f.Context&topics().public != 0:
		how = "page"
	}
	if how != "" {
		scope := "any-host"
		if f.Context&topics().service != 0 {
			scope = "one-service"
		}
		if len(f.Parameters) > 0 && how != "parameter" {
			scope = "not-taken"
		}
		f.add(full, "reach", how, scope)
		f.add(full, "reach", scope, f.verdict)
		f.add(half, "reach", scope, f.action)
	}
	if f.verdict != string(catalog.Write) {
		return
	}
	for _, a := range []*Act{f.Named, f.Stated} {
		if a == nil || a.Object.Key == "" {
			continue
		}
		action := string(a.Verb.Action)
		switch {
		case a.Object.Topics&topics().writing != 0 && (speaking[action] || rewriting[action]):
			audience := "someone"
			if f.mentions(unsent) && action != "send" && action != "publish" || a.Verb.Key == "merge" {
				audience = "nobody"
			}
			if rewriting[action] {
				audience += "-again"
			}
			f.add(full, "speaks", audience, "")
			f.addTopics(full, "speaks", audience, f.Context&topics().source)
		case a.Phrase&topics().writing != 0:
			f.add(full, "speaks", "about", "") // as in "update the state"
		}
	}
}

var (
	speaking  = set("send publish create add make submit start")
	rewriting = set("update save")
	unsent    = set("draft template desktop system native local macos console label reaction")
)

// lossCues note a warning that there is no way back, and a switch such as "drop_existing".
func (f *featurizer) lossCues(everywhere lexicon.Topics) {
	if everywhere&topics().irreversible != 0 {
		f.add(full, "cue", "irreversible", f.verdict)
	}
	for _, p := range f.Parameters {
		if w := p.Words[0]; w.Strength >= lexicon.Usual {
			f.add(half, "parameter-action", string(w.Action), "")
			f.add(half, "parameter-action", string(w.Action.Sense(0, 0, f.Context).Category), f.verdict)
		}
	}
}

func (f *featurizer) secretCues(subject, everywhere lexicon.Topics) {
	secret := topics().secret
	if handlesSecrets(f.Acts) {
		f.add(full, "cue", "secret", "")
	}
	if slices.ContainsFunc(f.Acts, func(a *Act) bool {
		return a.Phrase&secret != 0 || a.Target.Key != "" && a.Target.Topics&secret != 0 && a.Link.Key == "to"
	}) {
		f.add(half, "cue", "secret", "nearby")
	}
	f.secretRoles()
	// A "token" or a "key" is a credential only in the right company.
	if subject&topics().key != 0 && everywhere&topics().money == 0 {
		company := "alone"
		if everywhere&(secret|topics().auth) != 0 {
			company = "auth"
		}
		f.add(full, "cue", "key", company)
	}
}

// secretRoles tells a credential that is only used, as in "by its API key", from one that is handed over.
func (f *featurizer) secretRoles() {
	role := ""
	for _, w := range f.Description.Words {
		if w.Gap == lexicon.Sentence {
			role = "mentioned"
		}
		switch {
		case w.End >= early:
			return
		case w.Topics&topics().secret != 0:
			f.add(full, "cue", "secret", role)
		case handing[w.Key]:
			role = "given"
		case using[w.Key]:
			role = "used"
		}
	}
}

// Words after which a credential is one that the tool hands over, and one that it merely uses.
var (
	handing = set("return receive including include contain containing hold for")
	using   = set("using use by via from require requiring need provide provided if without")
)

// handlesSecrets reports whether a credential is the object of one of the tool's verbs.
func handlesSecrets(acts []*Act) bool {
	return slices.ContainsFunc(acts, func(a *Act) bool {
		return a.Object.Key != "" && a.Object.Topics&topics().secret != 0 && a.Verb.Action != "check" && a.Verb.Action != "compute" && a.Verb.Action != "login"
	})
}

// takesAddress reports whether the tool acts on a URL that the caller must give.
func (r *Reading) takesAddress(acts []*Act) bool {
	for i, p := range r.Parameters {
		if (i == 0 || p.Required) && slices.Contains(r.Signals, catalog.Signal{ID: catalog.SignalURL, Parameter: p.Name}) {
			return true
		}
	}
	return len(r.Parameters) == 0 && slices.ContainsFunc(acts[:min(len(acts), 2)], func(a *Act) bool {
		return a.Target.Key != "" && a.Target.Topics&topics().address != 0
	})
}

// ReturnsSecrets reports whether the description says in so many words that the tool returns credentials,
// or the caller can ask it for a Kubernetes Secret.
func (r *Reading) ReturnsSecrets() bool {
	return r.ReadsAnyResource() || slices.ContainsFunc(r.Acts, func(a *Act) bool {
		return (a.Verb.Key == "return" || a.Verb.Key == "receive") && a.Object.Key != "" && a.Object.Topics&topics().secret != 0
	})
}

// MentionsDanger reports whether one of the tool's verbs reads as dangerous, or any
// verb of the first sentence that is not negated, as in "use a model to control a browser".
// After a plain "get", as in "get a quote for buying", such words only say what is got.
func (r *Reading) MentionsDanger() bool {
	gets := func(a *Act) bool { return a != nil && a.Verb.Action == "get" && a.Verb.Strength == lexicon.Firm }
	return slices.ContainsFunc(r.Acts, func(a *Act) bool {
		return a.Category.Dangerous() && (a.Verb.Strength > lexicon.Weak || a.Evidence.Field != "name")
	}) || !gets(r.Stated) && slices.ContainsFunc(affirmed(r.Description.Words[:r.Lead]), func(w lexicon.Word) bool {
		return (w.Strength >= lexicon.Usual && !w.Plural || w.Gerund) && w.Action.Sense(0, 0, r.Context).Category.Dangerous()
	})
}
