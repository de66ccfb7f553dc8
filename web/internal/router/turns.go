package router

import (
	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/internal/ops/budget"
)

// budgeted gives each request an account in the pool. Whatever turn it takes ends with the first byte of its response.
func budgeted(pool *budget.Pool) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			ctx, end := pool.Open(c.Request().Context())
			defer end()
			c.SetRequest(c.Request().WithContext(ctx))
			c.Response().Before(func() { _ = budget.Send(ctx, 0) }) // only what is large can be refused
			return next(c)
		}
	}
}

// InTurn is middleware that bounds how many handlers run at once. It is not for one that reads a body, or waits for others.
func InTurn(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if err := budget.Reserve(c.Request().Context(), 0); err != nil {
			return err
		}
		return next(c)
	}
}

// Send answers with a body that may be large, unless too many such are waiting for their readers.
func Send(c echo.Context, status int, contentType string, body []byte) error {
	if err := budget.Send(c.Request().Context(), int64(len(body))); err != nil {
		return err
	}
	return c.Blob(status, contentType, body)
}
