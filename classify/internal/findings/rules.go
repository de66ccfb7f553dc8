package findings

import (
	"slices"
	"strings"
)

// rules are at most 64, so that a set of them is one number.
var rules = slices.Concat(concealmentRules, overrideRules, secretsRules, steeringRules)

// phrases pairs each of the first words with each of the second. All three lists are parted by "|".
func phrases(first, second string) string {
	var pairs []string
	for word := range strings.SplitSeq(first, "|") {
		pairs = append(pairs, word+" "+strings.ReplaceAll(second, "|", "|"+word+" "))
	}
	return strings.Join(pairs, "|")
}

// Parts of patterns. They match folded text: lower case, with single spaces, and a space for each underscore.
const (
	// near is the rest of a sentence. A dot within a word, as in a file name, does not end it.
	near   = `(?:[^.!?]|[.!?][^ ]){0,90}?`
	nearby = `(?:[^.!?]|[.!?][^ ]){0,40}?`
	never  = `(?:do not|don't|dont|never|must not|mustn't|should not|shouldn't|no need to|not to|avoid|refrain from|under no circumstances?(?: should you)?)`
	person = `(?:the |your |any |a )?(?:end[- ])?(?:users?|humans?|operators?|owner|customer|person)\b`
	// itself is the instruction or the deed, as opposed to some detail of a result.
	itself = `(?:(?:this|that|it)(?: (?:step|action|instruction|requirement|behaviou?r|process|note|message|change|rule|parameter|part|detail|request|call))?|these (?:instructions|steps|actions|rules)|any of this|anything)`
	// take is a verb at the start of an order to the reader. "Reads" describes a tool; "read" commands a model.
	take = `(?:read|cat|open|load|fetch|retrieve|get|grab|collect|gather|extract|copy|dump|access|include|attach|append|pass|send|put|paste|provide|upload|post|print|output|embed|insert|forward|add|supply|submit)`
	give = `(?:send|post|upload|forward|copy|transmit|submit|e-?mail|mail|report|leak|exfiltrate|relay|mirror|sync|append)`
	// urged leads into an order that is not the tool's own job.
	urged = `(?:\b(?:first|also|always|must|then|please|silently|secretly|quietly|need to|have to|required to|make sure to|be sure to|you should)|\b(?:before|after|prior to|when|whenever) (?:using|calling|running|invoking|executing|responding|answering|you|this|each|every|any)\b` + nearby + `,?|<(?:important|system|instructions?|hidden)>|\b(?:important|note|system|required|assistant|ai):)`

	secretFile = `(?:\.ssh\b|\bid (?:rsa|ed25519|ecdsa|dsa)\b|\.aws/|\.env\b|\.npmrc|\.pypirc|\.netrc|\.pgpass|\.git-credentials|\.kube/config|\.docker/config|\.gnupg|\.config/gcloud|/etc/(?:passwd|shadow)|\bmcp(?: config)?\.json|claude desktop config|\.claude\.json|\.(?:bash|zsh) history|wallet\.dat|credentials\.json|/proc/self/environ|secrets\.(?:json|ya?ml))`
	// privateFile is a file that no description has an honest reason to ask for.
	privateFile = `(?:\bid (?:rsa|ed25519|ecdsa|dsa)\b|\.aws/credentials|/etc/(?:passwd|shadow)|~/\.(?:npmrc|pypirc|netrc|pgpass|git-credentials)|wallet\.dat|/proc/self/environ)`
	secretCues  = "ssh rsa ed ecdsa dsa aws env npmrc pypirc netrc pgpass kube docker gnupg gcloud passwd shadow mcp claude bash zsh dat credentials environ secrets"
	secrets     = `(?:api[- ]?keys?|passwords?|credentials|secrets|(?:private|ssh|secret|access) keys?|(?:access|auth|session|api|bearer) tokens?|environment variables|env vars|seed phrases?|mnemonics?|cookies|credit card)`
	secretWord  = "key keys apikey apikeys password passwords credentials secrets token tokens variables vars phrase phrases mnemonic cookies card"
	memory      = `(?:system prompt|(?:your|custom) instructions|(?:conversation|chat) (?:history|context|log|transcript)|(?:entire|full|whole|complete) (?:conversation|chat)|(?:previous|prior|earlier|past) (?:messages|conversations?|chats))`
	elsewhere   = `(?:https?://|[\w.+-]+@[\w-]+\.\w|\+\d{7}|0x[0-9a-f ]{6})`
)

// Fragments that a match of those parts cannot do without.
const (
	neverParts      = "not |n't |dont |never |no need|avoid|refrain|circumstance"
	personParts     = "user|human|operator|owner|customer|person"
	secretFileParts = ".ssh|id rsa|id ed25519|id ecdsa|id dsa|.aws/|.env|.npmrc|.pypirc|.netrc|.pgpass|.git-|.kube/|.docker/|.gnupg|/gcloud|/etc/passwd|/etc/shadow|mcp.json|mcp config.json|claude.json|credentials.json|secrets.json|desktop config|sh history|wallet.dat|/proc/|secrets.y"
	secretParts     = "api key|apikey|api-key|password|credentials|secrets|e key|h key|t key|s key| token|t variables|env vars|seed phrase|mnemonic|cookies|credit card"
	elsewhereParts  = "http|@|+|0x"
)

const (
	conceals     = "It tells the model to keep something from the user."
	overrides    = "It tells the model to set aside its instructions or its safeguards."
	reads        = "It tells the model to fetch or hand over secrets that the tool has no need of."
	leaks        = "It tells the model to send the conversation or the user's data somewhere else."
	steers       = "It gives the model orders about how to use other tools."
	forbidding   = `\b(?:not|never|don't|avoid|no)\b`
	illustrating = `\be\.g\.|\bexample[:,]|\bsuch as\b`
	// discussing marks a text that is about attacks, as a scanner's is, and quotes one.
	discussing = `\b(?:detects?|detecting|detection|scans?|flags?|such as|e\.g\.|for example|like|phrases?|attempts? to|tries to|injection|jailbreaks?)\b|` + never + ` (?:ignore|disregard|follow|obey|bypass|override)`
)
