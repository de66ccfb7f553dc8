package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/vault"
)

func (f *gatewayFleet) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// succeed runs a command that must succeed, and returns its standard output.
func (f *gatewayFleet) succeed(args ...string) string {
	f.Helper()
	var stderr strings.Builder
	cmd := f.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		f.Fatalf("toolward %q: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// serve starts a replica of the site and returns its URL.
func (f *gatewayFleet) serve(flags ...string) (*os.Process, string) {
	process, out := f.spawn(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	for printed := ""; ; {
		line, err := out.ReadString('\n')
		if url, ok := strings.CutPrefix(strings.TrimSpace(line), "Serving the catalog at "); ok {
			go io.Copy(io.Discard, out) //nolint:errcheck // ends with the process
			return process, url
		}
		if printed += line; err != nil {
			f.Fatalf("serve printed %q", printed)
		}
	}
}

// page returns the status and the body at a URL.
func (f *gatewayFleet) page(url, token string) string {
	req, err := http.NewRequestWithContext(f.Context(), http.MethodGet, url, nil)
	if f.must(err); token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(body))
}

func (f *gatewayFleet) wantPage(url, want string) {
	f.Helper()
	if got := f.page(url, ""); !strings.HasPrefix(got, "200 ") || !strings.Contains(got, want) {
		f.Errorf("%s lacks %q:\n%s", url, want, got)
	}
}

func (f *gatewayFleet) withState(use func(*statedb.Store) error) {
	f.Helper()
	state, err := statedb.Open(f.Context(), filepath.Join(f.dir, "catalog.db"))
	f.must(err)
	defer state.Close()
	f.must(use(state))
}

// records returns the allowed calls in the audit log, of whatever organization.
func (f *gatewayFleet) records() (records []audit.Record) {
	f.withState(func(state *statedb.Store) (err error) {
		records, err = state.Records(f.Context(), ledgerdb.Filter{AllOrganizations: true, Decision: audit.Allowed})
		return err
	})
	return records
}

// fleetKey is the secret key of hosted fleets, and of the released databases.
const fleetKey = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"

// host registers the fleet's server and policy with an organization, and returns its path on the site and a grant's token.
func (f *gatewayFleet) host() (path, token string) {
	f.must(os.WriteFile(filepath.Join(f.dir, "catalog-secret.key"), []byte(fleetKey), 0o600))
	secrets, err := vault.New([]byte(fleetKey))
	f.must(err)
	policy, err := os.ReadFile(filepath.Join(f.dir, "policy.json"))
	f.must(err)
	ctx, server, user := f.Context(), team.Server{ID: team.NewID(), Name: "bank"}, team.User{Email: "admin@example.com", Name: "Admin", Operator: true}
	f.must(hosted.Access{URL: f.upstream}.Seal(secrets, &server))
	f.withState(func(state *statedb.Store) error {
		event := &team.Event{Actor: commandLine, Action: "server.create", Summary: "Registered bank."}
		return state.Teams().Change(ctx, event, func(t *teamdb.Store) error {
			f.must(t.AddUser(ctx, &user))
			organization, err := t.AddOrganization(ctx, "example", user.ID)
			f.must(err)
			server.Organization, event.Organization = organization.ID, organization.ID
			f.must(t.AddServer(ctx, server))
			f.must(t.AddVersion(ctx, server.ID, &team.Version{Policy: "default", Number: 1, Text: string(policy), Author: user.Email}))
			token, err = t.IssueGrant(ctx, &team.Grant{Server: server.ID, Name: "agent", Policy: "default"})
			return err
		})
	})
	return hosted.Prefix + server.ID, token
}
