// Package site serves the public catalog: its pages, policy downloads and feeds. It is not API.
package site

import (
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/crawler"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/catalogdb"
	pages "github.com/toolward/toolward/templates/site"
	"github.com/toolward/toolward/web/internal/ratelimit"
	"github.com/toolward/toolward/web/internal/router"
)

// Options say what visitors may do.
type Options struct {
	Requesters Requesters
	// SearchesPerMinute limits each address's searches and suggestions. Zero means no limit.
	SearchesPerMinute uint
	// Program, if set, is offered to visitors as their gateway.
	Program *Program
	// InstallURL, if set, is where the operator tells visitors how to install the gateway.
	InstallURL string
	Log        *slog.Logger
}

type site struct {
	Options
	store  *catalogdb.Catalog
	desk   *crawler.Desk
	shown  atomic.Pointer[featured]
	drills playedDrills

	messages, queued, queuedByAll *ratelimit.Limiter
}

// Mount adds the catalog's routes.
func Mount(e *echo.Echo, store *catalogdb.Catalog, options Options) {
	s := &site{
		Options: options, store: store, desk: crawler.NewDesk(store),
		messages: ratelimit.New(5, time.Hour), queued: ratelimit.New(10, time.Hour), queuedByAll: ratelimit.New(300, time.Hour),
	}
	limited := func(next echo.HandlerFunc) echo.HandlerFunc { return next }
	if options.SearchesPerMinute > 0 {
		limited = ratelimit.New(int(options.SearchesPerMinute), time.Minute).Middleware
	}
	for path, handler := range map[string]echo.HandlerFunc{
		"/":                       s.home,
		"/search":                 limited(s.search),
		"/suggest":                limited(s.suggest),
		"/queue":                  s.requestStatus,
		"/compare":                limited(s.compare),
		"/browse":                 s.browse,
		"/categories/:category":   s.category,
		"/risks/:risk":            s.risk,
		"/tools/:server":          s.server,
		"/tools/:server/:tool":    s.tool,
		"/policies/:server":       s.serverPolicy,
		"/policies/:server/:tool": s.toolPolicy,
		"/badges/:server":         s.badge,
		"/schemas/policy.json":    policySchema,
		"/attacks":                fixed(pages.AttacksPage()),
		"/attacks/:pattern":       s.attack,
		"/stats":                  s.stats,
		"/changes":                s.changes,
		"/changes.atom":           s.feed,
		"/method":                 fixed(pages.MethodPage()),
		"/licence":                fixed(pages.LicencePage()),
		"/contact":                contactForm,
		"/contact/sent":           fixed(pages.SentPage()),
		"/sitemap.xml":            s.sitemapIndex,
		"/sitemap-:sheet":         s.sitemap,
		"/robots.txt":             robots,
		"/llms.txt":               s.llms,
	} {
		router.Get(e, path, handler, router.Compress(), router.InTurn)
	}
	if s.Program != nil {
		router.Get(e, thisBuild.Path(), s.Program.download)
	}
	for from, to := range map[string]string{"/tools": "/browse", "/policies": "/browse", "/license": "/licence"} {
		router.Get(e, from, func(c echo.Context) error { return c.Redirect(http.StatusMovedPermanently, to) })
	}
	router.Get(e, "/tools/:server/", s.server, router.InTurn)
	e.POST("/contact", s.receiveMessage, ownForm)
	e.POST("/queue", s.enqueue, ownForm)
	mountScan(e, store)
}

func fixed(page templ.Component) echo.HandlerFunc {
	return func(c echo.Context) error { return router.Render(c, http.StatusOK, page) }
}

// maxForm is the size of the largest form: a full message in any script, percent-encoded, with room to spare.
const maxForm = 256 << 10

// ownForm reads a small form, and refuses one that another site made a browser send.
func ownForm(next echo.HandlerFunc) echo.HandlerFunc {
	origins := http.NewCrossOriginProtection()
	return func(c echo.Context) error {
		request := c.Request()
		if origins.Check(request) != nil {
			return echo.NewHTTPError(http.StatusForbidden, "This form can only be sent from this site.")
		}
		request.Body = http.MaxBytesReader(c.Response(), request.Body, maxForm)
		if err := request.ParseForm(); err != nil {
			if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
				return err
			}
			return echo.NewHTTPError(http.StatusBadRequest, "The form could not be read.")
		}
		return next(c)
	}
}

// orNotFound turns the lack of a row into a 404 with that message.
func orNotFound(err error, message string) error {
	if errors.Is(err, db.ErrNotFound) {
		return echo.NewHTTPError(http.StatusNotFound, message)
	}
	return err
}

func badRequest(err error) error { return echo.NewHTTPError(http.StatusBadRequest, err.Error()) }
