package search

import (
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/identity"
	"github.com/toolward/toolward/internal/text/plain"
)

// standing ranks a server by how well it is known, the best at 0. Its grade plays no part.
func standing(s catalog.Summary) int {
	rank := 4 - min(len(s.Sources), 4)
	for _, lack := range []struct {
		holds bool
		cost  int
	}{
		{s.ToolCount == 0, 12},
		{s.Deprecated != "" || len(s.Identity.Warnings) > 0, 6},
		{!wellKnown(s), 5},
		{s.Observed == nil || s.Observed.Method == catalog.Listed, 4},
		{!s.Identity.Verified, 2},
		{!branded(s) && !wellKnown(s), 2},
		{s.Description == "", 2},
		{len(s.Packages)+len(s.Remotes) == 0, 1},
	} {
		if lack.holds {
			rank += lack.cost
		}
	}
	return rank
}

func idsOf(s catalog.Summary) []string { return append([]string{s.ID}, s.Aliases...) }

// wellKnown goes by ids alone, since any listing can name another's package.
func wellKnown(s catalog.Summary) bool { return slices.ContainsFunc(idsOf(s), identity.IsWellKnown) }

// branded reports whether a server has the name of the account or domain that publishes it, as a service's own has.
func branded(s catalog.Summary) bool {
	return len(s.Identity.Warnings) == 0 && slices.ContainsFunc(idsOf(s), func(id string) bool {
		parts := readID(id)
		maker, name := telling(words(parts.maker, false)), telling(words(parts.name, false))
		return len(maker) > 0 && len(name) > 0 && (name[0] == maker[0] || filler[name[0]])
	})
}

// idParts are those of an id such as npm:@acme/notes. The maker is empty where anyone may take a name.
type idParts struct{ whole, maker, name string }

func readID(id string) idParts {
	scheme, whole, _ := strings.Cut(plain.Clip(id, maxName), ":")
	first, rest, nested := strings.Cut(whole, "/")
	parts := idParts{whole: whole, name: whole[strings.LastIndexAny(whole, "/#")+1:]}
	switch {
	case scheme == "remote":
		if domain, err := publicsuffix.EffectiveTLDPlusOne(first); err == nil && !strings.Contains(rest, "@") {
			parts.maker, _, _ = strings.Cut(domain, ".")
			if !nested || slices.Contains([]string{"mcp", "sse", "v1", "v2"}, parts.name) {
				parts.name = parts.maker
			}
		}
	case scheme == "registry" && nested:
		if labels := strings.Split(strings.Replace(first, "io.github.", "io.", 1), "."); len(labels) > 1 {
			parts.maker = labels[1]
		}
	case (scheme == "npm" || scheme == "github") && nested:
		parts.maker = first
	}
	return parts
}
