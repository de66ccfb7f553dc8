package source

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// markForeign marks the packages whose registryBaseUrl is neither the registry that this crawl reads nor the public one
// of their type. A package of the same name in either of those is another package. An image's registry is part of its name instead.
func (r *Reader) markForeign(packages []registryPackage) {
	for i, p := range packages {
		base, pkg := registryKey(p.baseURL()), p.named()
		switch {
		case base == "", pkg.Registry == "oci", pkg.Registry == "mcpb":
		case pkg.Registry == string(NPM):
			c, err := r.npm()
			packages[i].foreign = (err != nil || base != registryKey(c.address(pkg.Identifier))) && base != registryKey(r.npmDefault())
		case pkg.Registry == string(PyPI):
			base = strings.TrimSuffix(base, "/simple")
			packages[i].foreign = base != registryKey(r.config.URLs.PyPI) && base != registryKey(PublicURLs().PyPI)
		default:
			packages[i].foreign = true // nothing tells which registry is the public one
		}
	}
}

func (p registryPackage) baseURL() string {
	return strings.TrimSpace(cmp.Or(p.RegistryBaseURL, p.OldBaseURL))
}

// registryKey is equal for the spellings of one base URL.
func registryKey(address string) string {
	address = strings.ToLower(withoutCredentials(strings.TrimSpace(address)))
	host, path, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://"), "/")
	return strings.TrimRight(strings.TrimSuffix(host, ":443")+"/"+path, "/")
}

// askNPMDefault returns the registry that npm uses when nothing is configured, or nothing if npm is not installed.
func askNPMDefault(ctx context.Context) string {
	empty, err := os.MkdirTemp("", "toolward-npm-")
	if err != nil {
		return ""
	}
	defer func() { _ = os.RemoveAll(empty) }() // an empty folder that stays does no harm
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "npm", "config", "get", "registry", "--global", "--no-update-notifier", "--userconfig=user", "--globalconfig=global")
	cmd.Dir = empty
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(strings.ToLower(v), "npm_config_") })
	out, _ := cmd.Output() // a failure gives no address
	return webURL(string(out))
}
