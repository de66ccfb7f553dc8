package statedb

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/testenv/dbtest"
	"github.com/toolward/toolward/internal/vault"
)

// upgraded runs statements on the first release's tables, and opens the result.
func upgraded(t *testing.T, statements ...string) (s *Store, location string) {
	released, files := schema, fstest.MapFS{}
	ok(t, fs.WalkDir(migrations, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path.Base(name) < "00031" {
			files[name] = new(fstest.MapFile)
			files[name].Data, err = fs.ReadFile(migrations, name)
		}
		return err
	}))
	released.Migrations, location = files, dbtest.Location(t)
	old, err := db.Open(t.Context(), location, released)
	ok(t, err)
	for _, statement := range statements {
		_, err := old.Exec(t.Context(), statement)
		ok(t, err)
	}
	ok(t, old.Close())
	s, err = Open(t.Context(), location)
	ok(t, err)
	t.Cleanup(func() { s.Close() })
	return s, location
}

func TestUpgradeEndsTokensThatOutlivedAPasswordOrARemoval(t *testing.T) {
	statements := []string{
		"INSERT INTO users VALUES ('u', 'u@example.com', 'U', FALSE, '', '', 1)",
		`INSERT INTO team_events VALUES (1, 20, '', 'u@example.com', 'account.password', 'Changed their password.'),
			(2, 40, 'acme', 'boss@example.com', 'member.remove', 'Removed u@example.com, and revoked their grants.'),
			(3, 60, 'other', 'boss@example.com', 'member.remove', 'Removed v@example.com, and revoked their grants.')`,
	}
	for secret, created := range map[string]int{"ended": 10, "barred": 30, "whole": 50} {
		statements = append(statements, fmt.Sprintf("INSERT INTO tokens VALUES ('%s', '%s', 'twp', 'u', '', '', '', '', %d, 0, 0)", vault.Hash(secret), secret, created))
	}
	s, _ := upgraded(t, statements...)
	if _, err := s.Teams().Token(t.Context(), team.ForScripts, "ended"); !errors.Is(err, db.ErrNotFound) {
		t.Errorf("a token from before the new password: %v", err)
	}
	for secret, want := range map[string][]string{"barred": {"acme"}, "whole": nil} {
		token, err := s.Teams().Token(t.Context(), team.ForScripts, secret)
		if ok(t, err); !slices.Equal(token.Barred, want) {
			t.Errorf("%s is barred from %q, want %q", secret, token.Barred, want)
		}
	}
}

func TestUpgradeEncryptsWebhookSecretsAndLeavesNoCopy(t *testing.T) {
	ctx, secrets := t.Context(), map[string]string{}
	statements := []string{"INSERT INTO licence_keys VALUES ('k', 'hash', 'Example Ltd', 'team', 1, 1, 1, 0, 0)"}
	for range 60 { // enough for pages to split, which leaves copies in free space
		w := licence.NewWebhook("k", "", "low", "", db.Millis(1).Time())
		secrets[w.ID] = w.Secret
		statements = append(statements, fmt.Sprintf(`INSERT INTO licence_webhooks (id, key_id, url, secret, min_severity, created_at, feed_cursor)
			VALUES ('%s', 'k', 'https://example.com', '%s', 'low', 1, '')`, w.ID, w.Secret))
	}
	s, location := upgraded(t, append(statements, "UPDATE licence_webhooks SET last_error = 'the receiver answered 500'")...)
	key, err := vault.New(bytes.Repeat([]byte("ab"), 32))
	ok(t, err)
	store := s.Licences().WithKey(key)
	ok(t, store.SealSecrets(ctx))
	ok(t, store.SealSecrets(ctx)) // as after a crash before the scrub
	ok(t, s.Scrub(ctx))
	ok(t, store.AddWebhook(ctx, func() licence.Webhook {
		other, _, err := store.Issue(ctx, licence.Plans()[0].Terms("Other Ltd"), s.Now())
		ok(t, err)
		return licence.NewWebhook(other.ID, "https://example.com", "low", "", s.Now())
	}()))

	hooks, err := store.Webhooks(ctx, "k")
	if ok(t, err); len(hooks) != len(secrets) || slices.ContainsFunc(hooks, func(w licence.Webhook) bool { return w.Secret != secrets[w.ID] }) {
		t.Error("the secrets have changed")
	}
	lost, err := s.Licences().UnsignableWebhooks(ctx)
	if ok(t, err); len(lost) != len(secrets)+1 {
		t.Errorf("without the key, %d of %d secrets cannot be read", len(lost), len(secrets)+1)
	}
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(location), "*")) // none for a database server
	for _, file := range files {
		content, err := os.ReadFile(file)
		if ok(t, err); bytes.Contains(content, []byte(licence.SecretPrefix)) {
			t.Errorf("%s holds a secret in the clear", file)
		}
	}
}

func TestUpgradeKeepsNoticesAboutTools(t *testing.T) {
	s, _ := upgraded(t, "INSERT INTO organizations VALUES ('acme', 'Acme', '')",
		"INSERT INTO team_servers (id, organization, name, kind, address, catalog_slug, record_values, access, created) VALUES ('s', 'acme', 'notes', 'laptop', '', '', FALSE, '', 1)",
		`INSERT INTO team_tools VALUES ('s', '[{"name":"a","description":"New."}]', '[{"name":"a","description":"Old."}]')`)
	tools, err := s.Teams().Tools(t.Context(), "s")
	ok(t, err)
	accepted, err := s.Teams().AcceptedTools(t.Context(), "s")
	if ok(t, err); len(tools.Unreviewed()) != 1 || len(accepted) != 1 || accepted[0].Description != "Old." {
		t.Errorf("got %+v, with %+v accepted", tools, accepted)
	}
}

func TestUpgradeRemembersWhoWasRemoved(t *testing.T) {
	s, _ := upgraded(t, "INSERT INTO organizations VALUES ('acme', 'Acme', '')",
		"INSERT INTO users VALUES ('gone', 'gone@example.com', '', FALSE, '', '', 1), ('back', 'back@example.com', '', FALSE, '', '', 1)",
		"INSERT INTO members VALUES ('acme', 'back', 'viewer')",
		`INSERT INTO team_events VALUES (1, 1, 'acme', '', 'member.remove', 'Removed gone@example.com, and revoked their grants.'),
			(2, 2, 'acme', '', 'member.remove', 'Removed back@example.com, and revoked their grants.')`)
	for email, want := range map[string]bool{"gone@example.com": true, "back@example.com": false} {
		removed, err := s.Teams().WasRemoved(t.Context(), "acme", team.User{Email: email})
		if ok(t, err); removed != want {
			t.Errorf("%s counts as removed: %v", email, removed)
		}
	}
}
