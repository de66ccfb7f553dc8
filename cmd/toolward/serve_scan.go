package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/toolward/toolward/web/scanweb"
)

func scanPart(*pflag.FlagSet) func(context.Context, *site) error {
	return func(_ context.Context, s *site) error {
		scanweb.Mount(s.echo, s.catalog)
		return nil
	}
}
