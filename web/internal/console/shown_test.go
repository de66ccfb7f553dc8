package console

import (
	"bytes"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
)

var shownSecret = regexp.MustCompile(`(?s)id="secret".*?<code[^>]*>(.*?)</code>`)

// sendOnce posts a form as one rendering of its page would, and returns the path that it leads to.
func (p person) sendOnce(path, once string, pairs ...string) string {
	form := url.Values{"once": {once}}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return strings.TrimPrefix(p.browse(http.MethodPost, path, form).header.Get("Location"), pagePrefix)
}

func (p person) secretAt(path string) string {
	p.t.Helper()
	got := p.browse(http.MethodGet, path, nil)
	found := shownSecret.FindStringSubmatch(got.body)
	if found == nil || got.header.Get("Cache-Control") != "no-store" {
		p.t.Fatalf("%q shows no secret, or may be cached: status %d", path, got.status)
	}
	return found[1]
}

func TestAFormSentManyTimesMakesOneSecret(t *testing.T) {
	s := newSite(t, Options{})
	boss := s.setUp()
	replicas := []person{boss, {openSite(t, s.location, Options{}), boss.token}}
	boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop")
	boss.grant("main", `{"version":"1","default":"deny"}`)
	for path, fields := range map[string][]string{
		notes + "/grants":             {"name", "agent"},
		notes + "/grants/main/rotate": nil,
		"/account/tokens":             {"name", "ci"},
		"/orgs/acme/invitations":      {"email", "new@example.com", "role", "viewer"},
		"/operator/keys":              {"name", "Example Ltd"},
	} {
		before, err := s.state.Teams().Revision(t.Context())
		must(t, err)
		pages := make([]string, 6)
		var clicks sync.WaitGroup
		for i := range pages {
			clicks.Go(func() { pages[i] = replicas[i%2].sendOnce(path, "first", fields...) })
		}
		clicks.Wait()
		secret := boss.secretAt(pages[0])
		for i, page := range pages {
			if got := replicas[i%2].secretAt(page); got != secret {
				t.Errorf("%s showed %q and then %q", path, secret, got)
			}
		}
		boss.sendOnce(pages[0]+"/done", "")
		if got := boss.browse(http.MethodGet, boss.sendOnce(path, "first", fields...), nil); got.status != http.StatusGone || strings.Contains(got.body, secret) {
			t.Errorf("%s after Done: status %d", path, got.status)
		}
		if after, err := s.state.Teams().Revision(t.Context()); err != nil || after != before+1 {
			t.Errorf("%s made %d changes: %v", path, after-before, err)
		}
	}
	if first, second := boss.sendOnce(notes+"/grants/main/rotate", "second"), boss.sendOnce(notes+"/grants/main/rotate", "third"); boss.secretAt(first) == boss.secretAt(second) {
		t.Error("a form that was opened afresh rotated nothing")
	}
	for range 2 { // a refusal is repeated, not taken for a secret
		contains(t, boss.browse(http.MethodPost, notes+"/grants", url.Values{"once": {"fourth"}, "name": {"agent"}}).body, "has a grant with this name already")
	}
}

func TestOnlyItsOwnSessionSeesANewSecret(t *testing.T) {
	s := newSite(t, Options{})
	boss := s.setUp()
	boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop")
	maker, user := s.member("maker", team.Admin)
	page := maker.sendOnce(notes+"/grants", "first", "name", "agent")
	secret := maker.secretAt(page)
	refused := func(who string, got reply, want int) {
		t.Helper()
		if got.status != want || strings.Contains(got.body, secret) {
			t.Errorf("%s: status %d, want %d and no secret", who, got.status, want)
		}
	}
	refused("another admin", boss.browse(http.MethodGet, page, nil), http.StatusGone)
	refused("another session", s.session(user).browse(http.MethodGet, page, nil), http.StatusGone)
	refused("a stranger", person{s, "unknown"}.browse(http.MethodGet, page, nil), http.StatusSeeOther)
	refused("a script", maker.script(http.MethodGet, page, ""), http.StatusNotFound)

	id := strings.TrimPrefix(page, "/shown/")
	kept, err := s.state.Teams().Token(t.Context(), team.ForShowing, (&request{cookie: maker.token}).showingSecret(id))
	must(t, err)
	installation, err := vault.New(bytes.Repeat([]byte("ab"), 32))
	must(t, err)
	if strings.Contains(kept.Data, secret) || installation.Open(id, kept.Data, new(showing)) == nil {
		t.Error("the database and the installation's key give the secret away")
	}
	if life := kept.Expires.Sub(kept.Created).Round(time.Minute); life != 10*time.Minute {
		t.Errorf("it is kept for %v", life)
	}

	boss.post(200, "/orgs/acme/members/"+user.ID, "role", "viewer")
	refused("a former admin", maker.browse(http.MethodGet, page, nil), http.StatusForbidden)
}
