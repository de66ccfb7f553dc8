package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
)

// A revokedFleet is an installation that was backed up, after which one of each kind of access was ended.
type revokedFleet struct {
	*gatewayFleet
	backup  string
	users   map[string]team.User
	secrets map[string]string
}

func newRevokedFleet(t *testing.T) revokedFleet {
	f := revokedFleet{&gatewayFleet{T: t, dir: t.TempDir()}, filepath.Join(t.TempDir(), "backup"), map[string]team.User{}, map[string]string{}}
	ctx, grants, tokens := t.Context(), map[string]*team.Grant{}, map[string]*team.Token{}
	var key licence.Key
	f.withState(func(state *statedb.Store) (err error) {
		key, f.secrets["key"], err = state.Licences().Issue(ctx, licence.Plans()[0].Terms("Example Ltd"), time.Now())
		f.must(err)
		secrets, err := vault.New([]byte(strings.Repeat("ab", 32)))
		f.must(err)
		for _, name := range []string{"kept", "deleted"} {
			f.must(state.Licences().WithKey(secrets).AddWebhook(ctx, licence.Webhook{ID: name, Key: key.ID}))
		}
		return state.Teams().Change(ctx, &team.Event{Action: "setup"}, func(teams *teamdb.Store) error {
			for _, name := range []string{"kept", "removed", "demoted", "deleted", "returned", "password", "token"} {
				user := team.User{Name: name, Email: name + "@example.com", Password: "old"}
				f.must(teams.AddUser(ctx, &user))
				if name == "kept" {
					_, err = teams.AddOrganization(ctx, "acme", user.ID)
				} else {
					err = teams.AddMember(ctx, "acme", user.ID, team.Admin)
				}
				f.must(err)
				f.users[name], tokens[name] = user, &team.Token{Purpose: team.ForScripts, User: user.ID}
				f.secrets["token "+name], err = teams.IssueToken(ctx, tokens[name])
				f.must(err)
			}
			for _, name := range []string{"kept", "revoked", "rotated", "deleted"} {
				f.must(teams.AddServer(ctx, team.Server{ID: name, Organization: "acme", Name: name, Kind: team.Laptop}))
				f.must(teams.SetLogin(ctx, name, "sealed"))
				grants[name] = &team.Grant{Server: name, Name: name}
				f.secrets["grant "+name], err = teams.IssueGrant(ctx, grants[name])
				f.must(err)
			}
			return nil
		})
	})
	f.succeed("admin", "backup", f.backup)
	f.withState(func(state *statedb.Store) error {
		f.must(state.Licences().DeleteWebhook(ctx, key.ID, "deleted"))
		f.must(state.Licences().Revoke(ctx, key.ID, time.Now()))
		return state.Teams().Change(ctx, &team.Event{Action: "revoke"}, func(teams *teamdb.Store) error {
			grants["revoked"].Revoked = time.Now()
			_, err := teams.RotateGrant(ctx, grants["rotated"].ID)
			return errors.Join(err, teams.UpdateGrant(ctx, *grants["revoked"]), teams.DeleteServer(ctx, "deleted"), teams.SetLogin(ctx, "revoked", ""),
				teams.RemoveMember(ctx, "acme", f.users["removed"].ID), teams.SetRole(ctx, "acme", f.users["demoted"].ID, team.Viewer),
				teams.RemoveMember(ctx, "acme", f.users["returned"].ID), teams.AddMember(ctx, "acme", f.users["returned"].ID, team.Admin),
				teams.DeleteUser(ctx, f.users["deleted"].ID), teams.SetPassword(ctx, f.users["password"].ID, "new"), teams.DeleteToken(ctx, tokens["token"].ID))
		})
	})
	return f
}

// working names the access of the backup's time that works now.
func (f revokedFleet) working() string {
	var names []string
	add := func(name string, works bool, err error) {
		if err == nil && works {
			names = append(names, name)
		} else if !errors.Is(err, db.ErrNotFound) {
			f.must(err)
		}
	}
	f.withState(func(state *statedb.Store) error {
		ctx, teams := f.Context(), state.Teams()
		key, err := state.Licences().KeyBySecret(ctx, f.secrets["key"])
		add("key", key.Revoked.IsZero(), err)
		for _, name := range []string{"kept", "revoked", "rotated", "deleted"} {
			grant, err := teams.GrantByToken(ctx, f.secrets["grant "+name])
			add("grant:"+name, grant.Active(time.Now()), err)
		}
		for _, name := range []string{"kept", "returned", "password", "token"} {
			token, err := teams.Token(ctx, team.ForScripts, f.secrets["token "+name])
			add("token:"+name, len(token.Barred) == 0, err)
		}
		for _, name := range []string{"kept", "removed", "demoted"} {
			memberships, err := teams.Memberships(ctx, f.users[name].ID)
			add("admin:"+name, len(memberships) > 0 && memberships[0].Role == team.Admin, err)
		}
		for _, name := range []string{"kept", "deleted", "password"} {
			user, err := teams.User(ctx, f.users[name].ID)
			add("password:"+name, user.Password == "old", err)
		}
		for _, name := range []string{"kept", "revoked", "deleted"} {
			login, err := teams.Login(ctx, name)
			add("login:"+name, login != "", err)
		}
		webhooks, err := state.Licences().Webhooks(ctx, key.ID)
		f.must(err)
		for _, w := range webhooks {
			add("webhook:"+w.ID, true, nil)
		}
		return nil
	})
	return strings.Join(names, " ")
}

func TestRestoreKeepsWhatWasRevokedSince(t *testing.T) {
	const (
		kept = "grant:kept token:kept admin:kept password:kept login:kept webhook:kept"
		all  = "key grant:kept grant:revoked grant:rotated grant:deleted token:kept token:returned token:password token:token " +
			"admin:kept admin:removed admin:demoted password:kept password:deleted password:password login:kept login:revoked login:deleted webhook:deleted webhook:kept"
	)
	for _, c := range []struct {
		name, flag, says, works string
		spoil                   func(f revokedFleet, state string)
	}{
		{name: "by default", says: "stays revoked", works: kept},
		{name: "twice", says: "stays revoked", works: kept, spoil: func(f revokedFleet, _ string) { f.succeed("admin", "restore", f.backup, "--replace") }},
		{name: "on request", flag: "--undo-revocations", says: "work again", works: all},
		{name: "no state", says: "there is no state", works: all, spoil: func(f revokedFleet, state string) { f.must(os.Remove(state)) }},
		{name: "damaged state", says: "not a database", works: all, spoil: func(f revokedFleet, state string) {
			f.must(os.WriteFile(state, []byte(strings.Repeat("damaged ", 1000)), 0o600))
		}},
		{name: "a new installation", says: "another installation", works: all, spoil: func(f revokedFleet, state string) {
			f.must(os.Remove(state))
			f.succeed("admin", "users", "add", "someone@example.com")
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newRevokedFleet(t)
			location := filepath.Join(f.dir, "catalog.db")
			if c.spoil != nil {
				c.spoil(f, db.Beside(location, "-state"))
			}
			var said strings.Builder
			root, _ := newRootCommand()
			root.SetOut(&said)
			root.SetErr(&said)
			root.SetArgs(append([]string{"admin", "restore", f.backup, "--replace", "--db", location}, strings.Fields(c.flag)...))
			f.must(root.ExecuteContext(t.Context()))
			if got := f.working(); got != c.works || !strings.Contains(said.String(), c.says) {
				t.Errorf("these work: %s\nwant: %s\nand %q in: %s", got, c.works, c.says, &said)
			}
		})
	}
}
