package main

import (
	"cmp"
	"net/url"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/toolward/toolward/crawler"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/internal/netguard"
)

// crawlFlags are the settings of every command that crawls.
type crawlFlags struct{ o crawler.Options }

// addPackages declares what reading npm and PyPI packages needs.
func (c *crawlFlags) addPackages(flags *pflag.FlagSet) {
	public, urls := source.PublicURLs(), &c.o.URLs
	flags.StringVar(&urls.NPM, "npm-registry", "", "base `URL` of the npm registry (default: from npm's configuration)")
	flags.StringVar(&urls.PyPI, "pypi-url", public.PyPI, "base `URL` of the Python package index")
	flags.StringVar(&urls.OSV, "osv-url", public.OSV, "base `URL` of the OSV advisory database")
	optionalBool(flags, &c.o.Advisories, "advisories", "look packages up in OSV (default: all but the starter's and those of a scoped registry)")
	flags.DurationVar(&c.o.Timeout, "answer-timeout", crawler.DefaultTimeout, "how long a host or a running server may take to answer")
}

// add declares the settings of every source.
func (c *crawlFlags) add(flags *pflag.FlagSet) {
	c.addPackages(flags)
	public, urls := source.PublicURLs(), &c.o.URLs
	flags.StringVar(&urls.Registry, "registry-url", public.Registry, "base `URL` of the MCP registry")
	flags.StringVar(&urls.Docker, "docker-url", public.Docker, "`URL` of Docker's MCP catalog")
	flags.StringVar(&urls.GitHub, "github-url", public.GitHub, "base `URL` of GitHub's API")
	flags.StringVar(&c.o.GitHubToken, "github-token", "", "`token` for GitHub's API")
	flags.StringVar(&urls.Smithery, "smithery-url", public.Smithery, "base `URL` of Smithery's API")
	flags.StringVar(&c.o.SmitheryKey, "smithery-key", "", "API `key` for Smithery, if it asks for one")
	flags.StringVar(&c.o.MirrorKey, "mirror-key", "", "licence `key` for the site of mirror=URL; safer in TOOLWARD_MIRROR_KEY")
	optionalBool(flags, &c.o.Follow, "follow", "go on from listed servers to their packages and remotes (default: unless they are listed in a file)")
	flags.BoolVar(&c.o.Images, "images", false, "also download the container images of listed servers that have no other source of tools")
	flags.StringArrayVar(&c.o.AllowAddress, "crawl-allow", nil, "private address or CIDR `range` that URLs in crawled data may reach (repeatable)")
	flags.StringVar(&c.o.Archives, "keep-archives", "", "`folder` in which to keep each server's archive, so that a new extractor downloads nothing")
	flags.Float64Var(&c.o.Rate, "host-rate", 0, "most `requests` a second to one host (default 10, and no limit on loopback)")
	flags.IntVar(&c.o.Workers, "crawl-workers", crawler.DefaultWorkers, "how many servers are read at once")
}

// options checks the flags. A message never repeats a URL, which may hold a password.
func (c *crawlFlags) options() (crawler.Options, error) {
	u := c.o.URLs
	for _, setting := range [][2]string{
		{"npm-registry", u.NPM}, {"pypi-url", u.PyPI}, {"osv-url", u.OSV}, {"registry-url", u.Registry},
		{"docker-url", u.Docker}, {"github-url", u.GitHub}, {"smithery-url", u.Smithery},
	} {
		parsed, err := url.Parse(cmp.Or(setting[1], "http://unset"))
		if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return c.o, usageErrorf("--%s must be an http:// or https:// URL", setting[0])
		}
	}
	if _, err := netguard.New(c.o.AllowAddress...); err != nil {
		return c.o, usageErrorf("--crawl-allow: %w", err)
	}
	if c.o.Workers < 0 || c.o.Workers > 1000 || c.o.Rate < 0 || c.o.Timeout < 0 {
		return c.o, usageErrorf("--crawl-workers must be from 1 to 1000, and --host-rate and --answer-timeout cannot be negative")
	}
	return c.o, nil
}

// optionalBool declares a switch that leaves *value nil unless it is given.
func optionalBool(flags *pflag.FlagSet, value **bool, name, usage string) {
	flags.VarPF(optional{value}, name, "", usage).NoOptDefVal = "true"
}

type optional struct{ value **bool }

func (o optional) Set(text string) error {
	b, err := strconv.ParseBool(text)
	*o.value = &b
	return err
}

func (o optional) String() string { return strconv.FormatBool(*o.value != nil && **o.value) }
func (optional) Type() string     { return "bool" }
func (optional) IsBoolFlag() bool { return true }
