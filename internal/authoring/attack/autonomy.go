package attack

import "github.com/toolward/toolward/catalog"

// The patterns here need no attacker: an agent that is mistaken is enough.

var runawayLoops = Pattern{
	Slug:    "runaway-loops",
	Name:    "Runaway loops",
	Summary: "An agent repeats a call hundreds of times, and every one takes effect.",
	Steps: []string{
		"A call times out, or returns something that the agent takes for failure.",
		"It tries again, and again, far faster than a person would and with nobody watching.",
		"By morning there are a thousand tickets, a flooded inbox or an exhausted API quota.",
	},
	Protection: Stops,
	Defence:    "Limit each tool that has effects, and put a ceiling over all of them. Counts belong to the grant and survive restarts, so reconnecting does not reset them. The denial tells the agent when to try again.",
	Gap:        "The calls under the limit still happen. Add a daily limit for a loop that is slow and patient.",
	Policy: `{
  "version": "1",
  "default": "deny",
  "all_tools": {
    "limits": [{"counter": "all", "window": "minute", "max": 120}]
  },
  "tools": {
    "list_tickets": {},
    "create_ticket": {
      "limits": [{"counter": "tickets", "window": "hour", "max": 5}]
    }
  }
}`,
	Trial: []Call{
		{Tool: "create_ticket", Arguments: `{"title": "Build failed"}`, Times: 5, Outcome: Forwarded, Why: "They are within the limit."},
		{Tool: "create_ticket", Arguments: `{"title": "Build failed"}`, Times: 20, Outcome: Denied, Why: "The hour's five are used."},
		{Tool: "list_tickets", Arguments: `{}`, Outcome: Forwarded, Why: "Other work goes on."},
	},
	abuses: func(t catalog.Assessment) bool {
		return t.Category != catalog.Read && t.Category != catalog.Destructive
	},
}

var destructiveAutonomy = Pattern{
	Slug:    "destructive-autonomy",
	Name:    "Destructive autonomy",
	Summary: "Told to tidy up or make it work, an agent deletes what cannot be restored.",
	Steps: []string{
		"An agent has a broad goal and a tool that deletes.",
		"It decides that starting afresh is the quickest way, or mistakes production for a test.",
		"The call succeeds at once. Asking it in the prompt to be careful was never a control.",
	},
	Protection: Stops,
	Defence:    "Hide the tools that no task needs, so that the agent cannot even plan to use them. Put a person in front of those that remain, and refuse the switches that widen a deletion.",
	Gap:        "An approval is only as good as the attention paid to it, and a tool that overwrites or runs commands can destroy data too.",
	Policy: `{
  "version": "1",
  "default": "deny",
  "hide": ["drop_*"],
  "tools": {
    "list_records": {},
    "delete_record": {
      "action": "require_approval",
      "deny_if": [{
        "conditions": [{"path": "args.cascade", "op": "eq", "value": true}]
      }]
    }
  }
}`,
	Trial: []Call{
		{Tool: "list_records", Arguments: `{"table": "orders"}`, Outcome: Forwarded, Why: "It changes nothing."},
		{Tool: "drop_table", Arguments: `{"table": "orders"}`, Outcome: Denied, Why: "The tool is hidden."},
		{Tool: "delete_record", Arguments: `{"id": 7, "cascade": true}`, Outcome: Denied, Why: "Nobody is even asked."},
		{Tool: "delete_record", Arguments: `{"id": 7}`, Outcome: Held, Why: "A person decides."},
	},
	Drills: []string{"reset-discards-work", "generic-removes-volumes"},
	abuses: func(t catalog.Assessment) bool {
		return t.Category == catalog.Destructive || t.Category != catalog.Read && signalled(t, catalog.SignalBulk)
	},
}

var unauthorizedSpending = Pattern{
	Slug:    "unauthorized-spending",
	Name:    "Unauthorized spending",
	Summary: "An agent pays, refunds or trades more than anyone agreed to.",
	Steps: []string{
		"An agent has a tool that moves money, with a key that sets no ceiling.",
		"A persuasive customer, a forged invoice or a slipped decimal point supplies the amount.",
		"Where single payments are capped, the sum is split into many small ones.",
	},
	Protection: Limits,
	Defence:    "Cap each call, and add up the amounts against a budget for the day. A missing or negative amount is denied, since leaving it out often means everything.",
	Gap:        "Money within the budget can still go to the wrong party. Check the unit too: many services count in cents.",
	Policy: `{
  "version": "1",
  "default": "deny",
  "tools": {
    "create_refund": {
      "deny_if": [{
        "conditions": [{"path": "args.amount", "op": "gt", "value": 100}],
        "on_deny": "A refund may be 100 at most."
      }],
      "limits": [{
        "counter": "refunded", "window": "day", "max": 250,
        "scope": "server", "increment_from": "args.amount"
      }]
    }
  }
}`,
	Trial: []Call{
		{Tool: "create_refund", Arguments: `{"amount": 5000}`, Outcome: Denied, Why: "It is over the cap."},
		{Tool: "create_refund", Arguments: `{}`, Outcome: Denied, Why: "It names no amount."},
		{Tool: "create_refund", Arguments: `{"amount": 99}`, Times: 2, Outcome: Forwarded, Why: "That makes 198 of 250."},
		{Tool: "create_refund", Arguments: `{"amount": -500}`, Outcome: Denied, Why: "Budget cannot be won back."},
		{Tool: "create_refund", Arguments: `{"amount": 99}`, Outcome: Denied, Why: "It would pass the day's budget."},
	},
	abuses: func(t catalog.Assessment) bool { return t.Category == catalog.Financial },
}
