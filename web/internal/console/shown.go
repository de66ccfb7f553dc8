package console

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/a-h/templ"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
	screens "github.com/toolward/toolward/templates/console"
)

const (
	shownPage = "/shown/:shown"
	// makingTime is how long an action gets to make its secret, and so how long a repeat of it waits.
	makingTime = 30 * time.Second
)

// A showing is the result of an action that makes a secret, kept for a short time so that a browser can load it again.
// It is sealed under a key that needs the session's cookie, of which the database has only a hash.
type showing struct {
	Route                string // its path
	Organization, Server string // as in the action's path
	Back                 string // the page that its form was on
	Result               []byte // in gob, as the JSON leaves out what only the screen needs; nil once it is put away
}

// actionOnce is action for a result that holds a secret. A browser is sent on to a page that shows it,
// and sending the same form again, as a double click does, leads to the same page and makes nothing new.
func actionOnce[In, Out any](path string, needs access, from string, do func(*request, In) (Out, error), screen func(screens.Frame, Out) templ.Component) route {
	rt := action(path, needs, from, func(r *request, in In) (out Out, err error) {
		if r.json {
			return do(r, in)
		}
		return out, r.once(showing{Route: path, Organization: r.Param("org"), Server: r.Param("server"), Back: r.fill(from)}, func(result *gob.Encoder) error {
			made, err := do(r, in)
			if err != nil {
				return err
			}
			return result.Encode(made)
		})
	})
	rt.show = func(f screens.Frame, result *gob.Decoder) (templ.Component, error) {
		var out Out
		err := result.Decode(&out)
		return screen(f, out), err
	}
	return rt
}

// once runs do, unless this session has sent this very form before, and leads to the page of its result.
func (r *request) once(s showing, do func(*gob.Encoder) error) error {
	form := r.Request().PostForm
	id := vault.Hash(fmt.Sprintf("%q", []string{r.cookie, cmp.Or(form.Get("once"), rand.Text()), r.Request().URL.Path, form.Encode()}))[:32]
	// A browser drops the first request of a double click, which must still finish for the sake of the second.
	browser := r.ctx
	ctx, cancel := context.WithTimeout(context.WithoutCancel(browser), makingTime)
	r.ctx = ctx
	defer func() { cancel(); r.ctx = browser }()

	mine, err := r.claim(id)
	if mine {
		var result bytes.Buffer
		if err := do(gob.NewEncoder(&result)); err != nil {
			_ = r.teams.ReleaseShowing(ctx, r.showingSecret(id)) // failing that, a repeat waits in vain and makes nothing
			return err
		}
		s.Result = result.Bytes()
		err = r.keepShowing(id, s)
	}
	r.next = pagePrefix + "/shown/" + id
	return err
}

// claim reports whether this request is the first with an id. If not, it waits until the first has its result.
func (r *request) claim(id string) (mine bool, err error) {
	for secret := r.showingSecret(id); ; time.Sleep(50 * time.Millisecond) {
		if err := r.teams.ClaimShowing(r.ctx, secret, r.user.ID, r.now().Add(team.ShowingLifetime)); !errors.Is(err, team.ErrTaken) {
			return err == nil, err
		}
		first, err := r.teams.Token(r.ctx, team.ForShowing, secret)
		if errors.Is(err, db.ErrNotFound) { // the first was refused just now, or has expired
			mine := r.teams.ClaimShowing(r.ctx, secret, r.user.ID, r.now().Add(team.ShowingLifetime)) == nil
			return mine, nil
		} else if err != nil || first.Data != "" {
			return false, err
		}
	}
}

func (r *request) showingSecret(id string) string { return "shown " + id + " to " + r.cookie }

func (r *request) sessionVault() (*vault.Vault, error) {
	return vault.New(fmt.Appendf(nil, "%x", r.Hub.Vault.Derive("shown to "+r.cookie)))
}

func (r *request) keepShowing(id string, s showing) error {
	v, err := r.sessionVault()
	if err != nil {
		return err
	}
	sealed, err := v.Seal(id, s)
	if err != nil {
		return err
	}
	return r.teams.SetShowing(r.ctx, r.showingSecret(id), sealed)
}

// showing returns the one that the path names. It is zero if that has expired, or is another session's.
func (r *request) showing() (s showing, err error) {
	kept, err := r.teams.Token(r.ctx, team.ForShowing, r.showingSecret(r.Param("shown")))
	if errors.Is(err, db.ErrNotFound) {
		return s, nil
	}
	v, vaultErr := r.sessionVault()
	if err = cmp.Or(err, vaultErr); err != nil {
		return s, err
	}
	return s, v.Open(r.Param("shown"), kept.Data, &s)
}

// showSecret shows an action's result, for as long as the user may still take that action.
func showSecret(r *request) error {
	s, err := r.showing()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(r.routes, func(rt route) bool { return rt.path == s.Route && rt.show != nil })
	if i < 0 || s.Result == nil {
		r.status = http.StatusGone
		return r.render(screens.SecretGone(r.frame(), cmp.Or(s.Back, pagePrefix)))
	}
	if err := r.authorizeAt(r.routes[i].needs, s.Organization, s.Server); err != nil {
		return err
	}
	f := r.frame()
	f.Shown = r.fill(shownPage)
	screen, err := r.routes[i].show(f, gob.NewDecoder(bytes.NewReader(s.Result)))
	if err != nil {
		return fmt.Errorf("read the result of %s: %w", s.Route, err)
	}
	return r.render(screen)
}

// putSecretAway forgets the result but not the claim, so that the form still makes nothing if it is sent again.
func putSecretAway(r *request, _ none) (none, error) {
	s, err := r.showing()
	if r.next = cmp.Or(s.Back, pagePrefix); err != nil || s.Result == nil {
		return none{}, err
	}
	s.Result = nil
	return none{}, r.keepShowing(r.Param("shown"), s)
}
