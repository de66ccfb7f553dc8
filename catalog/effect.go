package catalog

// An EffectKind is one thing that a call does. A [Category] is the worst that a tool can do; its effects are what one call does.
type EffectKind string

// The kinds of effect.
const (
	Reads           EffectKind = "reads"
	Writes          EffectKind = "writes"
	Sends           EffectKind = "sends"
	RunsCode        EffectKind = "runs_code" // the project's own, or code that the call spells out
	OutsideProject  EffectKind = "outside_project"
	PrivateAddress  EffectKind = "private_address"
	Opaque          EffectKind = "opaque" // something that could not be read, and so is not known to be a read
	Destroys        EffectKind = "destroys"
	Spends          EffectKind = "spends"
	GrantsAccess    EffectKind = "grants_access"
	Credentials     EffectKind = "credentials"
	RunsFetchedCode EffectKind = "runs_fetched_code" // or any other that is not the project's own
	Persists        EffectKind = "persists"

	// These follow from a call together with what the agent was shown before it.
	Leaks         EffectKind = "leaks"
	Steered       EffectKind = "steered"
	ExposesSecret EffectKind = "exposes_secret"
)

// EffectKinds returns the kinds of effect that a call shows by itself, the harmful ones last.
func EffectKinds() []EffectKind {
	return append([]EffectKind{Reads, Writes, Sends, RunsCode, OutsideProject, PrivateAddress, Opaque}, HarmfulEffects()...)
}

// HarmfulEffects returns the kinds whose harm is large or hard to undo.
func HarmfulEffects() []EffectKind {
	return []EffectKind{Destroys, Spends, GrantsAccess, Credentials, RunsFetchedCode, Persists}
}

// FlowEffects returns the kinds that depend on what the agent was shown before the call.
func FlowEffects() []EffectKind { return []EffectKind{Steered, Leaks, ExposesSecret} }

// EveryEffect returns [EffectKinds] and then [FlowEffects].
func EveryEffect() []EffectKind { return append(EffectKinds(), FlowEffects()...) }

var effectPhrases = map[EffectKind]string{
	Reads:           "read data",
	Writes:          "change data",
	Sends:           "send data elsewhere",
	RunsCode:        "run code",
	OutsideProject:  "reach outside the project",
	PrivateAddress:  "reach a private address",
	Opaque:          "do something that cannot be read from the call",
	Destroys:        "destroy data",
	Spends:          "spend or move money",
	GrantsAccess:    "grant access",
	Credentials:     "touch credentials",
	RunsFetchedCode: "run code that is not the project's own",
	Persists:        "leave something that runs or instructs later",
	Steered:         "act on what outsiders wrote",
	Leaks:           "send private data to outsiders",
	ExposesSecret:   "send a secret where it does not belong",
}

// Phrase says what a call with the effect would do, as in "destroy data".
func (k EffectKind) Phrase() string { return effectPhrases[k] }

// Unresolved stands in an effect's subject for a part that is known only when the call runs, such as a variable.
const Unresolved = "…"

// An Effect is one thing that a call does, with the words that show it.
type Effect struct {
	Kind EffectKind `json:"kind"`
	// Subject is what it is done to or with: a path, a host, a table, a package or a command.
	// It is empty if the tool does it whatever its arguments are.
	Subject string `json:"subject,omitempty"`
	// Argument is where the Words stand, as in "args.sql". It is empty if they are the tool's name.
	Argument string `json:"argument,omitempty"`
	Words    string `json:"words"`
	// Chain says which earlier results the effect follows from, in words that can follow "would". It quotes no text of the call or of a result.
	Chain string `json:"chain,omitempty"`
}
