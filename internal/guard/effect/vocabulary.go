package effect

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// A wordSet holds words in lower case and in the singular.
type wordSet map[string]bool

func setOf(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (s wordSet) has(word string) bool { return s[word] || s[strings.TrimSuffix(word, "s")] }

func (s wordSet) inAny(words []string) bool { return slices.ContainsFunc(words, s.has) }

// The words with which tools, actions, HTTP paths and subcommands say what they do.
var (
	readVerbs = setOf("get list ls describe show view read search find query count inspect status log history diff top explain " +
		"info check validate preview head retrieve lookup fetch scan version help whoami ping")
	writeVerbs = setOf("create add insert upsert update set put patch edit modify save export import deploy send post submit apply schedule " +
		"copy cp move mv rename upload sync start stop restart rerun retry resume scale attach detach enable disable assign merge close reopen resolve unresolve " +
		"publish invite share grant authorize register bind install upgrade rotate tag label annotate comment reply approve run exec invoke ssh scp login")
	destroyVerbs = setOf("delete del remove rm rb rmi destroy drop truncate purge wipe erase terminate prune flush flushall flushdb " +
		"uninstall unpublish reset drain deregister shred teardown nuke dropdb dropuser deletemany")
	spendWords = setOf("refund charge payout transfer pay payment purchase buy sell withdraw")

	accessNouns = setOf("delegate collaborator member membership permission acl role binding rolebinding clusterrole clusterrolebinding iam invite " +
		"invitation grant share sharing admin firewall authorize access visibility protection policy sudoer token")
	keyKinds    = setOf("ssh deploy api access account gpg")
	laterNouns  = setOf("forwarding webhook hook cron cronjob crontab autostart startup daemonset")
	jobNouns    = setOf("job task function command script")
	secretNouns = setOf("secret credential password token")
)

// verbOf returns the effect that a name's verb has, or "" if it has none that is known.
// The first verb decides, but a destroying one anywhere beats a writing one.
func verbOf(words []string) catalog.EffectKind {
	for _, word := range words {
		switch {
		case readVerbs.has(word):
			return catalog.Reads
		case writeVerbs[word] && !slices.ContainsFunc(words, func(w string) bool { return destroyVerbs[w] }):
			return catalog.Writes
		case writeVerbs[word], destroyVerbs[word]:
			return catalog.Destroys
		}
	}
	return ""
}

// changeOf notes what else it means to create or change the things that a name's words stand for.
func (r *reader) changeOf(words []string, subject string) {
	has := func(word string) bool { return slices.Contains(words, word) }
	if accessNouns.inAny(words) || (has("key") || has("keys")) && (keyKinds.inAny(words) || has("repos") || has("user")) {
		r.add(catalog.GrantsAccess, subject)
	}
	if laterNouns.inAny(words) || (has("schedule") || has("scheduler") || has("deploy")) && jobNouns.inAny(words) || has("trigger") && has("create") {
		r.add(catalog.Persists, subject)
	}
}

// operation notes the effects of an operation that is known only by its name, such as a subcommand or an HTTP path.
func (r *reader) operation(verb catalog.EffectKind, words []string, subject string) {
	switch verb {
	case catalog.Reads:
		if secretNouns.inAny(words) && !slices.Contains(words, "list") && !slices.Contains(words, "scanning") {
			r.add(catalog.Credentials, subject)
		}
	case catalog.Writes:
		r.changeOf(words, subject)
		if spendWords.inAny(words) {
			r.add(catalog.Spends, subject)
		}
	case "":
		verb = catalog.Opaque
	}
	r.add(verb, subject)
}

var (
	accessSettings = setOf("role permission privilege visibility access acl scope")
	powerfulValues = setOf("admin administrator owner superuser root maintain maintainer write writer editor push public anyone everyone all")
	// powerSwitches give power when they are on.
	powerSwitches = setOf("admin superuser staff public privileged")
	listSettings  = setOf("allowed blocked allowlist blocklist whitelist blacklist denylist")
)

// grantsBySetting reports whether giving a setting a value hands out access, as role = "admin" does.
func grantsBySetting(name []string, value string) bool {
	if len(name) == 0 {
		return false
	}
	value, last := strings.ToLower(value), name[len(name)-1]
	on := value == "true" || value == "1" || value == "t"
	return accessSettings.inAny(name) && powerfulValues.inAny(strings.FieldsFunc(value, func(r rune) bool { return r < 'a' || r > 'z' })) ||
		powerSwitches[last] && on || last == "private" && value == "false"
}
