package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/ops/metrics"
	"github.com/toolward/toolward/internal/ops/service"
	"github.com/toolward/toolward/web"
)

// A site is what the parts of "serve" are mounted on.
type site struct {
	cmd      *cobra.Command
	echo     *echo.Echo
	handler  http.Handler // the router, with what parts have put before it
	catalog  *catalogdb.Catalog
	state    *statedb.Store
	metrics  *metrics.Set
	log      *slog.Logger
	announce func(sentence, url string)
	url      string                  // where it is reached, with no slash at the end
	tasks    *errgroup.Group         // background work, which ends with the context given to mount
	drains   []func(context.Context) // finish calls at shutdown, until their context ends
	closers  []func()                // run once nothing is served any more
}

// A sitePart declares its flags and returns the function that mounts it.
type sitePart func(*pflag.FlagSet) (mount func(context.Context, *site) error)

// siteParts are the pages, the API, the console and the crawl schedule, a file each.
var siteParts = []sitePart{apiPart, consolePart, crawlPart, pagesPart, countersPart[*site]}

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the catalog, its API, the console and the hosted gateway",
		Args:  cobra.NoArgs,
	}
	listen := cmd.Flags().String("listen", "127.0.0.1:8080", "`address` to listen on; port 0 picks a free one")
	publicURL := cmd.Flags().String("public-url", "", "`URL` at which visitors reach the site, if it is behind a proxy")
	proxies := cmd.Flags().StringSlice("trusted-proxy", nil, "`address` or CIDR range of a proxy whose X-Forwarded-For is believed (repeatable)")
	var settings serviceFlags
	settings.declare(cmd.Flags())
	var mounts []func(context.Context, *site) error
	for _, part := range siteParts {
		mounts = append(mounts, part(cmd.Flags()))
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := settings.apply(cmd.ErrOrStderr()); err != nil {
			return err
		}
		s := &site{cmd: cmd, log: settings.Log, metrics: metrics.New(settings.Log), announce: settings.announce}
		if s.echo, err = web.New(web.Options{PublicURL: *publicURL, TrustedProxies: *proxies, Observe: s.metrics.Requests(), Patience: settings.Patience, Log: s.log}); err != nil {
			return usageErrorf("%v", err)
		}
		if s.catalog, err = openCatalog(cmd); err != nil {
			return err
		}
		defer s.catalog.Close()
		if s.state, err = openCountingState(cmd, s.log); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.state.Close()) }()
		s.metrics.Catalog(s.catalog)
		settings.Ready, settings.Metrics, settings.Proxied = s.ready, s.metrics.Handler(), *publicURL != "" || len(*proxies) > 0
		server, err := settings.listen(cmd.Context(), *listen)
		if err != nil {
			return err
		}
		defer server.Close()
		s.handler, s.url = s.echo, cmp.Or(strings.TrimRight(*publicURL, "/"), server.URL())
		return s.run(cmd.Context(), server, mounts)
	}
	return cmd
}

func (s *site) ready(ctx context.Context) error {
	_, err := s.catalog.Stats(ctx)
	return errors.Join(err, stateReady(ctx, s.state))
}

// run mounts the parts and serves until ctx ends or a task fails.
func (s *site) run(ctx context.Context, server *service.Server, mounts []func(context.Context, *site) error) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	s.tasks, ctx = errgroup.WithContext(ctx)
	defer func() {
		cancel()
		err = errors.Join(err, s.tasks.Wait())
		for _, closer := range s.closers {
			closer()
		}
	}()
	for _, mount := range mounts {
		if err := mount(ctx, s); err != nil {
			return err
		}
	}
	s.tasks.Go(func() error {
		if _, err := s.catalog.Regrade(ctx); err != nil && ctx.Err() == nil {
			s.log.Error("regrading failed", "error", err)
		}
		return nil
	})
	s.announce("Serving the catalog at", server.URL())
	return server.Serve(ctx, s.handler, func(grace context.Context) {
		for _, drain := range s.drains {
			drain(grace)
		}
	})
}
