package console

import (
	"encoding/gob"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/templates"
	screens "github.com/toolward/toolward/templates/console"
	"github.com/toolward/toolward/web/internal/router"
)

// An access says who may use a route: one of these, or a role in the organization that its path names.
type access string

const (
	anyone   access = "anyone"
	signedIn access = "signed-in"
	operator access = "operator"
	viewer          = access(team.Viewer)
	manager         = access(team.Manager)
	admin           = access(team.Admin)
)

type formats int

const (
	asPage formats = 1 << iota
	asJSON
)

// A route is one page or action. Its handler runs after the caller's access has been checked.
type route struct {
	method, path string
	needs        access
	formats      formats
	handle       func(*request) error
	show         func(screens.Frame, *gob.Decoder) (templ.Component, error) // the result of an actionOnce
}

func (r route) only(f formats) route {
	r.formats = f
	return r
}

// page declares a route that reads: a browser gets the screen, and a script what it shows.
func page[T any](path string, needs access, load func(*request) (T, error), screen func(screens.Frame, T) templ.Component) route {
	return route{method: http.MethodGet, path: path, needs: needs, formats: asPage | asJSON, handle: func(r *request) error {
		data, err := load(r)
		switch {
		case err != nil || r.Response().Committed:
			return err
		case r.json:
			return r.answer(data)
		}
		return r.render(screen(r.frame(), data))
	}}
}

// download declares a route that writes its own response.
func download(path string, needs access, handle func(*request) error) route {
	return route{method: http.MethodGet, path: path, needs: needs, formats: asPage | asJSON, handle: handle}
}

// action declares a route that changes something. Its form is on the page at the path from, which
// a browser is sent back to: afresh after success, and with what was typed and what is wrong otherwise.
func action[In, Out any](path string, needs access, from string, do func(*request, In) (Out, error)) route {
	return actionThen(path, needs, from, do, nil)
}

// actionThen is action for a result that has a screen of its own, such as a draft. One that holds a secret needs actionOnce.
func actionThen[In, Out any](path string, needs access, from string, do func(*request, In) (Out, error), screen func(screens.Frame, Out) templ.Component) route {
	return route{method: http.MethodPost, path: path, needs: needs, formats: asPage | asJSON, handle: func(r *request) error {
		var in In
		var out Out
		err := r.decode(&in)
		if err == nil {
			out, err = do(r, in)
		}
		switch {
		case err != nil && !r.json:
			return r.showAgain(from, err)
		case err != nil:
			return err
		case r.json:
			return r.answer(out)
		case screen != nil:
			return r.render(screen(r.frame(), out))
		case r.next != "":
			return r.Redirect(http.StatusSeeOther, r.next)
		}
		return r.Redirect(http.StatusSeeOther, r.fill(from))
	}}
}

// none is the input of an action that takes nothing, or the result of one that gives nothing.
type none struct{}

func (c *console) handler(rt route, json bool) echo.HandlerFunc {
	return func(e echo.Context) error {
		e.Response().Header().Set("Cache-Control", "no-store")
		if !json {
			e.SetRequest(e.Request().WithContext(templates.WithZone(e.Request().Context(), readersZone(e.Request()))))
		}
		r := &request{Context: e, console: c, ctx: e.Request().Context(), json: json, status: http.StatusOK}
		err := r.admit(rt)
		if err == nil && !e.Response().Committed {
			err = rt.handle(r)
		}
		return refusal(err)
	}
}

// refusal gives the errors that callers cause their statuses.
func refusal(err error) error {
	if invalid, ok := errors.AsType[*team.InputError](err); ok {
		return echo.NewHTTPError(http.StatusUnprocessableEntity, invalid.Message)
	} else if errors.Is(err, db.ErrNotFound) {
		return echo.ErrNotFound
	}
	return err
}

func conflict(message string) error { return echo.NewHTTPError(http.StatusConflict, message) }

// showAgain renders the page that a form came from, if err is something that the person can mend.
func (r *request) showAgain(from string, err error) error {
	refused, ok := errors.AsType[*echo.HTTPError](refusal(err))
	if !ok || refused.Code >= http.StatusInternalServerError || refused.Code == http.StatusNotFound || refused.Code == http.StatusBadRequest {
		return err
	}
	r.status, r.failed = refused.Code, &screens.Failure{Action: r.Request().URL.Path, Values: r.Request().PostForm}
	r.failed.Message, _ = refused.Message.(string)
	if invalid, ok := errors.AsType[*team.InputError](err); ok {
		r.failed.Field = invalid.Field
	}
	i := slices.IndexFunc(r.routes, func(rt route) bool { return rt.method == http.MethodGet && rt.path == from })
	return r.routes[i].handle(r)
}

// fill returns the address of a page, with this request's values for its parameters.
func (r *request) fill(path string) string {
	parts := strings.Split(path, "/")
	for i, part := range parts {
		if name, ok := strings.CutPrefix(part, ":"); ok {
			parts[i] = r.Param(name)
		}
	}
	return pagePrefix + strings.Join(parts, "/")
}

func (r *request) render(screen templ.Component) error {
	return router.Render(r.Context, r.status, screen)
}
