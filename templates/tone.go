package templates

import (
	"github.com/a-h/templ"

	"github.com/toolward/toolward/catalog"
)

// A Tone is one of the site's meaningful colours.
type Tone string

// The tones.
const (
	Neutral  Tone = "neutral"
	Info     Tone = "info"
	Good     Tone = "low"
	Caution  Tone = "medium"
	Warning  Tone = "high"
	Danger   Tone = "critical"
	Money    Tone = "money"
	Doubtful Tone = "unknown"
)

// Class returns the CSS class that sets the variables --tone, --tint and --fill.
func (t Tone) Class() string { return "tone-" + string(t) }

// RiskTone returns the colour of a risk or a severity.
func RiskTone(risk catalog.Risk) Tone {
	if risk.Rank() == 0 {
		return Doubtful
	}
	return Tone(risk)
}

// CategoryTone returns the colour of a category.
func CategoryTone(category catalog.Category) Tone {
	if category == catalog.Financial {
		return Money
	}
	return RiskTone(catalog.Assessment{Category: category}.DerivedRisk())
}

// GradeTone returns the colour of a grade.
func GradeTone(grade catalog.Grade) Tone {
	switch grade {
	case "":
		return Doubtful
	case "A", "B":
		return Good
	case "C":
		return Caution
	case "D":
		return Warning
	}
	return Danger
}

var outcomes = map[string]struct {
	tone  Tone
	label string
}{"allow": {Good, "Allowed"}, "deny": {Danger, "Denied"}, "require_approval": {Caution, "Needs approval"}}

// OutcomeBadge shows what becomes of a call, given the outcome's name in a policy. Any other name means that it is not known.
func OutcomeBadge(name string) templ.Component {
	if outcome, known := outcomes[name]; known {
		return Badge(outcome.tone, outcome.label)
	}
	return Badge(Doubtful, "Cannot tell")
}
