package source

import (
	"context"
	"net/url"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/text/plain"
)

const notProbed = "it was read and not run: --probe runs only npm and PyPI packages"

// proberVersion rises whenever a probe learns more from the same release, which is then run once more.
const proberVersion = 1

// mustProbe reports whether a release is still to be run. One that would not start is tried again only in a full crawl.
func (r *Reader) mustProbe(known reading) bool {
	return r.config.Sandbox != nil && (known.Unprobed == "" && (!known.Probed || known.Prober < proberVersion) || known.Unprobed != "" && r.config.Full)
}

// probeRelease runs a package in the sandbox, and updates known.
func (r *Reader) probeRelease(ctx context.Context, result *Result, l catalog.Listing, known *reading) *catalog.Snapshot {
	select {
	case r.sandboxes <- struct{}{}:
		defer func() { <-r.sandboxes }()
	case <-ctx.Done():
		return nil
	}
	spec := probe.PackageSpec{Package: l.Packages[0], Registry: r.config.URLs.PyPI, Secrets: known.Secrets}
	client := r.guard.Client(0)
	if spec.Package.Registry == string(NPM) {
		c, err := r.npm()
		if err != nil {
			result.fail(err)
			return nil
		}
		spec.Registry, _ = c.settings.Registry(spec.Package.Identifier)
		client = c.guard.Client(0)
		client.Transport = c.settings.SignIn(client.Transport)
	}
	defer client.CloseIdleConnections()

	answer, err := probe.Package(ctx, spec, r.config.Sandbox, probe.Options{Client: client, Timeout: r.config.Timeout})
	known.Probed, known.Unprobed, known.Prober = answer.Snapshot != nil, "", proberVersion
	if err != nil {
		reason := err.Error()
		if u, err := url.Parse(spec.Registry); err == nil && u.Host != "" {
			reason = strings.NewReplacer(u.User.String()+"@"+u.Host, "registry", u.Host, "registry", u.Hostname(), "registry").Replace(reason)
		}
		known.Unprobed = "In the sandbox: " + plain.Clip(reason, 1000)
		result.warn("%s: %s", l.ID, known.Unprobed)
	}
	return answer.Snapshot
}
