// Package attack describes the ways in which an agent's tools are turned against
// its user, and the policy that limits each.
package attack

import (
	"slices"

	"github.com/toolward/toolward/catalog"
)

// A Protection is how much a policy can do about a pattern.
type Protection string

// The degrees of protection.
const (
	Stops  Protection = "Policy stops it"
	Limits Protection = "Policy limits it"
	Cannot Protection = "Policy cannot stop it"
)

// A Pattern is one kind of attack.
type Pattern struct {
	Slug, Name string
	Summary    string
	Steps      []string // how it works
	Protection Protection
	Defence    string // what Policy does, or what to do where no policy helps
	Gap        string // what is still possible

	// Policy is a policy.json for an imagined server. It is empty if no policy helps.
	Policy string
	// Trial shows the policy at work. The tests make these very calls through the gateway.
	Trial []Call
	// Drills are the ids of the sessions that show it. Its page plays them, with no gateway and with the default policy.
	Drills []string

	abuses func(catalog.Assessment) bool
}

// An Outcome is what becomes of a call.
type Outcome string

// The outcomes.
const (
	Forwarded Outcome = "forwarded"
	Denied    Outcome = "denied"
	Held      Outcome = "held for approval"
)

// A Call is one step of a trial.
type Call struct {
	Tool, Arguments string
	Times           int // if it is made more than once
	Outcome         Outcome
	Why             string
	// Description is the tool's description from this step on, where that matters.
	Description string
}

// Patterns returns every pattern.
func Patterns() []Pattern {
	return []Pattern{
		toolPoisoning, rugPull, injectionThroughResults, exfiltrationByChaining,
		commandInjection, pathTraversal, requestForgery, credentialHarvesting,
		runawayLoops, destructiveAutonomy, unauthorizedSpending, maliciousPackages,
	}
}

// Find returns the pattern with that slug.
func Find(slug string) (Pattern, bool) {
	for _, p := range Patterns() {
		if p.Slug == slug {
			return p, true
		}
	}
	return Pattern{}, false
}

// Abusing returns the patterns that abuse the kind of access that a tool gives.
// There is always one, since any definition can be changed after it was reviewed.
func Abusing(tool catalog.Assessment) []Pattern {
	found := slices.DeleteFunc(Patterns(), func(p Pattern) bool { return p.abuses == nil || !p.abuses(tool) })
	if len(found) < 2 {
		found = append(found, rugPull)
	}
	return found
}

func signalled(tool catalog.Assessment, ids ...catalog.SignalID) bool {
	return slices.ContainsFunc(tool.Signals, func(s catalog.Signal) bool { return slices.Contains(ids, s.ID) })
}
