package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/reading"
	"github.com/toolward/toolward/internal/text/plain"
)

// lowConfidence is the confidence below which a reason says so.
const lowConfidence = 0.6

// likelyEffects stand in when no verb of the definition gives the category.
var likelyEffects = map[catalog.Category]string{
	catalog.Financial:   "move or commit money",
	catalog.Destructive: "delete or discard something",
	catalog.Execute:     "run something or set it running",
	catalog.Write:       "create or change data",
	catalog.Read:        "change nothing",
}

// explain sets the reason and the evidence.
func explain(a *catalog.Assessment, r *reading.Reading) {
	acts := slices.DeleteFunc(slices.Clone(r.Acts), func(act *reading.Act) bool {
		// That some later sentence reads does not show that the tool only reads.
		return act.Category != a.Category || a.Category == catalog.Read && slices.Contains(r.Later, act)
	})
	switch {
	case a.Category == catalog.Other:
		a.Evidence = []catalog.Evidence{{Field: "name", Text: r.Name.Text}}
		a.Reason = "Its definition does not say what it does in words that can be judged, so it is not assumed to be safe."
		return
	case r.Implied != nil && r.Implied.Category == a.Category && (len(acts) == 0 || r.Implied.Parameter == ""):
		explainImplied(a, r.Implied)
	case len(acts) > 0:
		explainByActs(a, acts)
	default:
		explainByGist(a, r)
	}
	explainSignal(a)
	if r.ReadsAnyResource() {
		a.Reason += " The caller picks the kind of resource, so it can return Secrets."
	} else if a.Has(catalog.Secrets) && !strings.Contains(a.Reason, " credentials") {
		a.Reason += " It handles credentials."
	}
	if a.Confidence < lowConfidence && a.Category != catalog.Read {
		a.Reason += " The wording leaves doubt, so this is the cautious reading."
	}
}

func explainByActs(a *catalog.Assessment, acts []*reading.Act) {
	first := acts[0]
	a.Evidence = []catalog.Evidence{first.Evidence}
	switch {
	case first.Parameter != "":
		a.Reason = fmt.Sprintf("At its worst it %s: its %s parameter accepts %s.", first.Effect, quote(first.Parameter), quote(first.Evidence.Text))
	case first.Evidence.Field == "name" && (first.Verb.Topics != 0 && first.Verb.End-first.Verb.Start == len(first.Evidence.Text) || first.Verb.Foreign || first.Verb.Gerund):
		a.Reason = fmt.Sprintf("It %s: %s.", first.Effect, says(first.Evidence))
	case first.Evidence.Field == "name":
		a.Reason = fmt.Sprintf("It %s: its name has the verb %s.", first.Effect, quote(first.Evidence.Text[first.Verb.Start:first.Verb.End]))
	default:
		a.Reason = fmt.Sprintf("It %s: %s.", first.Effect, says(first.Evidence))
	}
	for _, act := range acts[1:] {
		if !slices.ContainsFunc(a.Evidence, func(e catalog.Evidence) bool { return e.Field == act.Evidence.Field }) {
			a.Evidence = append(a.Evidence, act.Evidence)
		}
	}
}

func explainImplied(a *catalog.Assessment, act *reading.Act) {
	a.Evidence = []catalog.Evidence{act.Evidence}
	if act.Parameter == "" {
		a.Reason = fmt.Sprintf("It %s: %s.", act.Effect, says(act.Evidence))
	} else {
		a.Reason = fmt.Sprintf("It %s, through its %s parameter.", act.Effect, quote(act.Parameter))
	}
}

func explainByGist(a *catalog.Assessment, r *reading.Reading) {
	a.Evidence = []catalog.Evidence{{Field: "name", Text: r.Name.Text}}
	source := "going by its name, " + quote(r.Name.Text)
	if len(r.Description.Words) > 0 {
		gist := catalog.Evidence{Field: r.Description.Field, Text: r.Description.Clause(0)}
		a.Evidence = slices.Insert(a.Evidence, 0, gist)
		source = "since " + says(gist)
	}
	a.Reason = fmt.Sprintf("It appears to %s, %s.", likelyEffects[a.Category], source)
}

// explainSignal names the parameter through which a dangerous tool does its harm.
func explainSignal(a *catalog.Assessment) {
	for _, s := range a.Signals {
		var role string
		switch {
		case a.Category == catalog.Execute && s.ID == catalog.SignalCommand:
			role = "takes a command or code"
		case a.Category == catalog.Execute && s.ID == catalog.SignalQuery:
			role = "takes a free-form statement"
		case a.Category == catalog.Financial && s.ID == catalog.SignalAmount:
			role = "sets how much"
		case a.Category == catalog.Destructive && s.ID == catalog.SignalBulk:
			role = "widens or forces the loss"
		case a.Category == catalog.Write && s.ID == catalog.SignalRecipient:
			role = "chooses who receives it"
		default:
			continue
		}
		a.Reason += fmt.Sprintf(" Its %s parameter %s.", quote(s.Parameter), role)
		return
	}
}

func says(e catalog.Evidence) string {
	field := e.Field
	if field == "annotations" {
		field = "title"
	}
	return "its " + field + " says " + quote(e.Text)
}

func quote(text string) string {
	if strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' }) || strings.Contains(text, "  ") {
		text = plain.Line(text)
	}
	return "“" + plain.Clip(text, 120) + "”"
}
