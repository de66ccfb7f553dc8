package main

import (
	"context"

	"github.com/spf13/pflag"
)

// loginPart sends the upstream the tokens that "toolward login" saved, unless --header gives others.
func loginPart(*pflag.FlagSet) func(context.Context, *standalone) error {
	return func(ctx context.Context, s *standalone) (err error) {
		if s.remote != nil && s.remote.Header.Get("Authorization") == "" {
			s.remote.Client, err = signedInClient(ctx, s.remote.URL)
		}
		return err
	}
}
