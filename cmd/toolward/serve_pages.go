package main

import (
	"context"

	"github.com/spf13/pflag"

	catalogsite "github.com/toolward/toolward/internal/web/site"
)

func init() { siteParts = append(siteParts, pagesPart) }

func pagesPart(flags *pflag.FlagSet) func(context.Context, *site) error {
	searches := flags.Uint("searches-per-minute", 600, "how many searches and suggestions an address may ask for; 0 for no limit")
	return func(_ context.Context, s *site) error {
		catalogsite.Mount(s.echo, s.catalog, catalogsite.Options{SearchesPerMinute: int(*searches)})
		return nil
	}
}
