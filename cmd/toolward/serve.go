package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/toolward/toolward/internal/db/catalogdb"
	"github.com/toolward/toolward/internal/web"
)

func init() { register("", newServeCommand) }

// shutdownGrace is how long requests in flight get to finish.
const shutdownGrace = 15 * time.Second

// A site is what the parts of "serve" are mounted on.
type site struct {
	cmd     *cobra.Command
	echo    *echo.Echo
	server  *http.Server
	catalog *catalogdb.Catalog
	log     *slog.Logger
	url     string          // where it is reached, with no slash at the end
	tasks   *errgroup.Group // background work, which ends with the context given to mount
	closers []func() error  // run once requests and tasks have ended
}

// A sitePart declares its flags and returns the function that mounts it.
type sitePart func(*pflag.FlagSet) (mount func(context.Context, *site) error)

// siteParts are the pages, the API, the console and the crawl schedule, a file each.
var siteParts []sitePart

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the catalog, its API, the console and the hosted gateway",
		Args:  cobra.NoArgs,
	}
	listen := cmd.Flags().String("listen", "127.0.0.1:8080", "`address` to listen on; port 0 picks a free one")
	publicURL := cmd.Flags().String("public-url", "", "`URL` at which visitors reach the site, if it is behind a proxy")
	proxies := cmd.Flags().StringSlice("trusted-proxy", nil, "`address` or CIDR range of a proxy whose X-Forwarded-For is believed (repeatable)")
	var mounts []func(context.Context, *site) error
	for _, part := range siteParts {
		mounts = append(mounts, part(cmd.Flags()))
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		store, err := openCatalog(cmd)
		if err != nil {
			return err
		}
		defer store.Close()
		listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", *listen)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		defer listener.Close()
		s := &site{cmd: cmd, catalog: store, url: cmp.Or(strings.TrimRight(*publicURL, "/"), "http://"+listener.Addr().String())}
		s.log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
		if s.echo, err = web.New(web.Options{PublicURL: *publicURL, TrustedProxies: *proxies, Health: s.healthy, Log: s.log}); err != nil {
			return usageErrorf("%v", err)
		}
		s.server = &http.Server{Handler: s.echo, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
		return s.run(cmd.Context(), listener, mounts)
	}
	return cmd
}

func (s *site) healthy(ctx context.Context) error {
	_, err := s.catalog.Stats(ctx)
	return err
}

// run mounts the parts and serves until ctx ends or a task fails.
func (s *site) run(ctx context.Context, listener net.Listener, mounts []func(context.Context, *site) error) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	s.tasks, ctx = errgroup.WithContext(ctx)
	defer func() {
		cancel()
		err = errors.Join(err, s.tasks.Wait())
		for _, closer := range s.closers {
			err = errors.Join(err, closer())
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
	s.tasks.Go(func() error {
		if err := s.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	fmt.Fprintf(s.cmd.ErrOrStderr(), "Serving the catalog at http://%s\n", listener.Addr())

	<-ctx.Done()
	grace, stop := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer stop()
	if s.server.Shutdown(grace) != nil {
		return s.server.Close()
	}
	return nil
}
