package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/testenv/wait"
	"github.com/toolward/toolward/internal/vault"
)

// connectKey makes a member who holds a grant for a server, and whose key there is their name.
func (f *gatewayFleet) connectKey(id, name string) (account team.Account, token string) {
	secrets, err := vault.New([]byte(fleetKey))
	f.must(err)
	f.withState(func(state *statedb.Store) error {
		ctx, hub, user := f.Context(), &hosted.Hub{Options: hosted.Options{Vault: secrets}}, team.User{Email: name + "@example.com"}
		return state.Teams().Change(ctx, new(team.Event), func(t *teamdb.Store) error {
			f.must(errors.Join(t.AddUser(ctx, &user), t.AddMember(ctx, "example", user.ID, team.Viewer),
				t.AddVersion(ctx, id, &team.Version{Policy: name, Number: 1, Text: `{"version":"1","default":"allow"}`})))
			s, serverErr := t.Server(ctx, id)
			access, accessErr := hub.Access(s)
			token, err = t.IssueGrant(ctx, &team.Grant{Server: id, Name: name, Policy: name, Holder: user.Email})
			f.must(errors.Join(serverErr, accessErr, err))
			account, err = hub.KeyAccount(s, access, user.ID, map[string]string{"TOKEN": name})
			return errors.Join(err, t.SetAccount(ctx, account))
		})
	})
	return account, token
}

func TestEachPersonHasTheirOwnProcessAndHomeUntilTheyAreRemoved(t *testing.T) {
	f := newLocalFleet(t)
	id := f.succeed("admin", "servers", "add", "example", "local", "--server-env", "TOKEN=shared", "--", "./server.sh", "./docs")
	f.wantSaid(false, "admin servers sandbox example local --personal-env PATH", "--personal-env takes")
	f.wantSaid(true, "admin servers sandbox example local --personal-env TOKEN", "a home for each person")
	ann, annToken := f.connectKey(id, "ann")
	bob, bobToken := f.connectKey(id, "bob")
	f.wantAnswerTo(annToken, id, "calls=x token=ann ")
	f.wantAnswerTo(bobToken, id, "calls=x token=bob ")
	f.wantAnswerTo(annToken, id, "calls=xx token=ann ")
	f.wantLocalAnswer(id, "held by nobody")

	backup := filepath.Join(t.TempDir(), "backup")
	f.succeed("admin", "backup", backup)
	f.withState(func(state *statedb.Store) error {
		return state.Teams().Change(t.Context(), new(team.Event), func(teams *teamdb.Store) error { return teams.RemoveMember(t.Context(), "example", ann.User) })
	})
	f.succeed("admin", "restore", backup, "--replace")
	f.withState(func(state *statedb.Store) error {
		if _, err := state.Teams().AccountByID(t.Context(), ann.ID); !errors.Is(err, db.ErrNotFound) {
			t.Errorf("a restore brought the account back: %v", err)
		}
		return nil
	})
	f.wantAnswerTo(bobToken, id, "calls=xx token=bob ")
	f.serve()
	wait.Until(t, "only Bob has a home", func() bool {
		homes, _ := os.ReadDir(filepath.Join(f.dir, "catalog-servers", "accounts"))
		return len(homes) == 1 && homes[0].Name() == bob.ID
	})
}
