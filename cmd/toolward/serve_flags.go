package main

import (
	"time"

	"github.com/spf13/pflag"

	"github.com/toolward/toolward/crawler"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/web"
)

// serveFlags are the settings of "serve".
type serveFlags struct {
	address   string
	service   serviceFlags
	key       secretKeyFlags
	web       web.Options
	hosted    hosted.Options
	retention time.Duration

	webhookAllow, upstreamAllow []string

	crawl         crawlFlags
	crawlRequests *bool
	starter       bool
	crawlEvery    time.Duration
	crawlSources  []string
	crawlOptions  crawler.Options // from crawl
	crawlTargets  []source.Target // from crawlSources
}

func (f *serveFlags) declare(flags *pflag.FlagSet) {
	f.service.declare(flags)
	f.key.declare(flags)
	countersPart[*site](flags)
	flags.StringVar(&f.address, "listen", "127.0.0.1:8080", "`address` to listen on; port 0 picks a free one")
	flags.StringVar(&f.web.PublicURL, "public-url", "", "`URL` at which visitors reach the site, if it is behind a proxy")
	flags.StringSliceVar(&f.web.TrustedProxies, "trusted-proxy", nil, "`address` or CIDR range of a proxy whose X-Forwarded-For is believed (repeatable)")

	flags.UintVar(&f.web.Pages.SearchesPerMinute, "searches-per-minute", 600, "how many searches and suggestions an address may ask for; 0 for no limit")
	optionalBool(flags, &f.crawlRequests, "allow-crawl-requests", "let visitors queue an npm or PyPI package that the catalog lacks (default: only on a site that listens on loopback)")
	flags.StringVar(&f.web.Pages.InstallURL, "install-url", "", "`URL` of your own instructions for installing the gateway (default: offer this program for download)")

	flags.IntVar(&f.web.API.FreeRate, "free-rate", web.DefaultFreeRate, "API `lookups` a minute for each address without a licence key")
	flags.StringArrayVar((*[]string)(&f.web.API.Exclude), "exclude-source", nil, "keep a source's records out of the licensed API; a `kind` such as smithery, or kind:name (repeatable)")
	flags.StringArrayVar(&f.webhookAllow, "api-webhook-allow", nil, "private `range`, address or URL that licensees' webhooks may reach (repeatable)")

	console := &f.web.Console
	flags.BoolVar(&console.OpenSignUp, "open-sign-up", false, "let anyone make an account and an organization")
	flags.StringVar(&console.OpenID.Issuer, "oidc-issuer", "", "`URL` of an OpenID Connect provider to sign in with")
	flags.StringVar(&console.OpenID.ClientID, "oidc-client-id", "", "the console's client `id` at that provider")
	flags.StringVar(&console.OpenID.ClientSecret, "oidc-client-secret", "", "its client `secret`; better given in the environment")
	flags.BoolVar(&console.OpenID.SignUp, "oidc-sign-up", false, "give an account to anyone whom that provider signs in")
	flags.StringArrayVar(&console.OpenID.Scopes, "oidc-scope", nil, "another `scope` to ask that provider for (repeatable)")
	flags.StringArrayVar(&console.OpenID.Organizations, "oidc-groups-for", nil, "`id` of an organization that may take its groups and members from that provider (repeatable)")
	flags.StringVar(&console.OpenID.GroupsClaim, "oidc-groups-claim", web.DefaultGroupsClaim, "`name` of the claim that lists a person's groups")
	console.OpenID.GroupsLifetime = team.SessionLifetime
	flags.Var((*span)(&console.OpenID.GroupsLifetime), "oidc-groups-lifetime", "how long the groups of a sign-in count, after which the person must sign in again")

	f.hosted.Limits, f.retention = gateway.DefaultLimits(), ledgerdb.DefaultRetention
	flags.StringArrayVar(&f.upstreamAllow, "upstream-allow", nil, "private `range`, address or URL that members' servers and webhooks may be at (repeatable)")
	flags.Var((*span)(&f.retention), "retention", "how long to keep the log of calls; 0 is for ever")
	flags.Var((*byteSize)(&f.hosted.Limits.MaxSize), "max-message-size", "the largest MCP message, either way")
	flags.Var((*span)(&f.hosted.Limits.Timeout), "call-timeout", "how long a server may take to answer")
	flags.Var((*span)(&f.hosted.Limits.ApprovalExpiry), "approval-timeout", "how long a call waits for approval")

	f.crawl.add(flags)
	flags.BoolVar(&f.starter, "starter", false, "read the starter servers that the catalog lacks, while serving")
	flags.DurationVar(&f.crawlEvery, "crawl-every", 0, "crawl again after this `pause`, such as 1h (default: never)")
	flags.StringArrayVar(&f.crawlSources, "crawl-source", []string{string(source.Registry)}, "`source` for --crawl-every, as for the crawl command (repeatable)")
}

// parse checks the flags, and fills in what is made from them.
func (f *serveFlags) parse() (err error) {
	if err := f.web.Check(); err != nil {
		return usageErrorf("%v", err)
	}
	if f.web.API.Guard, err = netguard.New(f.webhookAllow...); err != nil {
		return usageErrorf("--api-webhook-allow: %v", err)
	}
	if f.hosted.Guard, err = netguard.New(f.upstreamAllow...); err != nil {
		return usageErrorf("--upstream-allow: %v", err)
	}
	if f.crawlEvery != 0 && f.crawlEvery < time.Second {
		return usageErrorf("--crawl-every must be at least 1s")
	}
	if f.crawlOptions, err = f.crawl.options(); err != nil {
		return err
	}
	f.crawlTargets, err = crawlTargets(f.crawlSources, -1)
	return err
}
