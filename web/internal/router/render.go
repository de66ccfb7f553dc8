package router

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/internal/ops/budget"
	"github.com/toolward/toolward/templates"
)

// Render answers with a page. Nothing is sent if it fails part way.
func Render(c echo.Context, status int, page templ.Component) error {
	buffer := templ.GetBuffer()
	defer templ.ReleaseBuffer(buffer)
	if err := page.Render(c.Request().Context(), buffer); err != nil {
		return fmt.Errorf("render %s: %w", c.Path(), err)
	}
	return Send(c, status, echo.MIMETextHTMLCharsetUTF8, buffer.Bytes())
}

// problem is an error in the form of RFC 9457.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

var explanations = map[int]string{
	http.StatusNotFound:              "There is nothing at this address.",
	http.StatusMethodNotAllowed:      "This address does not take that kind of request.",
	http.StatusRequestEntityTooLarge: "That is more than this address accepts.",
	http.StatusInternalServerError:   "Something went wrong on our side. It has been logged; please try again.",
}

// errorHandler shows the message of an [echo.HTTPError] to the caller, as a page
// or as JSON. Any other error is logged, and the caller learns nothing of it.
func errorHandler(log *slog.Logger) echo.HTTPErrorHandler {
	return func(err error, c echo.Context) {
		request := c.Request()
		if errors.Is(request.Context().Err(), context.Canceled) {
			return
		}
		p := describe(err)
		if errors.Is(err, budget.ErrBusy) {
			c.Response().Header().Set("Retry-After", "10")
		} else if p.Status >= http.StatusInternalServerError {
			// The route stands in for the path, which may hold a token.
			log.Error("request failed", "method", request.Method, "route", c.Path(), "error", err)
		}
		if c.Response().Committed {
			return
		}
		header := c.Response().Header()
		header.Set("Cache-Control", "no-store")
		for _, stale := range []string{"Content-Disposition", "Content-Type", "ETag"} {
			header.Del(stale)
		}
		if wantsJSON(request) {
			header.Set("Content-Type", "application/problem+json")
			err = c.JSON(p.Status, p)
		} else {
			err = Render(c, p.Status, templates.ErrorPage(p.Status, p.Title[:1]+strings.ToLower(p.Title[1:]), p.Detail))
		}
		if err != nil {
			log.Debug("error response not sent", "error", err)
		}
	}
}

func describe(err error) problem {
	p := problem{Type: "about:blank", Status: http.StatusInternalServerError}
	if known, ok := errors.AsType[*echo.HTTPError](err); ok {
		p.Status = known.Code
		p.Detail, _ = known.Message.(string)
	} else if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		p.Status = http.StatusRequestEntityTooLarge
	} else if errors.Is(err, budget.ErrTooLarge) {
		p.Status = http.StatusRequestEntityTooLarge
	} else if errors.Is(err, budget.ErrBusy) {
		p.Status, p.Detail = http.StatusServiceUnavailable, "Too many requests like this one are under way. Try again shortly."
	}
	p.Title = cmp.Or(http.StatusText(p.Status), "Error")
	if p.Detail == "" || p.Detail == p.Title {
		p.Detail = cmp.Or(explanations[p.Status], p.Title)
	}
	return p
}

func wantsJSON(request *http.Request) bool {
	path, accept := request.URL.Path, request.Header.Get("Accept")
	return strings.HasPrefix(path, "/api/") ||
		!strings.Contains(accept, "text/html") && (strings.Contains(accept, "json") || strings.HasSuffix(path, ".json"))
}
