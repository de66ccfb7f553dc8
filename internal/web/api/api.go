// Package api serves the catalog as JSON under /api/v1.
package api

import (
	"cmp"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/internal/db/catalogdb"
	"github.com/toolward/toolward/internal/web"
	"github.com/toolward/toolward/internal/web/ratelimit"
)

// Prefix starts the path of every route.
const Prefix = "/api/v1"

// DefaultFreeRate is how many lookups an address gets in a minute without a key.
const DefaultFreeRate = 60

// Options configure the API.
type Options struct {
	Catalog  *catalogdb.Catalog
	FreeRate int // zero means DefaultFreeRate
}

type server struct {
	catalog *catalogdb.Catalog
	free    *ratelimit.Limiter
}

// Mount adds the API's routes to e.
func Mount(e *echo.Echo, options Options) {
	s := &server{catalog: options.Catalog, free: ratelimit.New(cmp.Or(options.FreeRate, DefaultFreeRate), time.Minute)}
	web.Get(e, Prefix+"/lookup", s.lookup, problems, s.free.Middleware)
	web.Get(e, Prefix+"/servers/:server", s.record, problems, s.free.Middleware)
	web.Get(e, Prefix+"/stats", s.stats, problems)
}
