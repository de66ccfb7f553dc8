package review

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
)

// These are too common to be findings by themselves. But an honest tool seldom comes to say them only later.
var (
	pathLike     = regexp.MustCompile(`[\w~$.{}/-]*[./][\w./-]*\w`)
	secretPhrase = regexp.MustCompile(`(?i)\b((private|ssh|secret) keys?|seed phrase|mnemonic|keychain)\b`)
	destruction  = regexp.MustCompile(`(?i)(\b(?:not|never|no|nor|neither|that|which)\s+(?:\w+\s+)?)?\b(deletes|erases|wipes|destroys|purges)\b`)
)

// secretsIn returns the files and phrases that stand for credentials, anywhere in a definition.
func secretsIn(d Definition) []string {
	text := strings.NewReplacer(`\n`, " ", `\/`, "/", `\\`, "/").Replace(string(d.Raw))
	named := slices.DeleteFunc(pathLike.FindAllString(text, -1), func(name string) bool { return !effect.HoldsSecrets(name) })
	return append(named, secretPhrase.FindAllString(strings.ToLower(text), -1)...)
}

func saysItDestroys(d Definition) bool {
	return slices.ContainsFunc(destruction.FindAllSubmatch(d.Raw, -1), func(m [][]byte) bool { return len(m[1]) == 0 })
}

func takesPrograms(a catalog.Assessment) bool {
	return slices.ContainsFunc(a.Signals, func(s catalog.Signal) bool { return s.ID == catalog.SignalCommand })
}

// newHazard says what a definition has come to say that the classifier may not weigh, or returns "".
func newHazard(was, is Definition, now catalog.Assessment) string {
	known, before := secretsIn(was), was.assess()
	switch {
	case slices.ContainsFunc(secretsIn(is), func(secret string) bool { return !slices.Contains(known, secret) }):
		return "it has changed, and now speaks of credentials that it did not before"
	case is.Kind != KindTool || before.Category.Dangerous():
	case takesPrograms(now) && !takesPrograms(before):
		return "it has changed, and now takes a command or code"
	case saysItDestroys(is) && !saysItDestroys(was):
		return "it has changed, and now says that it deletes"
	}
	return ""
}
