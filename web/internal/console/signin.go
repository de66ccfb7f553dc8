package console

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
	screens "github.com/toolward/toolward/templates/console"
	"github.com/toolward/toolward/web/internal/ratelimit"
)

const attemptWindow = 15 * time.Minute

func signInOptions(r *request) (screens.SignInOptions, error) {
	ready, err := r.teams.HasOperator(r.ctx)
	return screens.SignInOptions{Ready: ready, OpenSignUp: r.OpenSignUp && ready, OpenID: r.OpenID.Issuer != "", Next: r.FormValue("next"), Token: r.FormValue("token")}, err
}

func signIn(r *request, in struct {
	Email    string `json:"email"`
	Password string `json:"password"`
	Next     string `json:"next"`
},
) (session, error) {
	user, ok, err := r.tryPassword(strings.ToLower(strings.TrimSpace(in.Email)), in.Password)
	if err != nil {
		return session{}, err
	} else if !ok {
		return session{}, echo.NewHTTPError(http.StatusUnauthorized, "The address or the password is wrong.")
	}
	return r.startSession(user, in.Next)
}

// tryPassword counts an attempt before it looks, so that many at once gain nothing. The tightest
// limit is on one account from one place, so that a stranger cannot easily lock its owner out.
func (r *request) tryPassword(email, password string) (user team.User, ok bool, err error) {
	place := ratelimit.Address(r.Context)
	limits := []struct {
		key  string
		most int
	}{{place + " " + email, 10}, {place, 100}, {" " + email, 100}}
	for _, limit := range limits {
		n, left, err := r.teams.CountAttempt(r.ctx, limit.key, attemptWindow)
		if err != nil {
			return user, false, err
		} else if n > limit.most {
			r.Response().Header().Set("Retry-After", strconv.Itoa(int(left.Seconds())+1))
			return user, false, echo.NewHTTPError(http.StatusTooManyRequests,
				fmt.Sprintf("There have been too many wrong passwords. Try again in %s.", plain.Count(int(left.Minutes())+1, "minute")))
		}
	}
	if user, err = r.teams.UserByEmail(r.ctx, email); err != nil && !errors.Is(err, db.ErrNotFound) {
		return user, false, err
	}
	if !user.HasPassword(password) {
		return user, false, nil
	}
	for _, limit := range limits {
		err = errors.Join(err, r.teams.UncountAttempt(r.ctx, limit.key))
	}
	return user, true, err
}

func signOut(r *request, _ none) (none, error) {
	if !r.json {
		r.setCookie(rand.Text())
	}
	return none{}, r.teams.DeleteToken(r.ctx, r.token.ID)
}

// linkError words the failure to find a one-time link.
func linkError(err error) error {
	if errors.Is(err, db.ErrNotFound) {
		return echo.NewHTTPError(http.StatusNotFound, "This link has been used, has expired or was withdrawn. Ask for a new one.")
	}
	return err
}

func resetForm(r *request) (screens.SignInOptions, error) {
	_, err := r.teams.Token(r.ctx, team.ForReset, r.FormValue("token"))
	return screens.SignInOptions{Token: r.FormValue("token")}, linkError(err)
}

func resetPassword(r *request, in struct {
	Token    string `json:"token"`
	Password string `json:"password"`
},
) (session, error) {
	hash, err := team.HashPassword(in.Password)
	if err != nil {
		return session{}, err
	}
	var user team.User
	event := &team.Event{Action: "account.password", Summary: "Set a password with a one-time link."}
	err = r.record(event, func(t *teamdb.Store) error {
		link, err := t.SpendToken(r.ctx, team.ForReset, in.Token)
		if err != nil {
			return linkError(err)
		}
		if user, err = t.User(r.ctx, link.User); err != nil {
			return err
		}
		event.Actor = user.Email
		return t.SetPassword(r.ctx, user.ID, hash)
	})
	if err != nil {
		return session{}, err
	}
	return r.startSession(user, "")
}
