// Package api serves the catalog as JSON under /api/v1. It is not API.
//
// One table of routes drives the router, the OpenAPI document and the reference page.
package api

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/licencedb"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/web/internal/ratelimit"
	"github.com/toolward/toolward/web/internal/router"
)

// Prefix starts the path of every route.
const Prefix = "/api/v1"

// DefaultFreeRate is how many lookups an address gets in a minute without a key.
const DefaultFreeRate = 60

// Options configure the API. Only the two stores are required.
type Options struct {
	Catalog  *catalogdb.Catalog
	Licences *licencedb.Store
	FreeRate int
	Exclude  catalogdb.Exclusions // from the licensed routes
	Guard    *netguard.Guard      // says where webhooks may lead
	Now      func() time.Time
}

type server struct {
	Options
	addresses *ratelimit.Limiter
	keys      *ratelimit.Limiter
	exports   slots
	reference reference
}

// Mount adds the API's routes and its reference page to e.
func Mount(e *echo.Echo, options Options) {
	options.FreeRate = cmp.Or(options.FreeRate, DefaultFreeRate)
	if options.Now == nil {
		options.Now = time.Now
	}
	s := &server{
		Options: options, addresses: ratelimit.New(options.FreeRate, time.Minute), keys: ratelimit.New(0, time.Minute),
		reference: describe(routes()),
	}
	placeholders := strings.NewReplacer("{", ":", "}", "")
	for _, r := range routes() {
		with := []echo.MiddlewareFunc{problems, s.admit(r)}
		if r.access != account { // those answers may hold a secret
			with = append([]echo.MiddlewareFunc{router.Compress()}, with...)
		}
		methods := []string{r.method}
		if r.method == http.MethodGet {
			methods, with = append(methods, http.MethodHead), append(with, router.InTurn)
		}
		e.Match(methods, Prefix+placeholders.Replace(r.path), func(c echo.Context) error { return r.handle(s, c) }, with...)
	}
	router.Get(e, referencePath, s.referencePage, router.Compress(), router.InTurn)
}
