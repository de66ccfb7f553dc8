package main

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"
	"github.com/spf13/pflag"

	"github.com/toolward/toolward/crawler"
	"github.com/toolward/toolward/web"
)

func pagesPart(flags *pflag.FlagSet) func(context.Context, *site) error {
	searches := flags.Uint("searches-per-minute", 600, "how many searches and suggestions an address may ask for; 0 for no limit")
	requests := flags.Bool("allow-crawl-requests", false, "let visitors queue an npm or PyPI package that the catalog lacks")
	install := flags.String("install-url", "", "`URL` of your own instructions for installing the gateway (default: offer this program for download)")
	return func(_ context.Context, s *site) error {
		options := web.SiteOptions{SearchesPerMinute: int(*searches), InstallURL: *install}
		if *install != "" {
			if u, err := url.Parse(*install); err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil {
				return usageErrorf("--install-url must be a web address with no password in it, such as https://wiki.example.com/toolward")
			}
		} else if program, err := web.OpenProgram(); err != nil {
			s.log.Warn("this program cannot be offered for download; name your own instructions with --install-url", "error", err)
		} else {
			options.Program, s.closers = program, append(s.closers, program.Close)
		}
		if *requests {
			options.Queue = queueAt(crawler.NewDesk(s.catalog))
		}
		web.MountSite(s.echo, s.catalog, options)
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
