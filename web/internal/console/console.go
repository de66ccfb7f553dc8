// Package console is the signed-in part of the site. Each page and action is declared once, in
// routes.go, and is served both to browsers under /console and as JSON under /api/console. It is not API.
package console

import (
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team/authserver"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/web/internal/ratelimit"
)

// Where the routes are.
const (
	pagePrefix = "/console"
	jsonPrefix = "/api/console"
)

// Requests a minute.
const (
	anonymousRate = 120  // of actions, from one address
	signedInRate  = 1200 // of all requests, from one user
)

// Options say what the console works with.
type Options struct {
	Catalog    *catalogdb.Catalog
	State      *statedb.Store
	Hub        *hosted.Hub
	Log        *slog.Logger
	URL        string // of the site, as browsers see it
	OpenSignUp bool   // anyone may make an account and an organization
	OpenID     OpenID
}

type console struct {
	Options
	state      *statedb.Store
	teams      *teamdb.Store
	log        *slog.Logger
	routes     []route
	origins    *http.CrossOriginProtection
	rates      *ratelimit.Limiter
	auth       *authserver.Server
	discovered discovered
	limits     sync.Map // from a server's id and a policy's name to its policyLimits
}

// Mount adds the console's routes to e, and those for gateways on laptops.
func Mount(e *echo.Echo, options Options) {
	c := &console{
		Options: options, state: options.State, teams: options.State.Teams(), log: options.Log,
		routes: routes(), origins: http.NewCrossOriginProtection(), rates: ratelimit.New(signedInRate, time.Minute),
	}
	_ = c.origins.AddTrustedOrigin(options.URL) // for a proxy that rewrites Host; an odd URL only trusts less
	for _, r := range c.routes {
		if r.formats&asPage != 0 {
			e.Add(r.method, pagePrefix+r.path, c.handler(r, false))
		}
		if r.formats&asJSON != 0 {
			e.Add(r.method, jsonPrefix+r.path, c.handler(r, true))
		}
	}
	e.GET(pagePrefix+"/", func(c echo.Context) error { return c.Redirect(http.StatusSeeOther, pagePrefix) })
	c.mountAuthServer(e)
	c.mountLaptops(e)
}
