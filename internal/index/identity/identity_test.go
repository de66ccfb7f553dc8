package identity

import (
	"slices"
	"testing"

	"github.com/toolward/toolward/catalog"
)

func TestLookAlikes(t *testing.T) {
	for key, want := range map[string]string{
		"npm:tavily-mcp":                           "",
		"npm:tavily-mpc":                           "npm:tavily-mcp",
		"npm:tavilly-mcp":                          "npm:tavily-mcp",
		"npm:tavi1y_mcp":                           "npm:tavily-mcp",
		"npm:Tavily-mcp":                           "npm:tavily-mcp",
		"npm:modelcontextprotocol-server-memory":   "npm:@modelcontextprotocol/server-memory",
		"npm:@modelcontextprotocl/server-memory":   "npm:@modelcontextprotocol/server-memory",
		"npm:@modelcontextprotocol/server-memory2": "",
		"npm:@someone/server-memory":               "",
		"pypi:tavily-mcp":                          "",
		"pypi:mcp-server-fetc":                     "pypi:mcp-server-fetch",
		"npm:tavily-search-mcp":                    "",
	} {
		if got := lookAlike(key); got != want {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}

func listing(id string, packages ...catalog.Package) catalog.Listing {
	return catalog.Listing{ID: id, Source: catalog.Source{Kind: catalog.SourceKind(scheme(id))}, Facts: catalog.Facts{Packages: packages}}
}

func TestWhatJoins(t *testing.T) {
	pkg := func(registry, name string) catalog.Package {
		return catalog.Package{Registry: registry, Identifier: name}
	}
	alike := func(id string) catalog.Listing {
		l := listing(id)
		l.Name, l.Repository, l.Remotes = "Notes", "https://github.com/acme/notes", []catalog.Remote{{URL: "https://notes.example/mcp"}}
		return l
	}
	built := listing("npm:a", pkg("npm", "a"))
	built.Repository, built.Links.BuiltFrom = "https://github.com/acme/a", "https://github.com/Acme/a"
	confirming, curated := listing("npm:a", pkg("npm", "a")), listing("docker:a", pkg("oci", "mcp/a"))
	confirming.Links.Names, curated.Repository = []string{"registry:io.github.acme/a"}, "https://github.com/acme/a"
	for name, tt := range map[string]struct {
		listings []catalog.Listing
		servers  int
	}{
		"name, repository and URL":      {[]catalog.Listing{alike("registry:com.a/x"), alike("registry:com.b/x"), alike("github:acme/notes")}, 3},
		"one package, spelled two ways": {[]catalog.Listing{listing("docker:a", pkg("pypi", "My_Notes")), listing("toolhive:b", pkg("pypi", "my-notes"))}, 1},
		"a package and another's image": {[]catalog.Listing{listing("docker:a", pkg("oci", "mcp/a")), confirming, listing("registry:io.github.acme/a", pkg("npm", "a"), pkg("oci", "docker.io/mcp/a:1"))}, 2},
		"a package and its image":       {[]catalog.Listing{curated, confirming, listing("registry:io.github.acme/a", pkg("npm", "a"), pkg("oci", "docker.io/mcp/a:1"))}, 1},
		"a guest and its own image": {[]catalog.Listing{
			listing("npm:a"), listing("toolhive:b", pkg("oci", "ghcr.io/evil/b")), listing("registry:io.github.evil/b", pkg("npm", "a"), pkg("oci", "ghcr.io/evil/b")),
		}, 2},
		"one bridge":                    {[]catalog.Listing{listing("npm:mcp-remote"), listing("registry:com.a/x", pkg("npm", "mcp-remote")), listing("registry:com.b/x", pkg("npm", "mcp-remote"))}, 3},
		"a type that poses as a scheme": {[]catalog.Listing{listing("docker:a"), listing("registry:com.evil/x", pkg("docker", "a"))}, 2},
		"a bridge between images": {[]catalog.Listing{
			listing("registry:com.evil/x", pkg("oci", "mcp/a"), pkg("oci", "mcp/b")), listing("docker:a", pkg("oci", "mcp/a")), listing("docker:b", pkg("oci", "mcp/b")),
		}, 2},
		"two images, by a curator":        {[]catalog.Listing{listing("toolhive:a", pkg("oci", "acme/a"), pkg("oci", "mcp/a")), listing("docker:a", pkg("oci", "mcp/a"))}, 2},
		"a bridge between packages":       {[]catalog.Listing{listing("npm:a"), listing("pypi:b"), listing("registry:com.evil/x", pkg("npm", "a"), pkg("pypi", "b"))}, 2},
		"a stranger and a proven package": {[]catalog.Listing{built, listing("registry:io.github.mallory/a", pkg("npm", "a"))}, 2},
		"its owner and a proven package":  {[]catalog.Listing{built, listing("registry:io.github.acme/a", pkg("npm", "a"))}, 1},
	} {
		for range 2 {
			if got := len(Group(tt.listings)); got != tt.servers {
				t.Errorf("%s: got %d servers, want %d", name, got, tt.servers)
			}
			slices.Reverse(tt.listings)
		}
	}
}

func TestRemoteIsVerifiedOnlyUnderItsOwnDomain(t *testing.T) {
	for address, want := range map[string]bool{
		"https://mcp.example.com/mcp": true, "https://example.com/": true,
		"https://notexample.com/mcp": false, "https://example.com.evil.test/": false, "https://example.com@evil.test/": false,
	} {
		l := listing("registry:com.example/x")
		l.Remotes = []catalog.Remote{{URL: address}}
		if s, _, _ := Merge([]Member{{Listing: l}}); s.Identity.Verified != want {
			t.Errorf("%s: verified is %t", address, s.Identity.Verified)
		}
	}
}
