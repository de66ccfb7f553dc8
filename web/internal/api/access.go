package api

import (
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/web/internal/ratelimit"
)

// An access says who may call a route, and what that counts against.
type access string

const (
	open     access = "Open"     // anyone; not counted
	free     access = "Free"     // anyone, within the limit for an address; a key brings its own limits instead
	licensed access = "Licensed" // a key, within its rate and quota
	account  access = "Account"  // a key, within its rate, even when its quota is used up
)

const keyInContext = "licence key"

// caller returns the key that a licensed request was admitted with.
func caller(c echo.Context) licence.Key { return c.Get(keyInContext).(licence.Key) }

// admit is middleware that authenticates a request and counts it.
func (s *server) admit(r route) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) (err error) {
			switch secret, given := bearer(c.Request()); {
			case r.access == open:
			case given:
				err = s.admitKey(c, r, secret)
			case r.access == free:
				err = applyRate(c, s.addresses.Take(ratelimit.Address(c)))
			default:
				c.Response().Header().Set("WWW-Authenticate", "Bearer")
				err = unauthorized.errorf("This route needs a licence key, sent as \"Authorization: Bearer KEY\".")
			}
			if err != nil {
				return err
			}
			return next(c)
		}
	}
}

// bearer ignores other schemes, which may be meant for a proxy in front of the site.
func bearer(request *http.Request) (secret string, given bool) {
	scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	return strings.TrimSpace(secret), strings.EqualFold(scheme, "Bearer")
}

func (s *server) admitKey(c echo.Context, r route, secret string) error {
	key, err := s.authenticate(c, secret)
	if err != nil {
		return err
	}
	c.Set(keyInContext, key)
	if err := applyRate(c, s.keys.TakeOf(key.ID, key.Rate)); err != nil || r.access == account {
		return err
	}
	return s.charge(c, key, r.id)
}

// authenticate reads the key afresh for each request, so that revocation takes effect at once.
func (s *server) authenticate(c echo.Context, secret string) (licence.Key, error) {
	key, err := s.Licences.KeyBySecret(c.Request().Context(), secret)
	var refusal *Problem
	switch status := key.Status(s.Now()); {
	case errors.Is(err, db.ErrNotFound):
		refusal = unauthorized.errorf("This licence key is not known here.")
	case err != nil:
		return key, err
	case status == licence.Revoked:
		refusal = unauthorized.errorf("This licence key was revoked at %s.", key.Revoked.Format(time.RFC3339))
	case status == licence.Expired:
		refusal = unauthorized.errorf("This licence key expired at %s.", key.Expires.Format(time.RFC3339))
	default:
		return key, nil
	}
	if err := applyRate(c, s.addresses.Take(ratelimit.Address(c))); err != nil {
		return key, err
	}
	c.Response().Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
	return key, refusal
}

func applyRate(c echo.Context, result ratelimit.Result) error {
	if result.Apply(c) != nil {
		return rateLimited.errorf("The limit is %s a minute. Try again in %s.",
			plain.Count(result.Limit, "request"), plain.Count(seconds(result.Reset), "second"))
	}
	return nil
}

func (s *server) charge(c echo.Context, key licence.Key, operation string) error {
	now := s.Now()
	used, err := s.Licences.Charge(c.Request().Context(), key, operation, now)
	exhausted := errors.Is(err, licence.ErrQuota)
	if key.Quota == 0 || err != nil && !exhausted {
		return err
	}
	renewal := licence.QuotaRenewal(now)
	header, wait := c.Response().Header(), strconv.Itoa(seconds(renewal.Sub(now)))
	header.Set("Quota-Limit", strconv.Itoa(key.Quota))
	header.Set("Quota-Remaining", strconv.Itoa(key.Quota-used))
	header.Set("Quota-Reset", wait)
	if exhausted {
		header.Set("Retry-After", wait)
		return quotaExceeded.errorf("This key has made its %s for the month. The quota renews at %s.",
			plain.Count(key.Quota, "request"), renewal.Format(time.RFC3339))
	}
	return nil
}

func seconds(d time.Duration) int { return int(math.Ceil(d.Seconds())) }

func (s *server) usage(c echo.Context) error {
	month, err := licence.ParseMonth(c.QueryParam("month"), s.Now())
	if err != nil {
		return badRequest.errorf("The parameter month is not valid: %v.", err)
	}
	usage, err := s.Licences.Usage(c.Request().Context(), caller(c), month)
	if err != nil {
		return err
	}
	return respond(c, usage)
}
