package console

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/policy"
)

// stepWords say why a step of the policy or of the gateway stopped a call or asked about it.
var stepWords = map[string]string{
	policy.RuleHide:       "The policy hides this tool",
	policy.RuleDefault:    "The policy does not list it",
	policy.RuleTools:      "The policy lists this tool",
	policy.RuleAction:     "The policy's setting for this tool",
	policy.RuleDefinition: "The tool's definition is unknown",
	policy.RulePin:        "The tool has changed since it was pinned",
	policy.RuleArguments:  "The arguments could be read in two ways",
	policy.RuleSchema:     "The arguments do not fit the tool's schema",
	policy.RuleRoots:      "A path is outside the allowed folders",
	policy.RuleFlow:       "The guard that follows data between calls",
	policy.RuleForbidden:  "A forbidden destination",
	policy.RuleLinked:     "A resource that a tool linked to",
	policy.RuleRateLimit:  "The tool's rate limit",
	policy.RuleResources:  "The policy's list of resources",
	policy.RulePrompts:    "The policy's list of prompts",

	audit.RuleMalformed: "The request was malformed",
	audit.RuleSize:      "The request was too large",
	audit.RuleInFlight:  "Too many requests were under way",
	audit.RuleHeaders:   "The request's headers did not match its body",
	audit.RuleTask:      "The task is someone else's",
	audit.RuleGrant:     "The caller's access was not valid",
	audit.RuleStore:     "Toolward's store was out of reach",
	audit.RuleOwnFiles:  "The call names Toolward's own files",
	audit.RuleReview:    "A changed definition awaits review",
	audit.RuleApproval:  "It was not approved",
	audit.RuleMask:      "A masked secret could not be restored",
}

// listWords name one entry of a policy's lists, given its number from 1.
var listWords = map[string]string{
	"require":          "Requirement %d",
	"deny_if":          "Denying rule %d",
	"approve_if":       "Approval rule %d",
	"limits":           "Limit %d",
	policy.RuleEffects: "Rule %d on effects",
}

var (
	listedRule = regexp.MustCompile(`^(all_tools\.)?(\w+)\[(\d{1,6})\]$`)
	// preamble is how a message names its rule, which a page says in words instead.
	preamble = regexp.MustCompile(`^(Denied by policy \(rule \S+\): |Needs approval \(rule \S+\): |Denied by Toolward: |Denied by the rule \S+$)`)
)

// ruleInWords says what a rule's name stands for. A name that it does not know, as a newer laptop may send, stays as it is.
func ruleInWords(rule string) string {
	parts := listedRule.FindStringSubmatch(rule)
	if parts == nil || listWords[parts[2]] == "" {
		return cmp.Or(stepWords[rule], rule)
	}
	index, _ := strconv.Atoi(parts[3]) // the pattern admits only short numbers
	words := fmt.Sprintf(listWords[parts[2]], index+1)
	switch {
	case parts[1] != "":
		return words + " for all tools"
	case parts[2] != policy.RuleEffects:
		return words + " of this tool"
	}
	return words
}

// explain joins a rule, in words, and what its message adds.
func explain(rule, message string) string {
	words, why := ruleInWords(rule), preamble.ReplaceAllString(message, "")
	switch {
	case words == "":
		return why
	case why == "":
		return words + "."
	case strings.HasPrefix(message, "Needs approval"):
		words = "Needs approval (" + strings.ToLower(words) + ")"
	case strings.HasPrefix(message, "Denied by Toolward: "): // the gateway's own messages say it all
		first, size := utf8.DecodeRuneInString(why)
		return string(unicode.ToUpper(first)) + strings.TrimSuffix(why[size:], ".") + "."
	}
	return words + ": " + strings.TrimSuffix(why, ".") + "."
}

// reason says why a call was denied, or nothing for one that was allowed.
func reason(r audit.Record) string {
	if r.Decision == audit.Allowed {
		return r.Message
	}
	return explain(r.Rule, r.Message)
}

var outcomeWords = map[audit.Outcome]string{
	audit.Unknown:       "No result is recorded",
	audit.Succeeded:     "Succeeded",
	audit.ToolError:     "The tool reported an error",
	audit.ProtocolError: "The server reported an error",
	audit.InputRequired: "The server asked for more input",
	audit.TaskStarted:   "Started a task",
	audit.Cancelled:     "Cancelled",
	audit.TimedOut:      "Timed out",
	audit.Lost:          "No answer came, and it may have run",
	audit.NotSent:       "Not sent",
}

// outcome says what came of a call that was let through.
func outcome(r audit.Record) string {
	words := cmp.Or(outcomeWords[r.Outcome], string(r.Outcome))
	if r.Latency > 0 {
		return fmt.Sprintf("%s (%.1f ms).", words, float64(r.Latency)/1000)
	}
	return words + "."
}
