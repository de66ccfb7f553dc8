// Package recommend writes a starting policy for assessed tools.
package recommend

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

// A Profile is a trade between convenience and control.
type Profile string

// The profiles.
const (
	Guarded    Profile = "guarded"    // asks a person before a call that would do harm, and leaves the rest alone
	Baseline   Profile = "baseline"   // limits rates, and blocks what destroys or spends
	Supervised Profile = "supervised" // asks a person, pins definitions and confines arguments
	ReadOnly   Profile = "read-only"  // allows only the calls that read
)

// Profiles returns every profile, the default first.
func Profiles() []Profile { return []Profile{Guarded, Baseline, Supervised, ReadOnly} }

// ParseProfile reads a profile's name in any letter case. The empty name is Guarded.
func ParseProfile(name string) (Profile, error) {
	if p := cmp.Or(Profile(strings.ToLower(name)), Guarded); slices.Contains(Profiles(), p) {
		return p, nil
	}
	return "", fmt.Errorf("unknown profile %q: want guarded, baseline, supervised or read-only", name)
}

// Options shape a recommendation. Only Supervised uses Exact, Texts and DailyCap.
type Options struct {
	// Profile is Baseline if empty. An unknown one is taken as ReadOnly.
	Profile Profile
	// Exact says that the definitions are the server's own bytes, and so can be pinned.
	Exact bool
	// Texts are the server's instructions, prompts and resources. With Exact, the instructions are pinned.
	Texts []catalog.TextEntry
	// Open says that the server may have more tools than those given. Guarded and ReadOnly then judge any tool by its calls' effects.
	Open bool
	// Roots are the absolute folders to which every path in a call is confined.
	Roots []string
	// DailyCap is the most that the Financial tools' amounts may add up to in a day.
	DailyCap json.Number
}

// Policy returns a policy for the given tools that, unless it is Open, denies every other.
// Where a name repeats, the stricter treatment wins.
func Policy(entries []catalog.Entry, o Options) *policy.Document {
	o.Profile = cmp.Or(o.Profile, Baseline)
	byName := map[string][]catalog.Entry{}
	for _, e := range entries {
		name := cmp.Or(e.Tool.Name, e.Name)
		byName[name] = append(byName[name], e)
	}
	doc := policy.New(policy.ActionDeny)
	judgeByEffects(doc, o)
	if len(o.Roots) > 0 {
		doc.Roots = slices.Clone(o.Roots)
	}
	// A server that gives different clients different instructions has no one text to pin,
	// and a pin would accept instructions that have a finding.
	instructions := slices.DeleteFunc(slices.Clone(o.Texts), func(t catalog.TextEntry) bool { return t.Kind != catalog.Instructions })
	if o.Profile == Supervised && o.Exact && len(instructions) == 1 && len(instructions[0].Findings) == 0 {
		doc.Pins = map[string]catalog.Digest{policy.PinKey(instructions[0].Text): instructions[0].Digest}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		// A name with a * cannot be allowed, and hiding it would hide others. The default leaves it out.
		if name == "" || strings.Contains(name, "*") {
			continue
		}
		t := treatAll(byName[name], o.Profile)
		if t.hide {
			doc.Hide = append(doc.Hide, name)
			continue
		}
		if doc.Tools == nil {
			doc.Tools = map[string]policy.Tool{}
		}
		tool := t.tool(name)
		if o.Profile == Supervised {
			supervise(&tool, byName[name], o)
		}
		heedCode(&tool, byName[name], o.Profile)
		doc.Tools[name] = tool
	}
	return doc
}

// A treatment is one cell of the table of profiles.
type treatment struct {
	hide, block, approve bool
	perMinute            int // 0 for no limit
}

func treat(e catalog.Entry, p Profile) treatment {
	a, supervised := e.Assessment, p == Supervised
	switch {
	case a.Hostile(), p != Baseline && p != Guarded && !supervised && e.Code != nil && (e.Code.Raised != nil && e.Override == nil || concern(e) != ""):
		return treatment{hide: true}
	case a.Category == catalog.Read && !a.Has(catalog.Secrets):
		return treatment{}
	case p == Guarded:
		return guardedTreatment(e)
	case p == ReadOnly && a.Category != catalog.Financial && multiplexes(e):
		return treatment{perMinute: runawayRate}
	case p != Baseline && !supervised, p == Baseline && a.Category == catalog.Destructive:
		return treatment{hide: true}
	case p == Baseline && a.Category == catalog.Financial:
		return treatment{block: true}
	case a.Category == catalog.Write:
		return treatment{perMinute: 30}
	}
	return treatment{perMinute: 10, approve: supervised}
}

// treatAll returns the strictest treatment of the tools that share a name.
func treatAll(entries []catalog.Entry, p Profile) (all treatment) {
	for _, e := range entries {
		t := treat(e, p)
		all.hide, all.block, all.approve = all.hide || t.hide, all.block || t.block, all.approve || t.approve
		if t.perMinute != 0 {
			all.perMinute = min(t.perMinute, cmp.Or(all.perMinute, t.perMinute))
		}
	}
	return all
}

func (t treatment) tool(name string) (tool policy.Tool) {
	if t.approve {
		tool.Action = policy.ActionRequireApproval
	}
	if t.block {
		tool.DenyIf = []policy.Rule{{Conditions: []policy.Condition{}, OnDeny: "Requires human approval."}}
	} else if t.perMinute != 0 {
		tool.Limits = []policy.Limit{{
			Counter: name + "_rate", Window: policy.Minute, Max: json.Number(fmt.Sprint(t.perMinute)), Scope: policy.ScopeGrant,
		}}
	}
	return tool
}
