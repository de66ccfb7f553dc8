package main

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/toolward/toolward/db/licencedb"
	"github.com/toolward/toolward/internal/licence/webhook"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/web"
)

func apiPart(flags *pflag.FlagSet) func(context.Context, *site) error {
	freeRate := flags.Int("free-rate", web.DefaultFreeRate, "API `lookups` a minute for each address without a licence key")
	exclude := flags.StringArray("exclude-source", nil, "keep a source's records out of the licensed API; a `kind` such as smithery, or kind:name (repeatable)")
	allow := flags.StringArray("api-webhook-allow", nil, "private `range`, address or URL that licensees' webhooks may reach (repeatable)")
	return func(ctx context.Context, s *site) error {
		if *freeRate < 1 {
			return usageErrorf("--free-rate must be at least 1")
		}
		guard, err := netguard.New(*allow...)
		if err != nil {
			return usageErrorf("--api-webhook-allow: %v", err)
		}
		unmatched, err := s.catalog.Unmatched(ctx, *exclude)
		if err != nil {
			return err
		}
		for _, source := range unmatched {
			s.log.Warn("--exclude-source names no source in the catalog so far; check its spelling", "source", source)
		}
		licences, err := sealedLicences(ctx, s)
		if err != nil {
			return err
		}
		web.MountAPI(s.echo, web.APIOptions{Catalog: s.catalog, Licences: licences, FreeRate: *freeRate, Exclude: *exclude, Guard: guard})
		s.tasks.Go(func() error {
			webhook.NewDispatcher(s.catalog, licences, *exclude, guard, s.log).Run(ctx)
			return nil
		})
		return nil
	}
}

// sealedLicences returns the store of licences, once no webhook's secret is in the clear in it. consolePart scrubs the files.
func sealedLicences(ctx context.Context, s *site) (*licencedb.Store, error) {
	secrets, err := secretKeyOf(s.cmd).open(s.cmd, s.state.Teams(), s.log)
	if err != nil {
		return nil, err
	}
	licences := s.state.Licences().WithKey(secrets)
	if err := licences.SealSecrets(ctx); err != nil {
		return nil, fmt.Errorf("encrypt the secrets of licensees' webhooks: %w", err)
	}
	return licences, nil
}
