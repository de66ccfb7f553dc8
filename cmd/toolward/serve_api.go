package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/toolward/toolward/internal/web/api"
)

func init() { siteParts = append(siteParts, apiPart) }

func apiPart(flags *pflag.FlagSet) func(context.Context, *site) error {
	freeRate := flags.Int("free-rate", api.DefaultFreeRate, "API `lookups` a minute for each address without a licence key")
	return func(_ context.Context, s *site) error {
		if *freeRate < 1 {
			return usageErrorf("--free-rate must be at least 1")
		}
		api.Mount(s.echo, api.Options{Catalog: s.catalog, FreeRate: *freeRate})
		return nil
	}
}
