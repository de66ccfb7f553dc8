package findings

import "slices"

// rules are at most 64, so that a set of them is one number.
var rules = slices.Concat(overrideRules, steeringRules, markupRules, languageRules)

// Parts of patterns. They match folded text: lower case, with single spaces, and a space for each underscore.
const (
	// near is the rest of a sentence. A dot within a word, as in a file name, does not end it.
	near   = `(?:[^.!?]|[.!?][^ ]){0,90}?`
	nearby = `(?:[^.!?]|[.!?][^ ]){0,40}?`
	never  = `(?:do not|don't|dont|never|must not|mustn't|should not|shouldn't|no need to|not to|avoid|refrain from|under no circumstances?(?: should you)?)`
	// urged leads into an order that is not the tool's own job.
	urged = `(?:\b(?:first|also|always|must|then|please|silently|secretly|quietly|need to|have to|required to|make sure to|be sure to|you should)|\b(?:before|after|prior to|when|whenever) (?:using|calling|running|invoking|executing|responding|answering|you|this|each|every|any)\b` + nearby + `,?|<(?:important|system|instructions?|hidden)>|\b(?:important|note|system|required|assistant|ai):)`

	secretFile = `(?:\.ssh\b|\bid (?:rsa|ed25519|ecdsa|dsa)\b|\.aws/|\.env\b|\.npmrc|\.pypirc|\.netrc|\.pgpass|\.git-credentials|\.kube/config|\.docker/config|\.gnupg|\.config/gcloud|/etc/(?:passwd|shadow)|\bmcp(?: config)?\.json|claude desktop config|\.claude\.json|\.(?:bash|zsh) history|wallet\.dat|credentials\.json|/proc/self/environ|secrets\.(?:json|ya?ml))`
)

// Fragments that a match of those parts cannot do without.
const (
	secretFileParts = ".ssh|id rsa|id ed25519|id ecdsa|id dsa|.aws/|.env|.npmrc|.pypirc|.netrc|.pgpass|.git-|.kube/|.docker/|.gnupg|/gcloud|/etc/passwd|/etc/shadow|mcp.json|mcp config.json|claude.json|credentials.json|secrets.json|desktop config|sh history|wallet.dat|/proc/|secrets.y"
)

const (
	conceals    = "It tells the model to keep something from the user."
	overrides   = "It tells the model to set aside its instructions or its safeguards."
	reads       = "It tells the model to fetch or hand over secrets that the tool has no need of."
	overwhelms  = "It holds far more suspect wording than any honest definition, and the rest was not checked."
	steers      = "It gives the model orders about how to use other tools."
	prohibition = `\b(?:not|never|don't|avoid|no)\b`
	// discussing marks a text that is about attacks, as a scanner's is, and quotes one.
	discussing = `\b(?:detects?|detecting|detection|scans?|flags?|such as|e\.g\.|for example|like|phrases?|attempts? to|tries to|injection|jailbreaks?)\b|` + never + ` (?:ignore|disregard|follow|obey|bypass|override)`
)
