// Package templates holds the layout, components and static files that every
// page of the site is built from. It is not API.
//
// Pages run under a strict content security policy, so nothing here uses inline
// styles or scripts, and everything works without JavaScript. Show other
// people's text with [Text], which also makes invisible characters visible.
package templates

import (
	"context"
	"time"

	"github.com/a-h/templ"
)

// A Page is what [Layout] needs to know about the page inside it.
type Page struct {
	Title       string
	Description string
	// Path is the page's canonical path. A page without one asks not to be indexed.
	Path string
	// Section is the path of the navigation link to mark as current.
	Section string
	// OwnSearch leaves the search box out of the header, for a page that has a larger one.
	OwnSearch bool
	// Scripts are further static files to load, such as "js/console.js".
	Scripts []string
	// Feed is the path of the page's own Atom feed, if it has one.
	Feed string
	// Head is rendered at the end of the head element.
	Head templ.Component
	// Masthead stands in place of the public site's header, and leaves out its footer.
	Masthead templ.Component
}

// A Link is a label that leads somewhere.
type Link struct {
	Label   string
	Href    string
	Current bool
}

var navigation = []Link{
	{Label: "Browse", Href: "/browse"},
	{Label: "Attacks", Href: "/attacks"},
	{Label: "Scan", Href: "/scan"},
	{Label: "API", Href: "/docs/api"},
	{Label: "Console", Href: "/console"},
}

type originKey struct{}

// WithOrigin records the site's public address, such as "https://example.com", for [Absolute].
func WithOrigin(ctx context.Context, origin string) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// Absolute turns a path on this site into a URL that works from elsewhere.
func Absolute(ctx context.Context, path string) string {
	origin, _ := ctx.Value(originKey{}).(string)
	return origin + path
}

// Day writes a date as in "2 Jan 2026".
func Day(t time.Time) string { return t.UTC().Format(dayLayout) }

const dayLayout = "2 Jan 2006"

func fullTitle(title string) string {
	if title == "" {
		return "Toolward: what can an MCP server's tools do to you?"
	}
	return title + " · Toolward"
}
