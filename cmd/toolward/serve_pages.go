package main

import (
	"context"
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/spf13/pflag"

	"github.com/toolward/toolward/internal/crawler"
	catalogsite "github.com/toolward/toolward/internal/web/site"
)

func pagesPart(flags *pflag.FlagSet) func(context.Context, *site) error {
	searches := flags.Uint("searches-per-minute", 600, "how many searches and suggestions an address may ask for; 0 for no limit")
	requests := flags.Bool("allow-crawl-requests", false, "let visitors queue an npm or PyPI package that the catalog lacks")
	return func(_ context.Context, s *site) error {
		options := catalogsite.Options{SearchesPerMinute: int(*searches)}
		if *requests {
			options.Queue = queueAt(crawler.NewDesk(s.catalog))
		}
		catalogsite.Mount(s.echo, s.catalog, options)
		return nil
	}
}

func queueAt(desk *crawler.Desk) func(context.Context, string) error {
	return func(ctx context.Context, id string) error {
		_, err := desk.RequestPackage(ctx, id)
		switch {
		case errors.Is(err, crawler.ErrBadRequest):
			return echo.NewHTTPError(http.StatusBadRequest, err.Error())
		case errors.Is(err, crawler.ErrBusy):
			return echo.NewHTTPError(http.StatusTooManyRequests, err.Error())
		}
		return err
	}
}
