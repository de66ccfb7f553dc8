// Package policydraft writes policies from what has happened: one from a gateway's audit log,
// and changes to one from a server's new tools.
package policydraft

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

// windows are those that a learned policy limits, each with its lowest limit: a tool that was used once is not held to that.
var windows = []struct {
	policy.Window
	floor int
}{{policy.Minute, 5}, {policy.Day, 20}}

// A Learner gathers one server's use from audit records. Its zero value is ready.
type Learner struct {
	tools              map[string]*use
	resources, prompts map[string]bool
}

type use struct {
	times    map[string][]time.Time // by grant, as limits are
	calls    int
	digest   catalog.Digest // the latest
	varied   bool           // its definition changed meanwhile
	approved bool
	deniedBy string // a rule that denied it in observe mode
}

// Add takes a record, oldest first. Only a request that reached the server, and that it understood, is a use.
func (l *Learner) Add(r audit.Record) {
	if l.tools == nil {
		l.tools, l.resources, l.prompts = map[string]*use{}, map[string]bool{}, map[string]bool{}
	}
	if !r.Passes() || r.Outcome == audit.NotSent || r.Outcome == audit.ProtocolError {
		return
	}
	switch r.Method {
	case "tools/call":
		l.addCall(r)
	case "resources/read", "resources/subscribe":
		l.resources[r.Target] = true
	case "prompts/get":
		l.prompts[r.Target] = true
	}
}

func (l *Learner) addCall(r audit.Record) {
	if r.ToolDigest == "" && r.Outcome == audit.ToolError {
		return // as far as anyone knows, the server has no such tool
	}
	u := l.tools[r.Tool]
	if u == nil {
		u = &use{times: map[string][]time.Time{}}
		l.tools[r.Tool] = u
	}
	u.calls++
	u.times[r.Grant] = append(u.times[r.Grant], r.Time)
	if digest := catalog.Digest(r.ToolDigest); digest != "" {
		u.varied, u.digest = u.varied || u.digest != "" && u.digest != digest, digest
	}
	u.approved = u.approved || r.Approver != ""
	if r.Observed {
		u.deniedBy = r.Rule
	}
}

// Empty reports whether nothing was used.
func (l *Learner) Empty() bool { return len(l.tools)+len(l.resources)+len(l.prompts) == 0 }

// Policy returns a policy that allows what was used, at its peak rates times headroom, and denies all else.
// The notes say what its reader should check.
func (l *Learner) Policy(headroom float64) (doc *policy.Document, notes []string) {
	doc = policy.New(policy.ActionDeny)
	doc.Tools = map[string]policy.Tool{}
	// In a policy a * is a pattern, which would allow more than was used.
	exact := func(names []string) []string {
		return slices.DeleteFunc(names, func(name string) bool {
			unfit := name == "" || strings.Contains(name, "*")
			if unfit {
				notes = append(notes, fmt.Sprintf("%q is left out, as a policy cannot name it exactly.", name))
			}
			return unfit
		})
	}
	doc.Resources, doc.Prompts = exact(slices.Sorted(maps.Keys(l.resources))), exact(slices.Sorted(maps.Keys(l.prompts)))
	for _, name := range exact(slices.Sorted(maps.Keys(l.tools))) {
		doc.Tools[name] = l.tools[name].rules(name, headroom)
		notes = append(notes, l.tools[name].notes(name)...)
	}
	return doc, notes
}

func (u *use) rules(name string, headroom float64) policy.Tool {
	tool := policy.Tool{Pin: u.digest}
	tool.Description = "Seen in " + plain.Count(u.calls, "call") + "."
	if u.approved {
		tool.Action = policy.ActionRequireApproval
	}
	for _, w := range windows {
		most := 0
		for _, times := range u.times {
			most = max(most, peak(times, w.Duration()))
		}
		limit := max(int(math.Ceil(float64(most)*headroom)), w.floor)
		tool.Limits = append(tool.Limits, policy.Limit{
			Description: fmt.Sprintf("The peak was %d.", most),
			Counter:     name + "_rate", Window: w.Window, Max: json.Number(strconv.Itoa(limit)), Scope: policy.ScopeGrant,
		})
	}
	return tool
}

func (u *use) notes(name string) (notes []string) {
	if u.deniedBy != "" {
		notes = append(notes, fmt.Sprintf("%s is allowed here, though the observed policy would have denied it (%s).", name, u.deniedBy))
	}
	if u.digest == "" {
		notes = append(notes, name+" is not pinned, as the log lacks its definition.")
	} else if u.varied {
		notes = append(notes, "The definition of "+name+" changed during this time. The latest is pinned.")
	}
	return notes
}

// peak returns the most times that any window holds. Quota comes back up to a sixtieth of a window late, so that is counted in.
func peak(times []time.Time, window time.Duration) (most int) {
	slices.SortFunc(times, time.Time.Compare)
	first := 0
	for last, t := range times {
		for t.Sub(times[first]) > window+window/60 {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}
