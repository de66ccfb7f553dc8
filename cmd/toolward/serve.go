package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/crawler"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/licence/webhook"
	"github.com/toolward/toolward/internal/ops/metrics"
	"github.com/toolward/toolward/internal/ops/service"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/web"
)

// A site is one run of "serve".
type site struct {
	serveFlags
	log     *slog.Logger
	catalog *catalogdb.Catalog
	state   *statedb.Store
	server  *service.Server
	handler *web.Site
	url     string // where visitors reach it, with no slash at the end
}

func newServeCommand() *cobra.Command {
	s := new(site)
	return s.command(s.serve)
}

// command returns a command that opens the site and then calls serve.
func (s *site) command(serve func(context.Context) error) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the catalog, its API, the console and the hosted gateway",
		Args:  cobra.NoArgs,
	}
	s.declare(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := cmp.Or(s.service.apply(cmd.ErrOrStderr()), s.parse()); err != nil {
			return err
		}
		s.log = s.service.Log
		slog.SetDefault(s.log) // the OAuth library logs there
		if s.catalog, err = openCatalog(cmd); err != nil {
			return err
		}
		defer s.catalog.Close()
		if s.state, err = openCountingState(cmd, s.log); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.state.Close()) }()
		traces, err := s.service.traces(cmd.Context(), true)
		if err != nil {
			return err
		}
		defer traces.Close()
		s.hosted.Ledger = traces.Ledger(s.state)
		measured := metrics.New(s.log)
		measured.Catalog(s.catalog)
		s.service.Ready, s.service.Metrics = s.ready, measured.Handler()
		s.service.Proxied = s.web.PublicURL != "" || len(s.web.TrustedProxies) > 0
		if s.server, err = s.service.listen(cmd.Context(), s.address); err != nil {
			return err
		}
		defer s.server.Close()
		s.url = cmp.Or(strings.TrimRight(s.web.PublicURL, "/"), s.server.URL())
		if err := s.sealSecrets(cmd); err != nil {
			return err
		}
		if s.handler, err = s.newHandler(cmd, measured); err != nil {
			return err
		}
		defer s.handler.Close()
		return serve(cmd.Context())
	}
	return cmd
}

func (s *site) ready(ctx context.Context) error {
	_, err := s.catalog.Stats(ctx)
	return errors.Join(err, stateReady(ctx, s.state))
}

// sealSecrets opens the secret key, and encrypts whatever the state still holds in the clear.
func (s *site) sealSecrets(cmd *cobra.Command) (err error) {
	ctx := cmd.Context()
	if s.hosted.Vault, err = s.key.open(cmd, s.state.Teams(), s.log); err != nil {
		return err
	}
	s.web.API.Licences = s.state.Licences().WithKey(s.hosted.Vault)
	if err := s.web.API.Licences.SealSecrets(ctx); err != nil {
		return fmt.Errorf("encrypt the secrets of licensees' webhooks: %w", err)
	}
	if err := hosted.HideAddresses(ctx, s.state.Teams()); err != nil {
		return err
	}
	if err := s.state.Scrub(ctx); err != nil {
		s.log.Warn("secrets have been encrypted, but clear copies may be left in the database's files; the next start tries again", "error", err)
	}
	return nil
}

// newHandler starts the hosted gateway, and builds the site around it.
func (s *site) newHandler(cmd *cobra.Command, measured *metrics.Set) (*web.Site, error) {
	h := s.hosted
	h.State, h.Ledger, h.Unrecorded = s.state, measured.Ledger(h.Ledger), measured.Unrecorded
	confiner := newConfiner(cmd)
	h.Confine, h.Installation, h.URL, h.Log = confiner.confine, confiner.installation(), s.url, s.log
	h.PublicURL = strings.TrimRight(s.web.PublicURL, "/")
	h.Homes = confiner.homes()
	w := &s.web
	w.Catalog, w.State, w.Hub, w.Log = s.catalog, s.state, hosted.New(h), s.log
	w.Observe, w.MaxWait, w.Console.URL = measured.Requests(), s.service.StallTimeout, s.url
	w.Pages.Requesters = s.requesters()
	return web.New(*w)
}

// requesters says who may have a package crawled.
func (s *site) requesters() web.Requesters {
	switch {
	case s.crawlRequests == nil && s.server.Local():
		return web.ThisMachine
	case s.crawlRequests != nil && *s.crawlRequests:
		return web.Anyone
	}
	return web.Nobody
}

// serve answers requests and does the background work until ctx ends.
func (s *site) serve(ctx context.Context) error {
	api := s.web.API
	unmatched, err := s.catalog.Unmatched(ctx, api.Exclude)
	if err != nil {
		return err
	}
	for _, source := range unmatched {
		s.log.Warn("--exclude-source names no source in the catalog so far; check its spelling", "source", source)
	}
	if err := s.web.Console.OpenID.CheckOrganizations(ctx, s.state.Teams()); err != nil {
		return err
	}
	if setup, err := s.handler.SetupPath(ctx); err != nil {
		return err
	} else if setup != "" {
		s.service.announce("To set up the console, open this one-time link:", s.url+setup)
	}

	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tasks.Go(func() { webhook.NewDispatcher(s.catalog, api.Licences, api.Exclude, api.Guard, s.log).Run(ctx) })
	tasks.Go(func() { s.state.KeepPruning(ctx, ledgerdb.Retention{Keep: s.retention}, s.log) })
	crawls := crawler.New(s.catalog, s.crawlOptions)
	tasks.Go(func() { crawls.ServeRequests(ctx, s.log) })
	if s.starter {
		tasks.Go(func() { crawls.CrawlStarter(ctx, s.log) })
	}
	if s.crawlEvery > 0 {
		tasks.Go(func() { crawls.CrawlEvery(ctx, s.crawlEvery, s.crawlTargets, s.log) })
	}
	tasks.Go(func() {
		if _, err := s.catalog.Regrade(ctx); err != nil && ctx.Err() == nil {
			s.log.Error("regrading failed", "error", err)
		}
	})
	s.service.announce("Serving the catalog at", s.server.URL())
	return s.server.Serve(ctx, s.handler, s.web.Hub.Shutdown)
}
