package audit

import (
	"slices"

	"github.com/toolward/toolward/policy"
)

// The rules of the gateway's own, which appear in the log beside a policy's.
const (
	RuleMalformed = "malformed"
	RuleSize      = "size"
	RuleInFlight  = "in_flight"
	RuleHeaders   = "headers"
	RuleTask      = "task"
	RuleGrant     = "grant"
	RuleStore     = "store"
	RuleOwnFiles  = "own_files"
	RuleReview    = "review"
	RuleApproval  = "approval"
	RuleMask      = "mask"
)

// Denial returns a denial by one of the gateway's own rules.
func Denial(rule, message string) policy.Decision {
	return policy.Decision{Outcome: policy.Deny, Rule: rule, Message: "Denied by Toolward: " + message}
}

// Unconditional reports whether a rule denies a request whatever the policy says.
func Unconditional(rule string) bool {
	return slices.Contains([]string{
		RuleMalformed, RuleSize, RuleInFlight, RuleHeaders, RuleTask, RuleGrant, RuleStore, RuleOwnFiles, RuleReview, RuleMask,
		policy.RuleDefinition, policy.RuleArguments,
	}, rule)
}
