package site

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/crawler"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/index/lookup"
	"github.com/toolward/toolward/internal/ops/service"
	pages "github.com/toolward/toolward/templates/site"
	"github.com/toolward/toolward/web/internal/ratelimit"
	"github.com/toolward/toolward/web/internal/router"
)

// Requesters are the visitors who may have a package crawled.
type Requesters int

// The kinds of [Requesters].
const (
	Nobody Requesters = iota
	// ThisMachine leaves out whoever comes through a proxy, and a web page that has rebound its name to loopback.
	ThisMachine
	Anyone
)

func (r Requesters) admit(request *http.Request) bool {
	return r == Anyone || r == ThisMachine && service.FromThisMachine(request)
}

// checkRequest refuses a visitor who may not ask for crawls, and anything but a package's bare name.
func (s *site) checkRequest(c echo.Context, id string) error {
	switch {
	case !s.Requesters.admit(c.Request()):
		return echo.NewHTTPError(http.StatusForbidden, "This catalog's operator does not take requests to crawl.")
	case !queueable.MatchString(id):
		return echo.NewHTTPError(http.StatusBadRequest, "Name a package as npm:NAME or pypi:NAME.")
	}
	return nil
}

func (s *site) enqueue(c echo.Context) error {
	id := c.Request().PostForm.Get("package")
	if err := s.checkRequest(c, id); err != nil {
		return err
	}
	if s.Requesters == Anyone {
		if err := s.queued.Take(ratelimit.Address(c)).Apply(c); err != nil {
			return err
		}
	}
	if !s.queuedByAll.Take("all").Allowed {
		return echo.NewHTTPError(http.StatusTooManyRequests, "Many packages have been requested in the last hour. Try again later.")
	}
	if _, err := s.desk.RequestPackage(c.Request().Context(), id); err != nil {
		return refusal(err)
	}
	return c.Redirect(http.StatusSeeOther, pages.RequestPath(id))
}

func refusal(err error) error {
	switch {
	case errors.Is(err, crawler.ErrBadRequest):
		return badRequest(err)
	case errors.Is(err, crawler.ErrBusy):
		return echo.NewHTTPError(http.StatusTooManyRequests, err.Error())
	}
	return orNotFound(err, "Nobody has asked for this package lately.")
}

// requestStatus shows how a requested crawl stands, and leads to the server's page once it has worked.
func (s *site) requestStatus(c echo.Context) error {
	ctx, page := c.Request().Context(), pages.Request{Package: c.QueryParam("package")}
	if err := s.checkRequest(c, page.Package); err != nil {
		return err
	}
	run, ahead, err := s.desk.Request(ctx, page.Package)
	if err != nil {
		return refusal(err)
	}
	page.Progress, page.Ahead = progressOf(run), ahead
	c.Response().Header().Set("Cache-Control", "no-store")
	if run.Finished.IsZero() {
		return router.Render(c, http.StatusOK, pages.RequestPage(page))
	}
	record, err := s.store.Lookup(ctx, page.Package)
	_, several := errors.AsType[*lookup.AmbiguousError](err)
	switch {
	case err == nil:
		page.Slug = record.Slug
	case !several && !errors.Is(err, db.ErrNotFound):
		return err
	}
	if run.State == crawldb.Done {
		return c.Redirect(http.StatusSeeOther, page.Result())
	}
	return router.Render(c, http.StatusOK, pages.RequestPage(page))
}

// failureShown is how long the pages say that a crawl of the starter fell short.
const failureShown = time.Hour

// starter returns what the pages say of the starter's crawl: nothing, unless it is under way or has just failed.
func (s *site) starter(ctx context.Context) (pages.Progress, error) {
	run, err := s.desk.Starter(ctx)
	switch {
	case errors.Is(err, db.ErrNotFound):
		return pages.Progress{}, nil
	case err != nil:
		return pages.Progress{}, err
	case run.State == crawldb.Running, run.State == crawldb.Failed && time.Since(run.Finished) < failureShown:
		progress := progressOf(run)
		progress.Total = len(source.StarterPackages())
		return progress, nil
	}
	return pages.Progress{}, nil
}

func progressOf(run crawldb.Run) pages.Progress {
	p := pages.Progress{Stage: pages.Waiting, Failures: run.Failures, Reason: run.Reason}
	for _, servers := range run.Outcomes {
		p.Done += servers
	}
	switch run.State {
	case crawldb.Running:
		p.Stage = pages.Reading
	case crawldb.Failed:
		p.Stage = pages.Failed
	case crawldb.Queued, crawldb.Interrupted, crawldb.Done:
	}
	return p
}
