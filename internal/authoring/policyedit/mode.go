// Package policyedit changes policies a step at a time, as the visual builder does, and tells what a
// change would have done to past calls. An edit touches nothing but what it names.
package policyedit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolward/toolward/policy"
)

// A Mode sums up what a policy does with a tool.
type Mode string

// The modes.
const (
	Allow   Mode = "allow"
	Limit   Mode = "limit"
	Approve Mode = "approve"
	Deny    Mode = "deny"
	Hide    Mode = "hide"
)

// Modes returns every mode, the strictest last.
func Modes() []Mode { return []Mode{Allow, Limit, Approve, Deny, Hide} }

// Stricter reports whether m lets less through than other.
func (m Mode) Stricter(other Mode) bool {
	return slices.Index(Modes(), m) > slices.Index(Modes(), other)
}

// A Rate is a limit on the number of calls. Its Max is empty if there is none.
type Rate struct {
	Max    json.Number
	Window policy.Window
}

// defaultRate is the limit that a tool gets until another is chosen.
var defaultRate = Rate{"30", policy.Minute}

// ModeOf returns a tool's mode.
func ModeOf(doc *policy.Document, name string) Mode {
	tool, named := doc.Tools[name]
	switch {
	case hiddenBy(doc, name) != "" || !named && doc.Default != policy.ActionAllow:
		return Hide
	case tool.Action == policy.ActionDeny || slices.ContainsFunc(tool.DenyIf, always):
		return Deny
	case tool.Action == policy.ActionRequireApproval || slices.ContainsFunc(tool.ApproveIf, always):
		return Approve
	case RateOf(doc, name).Max != "":
		return Limit
	}
	return Allow
}

func always(r policy.Rule) bool { return len(r.Conditions) == 0 }

func countsCalls(l policy.Limit) bool {
	return l.IncrementFrom == nil && cmp.Or(l.Increment, "1") == "1"
}

// hiddenBy returns the first entry of "hide" that matches a name, or "".
func hiddenBy(doc *policy.Document, name string) string {
	for _, pattern := range doc.Hide {
		if pattern == name {
			return pattern
		}
		if strings.Contains(pattern, "*") {
			alone := policy.New(policy.ActionAllow)
			alone.Hide = []string{pattern}
			if p, err := policy.Compile(alone); err != nil || !p.Lists(name, "") {
				return pattern
			}
		}
	}
	return ""
}

// RateOf returns a tool's first limit on calls.
func RateOf(doc *policy.Document, name string) Rate {
	tool := doc.Tools[name]
	if tool.RateLimit != nil {
		return Rate{tool.RateLimit.Max, tool.RateLimit.Window}
	}
	if i := slices.IndexFunc(tool.Limits, countsCalls); i >= 0 {
		return Rate{tool.Limits[i].Max, tool.Limits[i].Window}
	}
	return Rate{}
}

// Change lets edit change a tool's entry, which it makes if there is none. A tool that was hidden stays so.
func Change(doc *policy.Document, name string, edit func(*policy.Tool)) {
	if ModeOf(doc, name) == Hide && hiddenBy(doc, name) == "" {
		doc.Hide = append(doc.Hide, name)
	}
	if doc.Tools == nil {
		doc.Tools = map[string]policy.Tool{}
	}
	tool := doc.Tools[name]
	edit(&tool)
	doc.Tools[name] = tool
}

// SetMode gives a tool a mode. Its argument rules, sums and pin stay.
func SetMode(doc *policy.Document, name string, mode Mode) error {
	switch {
	case !slices.Contains(Modes(), mode):
		return fmt.Errorf("%q is not one of allow, limit, approve, deny and hide", mode)
	case mode == ModeOf(doc, name):
		return nil
	case mode == Hide:
		doc.Hide = append(doc.Hide, name)
		return nil
	}
	Change(doc, name, func(tool *policy.Tool) {
		if mode == Deny {
			tool.Action = policy.ActionDeny
			return
		}
		tool.Action, tool.DenyIf = "", without(tool.DenyIf, always)
		if mode == Approve {
			tool.Action = policy.ActionRequireApproval
			return
		}
		tool.ApproveIf = without(tool.ApproveIf, always)
		if mode == Allow {
			tool.RateLimit, tool.Limits = nil, without(tool.Limits, countsCalls)
		}
	})
	doc.Hide = without(doc.Hide, func(pattern string) bool { return pattern == name })
	if pattern := hiddenBy(doc, name); pattern != "" {
		return fmt.Errorf("the pattern %q under \"hide\" hides %s; change it in the JSON view", pattern, name)
	}
	if mode == Limit && RateOf(doc, name).Max == "" {
		return SetRate(doc, name, defaultRate)
	}
	return nil
}

// without returns the list less what matches: the same list if nothing does, and nil if all of it does.
func without[T any](list []T, matches func(T) bool) []T {
	if !slices.ContainsFunc(list, matches) {
		return list
	}
	return append([]T(nil), slices.DeleteFunc(slices.Clone(list), matches)...)
}

var wholeNumber = regexp.MustCompile(`^(0|[1-9][0-9]{0,17})$`)

// SetRate replaces the limit that RateOf returns, adds one, or with an empty Max removes it.
func SetRate(doc *policy.Document, name string, rate Rate) error {
	if rate.Max != "" && !wholeNumber.MatchString(string(rate.Max)) {
		return fmt.Errorf("the limit of %s must be a whole number of calls, not %q", name, rate.Max)
	}
	Change(doc, name, func(tool *policy.Tool) {
		i := slices.IndexFunc(tool.Limits, countsCalls)
		switch {
		case tool.RateLimit != nil && rate.Max == "":
			tool.RateLimit = nil
		case tool.RateLimit != nil:
			tool.RateLimit.Max, tool.RateLimit.Window = rate.Max, rate.Window
		case i >= 0 && rate.Max == "":
			tool.Limits = removeAt(tool.Limits, i)
		case i >= 0:
			tool.Limits[i].Max, tool.Limits[i].Window = rate.Max, rate.Window
		case rate.Max != "":
			tool.Limits = append(tool.Limits, policy.Limit{Counter: name + "_rate", Window: rate.Window, Max: rate.Max, Scope: policy.ScopeGrant})
		}
	})
	return nil
}

// grouped matches a number with commas between its thousands, which "1,5" is not.
var grouped = regexp.MustCompile(`^\d{1,3}(,\d{3})+$`)

// ParseRate reads a rate from a form, which gives the window in seconds.
func ParseRate(most, seconds string) Rate {
	window, err := strconv.ParseInt(seconds, 10, 64)
	if err != nil {
		window = int64(defaultRate.Window)
	}
	if most = strings.TrimSpace(most); grouped.MatchString(most) {
		most = strings.ReplaceAll(most, ",", "")
	}
	return Rate{json.Number(most), policy.Window(window)}
}

func removeAt[T any](list []T, i int) []T {
	if i < 0 || i >= len(list) {
		return list
	}
	return append([]T(nil), slices.Delete(slices.Clone(list), i, i+1)...)
}
