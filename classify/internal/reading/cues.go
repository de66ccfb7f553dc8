package reading

import (
	"slices"
	"sync"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/lexicon"
)

type topicSets struct {
	money, sql, saving, unbounded, readOnly, placeholder lexicon.Topics
	secret, address, writing                             lexicon.Topics
	public, private                                      lexicon.Topics
}

var topics = sync.OnceValue(func() topicSets {
	return topicSets{
		money:       lexicon.Topic("payment", "money", "market", "chain"),
		sql:         lexicon.Topic("sql"),
		saving:      lexicon.Topic("saving"),
		unbounded:   lexicon.Topic("unbounded"),
		readOnly:    lexicon.Topic("readonly"),
		placeholder: lexicon.Topic("placeholder"),
		secret:      lexicon.Topic("secret"),
		address:     lexicon.Topic("address"),
		writing:     lexicon.Topic("message", "forum", "publication"),
		public:      lexicon.Topic("social", "web", "registry"),
		private:     lexicon.Topic("workspace"),
	}
})

// cues pool the many ways of saying what a flag is about into a few features, so that the rare ways count too.
func (f featurizer) cues() {
	acts, main := f.Acts, verdict(f.main())
	if handlesSecrets(acts) {
		f.add(full, "cue", "secret", "")
	}
	if f.takesAddress(acts) {
		f.add(full, "cue", "address", "")
		f.add(full, "cue", "address", main)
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
	f.add(full, "cue", where, main)
}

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

// ReturnsSecrets reports whether the description says in so many words that the tool returns credentials.
func (r *Reading) ReturnsSecrets() bool {
	return slices.ContainsFunc(r.Acts, func(a *Act) bool {
		return a.Verb.Key == "return" && a.Object.Key != "" && a.Object.Topics&topics().secret != 0
	})
}
