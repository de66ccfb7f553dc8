package main

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
)

func TestRestoreRevivesNoConnectionAndNoSpentToken(t *testing.T) {
	f, ctx, backup := &gatewayFleet{T: t, dir: t.TempDir()}, t.Context(), filepath.Join(t.TempDir(), "backup")
	var ended, renewed team.Connection
	var revoked, spent, latest teamdb.ClientTokens
	f.withState(func(state *statedb.Store) error {
		teams, user := state.Teams(), team.User{Email: "ann@example.com"}
		f.must(teams.AddUser(ctx, &user))
		_, err := teams.AddOrganization(ctx, "acme", user.ID)
		f.must(err)
		for c, tokens := range map[*team.Connection]*teamdb.ClientTokens{&ended: &revoked, &renewed: &spent} {
			c.User, c.Organization = user.ID, "acme"
			_, err = teams.ConnectClient(ctx, c)
			f.must(err)
			*tokens, err = teams.RenewConnection(ctx, *c, "")
			f.must(err)
		}
		return nil
	})
	f.succeed("admin", "backup", backup)
	f.withState(func(state *statedb.Store) (err error) {
		latest, err = state.Teams().RenewConnection(ctx, renewed, spent.Refresh)
		return errors.Join(err, state.Teams().EndConnection(ctx, ended.ID))
	})
	f.succeed("admin", "restore", backup, "--replace")
	f.withState(func(state *statedb.Store) error {
		if _, _, err := state.Teams().ConnectionByAccessToken(ctx, revoked.Access); !errors.Is(err, db.ErrNotFound) {
			t.Errorf("a revoked token gave %v", err)
		}
		if _, err := state.Teams().RenewConnection(ctx, renewed, spent.Refresh); !errors.Is(err, teamdb.ErrSpent) {
			t.Errorf("a spent token gave %v", err)
		}
		_, err := state.Teams().RenewConnection(ctx, renewed, latest.Refresh)
		return err
	})

	f.withState(func(state *statedb.Store) error { // as a state is before its upgrade
		_, err := state.DB().Exec(ctx, "DROP TABLE client_connections")
		return err
	})
	if said := f.succeed("admin", "restore", backup, "--replace"); !strings.Contains(said, "stays revoked") {
		t.Errorf("restoring over a state without connections said: %s", said)
	}
}
