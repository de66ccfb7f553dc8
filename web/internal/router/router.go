// Package router is what every part of the site shares: the router with its
// security headers, error pages and static files, and the rendering of pages. It is not API.
package router

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/toolward/toolward/internal/ops/budget"
	"github.com/toolward/toolward/templates"
)

// contentSecurityPolicy is sent with every response. Nothing inline and nothing from elsewhere may load.
const contentSecurityPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; " +
	"connect-src 'self'; " + ownForms + "base-uri 'none'; frame-ancestors 'none'"

const ownForms = "form-action 'self'; "

// LetFormsLeave is for a page whose form is answered with a redirect to another site or to an app. Browsers hold every
// later redirect to form-action too, and only that site knows where those lead, so no list of addresses would do.
func LetFormsLeave(c echo.Context) {
	c.Response().Header().Set("Content-Security-Policy", strings.Replace(contentSecurityPolicy, ownForms, "", 1))
}

// Options configure the router. The zero value suits a site on loopback.
type Options struct {
	// PublicURL is the address that visitors use. If it is empty, each request's own is taken.
	PublicURL string
	// TrustedProxies are the addresses and CIDR ranges whose X-Forwarded-For is believed.
	TrustedProxies []string
	// Observe, if set, is the outermost middleware that knows the route.
	Observe echo.MiddlewareFunc
	// MaxWait is how long a request may wait for its turn. Zero means half a minute.
	MaxWait time.Duration
	Log     *slog.Logger
}

// New returns a router that serves /static, for the parts of the site to add their routes to.
// In its handlers, RealIP is the visitor's address and [templates.Absolute] knows the public one.
func New(options Options) (*echo.Echo, error) {
	origin, err := parseOrigin(options.PublicURL)
	if err != nil {
		return nil, err
	}
	e := echo.New()
	if e.IPExtractor, err = addressExtractor(options.TrustedProxies); err != nil {
		return nil, err
	}
	e.HTTPErrorHandler = errorHandler(cmp.Or(options.Log, slog.Default()))
	e.Pre(secure(origin), budgeted(budget.New(cmp.Or(options.MaxWait, 30*time.Second))))
	if options.Observe != nil {
		e.Use(options.Observe)
	}
	e.Use(middleware.RecoverWithConfig(middleware.RecoverConfig{
		DisableStackAll:     true,
		DisableErrorHandler: true,
		LogErrorFunc:        func(_ echo.Context, err error, stack []byte) error { return fmt.Errorf("panic: %w\n%s", err, stack) },
	}))
	Get(e, "/static/*", serveAsset, Compress())
	return e, nil
}

// Get adds a route that answers both GET and HEAD.
func Get(e *echo.Echo, path string, handler echo.HandlerFunc, with ...echo.MiddlewareFunc) {
	e.Match([]string{http.MethodGet, http.MethodHead}, path, handler, with...)
}

// Compress is middleware for responses that hold no secret, whose length would otherwise give it away.
func Compress() echo.MiddlewareFunc { return compress }

var compress = middleware.GzipWithConfig(middleware.GzipConfig{Level: 1, MinLength: 1024})

func parseOrigin(public string) (string, error) {
	if public == "" {
		return "", nil
	}
	u, err := url.Parse(public)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.User != nil {
		return "", fmt.Errorf("public URL %q must be a scheme and a host, such as https://tools.example.com", public)
	}
	return u.Scheme + "://" + u.Host, nil
}

func addressExtractor(proxies []string) (echo.IPExtractor, error) {
	if len(proxies) == 0 {
		return echo.ExtractIPDirect(), nil
	}
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range proxies {
		if address, err := netip.ParseAddr(proxy); err == nil {
			proxy = netip.PrefixFrom(address, address.BitLen()).String()
		}
		_, network, err := net.ParseCIDR(proxy)
		if err != nil {
			return nil, fmt.Errorf("trusted proxy %q is neither an address nor a range such as 10.0.0.0/8", proxy)
		}
		trust = append(trust, echo.TrustIPRange(network))
	}
	return echo.ExtractIPFromXFFHeader(trust...), nil
}

var plainHost = regexp.MustCompile(`^([\w.-]*|\[[\w:.]+\])(:\d*)?$`)

// secure sets the security headers, and tells the templates the site's address.
func secure(origin string) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			header, request := c.Response().Header(), c.Request()
			header.Set("Content-Security-Policy", contentSecurityPolicy)
			header.Set("X-Content-Type-Options", "nosniff")
			header.Set("Referrer-Policy", "same-origin")
			header.Set("Cross-Origin-Opener-Policy", "same-origin")
			if strings.HasPrefix(origin, "https:") {
				header.Set("Strict-Transport-Security", "max-age=31536000")
			}
			site := origin
			if site == "" {
				// The sender chooses the host that links and commands are made of. No shared
				// cache may show those to others, and no link may make a command that a shell expands.
				header.Set("Cache-Control", "private")
				if !plainHost.MatchString(request.Host) {
					return echo.NewHTTPError(http.StatusBadRequest, "The address that you used is not a plain host name.")
				}
				site = "http://" + request.Host
				if c.IsTLS() {
					site = "https://" + request.Host
				}
			}
			c.SetRequest(request.WithContext(templates.WithOrigin(request.Context(), site)))
			return next(c)
		}
	}
}

func serveAsset(c echo.Context) error {
	asset, ok := templates.FindAsset(c.Param("*"))
	if !ok {
		return echo.ErrNotFound
	}
	if c.QueryParam("v") == asset.Version {
		c.Response().Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	return c.Blob(http.StatusOK, asset.Type, asset.Content)
}
