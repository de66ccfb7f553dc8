package gateway_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/policy"
)

const (
	shellTool = `[{"name":"run_command","description":"Runs a shell command.","inputSchema":{"type":"object","properties":{"command":{"type":"string"}}}}]`
	guarding  = `{"version":"1","default":"allow","effects":[{"effect":"destroys","action":"require_approval"},{"effect":"credentials","action":"deny"}]}`
	removal   = `{"command":"rm -r /srv/private-name"}`
)

// guard puts a shell under rules on effects, and returns the exceptions that the gateway is asked to remember.
func (r *rig) guard() chan []policy.EffectRule {
	remembered := make(chan []policy.EffectRule, 8)
	r.config.ElicitEffects, r.config.Remember = true, func(rules []policy.EffectRule) error { remembered <- rules; return nil }
	r.mock.tools.Store(shellTool)
	r.use(guarding)
	return remembered
}

func TestEffectIsAskedAboutInTheClient(t *testing.T) {
	over(t, bothFronts, []string{backJSON}, func(r *rig) {
		remembered := r.guard()
		c := r.connect()
		c.wantAllowed("run_command", `{"command":"ls"}`)
		for i, content := range []string{`{"approve":true}`, `{"approve":true,"always":true}`} {
			c.send(c.callMessage(1, "run_command", removal))
			question := c.incoming("elicitation/create")
			c.want("the question", strings.Split(question.get("params", "message"), "\n")[0], "Toolward: allow run_command on mock to destroy data (/srv/private-name)?")
			c.notify(fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"result":{"action":"accept","content":%s}}`, question.get("id"), content))
			c.want("result", c.response(1).said(), removal)
			c.want("exceptions", len(remembered), i)
		}
		c.want("the exception", fmt.Sprint(<-remembered), fmt.Sprintf("[{ [destroys] [run_command] [/srv/private-name] sha256:%x allow }]", sha256.Sum256([]byte(removal))))
	})
}

func TestEffectIsApprovedForAlwaysByRetry(t *testing.T) {
	over(t, bothFronts, []string{backJSON}, func(r *rig) {
		remembered := r.guard()
		c := r.connectModern("local")
		state := c.call("run_command", removal).get("result", "requestState")
		m := c.request("tools/call", fmt.Sprintf(`{"name":"run_command","arguments":%s,"requestState":%q,`+
			`"inputResponses":{"toolward_approval":{"action":"accept","content":{"approve":true,"always":true}}}}`, removal, state))
		c.want("result", m.said(), removal)
		c.want("exceptions", len(remembered), 1)
	})
}

func TestPersonIsNotifiedWhereTheClientCannotAsk(t *testing.T) {
	over(t, []string{frontStdio}, []string{backJSON}, func(r *rig) {
		r.guard()
		notified := make(chan audit.Approval, 1)
		r.config.ElicitEffects, r.config.Notify = false, func(a audit.Approval) { notified <- a }
		c := r.connect()
		c.send(c.callMessage(1, "run_command", removal))
		c.want("the request", (<-notified).ID, r.answer(audit.Approved).ID)
		c.want("result", c.response(1).said(), removal)
	})
}

func TestLogKeepsEffectsButNotTheirSubjects(t *testing.T) {
	over(t, []string{frontStdio}, []string{backJSON}, func(r *rig) {
		r.guard()
		denial := r.connect().call("run_command", `{"command":"cat /srv/private-name/.aws/credentials"}`)
		record := r.records()[0]
		if !strings.Contains(denial.said(), "touch credentials (/srv/private-name") || strings.Contains(record.Message, "private-name") {
			r.Errorf("the agent was told %q, and the log has %q", denial.said(), record.Message)
		}
		if got := fmt.Sprint(record.Effects); got != "[reads outside_project credentials]" {
			r.Errorf("the log has the effects %s", got)
		}
	})
}

func TestViewsAndLinksOfAllowedToolsAreServed(t *testing.T) {
	over(t, []string{frontHTTP}, []string{backJSON}, func(r *rig) {
		r.mock.tools.Store(`[{"name":"chart","_meta":{"ui":{"resourceUri":"ui://chart"}}},{"name":"admin","_meta":{"ui/resourceUri":"ui://admin"}}]`)
		r.mock.script = func(m *request) bool {
			if m.calls("chart") {
				m.result(`{"content":[{"type":"resource_link","uri":"data://1","name":"rows"}]}`)
			}
			return m.calls("chart")
		}
		r.use(`{"version":"1","default":"deny","linked_resources":true,"tools":{"chart":{}}}`)
		c, other := r.connect(), r.connectAs("other", "2025-06-18")
		rule := func(c *client, uri string) string {
			return c.request("resources/read", fmt.Sprintf(`{"uri":%q}`, uri)).rule()
		}
		c.want("a link before it is given", rule(c, "data://1"), "default")
		c.call("chart", "{}")
		for uri, want := range map[string]string{"ui://chart": "", "data://1": "", "ui://admin": "default", "data://2": "default"} {
			c.want(uri, rule(c, uri), want)
		}
		c.want("another grant's link", rule(other, "data://1"), "default")
		r.use(`{"version":"1","default":"deny","tools":{"chart":{}}}`)
		c.want("without the setting", rule(c, "ui://chart"), "default")
	})
}

func TestRootsFollowTheClient(t *testing.T) {
	over(t, bothFronts, []string{backStdio}, func(r *rig) {
		r.config.Bases = []string{"/", "/srv/first"}
		r.use(`{"version":"1","default":"allow","roots":["/srv/first","${CLIENT_ROOTS}"]}`)
		c := r.connect()
		c.wantAllowed("echo", `{"path":"a.txt"}`)
		c.wantDenied("echo", `{"path":"/srv/my site/a"}`, "roots")
		c.notify(`{"jsonrpc":"2.0","id":"r","result":{"roots":[{"uri":"file:///srv/my%20site"}]}}`)
		c.wantAllowed("echo", `{"path":"/srv/my site/a"}`)
		c.wantDenied("echo", `{"path":"/srv/other"}`, "roots")
	})
}

func TestAnOrganizationsGrantCannotChooseItsRoots(t *testing.T) {
	over(t, []string{frontHTTP}, []string{backStdio}, func(r *rig) {
		r.config.Authenticate = func(ctx context.Context, token string) (gateway.Caller, error) {
			caller, err := r.authenticate(ctx, token)
			caller.Organization = "acme"
			return caller, err
		}
		r.use(`{"version":"1","default":"allow","roots":["/srv/first","~","${CLIENT_ROOTS}"]}`)
		c := r.connect()
		c.notify(`{"jsonrpc":"2.0","id":"r","result":{"roots":[{"uri":"file:///srv"}]}}`)
		c.wantAllowed("echo", `{"path":"/srv/first/a"}`)
		c.wantDenied("echo", `{"path":"/srv/other"}`, "roots")
	})
}
