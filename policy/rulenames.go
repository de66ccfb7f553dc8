package policy

// The values of [Decision.Rule] that name a step, rather than one of the policy's own rules or limits, such as "deny_if[0]".
const (
	RuleHide       = "hide"
	RuleDefault    = "default"
	RuleTools      = "tools" // an entry allows the call
	RuleAction     = "action"
	RuleDefinition = "definition"
	RulePin        = "pin"
	RuleArguments  = "arguments"
	RuleSchema     = "schema"
	RuleRoots      = "roots"
	RuleEffects    = "effects" // with an index, as in "effects[0]"
	RuleFlow       = "flow"
	RuleForbidden  = "forbidden_destinations"
	RuleLinked     = "linked_resources"
	RuleRateLimit  = "rate_limit"
	RuleResources  = "resources"
	RulePrompts    = "prompts"
)
