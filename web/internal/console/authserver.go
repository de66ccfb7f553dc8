package console

import (
	"context"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/toolward/toolward/internal/ops/service"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/authserver"
	"github.com/toolward/toolward/web/internal/ratelimit"
)

// Requests a minute.
const (
	registrationRate = 30  // from one address
	tokenRate        = 600 // from one address, which may be a whole office's
	consentRate      = 60  // from one user; each may fetch a document
)

// mountAuthServer adds the routes that MCP clients call themselves. The consent page is among the console's own.
func (c *console) mountAuthServer(e *echo.Echo) {
	c.auth = authserver.New(authserver.Options{
		Teams: c.teams, Transport: c.Hub.Guard.Transport(),
		Admits: func(ctx context.Context, connection team.Connection) (bool, error) {
			return c.Hub.Admits(ctx, connection.Organization, connection.User)
		},
	})
	add := func(method, path string, handler echo.HandlerFunc) {
		e.Add(method, path, func(x echo.Context) error {
			x.Response().Header().Set("Access-Control-Allow-Origin", "*") // none of these takes a cookie
			x.Response().Header().Set("Cache-Control", "no-store")
			return handler(x)
		})
		e.OPTIONS(path, func(x echo.Context) error {
			service.AllowPreflight(x.Response(), x.Request(), method)
			return nil
		})
	}
	add(http.MethodGet, authserver.MetadataPath, func(x echo.Context) error {
		return x.JSON(http.StatusOK, authserver.Describe(c.Hub.Issuer(x.Request())))
	})
	add(http.MethodGet, authserver.ResourceMetadataPath, c.describeResource)
	add(http.MethodGet, authserver.ResourceMetadataPath+"/*", c.describeResource)
	add(http.MethodPost, authserver.RegisterPath, c.limited("register", registrationRate, c.auth.ServeRegistration))
	for _, path := range []string{authserver.TokenPath, authserver.RevokePath} {
		add(http.MethodPost, path, c.limited("token", tokenRate, func(w http.ResponseWriter, r *http.Request) {
			c.auth.ServeTokens(w, r, c.Hub.Issuer(r))
		}))
	}
}

func (c *console) describeResource(x echo.Context) error {
	metadata, ok := authserver.DescribeResource(c.Hub.Issuer(x.Request()), strings.TrimPrefix(x.Request().URL.Path, authserver.ResourceMetadataPath))
	if !ok {
		return echo.ErrNotFound
	}
	return x.JSON(http.StatusOK, metadata)
}

// limited bounds each address's requests of a kind, and refuses the rest in the form that OAuth clients read.
func (c *console) limited(kind string, rate int, serve http.HandlerFunc) echo.HandlerFunc {
	return func(x echo.Context) error {
		if c.rates.TakeOf(kind+" "+ratelimit.Address(x), rate).Apply(x) != nil {
			return x.JSON(http.StatusTooManyRequests, &oidc.Error{ErrorType: "temporarily_unavailable", Description: "There have been too many requests from your address. Try again in a minute."})
		}
		serve(x.Response(), x.Request())
		return nil
	}
}
