package main

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/testenv/dbtest"
	"github.com/toolward/toolward/internal/vault"
)

var newRelease = flag.String("release", "", "first save a database of this code under this `version`")

const releases = "testdata/releases"

// releaseFacts are the made-up values in a released database that cannot be read back from it.
type releaseFacts struct {
	LicenceKey, GrantToken, Upstream, FeedCursor string

	// These are empty for a release that was saved without them.
	RevokedToken, PersonalToken, WebhookSecret, Remotes string
}

// saveRelease uses every part of the product a little, and saves a backup of the result.
func saveRelease(t *testing.T, dir string) {
	f := newGatewayFleet(t, hundredADay)
	for _, tools := range []string{
		`"version":"1.0.0","tools":[{"name":"list_notes","description":"Lists the notes."}]`,
		`"version":"1.1.0","tools":[{"name":"list_notes","description":"Lists the notes."},{"name":"delete_note","description":"Deletes a note for good."}]`,
	} {
		f.must(os.WriteFile(filepath.Join(f.dir, "servers.jsonl"), []byte(`{"id":"npm:notes","name":"notes",`+tools+"}\n"+`{"id":"npm:unread","tools":[]}`), 0o600))
		f.succeed("crawl", "servers.jsonl")
	}
	f.succeed("admin", "override", "set", "npm:notes", "list_notes", "Write", "--reason", "Listing marks notes as read.")
	facts := releaseFacts{LicenceKey: f.succeed("admin", "keys", "create", "Example Ltd"), Upstream: f.upstream}
	facts.Remotes = f.crawlStrangers()
	path, token := f.host()
	facts.RevokedToken, facts.PersonalToken = f.issueTokens(token)
	_, site := f.serve("--upstream-allow", f.upstream, "--retention", "0", "--api-webhook-allow", f.upstream)
	facts.WebhookSecret = f.addWebhook(site, facts.LicenceKey)
	_, standalone := f.start()
	for url, token := range map[string]string{site + path: token, standalone: "key"} {
		if got := f.pay(url, token); !strings.Contains(got, "paid") {
			t.Fatal(got)
		}
	}
	var feed struct{ Cursor string }
	f.must(json.Unmarshal([]byte(strings.TrimPrefix(f.page(site+"/api/v1/changes", facts.LicenceKey), "200 ")), &feed))
	facts.GrantToken, facts.FeedCursor = token, feed.Cursor
	f.must(os.RemoveAll(dir))
	f.succeed("admin", "backup", dir)
	text, err := json.MarshalIndent(facts, "", "  ")
	f.must(err)
	f.must(os.WriteFile(filepath.Join(dir, "facts.json"), append(text, '\n'), 0o600))
}

// TestReleasedDatabases opens what each release has left, and finds all that saveRelease put there.
func TestReleasedDatabases(t *testing.T) {
	root, err := filepath.Abs(releases)
	if err != nil {
		t.Fatal(err)
	}
	if *newRelease != "" {
		saveRelease(t, filepath.Join(root, *newRelease))
	}
	saved, err := os.ReadDir(root)
	if len(saved) == 0 {
		t.Fatalf("no released database: %v", err)
	}
	for _, release := range saved {
		t.Run(release.Name(), func(t *testing.T) {
			t.Parallel()
			f, facts := restoreRelease(t, filepath.Join(root, release.Name()))
			f.wantReleasedState(facts)
			receiver, signed := f.redirectWebhook(facts.WebhookSecret)
			site := f.wantReleasedCatalog(facts, "--api-webhook-allow", receiver)
			if facts.Remotes != "" {
				f.wantStrangersApart(site, facts.Remotes)
				f.wantReleasedAccess(site, facts, signed)
			}
		})
		t.Run(release.Name()+" on PostgreSQL", func(t *testing.T) {
			t.Parallel()
			location := dbtest.Postgres(t)
			f, facts := restoreRelease(t, filepath.Join(root, release.Name()))
			f.succeed("admin", "copy", location)
			_, site := f.serve("--secret-key", fleetKey, "--db", location)
			if f.wantPage(site+"/api/v1/lookup?q=npm:notes", "Deletes a note for good."); facts.Remotes != "" {
				f.wantStrangersApart(site, facts.Remotes)
			}
		})
	}
}

func restoreRelease(t *testing.T, dir string) (f *gatewayFleet, facts releaseFacts) {
	f = &gatewayFleet{T: t, dir: t.TempDir()}
	text, err := os.ReadFile(filepath.Join(dir, "facts.json"))
	f.must(err)
	f.must(json.Unmarshal(text, &facts))
	f.succeed("admin", "restore", dir)
	return f, facts
}

// wantReleasedCatalog returns the URL of the site that it starts.
func (f *gatewayFleet) wantReleasedCatalog(facts releaseFacts, flags ...string) string {
	for command, want := range map[string]string{
		"admin override list": "Listing marks notes as read.", "admin keys list": "Example Ltd", "admin users list": "admin@example.com",
		"policy recommend npm:notes": "delete_note",
	} {
		if got := f.succeed(strings.Fields(command)...); !strings.Contains(got, want) {
			f.Errorf("%s lacks %q:\n%s", command, want, got)
		}
	}
	_, site := f.serve(append([]string{"--secret-key", fleetKey}, flags...)...)
	servers := `"servers":2,`
	if facts.Remotes != "" {
		servers = `"servers":11,`
	}
	for path, want := range map[string]string{
		"/api/v1/stats": servers, "/api/v1/lookup?q=npm:notes": "Deletes a note for good.", "/api/v1/lookup?q=npm:notes&version=1.0.0": "list_notes",
		"/tools/notes/delete_note": "Destructive", "/search?q=notes": "/tools/notes",
	} {
		f.wantPage(site+path, want)
	}
	for cursor, want := range map[string]string{"": "delete_note", facts.FeedCursor: "cursor"} {
		if got := f.page(site+"/api/v1/changes?cursor="+cursor, facts.LicenceKey); facts.FeedCursor == "" || !strings.HasPrefix(got, "200 ") || !strings.Contains(got, want) {
			f.Errorf("the change feed from %q: %s", cursor, got)
		}
	}
	return site
}

func (f *gatewayFleet) wantReleasedState(facts releaseFacts) {
	if records := f.records(); len(records) != 2 || records[0].Tool != "pay" || records[0].Organization == records[1].Organization {
		f.Errorf("want a hosted call and a standalone one in the log, got %+v", records)
	}
	f.withState(func(state *statedb.Store) error {
		ctx, teams := f.Context(), state.Teams()
		grant, err := teams.GrantByToken(ctx, facts.GrantToken)
		f.must(err)
		server, err := teams.Server(ctx, grant.Server)
		f.must(err)
		policy, err := teams.Policy(ctx, server.ID, grant.Policy, 1)
		f.must(err)
		secrets, err := vault.New([]byte(fleetKey))
		f.must(err)
		access, err := (&hosted.Hub{Options: hosted.Options{Vault: secrets}}).Access(server)
		if access.URL != facts.Upstream || !strings.Contains(policy.Text, hundredADay) {
			f.Errorf("the grant leads to %q under %s", access.URL, policy.Text)
		}
		return err
	})
}
