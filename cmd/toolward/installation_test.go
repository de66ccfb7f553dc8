package main

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/vault"
)

// wantSaid runs a command that must end as told, and print each of the parts.
func (f *gatewayFleet) wantSaid(succeeds bool, command string, parts ...string) {
	f.Helper()
	output, err := f.command(strings.Fields(command)...).CombinedOutput()
	for _, part := range parts {
		if (err == nil) != succeeds || !strings.Contains(string(output), part) {
			f.Errorf("%s: got %v, and want %q in:\n%s", command, err, part, output)
		}
	}
}

func TestOnlyTheInstallationsKeyIsAccepted(t *testing.T) {
	f := newGatewayFleet(t, hundredADay)
	f.host()
	const serve = "serve --listen 127.0.0.1:0"
	file, other := filepath.Join(f.dir, "catalog-secret.key"), " --secret-key "+strings.Repeat("ab", 32)
	f.wantSaid(false, serve+other, "is not the database's", "admin adopt-key")
	f.serve()
	f.wantSaid(false, serve+other, "is not the database's")
	f.wantSaid(false, "admin servers add"+other+" example files -- toolward", "is not the database's")

	f.must(os.Remove(file))
	f.wantSaid(false, serve, "there is no key in", "TOOLWARD_SECRET_KEY")
	if _, err := os.Stat(file); err == nil {
		t.Error("a key was made for a database that has one")
	}
	f.wantSaid(true, "admin adopt-key", "made a secret key", "Enter again the server bank of example.")
	f.serve()
	f.wantSaid(false, serve+" --secret-key "+fleetKey, "is not the database's")
	if lost := f.succeed("admin", "adopt-key", "--secret-key", fleetKey); lost != "" {
		t.Errorf("with the old key back: %s", lost)
	}
}

func TestReplicaWithAnotherKeyIsRefusedBeforeAnySecretIsStored(t *testing.T) {
	f := newGatewayFleet(t, hundredADay)
	f.serve()
	f.wantSaid(false, "serve --listen 127.0.0.1:0 --secret-key "+fleetKey, "is not the database's")
}

func TestAnotherKeyIsNotStoredAsAServersProblem(t *testing.T) {
	f := newGatewayFleet(t, hundredADay)
	f.host()
	other, err := vault.New([]byte(strings.Repeat("ab", 32)))
	f.must(err)
	f.withState(func(state *statedb.Store) error {
		ctx, hub := f.Context(), hosted.New(hosted.Options{State: state, Vault: other, Log: slog.Default()})
		defer hub.Shutdown(ctx)
		server, err := state.Teams().ServerByName(ctx, "example", "bank")
		f.must(err)
		f.must(hub.List(ctx, server))
		server, err = state.Teams().Server(ctx, server.ID)
		if shown := hub.Problem(ctx, server); server.Problem != "" || !strings.Contains(shown, "cannot be decrypted") {
			t.Errorf("%q is stored, and %q is shown here", server.Problem, shown)
		}
		return err
	})
}

func TestCopyRefusesAnInstallationInUse(t *testing.T) {
	f := newGatewayFleet(t, hundredADay)
	f.serve()
	f.wantSaid(false, "admin copy postgres://127.0.0.1:1/toolward", "is in use")
}

func TestApprovalsPointsToThoseOfOrganizations(t *testing.T) {
	f := newGatewayFleet(t, hundredADay)
	f.withState(func(state *statedb.Store) error {
		_, err := state.Request(f.Context(), audit.Approval{ID: "a", Organization: "example", Requested: time.Now(), Expires: time.Now().Add(time.Hour)})
		return err
	})
	f.wantSaid(true, "approvals", "No calls are waiting for approval at standalone gateways", "have 1 call waiting", "/console/orgs/")
	f.wantSaid(true, "approvals --help", "standalone gateways", "/console/orgs/")
}
