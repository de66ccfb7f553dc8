package console

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/ops/service"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
	"github.com/toolward/toolward/web/internal/ratelimit"
)

const (
	cookieName = "toolward_session"
	// backgroundHeader marks a request that a page makes by itself, which does not keep a session alive.
	backgroundHeader = "X-Toolward-Background"

	maxBody          = 8 << 20
	maxAnonymousBody = 64 << 10
)

// admit finds out who is asking, and refuses them unless the route is theirs to use.
// It may answer itself, by sending a browser to sign in.
func (r *request) admit(rt route) error {
	if err := r.identify(); err != nil {
		return err
	}
	changes, size := rt.method != http.MethodGet, int64(maxBody)
	var err error
	switch {
	case r.user.ID == "" && rt.needs != anyone:
		return r.demandSignIn()
	case rt.needs != anyone:
		err = r.limitRate(r.user.ID, signedInRate)
	case changes || strings.HasPrefix(rt.path, "/sso"):
		size, err = maxAnonymousBody, r.limitRate(ratelimit.Address(r.Context), anonymousRate)
	}
	if err = cmp.Or(err, r.authorize(rt.needs)); err != nil || !changes {
		return err
	}
	r.Request().Body = http.MaxBytesReader(r.Response().Writer, r.Request().Body, size)
	if r.json { // which takes no cookie, and so cannot be forged
		return nil
	}
	return r.checkForm()
}

func (r *request) limitRate(key string, limit int) error {
	if result := r.rates.TakeOf(key, limit); !result.Allowed {
		return result.Apply(r.Context)
	}
	return nil
}

func (r *request) identify() error {
	secret := service.BearerToken(r.Request())
	if !r.json {
		if cookie, err := r.Cookie(cookieName); err == nil && cookie.Value != "" {
			r.cookie = cookie.Value
		} else if r.Request().Method == http.MethodGet {
			r.setCookie(rand.Text()) // for the forms that come before signing in
		}
		secret = r.cookie
	}
	purpose := team.ForSession
	if r.json && team.ForScripts.Marks(secret) {
		purpose = team.ForScripts
	}
	token, err := r.teams.Token(r.ctx, purpose, secret)
	idle := r.now().Sub(cmp.Or(token.Used, token.Created))
	if errors.Is(err, db.ErrNotFound) || err == nil && purpose == team.ForSession && idle > team.SessionIdle {
		return nil
	} else if err != nil {
		return err
	}
	if (idle > time.Minute || token.Used.IsZero()) && r.Request().Header.Get(backgroundHeader) == "" {
		if err := r.teams.MarkUsed(r.ctx, token.ID); err != nil {
			return err
		}
	}
	r.token = token
	if r.user, err = r.teams.User(r.ctx, token.User); err != nil {
		return err
	}
	r.memberships, err = r.teams.ActiveMemberships(r.ctx, r.user.ID)
	r.memberships = slices.DeleteFunc(r.memberships, func(m team.Membership) bool { return slices.Contains(token.Barred, m.ID) })
	return err
}

func (r *request) demandSignIn() error {
	if r.json {
		r.Response().Header().Set("WWW-Authenticate", `Bearer realm="toolward"`)
		return echo.NewHTTPError(http.StatusUnauthorized, "Send a personal token as Authorization: Bearer TOKEN. Your account page makes one.")
	}
	target := pagePrefix + "/sign-in"
	if r.Request().Method == http.MethodGet && r.Request().URL.Path != pagePrefix {
		target += "?next=" + url.QueryEscape(r.Request().URL.RequestURI())
	}
	return r.Redirect(http.StatusSeeOther, target)
}

// authorize tells those outside an organization that it does not exist.
func (r *request) authorize(needs access) error {
	return r.authorizeAt(needs, r.Param("org"), r.Param("server"))
}

func (r *request) authorizeAt(needs access, organization, server string) (err error) {
	switch {
	case needs == anyone || needs == signedIn || needs == operator && r.user.Operator:
		return nil
	case needs == operator:
		return echo.NewHTTPError(http.StatusForbidden, "This is for the operator of the installation.")
	}
	if err := r.enter(organization, team.Role(needs)); err != nil || server == "" {
		return err
	}
	r.server, err = r.teams.ServerByName(r.ctx, r.org.ID, server)
	return err
}

// enter makes an organization the request's, if the user has at least a role there.
func (r *request) enter(organization string, needs team.Role) error {
	i := slices.IndexFunc(r.memberships, func(m team.Membership) bool { return m.ID == organization })
	if i < 0 {
		return echo.ErrNotFound
	}
	r.org = r.memberships[i]
	if !r.org.Role.Includes(needs) {
		return echo.NewHTTPError(http.StatusForbidden, "This needs the role "+string(needs)+", and yours is "+string(r.org.Role)+".")
	}
	return nil
}

// formToken is what a form must repeat. Only someone who has the cookie can know it.
func formToken(cookie string) string { return vault.Hash("form " + cookie) }

func (r *request) checkForm() error {
	if err := r.Request().ParseForm(); err != nil {
		return unreadable(err)
	}
	sent := r.Request().PostForm.Get("csrf")
	if r.origins.Check(r.Request()) != nil || r.cookie == "" || subtle.ConstantTimeCompare([]byte(sent), []byte(formToken(r.cookie))) != 1 {
		return echo.NewHTTPError(http.StatusForbidden, "This form is out of date, or came from another site. Go back, reload the page and try again.")
	}
	return nil
}

func (r *request) setCookie(value string) {
	r.cookie = value
	r.SetCookie(&http.Cookie{
		Name: cookieName, Value: value, Path: pagePrefix, MaxAge: int(team.SessionLifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(r.absolute(""), "https:"),
	})
}

// A session is what signing in gives a script: a bearer token that ends as a browser's session does.
type session struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
	User    team.User `json:"user"`
}

// startSession signs a user in, and sends a browser on to next if that is a page of the console.
func (r *request) startSession(user team.User, next string, barred ...string) (session, error) {
	token := team.Token{Purpose: team.ForSession, User: user.ID, Expires: r.now().Add(cmp.Or(r.sessionLifetime, team.SessionLifetime)), Barred: barred}
	secret, err := r.teams.IssueToken(r.ctx, &token)
	if err == nil && !r.json {
		r.setCookie(secret)
	}
	r.next = pagePrefix
	if strings.HasPrefix(next, pagePrefix+"/") && !strings.ContainsAny(next, "\\\r\n") {
		r.next = next
	}
	return session{secret, token.Expires, user}, err
}
