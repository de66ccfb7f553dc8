package recommend

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
	"github.com/toolward/toolward/internal/guard/pathvalue"
	"github.com/toolward/toolward/policy"
)

// runawayRate is the calls a minute that only a loop makes. It limits the tools that ordinary work calls in bursts.
const runawayRate = 600

// judgeByEffects gives a document the parts of a profile that are not about one tool.
func judgeByEffects(doc *policy.Document, o Options) {
	doc.LinkedResources = o.Profile != Baseline
	switch o.Profile {
	case Baseline, Supervised:
		return
	case Guarded:
		doc.Resources, doc.Prompts = []string{"*"}, []string{"*"}
		doc.Effects = []policy.EffectRule{{Effects: catalog.HarmfulEffects(), Action: policy.ActionRequireApproval}}
		doc.Flow = new(policy.Flow)
	default:
		changes := slices.DeleteFunc(catalog.EffectKinds(), func(k catalog.EffectKind) bool { return k == catalog.Reads || k == catalog.OutsideProject })
		doc.Effects = []policy.EffectRule{{Effects: changes, Action: policy.ActionDeny, Reason: "Only calls that plainly read are allowed."}}
	}
	if o.Open {
		doc.Default = policy.ActionAllow
		doc.AllTools = &policy.Rules{Limits: []policy.Limit{{Counter: "calls", Window: policy.Minute, Max: json.Number(fmt.Sprint(runawayRate)), Scope: policy.ScopeGrant}}}
	}
}

// guardedTreatment keeps the baseline's rates, and leaves the rest to the effects of each call.
func guardedTreatment(e catalog.Entry) treatment {
	editsFiles := e.Category == catalog.Write && slices.ContainsFunc(e.Signals, func(s catalog.Signal) bool { return s.ID == catalog.SignalPath })
	interactive := e.Category == catalog.Execute && pathvalue.HasWord(e.Name,
		"browser", "playwright", "puppeteer", "click", "navigate", "fill", "hover", "scroll", "press", "process", "terminal", "search")
	// The gateway classifies a definition by itself, and so would not know what an operator or a model has made of it.
	t := treatment{perMinute: 10, approve: (e.Override != nil || e.Model != "") && (e.Category == catalog.Destructive || e.Category == catalog.Financial)}
	if e.Category != catalog.Financial && (editsFiles || interactive || multiplexes(e)) {
		t.perMinute = runawayRate
	} else if e.Category == catalog.Write {
		t.perMinute = 30
	}
	return t
}

func multiplexes(e catalog.Entry) bool {
	return e.Tool.InputSchema != nil && effect.NewTool(e.Tool).Multiplexes()
}
