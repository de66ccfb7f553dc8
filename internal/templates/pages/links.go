// Package pages holds the pages of the public catalog, and their wording.
package pages

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/search"
	"github.com/toolward/toolward/policy/recommend"
)

// PagePath is the address of a server's page or, given a tool's slug too, of that tool's.
func PagePath(server, tool string) string { return "/tools/" + joinSlugs(server, tool) }

// policyPath is the address of the baseline policy of a server, or of one of its tools.
func policyPath(server, tool string) string { return "/policies/" + joinSlugs(server, tool) + ".json" }

func joinSlugs(server, tool string) string { return strings.TrimSuffix(server+"/"+tool, "/") }

func withProfile(path string, profile recommend.Profile) string {
	if profile == recommend.Baseline {
		return path
	}
	return path + "?profile=" + string(profile)
}

// CategoryPath is the address of the list of a category's tools.
func CategoryPath(c catalog.Category) string { return "/categories/" + strings.ToLower(string(c)) }

// RiskPath is the address of the list of the tools of one risk.
func RiskPath(r catalog.Risk) string { return "/risks/" + string(r) }

// SearchPath is the address of one page, counted from 1, of a query's results. An empty kind means both.
func SearchPath(q search.Query, kind string, page int) string {
	values := url.Values{}
	for name, value := range map[string]string{
		"q": q.Text, "type": kind, "category": string(q.Category), "risk": string(q.Risk),
		"grade": string(q.Grade), "auth": string(q.Auth), "source": string(q.Source),
	} {
		if value != "" {
			values.Set(name, value)
		}
	}
	if page > 1 {
		values.Set("page", strconv.Itoa(page))
	}
	return "/search?" + values.Encode()
}

// webAddress reports whether a crawled address is one that may be linked to.
func webAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" && u.User == nil
}

func shortAddress(address string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "www."), "/")
}
