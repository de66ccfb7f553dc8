package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/mcp/transport"
)

func TestARouterJudgesEachCallUnderItsServersOwnNames(t *testing.T) {
	inEveryPairing(t, func(h *hall) {
		h.add("a", `{"version":"1","default":"allow","tools":{"echo":{`+perHour(1)+`}}}`).says("fs.read", "one", "two")
		h.add("b", `{"version":"1","default":"deny","tools":{"echo":{}}}`).says("fs.read")
		h.connect()
		tools := strings.Fields(h.tools())
		if len(tools) != 5 {
			h.Fatalf("the tools are %v", tools)
		}
		read := strings.TrimPrefix(tools[1], "a")
		h.same(strings.Join(tools, " "), "a__echo a"+read+" a__one a__two b__echo")
		h.same(h.call("a__echo", `{"region":"eu"}`), `a echo {"region":"eu"}`)
		h.holds(h.call("a__echo"), "limit")
		h.same(h.call("b__echo"), "b echo {}")
		h.same(h.call("a"+read), "a fs.read {}")
		h.holds(h.call("b"+read), "Denied")
		h.holds(h.call("c__echo"), "none of your servers")
		var log []string
		for _, r := range h.records() {
			log = append(log, fmt.Sprint(r.Server, " ", r.Tool, " ", r.Decision))
			if (r.Session == "") != (h.revision == transport.Modern) || r.Session != h.records()[0].Session {
				h.Errorf("the session of %+v is not the client's", r)
			}
		}
		h.same(strings.Join(log, ", "), "a echo allow, a echo deny, b echo allow, a fs.read allow, b fs.read deny, /mcp c__echo deny")
		h.holds(h.client.InitializeResult().Instructions, "begin with b__ here.\n\n> Be kind to b.\n> ## forged")
	})
}

func TestARouterServesEveryLegacyRevision(t *testing.T) {
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18"} {
		h := newHall(t, revision, withSessions)
		h.add("a", allowAll)
		h.connect()
		h.same(h.call(h.tools()), "a echo {}")
	}
}

func TestARouterAnnouncesChangesOfToolsPoliciesAndServers(t *testing.T) {
	inEveryPairing(t, func(h *hall) {
		h.connect()
		h.same(h.tools(), "")
		var a *room
		h.announced(func() { a = h.add("a", allowAll) }, "a__echo")
		h.announced(func() { a.says("more") }, "a__echo a__more")
		h.announced(func() { h.allow("a", `{"version":"1","default":"deny","tools":{"more":{}}}`) }, "a__more")
		h.announced(func() { h.edit("a", func(r *gateway.Route) { r.Server = "" }) }, "")
		h.holds(h.call("a__more"), "none of your servers")
	})
}

func TestARouterRelaysProgressAndCancellation(t *testing.T) {
	inEveryPairing(t, func(h *hall) {
		for _, name := range []string{"a", "b"} {
			h.add(name, allowAll).tool("work", func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				for ctx.Err() == nil && h.Context().Err() == nil { // a stateless server notices a hang-up only when it writes
					if req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Message: name}) != nil {
						break
					}
					time.Sleep(20 * time.Millisecond)
				}
				h.note(name + " stopped")
				return saying("stopped"), nil
			})
		}
		h.connect()
		cancels := map[string]context.CancelFunc{}
		for _, name := range []string{"a", "b"} {
			ctx, cancel := context.WithCancel(h.Context())
			cancels[name] = cancel
			go h.client.CallTool(ctx, &mcp.CallToolParams{Name: name + "__work", Meta: mcp.Meta{"progressToken": "for-" + name}}) //nolint:errcheck // it is cancelled
			h.await("progress for-" + name + " " + name)
		}
		cancels["b"]()
		h.await("b stopped")
		h.wantLog("work allow default unknown", "work allow default cancelled")
	})
}

func TestARouterKeepsResourcesAndPromptsApart(t *testing.T) {
	inEveryPairing(t, func(h *hall) {
		const uri, shown = "file:///notes", "toolward://b/file:///notes"
		rooms := map[string]*room{}
		for _, name := range []string{"a", "b"} {
			r := h.add(name, allowAll)
			read := func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
				return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: req.Params.URI, Text: name + " " + req.Params.URI}}}, nil
			}
			r.AddResource(&mcp.Resource{Name: "notes", URI: uri}, read)
			r.AddResourceTemplate(&mcp.ResourceTemplate{Name: "row", URITemplate: "https://db.test/{id}"}, read)
			r.AddPrompt(&mcp.Prompt{Name: "say hi"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
				return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: uri, Text: name}}}}}, nil
			})
			r.tool("link", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.ResourceLink{Name: "n", URI: uri}, &mcp.ResourceLink{Name: "w", URI: "https://db.test/7"}}}, nil
			})
			rooms[name] = r
		}
		h.connect()
		ctx := h.Context()
		text := func(v any, err error) string {
			encoded, _ := json.Marshal(v)
			return fmt.Sprint(string(encoded), err)
		}
		read := func(uri string) string { return text(h.client.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})) }
		h.holds(text(h.client.ListResources(ctx, nil)), `"toolward://a/file:///notes"},{"name":"notes","uri":"`+shown)
		h.holds(text(h.client.ListResourceTemplates(ctx, nil)), `"toolward://b/https://db.test/{id}"`)
		h.holds(read(shown), `"uri":"`+shown+`","text":"b file:///notes"`)
		h.holds(read("toolward://a/https://db.test/1"), "a https://db.test/1")
		h.holds(read(uri), "none of your servers")
		h.holds(text(h.client.CallTool(ctx, &mcp.CallToolParams{Name: "b__link"})), shown)
		h.holds(read("https://db.test/7"), "b https://db.test/7")
		h.same(h.call("b__echo", `{"of":"`+shown+`"}`), `b echo {"of":"file:///notes"}`)

		prompts, err := h.client.ListPrompts(ctx, nil)
		must(h, err)
		prompt := prompts.Prompts[1].Name
		h.holds(text(h.client.GetPrompt(ctx, &mcp.GetPromptParams{Name: prompt})), `"uri":"`+shown+`","text":"b"`)
		for want, ref := range map[string]*mcp.CompleteReference{
			"b say hi": {Type: "ref/prompt", Name: prompt}, "a https://db.test/{id}": {Type: "ref/resource", URI: "toolward://a/https://db.test/{id}"},
		} {
			h.holds(text(h.client.Complete(ctx, &mcp.CompleteParams{Ref: ref, Argument: mcp.CompleteParamsArgument{Name: "id"}})), want)
		}

		must(h, h.client.Subscribe(ctx, &mcp.SubscribeParams{URI: shown}))
		h.eventually("the update arrives", func() bool {
			for _, r := range rooms {
				must(h, r.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: uri}))
			}
			return h.count("updated "+shown).Load() > 0
		})
		must(h, h.client.Unsubscribe(ctx, &mcp.UnsubscribeParams{URI: shown}))
		h.await("b stops watching")
		if h.count("a watches").Load()+h.count("updated toolward://a/"+uri).Load() > 0 {
			h.Error("the other server's resource was watched")
		}
	})
}

//nolint:staticcheck // servers still sample, and ask for roots
func TestARouterLeadsAnswersBackToTheServerThatAsked(t *testing.T) {
	inEveryPairing(t, func(h *hall) {
		for _, name := range []string{"a", "b"} {
			// For a legacy client, the official server turns each of these results into a request of its own.
			h.add(name, `{"version":"1","default":"allow","tools":{"ask":{`+perHour(1)+`}}}`).tool("ask", func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				form, ok := req.Params.InputResponses["form"].(*mcp.ElicitResult)
				if !ok {
					return &mcp.CallToolResult{RequestState: "state of " + name, InputRequests: mcp.InputRequestMap{
						"form":   &mcp.ElicitParams{Message: "Who?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{"answer":{"type":"string"}}}`)},
						"sample": &mcp.CreateMessageParams{SystemPrompt: name, MaxTokens: 1, Messages: []*mcp.SamplingMessage{}},
						"roots":  &mcp.ListRootsParams{},
					}}, nil
				}
				others, err := json.Marshal([]any{req.Params.InputResponses["sample"], req.Params.InputResponses["roots"]})
				return saying(fmt.Sprint(req.Params.RequestState, ", ", form.Content["answer"], string(others))), err
			})
		}
		h.connect()
		var both sync.WaitGroup
		for _, name := range []string{"a", "b"} {
			both.Go(func() {
				got := h.call(name + "__ask")
				for _, part := range []string{"state of " + name + ", " + name + ": Who?", "sampled " + name, "file:///work"} {
					h.holds(got, part)
				}
			})
		}
		both.Wait()
	})
}

func TestADeadServerCostsOnlyItsOwnToolsAndComesBack(t *testing.T) {
	inEveryPairing(t, func(h *hall) {
		a, b := h.add("a", allowAll), h.add("b", allowAll)
		a.kill()
		h.connect()
		h.same(h.tools(), "b__echo")
		h.holds(h.call("a__echo"), "a is unavailable")
		h.announced(func() { a.boot(h.form) }, "a__echo b__echo")
		h.announced(func() { b.kill(); h.holds(h.call("b__echo"), "Toolward: ") }, "a__echo")
		h.same(h.call("a__echo"), "a echo {}")
		h.announced(func() { b.boot(h.form) }, "a__echo b__echo")
		h.same(h.call("b__echo"), "b echo {}")
	})
}

func TestASlowServerHoldsUpNoOtherAndIsListedOnceItAnswers(t *testing.T) {
	inEveryPairing(t, func(h *hall) {
		h.config.ListWait = 300 * time.Millisecond
		slow, gate := h.add("a", allowAll), make(chan struct{})
		open := sync.OnceFunc(func() { close(gate) })
		defer open()
		slow.stalled.Store(&gate)
		h.add("b", allowAll)
		h.connect()
		h.eventually("the other server is listed", func() bool { return h.tools() == "b__echo" })
		h.same(h.call("b__echo"), "b echo {}")
		h.announced(open, "a__echo b__echo")
	})
}

func TestARouterPagesALongList(t *testing.T) {
	t.Parallel()
	h := newHall(t, transport.LatestLegacy, withSessions)
	for _, name := range []string{"a", "b"} {
		r := h.add(name, allowAll)
		for _, tool := range []string{"x", "y"} {
			r.AddTool(&mcp.Tool{Name: tool, Meta: mcp.Meta{"icon": strings.Repeat("i", 600<<10)}, InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
		}
	}
	h.connect()
	if page, err := h.client.ListTools(h.Context(), nil); err != nil || len(page.Tools) != 5 || page.NextCursor == "" {
		t.Errorf("the first page is not cut after five tools: %v", err)
	}
	h.same(h.tools(), "a__echo a__x a__y b__echo b__x b__y")
	_, err := h.client.ListTools(h.Context(), &mcp.ListToolsParams{Cursor: "made up"})
	h.holds(fmt.Sprint(err), "cursor")
}

func TestAModernClientIsAskedToOpenALegacyServersLink(t *testing.T) {
	t.Parallel()
	h := newHall(t, transport.Modern, withSessions)
	h.add("a", allowAll).tool("pay", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return nil, mcp.URLElicitationRequiredError([]*mcp.ElicitParams{{Mode: "url", URL: "https://a.test/pay", Message: "Pay.", ElicitationID: "1"}})
	})
	h.connect()
	h.holds(h.call("a__pay"), "https://a.test/pay")
	h.same(fmt.Sprint(h.count("open https://a.test/pay").Load()), "1")
}
