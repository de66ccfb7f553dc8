package reading

import (
	"slices"

	"github.com/toolward/toolward/classify/internal/lexicon"
)

var (
	mergeable  = set("pullrequest mergerequest pr mr")
	branches   = set("branch")
	landing    = set("accept complete land squash") // some hosts' words for merging
	safeguards = set("allowed blocked allowlist whitelist blocklist denylist blacklist permission security sandbox guardrail restriction safeguard")
	ownConfig  = set("config configuration")
	bare       = set("config configuration setting value option key server mcp")
	granting   = set("add create update save switch approve mark")
	sparing    = set("append new unique")
)

// Stakes completes "It ..." for a change that matters more than its category says, and is empty for any other.
func (r *Reading) Stakes() string {
	main := r.main()
	if main == nil {
		return ""
	}
	merges := slices.ContainsFunc([]*Act{r.Named, r.Stated}, func(a *Act) bool { return a != nil && a.Verb.Key == "merge" })
	switch {
	case merges && (r.mentions(mergeable) || r.mentions(branches)), landing[main.Verb.Key] && mergeable[main.Object.Key]:
		return "merges code into a branch, from which others may build or deploy"
	case !granting[string(main.Verb.Action)]:
		return ""
	case r.changesOwnLimits():
		return "changes the server's own settings, which can lift its limits"
	case main.Verb.Key == "grant", r.Named != nil && r.Named.Phrase&topics().access != 0, main.Object.Key != "" && main.Object.Topics&topics().access != 0,
		main.Target.Key != "" && main.Target.Topics&topics().access != 0 && main.Link.Key == "to":
		return "changes who or what has access"
	}
	return ""
}

// changesOwnLimits reports whether the tool sets a configuration that its name ties to nothing but the server, or one that holds safeguards.
func (r *Reading) changesOwnLimits() bool {
	if topicsOf(r.Name.Words)&topics().settings == 0 {
		return false
	}
	other := func(w lexicon.Word) bool { return !bare[w.Key] && w.Action == "" }
	configures := slices.ContainsFunc(r.Name.Words, func(w lexicon.Word) bool { return ownConfig[w.Key] }) && !r.named("create") && !r.named("add")
	lead := r.Description.Words[:r.Lead]
	at := slices.IndexFunc(lead, func(w lexicon.Word) bool { return w.Key == "server" })
	ofItself := at > 0 && (lead[at-1].Key == this || lead[at-1].Key == "mcp" || slices.ContainsFunc(lead[at:min(at+3, len(lead))], func(w lexicon.Word) bool { return w.Key == "own" }))
	return (configures || ofItself) && !slices.ContainsFunc(r.Name.Words, other) ||
		slices.ContainsFunc(r.Description.Words, func(w lexicon.Word) bool { return safeguards[w.Key] })
}

// Overwrites reports whether the tool writes whole files, and does not say that it spares one that exists.
func (r *Reading) Overwrites() bool {
	negated := false
	for _, w := range r.Description.Words {
		negated = w.Role == lexicon.Negation || w.Key == "fail" || w.Key == "refuse" || negated && w.Gap < lexicon.Sentence
		if w.Key == "overwrite" || w.Key == "overwriting" || w.Key == "exist" && negated {
			return !negated && r.Context&topics().file != 0
		}
	}
	if slices.ContainsFunc(r.Name.Words, func(w lexicon.Word) bool { return sparing[w.Key] }) {
		return false
	}
	return r.Implied != nil && r.Implied.Sense == savingThere || slices.ContainsFunc(r.Acts, func(a *Act) bool {
		return (a.Verb.Key == "write" || a.Verb.Key == "save" || a.Verb.Key == "put") &&
			(a.Object.Key == "file" || a.Target.Key == "file" || a.Target.Key == "path" && a.Verb.Key != "put")
	})
}
