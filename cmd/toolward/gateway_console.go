package main

import (
	"context"
	"net/url"
	"strings"

	"github.com/spf13/pflag"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/netguard/addr"
	"github.com/toolward/toolward/internal/team/laptop"
)

// consoleLinkPart takes the policy from a console, and sends the log and approvals there.
func consoleLinkPart(flags *pflag.FlagSet) func(context.Context, *standalone) error {
	options := laptop.Options{Grace: laptop.DefaultGrace}
	flags.StringVar(&options.URL, "console", "", "`URL` of a console to take the policy from, instead of --policy")
	flags.StringVar(&options.Token, "console-token", "", "the `token` of a grant at that console; better given in the environment")
	flags.Var((*span)(&options.Grace), "console-grace", "how long to keep the last policy while the console is out of reach")
	return func(ctx context.Context, s *standalone) error {
		if s.consoleGrace = options.Grace; options.URL == "" {
			return nil
		}
		for _, name := range []string{"policy", "name", "grant", "observe", "elicit"} {
			if flags.Changed(name) {
				return usageErrorf("--%s cannot go with --console, which settles it", name)
			}
		}
		u, err := url.Parse(options.URL)
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return usageErrorf("--console must be an http or https URL")
		} else if options.Token = strings.TrimSpace(options.Token); options.Token == "" {
			return usageErrorf("--console needs a grant's token, in TOOLWARD_CONSOLE_TOKEN or --console-token")
		} else if u.Scheme == "http" && !addr.IsLoopback(u.Host) {
			s.config.Log.Warn("the token and the policy travel unencrypted; give the console an https address")
		}
		options.State, options.Log = s.state, s.config.Log
		link, err := laptop.Connect(ctx, options)
		if err != nil {
			return err
		}
		link.Configure(&s.config)
		s.tasks = append(s.tasks, func(ctx context.Context, g *gateway.Gateway) { link.Run(ctx, g.Refresh) })
		return nil
	}
}
