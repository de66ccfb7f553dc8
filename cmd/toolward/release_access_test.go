package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"time"

	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
)

// issueTokens returns the token of a revoked grant on the same server as a live one, and a personal token.
func (f *gatewayFleet) issueTokens(live string) (revoked, personal string) {
	f.withState(func(state *statedb.Store) error {
		ctx, teams := f.Context(), state.Teams()
		grant, err := teams.GrantByToken(ctx, live)
		f.must(err)
		server, err := teams.Server(ctx, grant.Server)
		f.must(err)
		user, err := teams.UserByEmail(ctx, "admin@example.com")
		f.must(err)
		event := &team.Event{Organization: server.Organization, Actor: commandLine, Action: "grant.revoke", Summary: "Revoked retired."}
		return teams.Change(ctx, event, func(t *teamdb.Store) error {
			retired := team.Grant{Server: server.ID, Name: "retired", Policy: "default"}
			revoked, err = t.IssueGrant(ctx, &retired)
			f.must(err)
			retired.Revoked = time.Now()
			f.must(t.UpdateGrant(ctx, retired))
			personal, err = t.IssueToken(ctx, &team.Token{Purpose: team.ForScripts, User: user.ID, Name: "nightly"})
			return err
		})
	})
	return revoked, personal
}

func (f *gatewayFleet) addWebhook(site, key string) (secret string) {
	req, err := http.NewRequestWithContext(f.Context(), http.MethodPost, site+"/api/v1/webhooks", strings.NewReader(`{"url":"`+f.upstream+`/hook"}`))
	f.must(err)
	req.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + key}}
	resp, err := http.DefaultClient.Do(req)
	f.must(err)
	defer resp.Body.Close()
	var created struct{ Secret string }
	if f.must(json.NewDecoder(resp.Body).Decode(&created)); created.Secret == "" {
		f.Fatalf("adding a webhook gave %s", resp.Status)
	}
	return created.Secret
}

// redirectWebhook points the stored webhook at a new receiver, which tells whether its first message was signed with the secret.
func (f *gatewayFleet) redirectWebhook(secret string) (url string, signed <-chan bool) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	f.must(err)
	verdict := make(chan bool, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"), body)
		select {
		case verdict <- r.Header.Get("Webhook-Signature") == "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)):
		default:
		}
	}))
	f.Cleanup(receiver.Close)
	state, err := sql.Open("sqlite3", filepath.Join(f.dir, "catalog-state.db"))
	f.must(err)
	defer state.Close()
	_, err = state.ExecContext(f.Context(), `UPDATE licence_webhooks SET url = ?`, receiver.URL)
	f.must(err)
	return receiver.URL, verdict
}

func (f *gatewayFleet) wantReleasedAccess(site string, facts releaseFacts, signed <-chan bool) {
	if got := f.page(site+"/api/console/account", facts.PersonalToken); !strings.HasPrefix(got, "200 ") || !strings.Contains(got, "nightly") {
		f.Errorf("the personal token gives %s", got)
	}
	f.withState(func(state *statedb.Store) error {
		grant, err := state.Teams().GrantByToken(f.Context(), facts.RevokedToken)
		if grant.Name != "retired" || grant.Status(time.Now()) != "revoked" {
			f.Errorf("the revoked grant is now %+v", grant)
		}
		return err
	})
	f.succeed("admin", "override", "clear", "npm:notes", "list_notes")
	select {
	case ok := <-signed:
		if !ok {
			f.Error("the webhook's message is not signed with its secret")
		}
	case <-time.After(2 * time.Minute):
		f.Error("the webhook got no message")
	}
}
