package catalogdb

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"regexp"
	"strings"
)

const maxSlug = 80

var (
	notInServerSlug = regexp.MustCompile(`[^a-z0-9]+`)
	notInToolSlug   = regexp.MustCompile(`[^a-z0-9_.]+`)
)

// serverSlugs yields the slugs that a server with this id may take, best first.
func serverSlugs(id string) iter.Seq[string] {
	scheme, name, found := strings.Cut(id, ":")
	if !found {
		scheme, name = "", id
	}
	base := slugify(name, notInServerSlug, "server")
	return candidates(id, base, slugify(base+"-"+scheme, notInServerSlug, base))
}

// toolSlugs yields the slugs that a tool may take, best first. None ends like a policy's address.
func toolSlugs(name string) iter.Seq[string] {
	base := slugify(name, notInToolSlug, "tool")
	if stem, ok := strings.CutSuffix(base, ".json"); ok {
		base = stem + "-json"
	}
	return candidates(name, base)
}

// candidates yields the plain forms, then the first of them with a hash of name, then that with a number.
func candidates(name string, plain ...string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, slug := range plain {
			if !yield(slug) {
				return
			}
		}
		sum := sha256.Sum256([]byte(name))
		hashed := fmt.Sprintf("%s-%x", plain[0], sum[:3])
		for slug, n := hashed, 2; yield(slug); n++ {
			slug = fmt.Sprintf("%s-%d", hashed, n)
		}
	}
}

func slugify(name string, unwanted *regexp.Regexp, fallback string) string {
	slug := strings.Trim(unwanted.ReplaceAllString(strings.ToLower(name), "-"), "-.")
	if slug = strings.TrimRight(slug[:min(len(slug), maxSlug)], "-."); slug == "" {
		return fallback
	}
	return slug
}
