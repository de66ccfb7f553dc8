package identity

import (
	"slices"
	"strings"
)

type knownPackage struct{ key, repository string }

const referenceServers = "github.com/modelcontextprotocol/servers"

// wellKnown are the packages that are worth imitating, each with its repository where that holds nothing else of note.
var wellKnown = []knownPackage{
	{"npm:@modelcontextprotocol/server-everything", referenceServers},
	{"npm:@modelcontextprotocol/server-filesystem", referenceServers},
	{"npm:@modelcontextprotocol/server-memory", referenceServers},
	{"npm:@modelcontextprotocol/server-sequential-thinking", referenceServers},
	{"npm:@modelcontextprotocol/server-brave-search", referenceServers},
	{"npm:@modelcontextprotocol/server-github", referenceServers},
	{"npm:@modelcontextprotocol/server-postgres", referenceServers},
	{"npm:@modelcontextprotocol/server-puppeteer", referenceServers},
	{"npm:@modelcontextprotocol/server-slack", referenceServers},
	{"pypi:mcp-server-fetch", referenceServers},
	{"pypi:mcp-server-git", referenceServers},
	{"pypi:mcp-server-sentry", referenceServers},
	{"pypi:mcp-server-sqlite", referenceServers},
	{"pypi:mcp-server-time", referenceServers},
	{"npm:@notionhq/notion-mcp-server", "github.com/makenotion/notion-mcp-server"},
	{"npm:@playwright/mcp", "github.com/microsoft/playwright-mcp"},
	{"npm:@upstash/context7-mcp", "github.com/upstash/context7"},
	{"npm:mcp-mailtrap", "github.com/mailtrap/mailtrap-mcp"},
	{"npm:mcp-server-kubernetes", "github.com/flux159/mcp-server-kubernetes"},
	{"npm:tavily-mcp", "github.com/tavily-ai/tavily-mcp"},
	{"npm:@azure/mcp", ""},
	{"npm:@sentry/mcp-server", ""},
	{"npm:@stripe/mcp", ""},
	{"npm:@supabase/mcp-server-supabase", ""},
	{"npm:@wonderwhy-er/desktop-commander", ""},
	{"npm:chrome-devtools-mcp", ""},
	{"npm:exa-mcp-server", ""},
	{"npm:figma-developer-mcp", ""},
	{"npm:firecrawl-mcp", ""},
	{"npm:mcp-remote", ""},
	{"npm:mongodb-mcp-server", ""},
	{"pypi:blender-mcp", ""},
	{"pypi:markitdown-mcp", ""},
	{"pypi:mcp-atlassian", ""},
}

// IsWellKnown reports whether an id is that of one of those packages, or of its repository.
func IsWellKnown(id string) bool {
	repository := strings.Replace(id, "github:", "github.com/", 1)
	return id != "" && slices.ContainsFunc(wellKnown, func(known knownPackage) bool { return known.key == id || known.repository == repository })
}

// skeleton is a name without what the eye passes over.
var skeleton = strings.NewReplacer("@", "", "/", "", "-", "", "_", "", ".", "", "0", "o", "1", "l", "rn", "m")

var wellKnownSkeletons = func() (skeletons []string) {
	for _, known := range wellKnown {
		skeletons = append(skeletons, skeleton.Replace(known.key))
	}
	return skeletons
}()

// lookAlike returns the well-known package of the same registry whose name is one edit from
// key, or differs only in punctuation. Nobody else can publish in its scope, so those are its own.
func lookAlike(key string) (similar string) {
	lower := strings.ToLower(key)
	bare, scope := skeleton.Replace(lower), npmScope(key)
	for i, known := range wellKnown {
		switch {
		case known.key == key, scope != "" && scope == npmScope(known.key):
			return ""
		case bare == wellKnownSkeletons[i], oneEditApart(lower, known.key):
			similar = known.key
		}
	}
	return similar
}

// oneEditApart reports whether adding, dropping or changing one byte, or swapping two neighbours, turns a into b.
func oneEditApart(a, b string) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
