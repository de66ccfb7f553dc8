package recommend

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

// The gateway judges a tool by its definition. What its code shows must therefore be written into the policy.

// escapes match the values that can break out of the place where a handler puts an argument.
var escapes = map[catalog.FindingID]string{
	catalog.ArgumentInShell: "[;&|<>`$()'\"\\\\\\r\\n]",
	catalog.ArgumentInEval:  "[;`$(){}\\[\\]'\"\\\\\\r\\n]",
	catalog.ArgumentInSQL:   `(?i)[;'"(\\` + "`" + `]|--|/\*|\b(union|or)\b`,
	catalog.ArgumentInPath:  `(^|[/\\])\.\.([/\\]|$)|^([/\\~]|[A-Za-z]:)`,
}

// concern returns why each call of a tool needs a person, going by its code, or "".
func concern(e catalog.Entry) string {
	if e.Code == nil || e.Override != nil {
		return ""
	}
	for _, f := range e.Code.Findings {
		if f.Severity.Rank() >= catalog.RiskHigh.Rank() && escapes[f.ID] == "" {
			return "Its code does more than its definition says (" + string(f.ID) + ")."
		}
	}
	if raised := e.Code.Raised; raised != nil && raised.Category.Dangerous() {
		return "Its code makes it " + string(raised.Category) + ", which its definition does not show."
	}
	return ""
}

// heedCode adds the rules that follow from the code of the tools that share a name.
// Its reasons hold no text from the source, because the agent reads them.
func heedCode(tool *policy.Tool, entries []catalog.Entry, p Profile) {
	if p == Baseline {
		return
	}
	for _, e := range entries {
		if reason := concern(e); reason != "" {
			tool.Action, tool.Reason = policy.ActionRequireApproval, reason
		}
	}
	rules := &tool.ApproveIf
	if p != Guarded && p != Supervised {
		rules = &tool.DenyIf
	} else if tool.Action == policy.ActionRequireApproval {
		return
	}
	for _, e := range entries {
		if e.Code == nil {
			continue
		}
		for _, f := range e.Code.Findings {
			if escapes[f.ID] == "" || f.Severity.Rank() < catalog.RiskMedium.Rank() {
				continue
			}
			pattern, _ := json.Marshal(escapes[f.ID]) // a string always can be
			for _, path := range textPaths(e.Tool, f.Arguments) {
				*rules = appendNew(*rules, policy.Rule{
					Conditions: []policy.Condition{{Path: path, Op: policy.OpRegex, Value: pattern, Optional: true}},
					OnDeny:     "The tool's code uses this argument unchecked (" + string(f.ID) + "), and the value could do more than is meant.",
				})
			}
		}
	}
}

// textPaths returns where a call holds the text of the named arguments.
func textPaths(tool catalog.Tool, names []string) (paths []policy.Path) {
	for _, p := range tool.Parameters() {
		name := strings.Join(slices.DeleteFunc(slices.Clone(p.Path), func(key string) bool { return key == "*" }), ".")
		if !slices.Contains(names, name) {
			continue
		} else if strings.Contains(p.Type, "array") {
			paths = append(paths, append(slices.Clone(p.Path), "*"))
		} else {
			paths = append(paths, p.Path)
		}
	}
	return paths
}
