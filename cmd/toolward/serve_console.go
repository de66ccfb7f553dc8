package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/web"
)

// consolePart is the console, and the hosted gateway that it manages.
func consolePart(flags *pflag.FlagSet) func(context.Context, *site) error {
	var (
		key       secretKeyFlags
		options   web.ConsoleOptions
		limits    = gateway.DefaultLimits()
		retention = ledgerdb.DefaultRetention
	)
	key.declare(flags)
	allow := flags.StringArray("upstream-allow", nil, "private `range`, address or URL that members' servers and webhooks may be at (repeatable)")
	flags.BoolVar(&options.OpenSignUp, "open-sign-up", false, "let anyone make an account and an organization")
	flags.StringVar(&options.OpenID.Issuer, "oidc-issuer", "", "`URL` of an OpenID Connect provider to sign in with")
	flags.StringVar(&options.OpenID.ClientID, "oidc-client-id", "", "the console's client `id` at that provider")
	flags.StringVar(&options.OpenID.ClientSecret, "oidc-client-secret", "", "its client `secret`; better given in the environment")
	flags.BoolVar(&options.OpenID.SignUp, "oidc-sign-up", false, "give an account to anyone whom that provider signs in")
	flags.Var((*span)(&retention), "retention", "how long to keep the log of calls; 0 is for ever")
	flags.Var((*byteSize)(&limits.MaxSize), "max-message-size", "the largest MCP message, either way")
	flags.Var((*span)(&limits.Timeout), "call-timeout", "how long a server may take to answer")
	flags.Var((*span)(&limits.ApprovalExpiry), "approval-timeout", "how long a call waits for approval")
	return func(ctx context.Context, s *site) error {
		if (options.OpenID.Issuer == "") != (options.OpenID.ClientID == "") {
			return usageErrorf("--oidc-issuer and --oidc-client-id go together")
		}
		guard, err := netguard.New(*allow...)
		if err != nil {
			return usageErrorf("--upstream-allow: %v", err)
		}
		secrets, err := key.open(s.cmd, s.state.Teams(), s.log)
		if err != nil {
			return err
		}
		if err := hosted.HideAddresses(ctx, s.state.Teams()); err != nil {
			return err
		}
		if err := s.state.Scrub(ctx); err != nil {
			s.log.Warn("secrets have been encrypted, but clear copies may be left in the database's files; the next start tries again", "error", err)
		}
		setup, err := web.SetupPath(ctx, s.state.Teams())
		if err != nil {
			return err
		} else if setup != "" {
			s.announce("To set up the console, open this one-time link:", s.url+setup)
		}
		options.Catalog = s.catalog
		options.Hub = hosted.New(hosted.Options{
			State: s.state, Ledger: s.metrics.Ledger(s.state), Unrecorded: s.metrics.Unrecorded,
			Vault: secrets, Guard: guard, Confine: newConfiner(s.cmd).confine, URL: s.url, Limits: limits, Log: s.log,
		})
		web.MountConsole(s.echo, options)
		s.handler, s.drains = options.Hub.Before(s.handler), append(s.drains, options.Hub.Shutdown)
		s.tasks.Go(func() error {
			s.state.KeepPruning(ctx, ledgerdb.Retention{Keep: retention}, s.log)
			return nil
		})
		return nil
	}
}
