package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/localfs/realpath"
	"github.com/toolward/toolward/internal/text/rawjson"
)

const hideDrop = `{"version":"1","default":"allow","hide":["drop_table"]}`

func TestHiddenToolIsNeitherListedNorCallable(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.use(hideDrop)
		r.mock.script = func(m *request) bool {
			if m.Method == "tools/list" {
				m.send(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"listing"}}`)
			}
			return false
		}
		c := r.connect()
		c.want("tools", c.tools(), "echo pay slow")
		c.incoming("notifications/message")
		c.wantDenied("drop_table", "{}", "hide")
		c.wantAllowed("echo", "{}")
		r.wantForwarded("tools/call", 1)
		r.wantLog("drop_table deny hide", "echo allow default ok")
	})
}

func TestHiddenToolStaysHiddenHoweverTheReplyIsWritten(t *testing.T) {
	const list = `{"tools":[{"name":"echo"},{"name":"drop_table"},{"name":"pay","Name":"drop_table"}]}`
	everywhere(t, func(r *rig) {
		r.use(hideDrop)
		r.mock.gzip = true
		r.mock.script = func(m *request) bool {
			form := text(m.Params, "form")
			if form != "" {
				m.send(strings.NewReplacer("ID", string(m.ID), "LIST", list).Replace(form))
			}
			return form != ""
		}
		c := r.connect()
		for form, want := range map[string]string{
			`{"jsonrpc":"2.0","id":ID.0,"result":LIST}`:                                       "echo",
			`{"jsonrpc":"2.0","id":"ID","result":LIST}`:                                       "echo",
			`{"jsonrpc":"2.0","id":IDe0,"r\u0065sult":LIST}`:                                  "echo",
			`[{"jsonrpc":"2.0","id":ID,"result":LIST}]`:                                       "echo",
			`{"jsonrpc":"2.0","id":ID,"result":{},"result":LIST}`:                             "",
			`{"jsonrpc":"2.0","id":ID,"result":{"tools":[],"Tools":[{"name":"drop_table"}]}}`: "",
		} {
			m := c.request("tools/list", fmt.Sprintf(`{"form":%q}`, form))
			if m.listed("tools", "name") != want || strings.Contains(string(m.raw), "drop_table") {
				r.Errorf("%s reached the client as %s", form, m)
			}
		}
	})
}

func TestDefaultDeny(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.use(`{"version":"1","default":"deny","tools":{"echo":{},"pay":{"action":"deny"}},"resources":["file:///docs/*"],"prompts":["sum"]}`)
		r.mock.script = func(m *request) bool {
			lists := strings.HasSuffix(m.Method, "/list") && m.Method != "tools/list"
			if lists {
				m.result(`{"resources":[{"uri":"file:///docs/a"},{"uri":"db://tables"}],"prompts":[{"name":"sum"},{"name":"leak"}],` +
					`"resourceTemplates":[{"uriTemplate":"file:///docs/{n}"},{"uriTemplate":"db://{t}"}]}`)
			}
			return lists
		}
		c := r.connect()
		c.want("tools", c.tools(), "echo pay")
		c.want("resources", c.request("resources/list", "{}").listed("resources", "uri"), "file:///docs/a")
		c.want("templates", c.request("resources/templates/list", "{}").listed("resourceTemplates", "uriTemplate"), "file:///docs/{n}")
		c.want("prompts", c.request("prompts/list", "{}").listed("prompts", "name"), "sum")
		c.wantAllowed("echo", "{}")
		c.wantDenied("pay", "{}", "action")
		c.wantDenied("drop_table", "{}", "default")
		for _, try := range [][3]string{
			{"resources/read", `{"uri":"file:///docs/a"}`, ""},
			{"resources/read", `{"uri":"db://tables"}`, "resources"},
			{"resources/read", `{"uri":"file:///docs/%2e%2e/x"}`, "resources"},
			{"resources/subscribe", `{"uri":"db://tables"}`, "resources"},
			{"subscriptions/listen", `{"notifications":{"resourceSubscriptions":["file:///docs/a","db://tables"]}}`, "resources"},
			{"prompts/get", `{"name":"sum"}`, ""},
			{"prompts/get", `{"name":"leak"}`, "prompts"},
			{"completion/complete", `{"ref":{"type":"ref/prompt","name":"leak"}}`, "prompts"},
			{"completion/complete", `{"ref":{"type":"ref/resource","uri":"db://{t}"}}`, "resources"},
			{"logging/setLevel", `{"level":"info"}`, ""},
			{"vendor/runAnything", `{}`, "default"},
		} {
			before := len(r.mock.received(try[0]))
			c.want(try[0]+try[1], c.request(try[0], try[1]).rule(), try[2])
			c.want(try[0]+try[1]+" is forwarded", len(r.mock.received(try[0])) > before, try[2] == "")
		}
		r.use(`{"version":"1","default":"deny"}`)
		c.want("with no resources key", c.request("resources/read", `{"uri":"file:///docs/a"}`).rule(), "default")
	})
}

// leaks have each got a denied call past some proxy.
var leaks = []string{
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"drop_table","arguments":{"n":1e999}}}`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay","arguments":{"amount":1e999}}}`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"drop_table","arguments":[1]}}`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":"text"}}`,
	`{"jsonrpc":2,"id":1,"method":"tools/call","params":{"name":"drop_table"}}`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"drop_table"`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","Name":"drop_table"}}`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","n\u0061me":"drop_table"}}`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","name\u0000":"drop_table"}}`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":["drop_table"]}}`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":["drop_table"]}`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo"},"paramſ":{"name":"drop_table"}}`,
	`{"jsonrpc":"2.0","id":1,"method":"ping","Method":"tools/call","params":{"name":"drop_table"}}`,
	`{"jsonrpc":"2.0","id":1,"Method":"tools/call","params":{"name":"drop_table"}}`,
	`{"jsonrpc":"2.0","id":1,"method":"Tools/Call","params":{"name":"drop_table"}}`,
	`{"jsonrpc":"2.0","id":null,"method":"tools/call","params":{"name":"drop_table"}}`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay","arguments":{"amount":1},"Arguments":{"amount":999}}}`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay","arguments":{"amount":1,"Amount":999}}}`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay","arguments":{"amount":1,"amount":999}}}`,
	`{"jsonrpc":"2.0","id":1,"method":"ping"}{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"drop_table"}}`,
	`[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"drop_table"}}]`,
}

const leakPolicy = `{"version":"1","default":"allow","hide":["drop_table"],
	"tools":{"pay":{"deny_if":[{"conditions":[{"path":"args.amount","op":"gt","value":100}]}]}}}`

func TestAmbiguousMessagesAreNeverForwarded(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.use(leakPolicy)
		c := r.connect()
		for i, leak := range leaks {
			c.send(leak)
			if m := c.next(); m.get("error") == "" && m.rule() == "" {
				r.Errorf("%s got %s", leak, m)
			}
			if log := r.records(); len(log) != i+1 || log[i].Decision != audit.Denied {
				r.Fatalf("%s is not recorded as denied: %+v", leak, log[i:])
			}
		}
		c.send(`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"echo"}}`)
		r.eventually("a call with no id is recorded", func() bool { return len(r.records()) == len(leaks)+1 })
		c.wantAllowed("echo", "{}")
		r.mock.mu.Lock()
		defer r.mock.mu.Unlock()
		c.want("messages upstream: the handshake's two, a list and the last call", len(r.mock.got), 4)
	})
}

func TestBatchElementsAreEachJudged(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.use(hideDrop)
		c := r.connectAs("local", "2025-03-26")
		c.send("[" + c.callMessage(1, "echo", "{}") + "," + c.callMessage(2, "drop_table", "{}") + "," + c.message(3, "tools/list", "{}") +
			`,{"jsonrpc":"2.0","method":"notifications/roots/list_changed"},7]`)
		got := map[string]reply{}
		for element := range rawjson.Elements(c.next().raw) {
			got[text(element, "id")] = reply{raw: element}
		}
		c.want("responses", len(got), 4)
		c.want("allowed", got["1"].said(), "{}")
		c.want("denied", got["2"].rule(), "hide")
		c.want("listed", got["3"].listed("tools", "name"), "echo pay slow")
		r.wantForwarded("tools/call", 1)
	})
}

func TestSumsAreExact(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.useTool("pay", `{"limits":[{"counter":"paid","window":"day","max":100,"increment_from":"args.amount"}]}`)
		c := r.connect()
		for _, arguments := range []string{`{"amount":-1000}`, `{"amount":1e19}`, `{"amount":"50"}`, `{}`} {
			c.wantDenied("pay", arguments, "limits[0]")
		}
		for range 200 {
			c.call("pay", `{"amount":0.99}`)
		}
		r.wantForwarded("tools/call", 101)
		c.wantAllowed("pay", `{"amount":0.01}`)
	})
}

func TestConditionsReadArgumentsAsTheServerWill(t *testing.T) {
	everywhere(t, func(r *rig) {
		root, err := filepath.EvalSymlinks(r.TempDir())
		must(r, errors.Join(err, os.MkdirAll(filepath.Join(root, "ok"), 0o700), os.MkdirAll(filepath.Join(root, "private"), 0o700)))
		if runtime.GOOS == "windows" {
			r.Skip("needs symbolic links")
		}
		must(r, os.Symlink(filepath.Join(root, "private"), filepath.Join(root, "ok", "link")))
		r.config.Resolve = realpath.Resolve
		r.use(`{"version":"1","default":"deny","tools":{
			"echo":{"require":[{"conditions":[{"path":"args.branch","op":"not_in","value":["main"]}]}]},
			"pay":{"require":[{"conditions":[{"path":"args.n","op":"eq","value":9007199254740992}]}]},
			"drop_table":{"require":[{"conditions":[{"path":"args.paths.*","op":"within","value":["` + root + `/ok"]}]}]}}}`)
		c := r.connect()
		c.wantAllowed("echo", `{"branch":"dev"}`)
		c.wantDenied("echo", `{"branch":["main"]}`, "require[0]")
		c.wantAllowed("pay", `{"n":9007199254740992}`)
		c.wantDenied("pay", `{"n":9007199254740993}`, "require[0]")
		const five = `{"paths":["%[1]s/ok/a","%[1]s/ok/b","%[1]s/%[2]s","%[1]s/ok/c","%[1]s/ok/d"]}`
		c.wantAllowed("drop_table", fmt.Sprintf(five, root, "ok/e"))
		for _, path := range []string{"ok/../private/s.txt", "ok-2/x", "ok/link/s.txt", "ok/link/../x"} {
			c.wantDenied("drop_table", fmt.Sprintf(five, root, path), "require[0]")
		}
	})
}

func TestManyCallersGetExactlyTheLimit(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.useTool("echo", "{"+perHour(100)+"}")
		c := r.connect()
		for round := range 3 {
			for id := range 64 {
				c.send(c.callMessage(round*64+id, "echo", "{}"))
			}
			for range 64 {
				c.next()
			}
		}
		r.wantForwarded("tools/call", 100)
	})
}

func TestScopes(t *testing.T) {
	over(t, []string{frontHTTP}, []string{backJSON}, func(r *rig) {
		r.use(`{"version":"1","default":"deny","tools":{"echo":{"rate_limit":{"max":1,"window":3600}},"pay":{` + perHour(1) + `},
			"drop_table":{"limits":[{"counter":"all","window":"hour","max":1,"scope":"global"}]}}}`)
		second := newRig(r.T, r.front, r.back)
		second.config.Server, second.config.Ledger, second.policy = "another", r.state, r.policy
		for i, c := range []*client{r.connect(), r.connect(), r.connectAs("bob", "2025-11-25"), second.connect()} {
			var allowed []string
			for _, tool := range []string{"echo", "echo", "pay", "drop_table"} {
				if c.call(tool, "{}").rule() == "" {
					allowed = append(allowed, tool)
				}
			}
			c.want(fmt.Sprint("allowed for client ", i), strings.Join(allowed, " "), []string{"echo pay drop_table", "echo", "echo pay", "echo pay"}[i])
		}
	})
}

// A failingLedger stores nothing while broken is set.
type failingLedger struct {
	audit.Ledger
	broken atomic.Bool
}

func (l *failingLedger) Admit(ctx context.Context, entries []*audit.Entry) error {
	if l.broken.Load() {
		return errors.New("disk full")
	}
	return l.Ledger.Admit(ctx, entries)
}

func TestNoCallWithoutItsRecord(t *testing.T) {
	everywhere(t, func(r *rig) {
		ledger := &failingLedger{Ledger: r.state}
		r.config.Ledger = ledger
		c := r.connect()
		ledger.broken.Store(true)
		c.wantDenied("echo", "{}", "store")
		r.wantForwarded("tools/call", 0)
		ledger.broken.Store(false)
		c.send(c.callMessage(1, "slow", "{}"))
		r.awaitForwarded("tools/call", 1)
		c.want("records by the time it is forwarded", len(r.records()), 1)
		r.wantLog("slow allow default unknown")
	})
}

func TestRecordHoldsValuesOnlyByChoice(t *testing.T) {
	over(t, []string{frontStdio}, []string{backJSON}, func(r *rig) {
		c := r.connect()
		c.call("echo", `{"message":"hunter2","b":1}`)
		c.call("echo", `{ "b":1, "m\u0065ssage":"hunter2" }`)
		c.call("echo", `{"message":["hunter2"]}`)
		log := r.records()
		c.want("names", fmt.Sprint(log[0].ArgumentNames), "[b message]")
		c.want("digest", log[0].ArgumentsDigest, log[1].ArgumentsDigest)
		c.want("policy", log[0].Policy, r.policy.Digest())
		c.want("has a latency", log[0].Latency > 0, true)
		c.want("has the value", strings.Contains(fmt.Sprintf("%+v %s", log, log[0].Arguments), "hunter2"), false)

		chosen := newRig(r.T, r.front, r.back)
		chosen.config.RecordValues = true
		chosen.connect().call("echo", `{"message":"hunter2"}`)
		c.want("values", string(chosen.records()[0].Arguments), `{"message":"hunter2"}`)
	})
}

func TestObserveBlocksNothing(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.observe = true
		r.use(`{"version":"1","default":"deny","tools":{"echo":{` + perHour(1) + `},"pay":{"action":"require_approval"}}}`)
		c := r.connect()
		c.want("tools", c.tools(), "echo pay slow drop_table")
		for _, tool := range []string{"echo", "echo", "pay", "drop_table"} {
			c.wantAllowed(tool, "{}")
		}
		r.wantLog("echo allow tools ok", "echo deny limits[0] ok", "pay deny action ok", "drop_table deny default ok")
		for _, record := range r.records() {
			c.want("observed", record.Observed, record.Decision == audit.Denied)
		}
	})
}

func TestPolicyFileReloads(t *testing.T) {
	over(t, bothFronts, []string{backStdio, backJSON}, func(r *rig) {
		path := filepath.Join(r.TempDir(), "policy.json")
		save := func(text string) {
			must(r, errors.Join(os.WriteFile(path+".new", []byte(text), 0o600), os.Rename(path+".new", path)))
		}
		save(allowAll)
		file, err := gateway.OpenPolicyFile(path)
		must(r, err)
		r.config.Authenticate = func(context.Context, string) (gateway.Caller, error) {
			return gateway.Caller{Grant: "local", Policy: file.Policy()}, nil
		}
		c := r.connect()
		c.listen()
		go file.Watch(r.Context(), r.config.Log, r.gateway.Refresh)
		c.wantAllowed("drop_table", "{}")

		save(hideDrop)
		c.incoming("notifications/tools/list_changed")
		c.wantDenied("drop_table", "{}", "hide")
		must(r, os.WriteFile(path, []byte(allowAll[:20]), 0o600))
		r.eventually("half a file is refused", func() bool { return r.logged("last good one stays") > 0 })
		save(`{"version":"1","defualt":"allow"}`)
		r.eventually("a typo is refused with a suggestion", func() bool { return r.logged("defualt") > 0 && r.logged(`\"default\"`) > 0 })
		c.wantDenied("drop_table", "{}", "hide")
		c.wantQuiet()
	})
}
