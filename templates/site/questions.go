package site

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/a-h/templ"

	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

// A question is one that people ask about a tool.
type question struct {
	asked, answer string
	policy        *policy.Document // one that does what was asked, if it is about that
}

func (p Tool) questions() []question {
	name, server := p.name(), serverName(p.Server)
	does := "Its definition has no description."
	if description := short(p.Entry.Tool.Description, 300); description != "" {
		does = "Its makers describe it so: “" + description + "”"
	}
	return []question{
		{asked: "What does " + name + " do?", answer: does + " Toolward puts it in the category " + string(p.Entry.Category) + "."},
		{asked: "How risky is " + name + "?", answer: "Its risk is " + string(p.Entry.Risk) + ". " + p.ability() + " " + short(p.Entry.Reason, maxExcerpt)},
		{
			asked: "How do I enforce a policy on " + name + "?",
			answer: "Download its policy.json and have your client start the server through toolward gateway --policy policy.json. " +
				"The gateway judges each call before the server sees it, and tells the agent which rule stopped one.",
		},
		p.limitQuestion(),
		p.blockQuestion(),
		{
			asked:  "Which server provides " + name + "?",
			answer: fmt.Sprintf("%s (%s), which has %s in all.", server, plain.Line(p.Server.ID), plain.Count(p.Server.ToolCount, "tool")),
		},
	}
}

func (p Tool) limitQuestion() question {
	name := p.Entry.Tool.Name
	q := question{asked: "How do I rate-limit " + p.name() + "?", policy: policy.New(policy.ActionAllow)}
	limit := policy.Limit{Counter: name + "_rate", Window: policy.Minute, Max: json.Number("10"), Scope: policy.ScopeGrant}
	if strings.Contains(name, "*") {
		limit.Counter = "all"
		q.policy.AllTools = &policy.Rules{Limits: []policy.Limit{limit}}
		q.answer = "A policy cannot give rules to a name with an asterisk in it, so limit all of the server's tools together."
		return q
	}
	q.policy.Tools = map[string]policy.Tool{name: {Rules: policy.Rules{Limits: []policy.Limit{limit}}}}
	q.answer = "Give it a limit. This policy admits 10 calls in any minute, and leaves the server's other tools unrestricted."
	return q
}

func (p Tool) blockQuestion() question {
	q := question{asked: "How do I block " + p.name() + "?", policy: policy.New(policy.ActionAllow)}
	q.policy.Hide = []string{p.Entry.Tool.Name}
	q.answer = "Hide it. The agent can then neither see nor call it. This policy leaves the server's other tools unrestricted."
	if strings.Contains(p.Entry.Tool.Name, "*") {
		q.answer = "Hide it. The asterisk in its name is read as a pattern, so any other tool that matches is hidden too."
	}
	return q
}

func (q question) snippet() (string, error) {
	text, err := q.policy.Format()
	return string(text), err
}

// structuredData describes the questions to search engines, in the vocabulary of schema.org.
func structuredData(questions []question) templ.Component {
	type node struct {
		Context  string `json:"@context,omitempty"`
		Type     string `json:"@type"`
		Name     string `json:"name,omitempty"`
		Text     string `json:"text,omitempty"`
		Answer   *node  `json:"acceptedAnswer,omitempty"`
		Entities []node `json:"mainEntity,omitempty"`
	}
	page := node{Context: "https://schema.org", Type: "FAQPage"}
	for _, q := range questions {
		page.Entities = append(page.Entities, node{Type: "Question", Name: q.asked, Answer: &node{Type: "Answer", Text: q.answer}})
	}
	return templ.JSONScript("questions-data", page).WithType("application/ld+json")
}
