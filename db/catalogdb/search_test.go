package catalogdb

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/search"
)

func searchable(t testing.TB) *Catalog {
	t.Helper()
	c := openTest(t)
	unknown, chat := seen(t, "github:someone/chat-mcp"), seen(t, "npm:@acme/chat-server", "post", "sendMessage", "delete_message", "send_message_later")
	unknown.Listing.Name, unknown.Listing.Repository = "Chat", "https://github.com/someone/chat-mcp"
	chat.Listing.Name, chat.Listing.Description = "Acme Chat", "Talk to your colleagues."
	chat.Snapshot.Tools[0] = must(catalog.ParseTool([]byte(`{"name":"post","description":"Sends messages to a channel. 发送消息到频道"}`)))(t)
	mail := seen(t, "pypi:mail", "send_message", "list_folders")
	mail.Listing.Name, mail.Listing.Auth.Posture = "PostBox", catalog.AuthAPIKey
	must(c.Ingest(t.Context(), unknown, chat, mail))(t)
	return c
}

func foundTools(t testing.TB, c *Catalog, q search.Query) (names []string) {
	t.Helper()
	if q.Limit == 0 {
		q.Limit = 10
	}
	for _, hit := range must(c.SearchTools(t.Context(), q))(t).Hits {
		names = append(names, hit.Name)
	}
	return names
}

func TestSearchTools(t *testing.T) {
	c := searchable(t)
	for _, tt := range []struct {
		query search.Query
		want  []string
	}{
		{search.Query{Text: "send_message"}, []string{"sendMessage", "send_message", "send_message_later", "post"}},
		{search.Query{Text: "sending a message with PostBox", Limit: 1}, []string{"send_message"}},
		{search.Query{Text: "deleteMessages"}, []string{"delete_message"}},
		{search.Query{Text: "mcp__postbox__send_message", Limit: 2}, []string{"send_message", "sendMessage"}},
		{search.Query{Text: "What does list_folders do?"}, []string{"list_folders"}},
		{search.Query{Text: "list fol"}, []string{"list_folders"}},
		{search.Query{Text: "消息"}, []string{"post"}},
		{search.Query{Text: "message", Filter: search.Filter{Risk: catalog.RiskCritical}}, []string{"delete_message"}},
		{search.Query{Filter: search.Filter{Auth: catalog.AuthAPIKey, Category: catalog.Read}}, []string{"send_message", "list_folders"}},
		{search.Query{Text: "message", Filter: search.Filter{Source: "npm"}}, nil},
		{search.Query{Text: `" * ( -`}, nil},
	} {
		if got := foundTools(t, c, tt.query); !slices.Equal(got, tt.want) {
			t.Errorf("%+v: got %q, want %q", tt.query, got, tt.want)
		}
	}
}

func TestSearchServers(t *testing.T) {
	c := searchable(t)
	for text, want := range map[string]string{
		"chat":                             "acme-chat-server", // its tools are known
		"npx -y @acme/chat-server@1.2.3":   "acme-chat-server",
		"talking to a colleague":           "acme-chat-server",
		"uvx mail":                         "mail",
		"postbox":                          "mail",
		"is the PostBox MCP server safe?":  "mail",
		"mcp__postbox__send_message":       "mail",
		"github.com/someone/chat-mcp/tree": "someone-chat-mcp",
	} {
		if hits := must(c.SearchServers(t.Context(), search.Query{Text: text, Limit: 5}))(t).Hits; len(hits) == 0 || hits[0].Slug != want {
			t.Errorf("%q: got %d servers, the first not %s", text, len(hits), want)
		}
	}
	ungraded := must(c.SearchServers(t.Context(), search.Query{Filter: search.Filter{Grade: search.NoGrade}, Limit: 5}))(t).Hits
	if len(ungraded) != 1 || ungraded[0].Slug != "someone-chat-mcp" {
		t.Errorf("servers with no grade: %+v", ungraded)
	}
}

func TestSearchFollowsTheRecord(t *testing.T) {
	c, ctx := searchable(t), t.Context()
	later := seen(t, "pypi:mail", "archive_thread")
	must(c.Ingest(ctx, seen(t, "pypi:mail", "count_folders"), later))(t) // twice in one transaction
	if gone, added := foundTools(t, c, search.Query{Text: "folders"}), foundTools(t, c, search.Query{Text: "thread"}); gone != nil || len(added) != 1 {
		t.Errorf("after an update: %q and %q", gone, added)
	}
	later.Listing.Deleted = true
	must(c.Ingest(ctx, later))(t)
	if got := foundTools(t, c, search.Query{Text: "thread"}); got != nil {
		t.Errorf("a withdrawn server's tools are found: %q", got)
	}
	if !c.db.IsPostgres() {
		must(c.db.Exec(ctx, `INSERT INTO search_index (search_index) VALUES ('integrity-check')`))(t)
	}
}

func TestPagesNeitherSkipNorRepeat(t *testing.T) {
	c := searchable(t)
	for _, text := range []string{"", "send message"} {
		all := foundTools(t, c, search.Query{Text: text})
		for size := 1; size < 4; size++ {
			var paged []string
			for q, more := (search.Query{Text: text, Limit: size}), true; more; q.Offset += size {
				more = must(c.SearchTools(t.Context(), q))(t).More
				paged = append(paged, foundTools(t, c, q)...)
			}
			if !slices.Equal(paged, all) {
				t.Errorf("%q by %d: got %q, want %q", text, size, paged, all)
			}
		}
	}
}

func TestAnyTextIsAValidQuery(t *testing.T) {
	c := searchable(t)
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`"`, " OR ", " NEAR/2 ", "*", "(", "terms:", "\x00", "\xff", "send", "npx ", "mesage", "safest "}))
	rapid.Check(t, func(rt *rapid.T) {
		text := fmt.Sprint(rapid.SliceOfN(piece, 0, 6).Draw(rt, "text"))
		q := search.Query{Text: text, Filter: search.Filter{Source: catalog.SourceKind(piece.Draw(rt, "source"))}}
		q.Respelled, q.Count = must(c.Respell(t.Context(), q))(t), true
		must(c.SearchTools(t.Context(), q))(t)
		q.Filter, q.Order = search.Filter{}, search.ByGrade
		must(c.SearchServers(t.Context(), q))(t)
	})
}

func TestRelated(t *testing.T) {
	got := must(searchable(t).Related(t.Context(), "acme-chat-server", "sendmessage", "sendMessage", 2))(t)
	if len(got.Here) != 2 || got.Here[0].Name != "send_message_later" || got.Here[1].Name != "delete_message" {
		t.Errorf("on its server: %+v", got.Here)
	}
	if len(got.Elsewhere) != 1 || got.Elsewhere[0].ServerName != "PostBox" || got.Elsewhere[0].Name != "send_message" {
		t.Errorf("elsewhere: %+v", got.Elsewhere)
	}
}

func TestFilterReachesPastTheCandidates(t *testing.T) {
	c := openTest(t)
	var names []string
	for i := range candidatesWeighed + 20 {
		names = append(names, fmt.Sprint("note_", i))
	}
	must(c.Ingest(t.Context(), seen(t, "npm:notes", append(names, "delete_every_old_note")...)))(t)
	if got := foundTools(t, c, search.Query{Text: "note", Filter: search.Filter{Category: catalog.Destructive}}); len(got) != 1 {
		t.Errorf("found %q", got)
	}
	if got := foundTools(t, c, search.Query{Text: "note", Filter: search.Filter{Grade: "C"}, Offset: len(names) - 1}); len(got) != 2 {
		t.Errorf("the last page has %q", got)
	}
}
