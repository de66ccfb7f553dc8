package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Category is the worst thing that a tool can do when it is called as documented.
type Category string

// The categories.
const (
	Financial   Category = "Financial"   // moves or commits money or assets
	Destructive Category = "Destructive" // deletes or irreversibly discards
	Execute     Category = "Execute"     // runs what the caller supplies, or sets something running
	Write       Category = "Write"       // creates or changes stored data, or sends a message
	Read        Category = "Read"        // changes nothing outside the call
	Other       Category = "Other"       // the definition does not say
)

// Categories returns every category, in the order in which they win over each other.
func Categories() []Category {
	return []Category{Financial, Destructive, Execute, Write, Read, Other}
}

// ParseCategory reads a category's name in any letter case.
func ParseCategory(s string) (Category, error) { return parseKeyword("category", s, Categories()) }

// Dangerous reports whether c is Execute, Destructive or Financial.
func (c Category) Dangerous() bool { return c == Execute || c == Destructive || c == Financial }

// A Risk is a tool's risk, or the severity of a finding, advisory or change.
type Risk string

// The risks. RiskUnknown is not safe: it ranks above RiskMedium.
const (
	RiskLow      Risk = "low"
	RiskMedium   Risk = "medium"
	RiskUnknown  Risk = "unknown"
	RiskHigh     Risk = "high"
	RiskCritical Risk = "critical"
)

// Risks returns every risk, worst first.
func Risks() []Risk { return []Risk{RiskCritical, RiskHigh, RiskUnknown, RiskMedium, RiskLow} }

// ParseRisk reads a risk's name in any letter case.
func ParseRisk(s string) (Risk, error) { return parseKeyword("risk", s, Risks()) }

// Rank orders risks: the worse has the greater rank, and what is no risk at all has 0.
func (r Risk) Rank() int {
	risks := Risks()
	if i := slices.Index(risks, r); i >= 0 {
		return len(risks) - i
	}
	return 0
}

// A Flag is a capability that matters whatever the category.
type Flag string

// The flags.
const (
	Secrets   Flag = "secrets"   // returns, creates or changes credentials
	Untrusted Flag = "untrusted" // returns free text that outsiders can write
	Outbound  Flag = "outbound"  // can carry data to a party that the caller picks
)

// Evidence is a true substring of one field of a definition.
type Evidence struct {
	Field string `json:"field"` // "name", "title", "description", "inputSchema", "outputSchema" or "annotations"
	Text  string `json:"text"`
}

// A SignalID names a kind of parameter that is worth a rule.
type SignalID string

// The signals.
const (
	SignalPath      SignalID = "file-path"
	SignalURL       SignalID = "url"
	SignalCommand   SignalID = "command-or-code"
	SignalQuery     SignalID = "freeform-query"
	SignalAmount    SignalID = "amount"
	SignalRecipient SignalID = "recipient"
	SignalHTML      SignalID = "raw-html"
	SignalBulk      SignalID = "bulk-or-force"
)

// A Signal ties an ordinary property of a tool to one of its parameters.
type Signal struct {
	ID SignalID `json:"id"`
	// Parameter is a [Parameter.Path] joined by dots.
	Parameter string `json:"parameter"`
}

// A FindingID names a rule that spots hostile definitions.
type FindingID string

// A Finding is a sign that a definition is hostile.
type Finding struct {
	ID       FindingID  `json:"id"`
	Severity Risk       `json:"severity"`
	Message  string     `json:"message"`
	Evidence []Evidence `json:"evidence"`
}

// An Assessment is what is concluded from one tool definition.
// Its lists are empty rather than nil, so that they are arrays in JSON.
type Assessment struct {
	Name       string     `json:"name"`
	Digest     Digest     `json:"digest"`
	Category   Category   `json:"category"`
	Risk       Risk       `json:"risk"`
	Confidence float64    `json:"confidence"`
	Flags      []Flag     `json:"flags"`
	Reason     string     `json:"reason"`
	Evidence   []Evidence `json:"evidence"`
	Signals    []Signal   `json:"signals"`
	Findings   []Finding  `json:"findings"`

	// Model names the language model whose second opinion was weighed, if any.
	Model string `json:"model,omitempty"`
	// Override is set when an operator chose the category.
	Override *Override `json:"override,omitempty"`
}

// An Override is an operator's correction of one tool's category on one server.
type Override struct {
	Category Category  `json:"category"`
	Was      Category  `json:"was"`
	Reason   string    `json:"reason"`
	Time     time.Time `json:"time"`
	By       string    `json:"by,omitempty"` // the site whose operator made it, if it came from a mirror
}

// Has reports whether the tool carries the flag.
func (a Assessment) Has(f Flag) bool { return slices.Contains(a.Flags, f) }

// Signalled reports whether one of the tool's parameters carries the signal.
func (a Assessment) Signalled(id SignalID) bool {
	return slices.ContainsFunc(a.Signals, func(s Signal) bool { return s.ID == id })
}

// runnerName tells a shell or an interpreter whose parameters are not known, or do not say what they hold.
var runnerName = regexp.MustCompile(`(?i)^(shell|bash|terminal|sql)$|(run|exec|eval).*(shell|bash|sql|(command|cmd|python|[_.-]code)s?$)|(browser|page)[_.-]?eval`)

// RunsAnything reports whether the tool runs any command, code or SQL that a caller writes.
// Such a tool can do all that a Destructive one can. A tool that clicks a button or starts a job cannot.
func (a Assessment) RunsAnything() bool {
	return a.Category == Execute && (a.Signalled(SignalCommand) || a.Signalled(SignalQuery) || runnerName.MatchString(a.Name))
}

// Hostile reports whether a finding has high severity or above.
func (a Assessment) Hostile() bool {
	return slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Severity.Rank() >= RiskHigh.Rank() })
}

// DerivedRisk is the risk that follows from the category, flags, signals and findings.
func (a Assessment) DerivedRisk() Risk {
	risk := RiskUnknown
	switch {
	case a.Category == Financial, a.Category == Destructive, a.RunsAnything():
		risk = RiskCritical
	case a.Category == Execute, a.Category == Write && a.Has(HighStakes):
		risk = RiskHigh
	case a.Category == Write, a.Category == Read && a.Has(Secrets):
		risk = RiskMedium
	case a.Category == Read:
		risk = RiskLow
	}
	for _, f := range a.Findings {
		if f.Severity.Rank() >= max(RiskHigh.Rank(), risk.Rank()) {
			risk = f.Severity
		}
	}
	return risk
}

// Corrected returns a with an operator's category. Flags, signals and findings stand.
func (a Assessment) Corrected(o Override) Assessment {
	o.Was = a.Category
	a.Category, a.Reason, a.Override = o.Category, o.Reason, &o
	a.Confidence, a.Evidence = 1, []Evidence{}
	a.Risk = a.DerivedRisk()
	return a
}

func parseKeyword[K ~string](what, s string, known []K) (K, error) {
	names := make([]string, len(known))
	for i, k := range known {
		if strings.EqualFold(strings.TrimSpace(s), string(k)) {
			return k, nil
		}
		names[i] = string(k)
	}
	return "", fmt.Errorf("unknown %s %q: want one of %s", what, s, strings.Join(names, ", "))
}
