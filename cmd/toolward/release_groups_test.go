package main

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/vault"
)

func TestAReleasedGrantKeepsItsPolicyWhateverGroupsSay(t *testing.T) {
	t.Parallel()
	bank := newGatewayFleet(t, hundredADay)
	dir, err := filepath.Abs(filepath.Join(releases, "5904840"))
	bank.must(err)
	f, facts := restoreRelease(t, dir)
	var server team.Server
	f.withState(func(state *statedb.Store) error {
		ctx, teams := t.Context(), state.Teams()
		grant, err := teams.GrantByToken(ctx, facts.GrantToken)
		f.must(err)
		server, err = teams.Server(ctx, grant.Server)
		f.must(err)
		secrets, err := vault.New([]byte(fleetKey))
		f.must(err)
		f.must(hosted.Access{URL: bank.upstream}.Seal(secrets, &server))
		return errors.Join(teams.UpdateServer(ctx, server), teams.Assign(ctx, server.Organization, team.Assignment{Group: team.Everyone, ServerID: server.ID}))
	})
	_, site := f.serve("--secret-key", fleetKey, "--upstream-allow", bank.upstream)
	endpoint := site + hosted.Prefix + server.ID
	if got := f.pay(endpoint, facts.RevokedToken); !strings.HasPrefix(got, "401") {
		t.Errorf("with the revoked grant: %s", got)
	}
	// The release's own call counts too, on the day that it was saved.
	if f.payConcurrentlyAs(facts.GrantToken, endpoint); bank.ran.Load() != 100 && bank.ran.Load() != 99 {
		t.Errorf("%d calls ran under a limit of 100", bank.ran.Load())
	}
}
