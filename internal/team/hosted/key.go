package hosted

import (
	"context"
	"errors"
	"slices"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
)

// An installation has one secret key. The first process to use one stores a value sealed under it, which the others must open.
const keyCheckPlace = "key check"

func accessPlace(server string) string { return "access to " + server }

func webhookPlace(organization string) string { return "webhook of " + organization }

// A secret is a sealed value that members have entered.
type secret struct{ name, place, sealed string }

func (s secret) opens(v *vault.Vault) bool { return v.Open(s.place, s.sealed, new(any)) == nil }

func storedSecrets(ctx context.Context, teams *teamdb.Store) (secrets []secret, err error) {
	servers, err := teams.SealedServers(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range servers {
		secrets = append(secrets, secret{"the server " + s.Name + " of " + s.Organization, accessPlace(s.ID), s.Access})
	}
	accounts, err := teams.AllAccounts(ctx)
	if err != nil {
		return nil, err
	}
	for _, a := range accounts {
		user, userErr := teams.User(ctx, a.User)
		s, err := teams.Server(ctx, a.Server)
		if err = errors.Join(userErr, err); err != nil {
			return nil, err
		}
		secrets = append(secrets, secret{"the account of " + user.Email + " at " + s.Name + " of " + s.Organization, accountPlace(a), a.Secret})
	}
	organizations, err := teams.SealedWebhooks(ctx)
	for _, o := range organizations {
		secrets = append(secrets, secret{"the webhook of " + o.ID, webhookPlace(o.ID), o.Webhook})
	}
	return secrets, err
}

// HasKey reports whether the installation has a secret key already.
func HasKey(ctx context.Context, teams *teamdb.Store) (bool, error) {
	if _, err := teams.KeyCheck(ctx); !errors.Is(err, db.ErrNotFound) {
		return err == nil, err
	}
	secrets, err := storedSecrets(ctx, teams)
	return len(secrets) > 0, err
}

// CheckKey fails with [vault.ErrWrongKey] if the installation has another key. If it has none, this becomes its key.
func CheckKey(ctx context.Context, teams *teamdb.Store, v *vault.Vault) error {
	check, err := teams.KeyCheck(ctx)
	if errors.Is(err, db.ErrNotFound) {
		check, err = offerKey(ctx, teams, v)
	}
	if err != nil {
		return err
	}
	return v.Open(keyCheckPlace, check, new(any))
}

// offerKey is for a database with no key check, where any secrets show which key is in use.
func offerKey(ctx context.Context, teams *teamdb.Store, v *vault.Vault) (check string, err error) {
	secrets, err := storedSecrets(ctx, teams)
	if err != nil {
		return "", err
	} else if len(secrets) > 0 && !slices.ContainsFunc(secrets, func(s secret) bool { return s.opens(v) }) {
		return "", vault.ErrWrongKey
	}
	if check, err = v.Seal(keyCheckPlace, true); err != nil {
		return "", err
	}
	return teams.OfferKeyCheck(ctx, check)
}

// AdoptKey makes a key the installation's, and names the secrets that it does not open. Those are left as they are.
func AdoptKey(ctx context.Context, teams *teamdb.Store, v *vault.Vault, actor string) (unreadable []string, err error) {
	check, err := v.Seal(keyCheckPlace, true)
	if err != nil {
		return nil, err
	}
	event := &team.Event{Actor: actor, Action: "key.adopt", Summary: "Changed the installation's secret key."}
	err = teams.Change(ctx, event, func(t *teamdb.Store) error {
		secrets, err := storedSecrets(ctx, t)
		if err != nil {
			return err
		}
		for _, s := range secrets {
			if !s.opens(v) {
				unreadable = append(unreadable, s.name)
			}
		}
		return t.ReplaceKeyCheck(ctx, check)
	})
	return unreadable, err
}
