// Package site holds the pages of the public catalog, and their wording. It is not API.
package site

import (
	"context"
	"net/url"
	"strconv"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/search"
	"github.com/toolward/toolward/policy/recommend"
)

// PagePath is the address of a server's page or, given a tool's slug too, of that tool's.
func PagePath(server, tool string) string { return "/tools/" + joinSlugs(server, tool) }

// policyPath is the address of the default policy of a server, or of one of its tools.
func policyPath(server, tool string) string { return "/policies/" + joinSlugs(server, tool) + ".json" }

func joinSlugs(server, tool string) string { return strings.TrimSuffix(server+"/"+tool, "/") }

func withProfile(path string, profile recommend.Profile) string {
	if profile == recommend.Guarded || profile == "" {
		return path
	}
	return withQuery(path, url.Values{"profile": {string(profile)}})
}

func withQuery(path string, values url.Values) string {
	switch {
	case len(values) == 0:
		return path
	case strings.Contains(path, "?"):
		return path + "&" + values.Encode()
	}
	return path + "?" + values.Encode()
}

type profileKey struct{}

// WithProfile has the links from a page to servers and tools keep the profile that the visitor chose.
func WithProfile(ctx context.Context, profile recommend.Profile) context.Context {
	return context.WithValue(ctx, profileKey{}, profile)
}

// keepProfile gives a path the visitor's profile.
func keepProfile(ctx context.Context, path string) string {
	profile, _ := ctx.Value(profileKey{}).(recommend.Profile)
	return withProfile(path, profile)
}

// HistoryPath is the address of the changes of a server, or of one of its tools, before a number. With 0 they are the latest.
func HistoryPath(server, tool string, before int64) string {
	values := url.Values{"server": {server}}
	if tool != "" {
		values.Set("tool", tool)
	}
	if before > 0 {
		values.Set("before", strconv.FormatInt(before, 10))
	}
	return withQuery("/changes", values)
}

// ChangesPath is the address of the changes of some servers or, given none, of the catalog's notable ones or all.
func ChangesPath(servers []string, all bool) string {
	return withQuery("/changes", selected(servers, all))
}

// FeedPath is [ChangesPath] for their Atom feed.
func FeedPath(servers []string, all bool) string {
	return withQuery("/changes.atom", selected(servers, all))
}

func selected(servers []string, all bool) url.Values {
	if len(servers) > 0 {
		return url.Values{"server": servers}
	} else if all {
		return url.Values{"all": {"1"}}
	}
	return nil
}

// comparePath is the address of a comparison.
func comparePath(servers ...string) string { return withQuery("/compare", selected(servers, false)) }

// CategoryPath is the address of the list of a category's tools.
func CategoryPath(c catalog.Category) string { return "/categories/" + strings.ToLower(string(c)) }

// RiskPath is the address of the list of the tools of one risk.
func RiskPath(r catalog.Risk) string { return "/risks/" + string(r) }

// SearchPath is the address of one page, counted from 1, of a query's results. An empty kind means both.
func SearchPath(q search.Query, kind string, page int) string {
	values := queryValues(q)
	if kind != "" {
		values.Set("type", kind)
	}
	if page > 1 {
		values.Set("page", strconv.Itoa(page))
	}
	return "/search?" + values.Encode()
}

func queryValues(q search.Query) url.Values {
	values := url.Values{}
	for name, value := range map[string]string{
		"q": q.Text, "category": string(q.Category), "risk": string(q.Risk), "grade": string(q.Grade), "auth": string(q.Auth), "source": string(q.Source),
		"sort": string(q.Order),
	} {
		if value != "" {
			values.Set(name, value)
		}
	}
	return values
}

// webAddress reports whether a crawled address is one that may be linked to.
func webAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" && u.User == nil
}

func shortAddress(address string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "www."), "/")
}
