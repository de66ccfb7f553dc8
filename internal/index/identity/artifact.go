package identity

import (
	"net/url"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// An artifact is what tools are read from or listed for. A package's key names one, and so does [AddressKey].

// bridges relay to, install or launch other servers, so naming one says nothing of which server is meant.
var bridges = []string{
	"npm:mcp-remote", "npm:mcp-remote-client", "npm:supergateway", "npm:mcp-proxy", "npm:@pyroprompts/mcp-stdio-to-streamable-http-adapter",
	"npm:@smithery/cli", "npm:@modelcontextprotocol/inspector",
	"pypi:mcp-proxy", "pypi:mcp-remote", "pypi:mcpo", "pypi:mcp-proxy-for-aws", "cargo:mcp-proxy",
	"oci:supercorp/supergateway", "oci:ghcr.io/supercorp-ai/supergateway", "oci:ghcr.io/sparfenyuk/mcp-proxy", "oci:ghcr.io/tbxark/mcp-proxy",
	"oci:ghcr.io/open-webui/mcpo",
}

// IsBridge reports whether a package, given by its key, only stands between a client and other servers.
func IsBridge(key string) bool { return slices.Contains(bridges, key) }

// IsPackage reports whether a key is that of a known type of package. Any other type could pose as the scheme of an id.
func IsPackage(key string) bool {
	return slices.Contains([]string{"npm", "pypi", "oci", "nuget", "cargo", "mcpb"}, scheme(key))
}

// AddressKey names a remote's URL, in the form of a listing's id.
func AddressKey(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	host, path, _ := strings.Cut(address, "/")
	return strings.TrimRight("remote:"+strings.ToLower(host)+"/"+path, "/")
}

func isAddress(key string) bool { return scheme(key) == "remote" }

// ImageHost returns the registry that an image's name begins with, if it names one.
func ImageHost(identifier string) string {
	if host, _, ok := strings.Cut(identifier, "/"); ok && (strings.ContainsAny(host, ".:") || host == "localhost") {
		return host
	}
	return ""
}

// ImageRegistryUnknown is the warning of a listing whose image may be in any registry. Such an image joins nothing.
const ImageRegistryUnknown = "Which registry holds its image is not known until it is crawled again."

// artifacts returns the keys of all that a listing names.
func artifacts(l catalog.Listing) []string {
	keys := packageKeys(l)
	if IsPackage(l.ID) || isAddress(l.ID) {
		keys = appendNew(keys, l.ID)
	}
	for _, r := range l.Remotes {
		keys = appendNew(keys, AddressKey(r.URL))
	}
	return keys
}

// subjectOf returns the artifact that a listing's tools come from, if any: a package
// that can be read, else a remote, else any other package.
func subjectOf(l catalog.Listing) string {
	main := mainPackage(l)
	switch {
	case main == l.ID, readable(main):
		return main
	case len(l.Remotes) > 0:
		return AddressKey(l.Remotes[0].URL)
	case slices.Contains(l.Warnings, ImageRegistryUnknown):
		return ""
	}
	return main
}

// owns reports whether an address or image lies in the namespace that a registry entry's publisher had to control.
func owns(id, key string) bool {
	_, name, _ := strings.Cut(key, ":")
	if scheme(key) == "oci" {
		if path, ok := strings.CutPrefix(name, "ghcr.io/"); ok {
			return ownsRepository(id, "github.com/"+path)
		}
		name = ImageHost(name)
	} else if !isAddress(key) {
		return false
	}
	return underDomain("https://"+name, namespaceOf(id))
}

func underDomain(address, domain string) bool {
	u, err := url.Parse(strings.ToLower(address))
	return err == nil && domain != "" && (u.Hostname() == domain || strings.HasSuffix(u.Hostname(), "."+domain))
}
