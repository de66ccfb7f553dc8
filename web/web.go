// Package web serves the catalog's pages, its API, the console and the hosted gateway. It is not API.
package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/web/internal/api"
	"github.com/toolward/toolward/web/internal/console"
	"github.com/toolward/toolward/web/internal/router"
	"github.com/toolward/toolward/web/internal/site"
)

// DefaultFreeRate is how many lookups an address gets in a minute without a key.
const DefaultFreeRate = api.DefaultFreeRate

// DefaultGroupsClaim is the claim from which a person's groups are read.
const DefaultGroupsClaim = console.DefaultGroupsClaim

// Requesters are the visitors who may have a package crawled.
type Requesters = site.Requesters

// The kinds of [Requesters].
const (
	Nobody      = site.Nobody
	ThisMachine = site.ThisMachine
	Anyone      = site.Anyone
)

// Options configure a site. [New] hands the log, the stores and the hub to the parts that need them.
type Options struct {
	router.Options
	Catalog *catalogdb.Catalog
	State   *statedb.Store
	Hub     *hosted.Hub

	Pages   site.Options
	API     api.Options
	Console console.Options
}

// Check reports a setting that cannot work, by the name of its flag. It needs no store.
func (o Options) Check() error {
	install, err := url.Parse(o.Pages.InstallURL)
	switch {
	case o.Pages.InstallURL != "" && (err != nil || install.Scheme != "https" && install.Scheme != "http" || install.Host == "" || install.User != nil):
		return errors.New("--install-url must be a web address with no password in it, such as https://wiki.example.com/toolward")
	case o.API.FreeRate < 1:
		return errors.New("--free-rate must be at least 1")
	case (o.Console.OpenID.Issuer == "") != (o.Console.OpenID.ClientID == ""):
		return errors.New("--oidc-issuer and --oidc-client-id go together")
	case len(o.Console.OpenID.Organizations) > 0 && o.Console.OpenID.Issuer == "":
		return errors.New("--oidc-groups-for needs --oidc-issuer")
	case len(o.Console.OpenID.Organizations) > 0 && o.Console.OpenID.GroupsLifetime < 5*time.Minute:
		return errors.New("--oidc-groups-lifetime must be at least 5m")
	}
	_, err = router.New(o.Options)
	return err
}

// A Site answers every request of "serve".
type Site struct {
	http.Handler
	// Router has every route but the hosted gateway's.
	Router  *echo.Echo
	options Options
}

// New returns the site. Call Close when it is no longer served.
func New(o Options) (*Site, error) {
	e, err := router.New(o.Options)
	if err != nil {
		return nil, err
	}
	if o.Pages.InstallURL == "" {
		if o.Pages.Program, err = site.OpenProgram(); err != nil {
			o.Log.Warn("this program cannot be offered for download; name your own instructions with --install-url", "error", err)
		}
	}
	o.API.Catalog = o.Catalog
	o.Console.Catalog, o.Console.State, o.Console.Hub, o.Console.Log = o.Catalog, o.State, o.Hub, o.Log
	o.Pages.Log = o.Log
	site.Mount(e, o.Catalog, o.Pages)
	api.Mount(e, o.API)
	console.Mount(e, o.Console)
	return &Site{Handler: o.Hub.Before(e), Router: e, options: o}, nil
}

// SetupPath returns a new one-time link that makes the operator's account, or "" if there is an operator.
func (s *Site) SetupPath(ctx context.Context) (string, error) {
	return console.SetupPath(ctx, s.options.State.Teams())
}

// Close closes the program that is offered for download.
func (s *Site) Close() error { return s.options.Pages.Program.Close() }
