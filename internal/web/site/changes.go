package site

import (
	"encoding/xml"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/internal/templates"
	"github.com/toolward/toolward/internal/templates/pages"
	"github.com/toolward/toolward/internal/web"
)

const changesShown = 50

func (s *site) changes(c echo.Context) error {
	all := c.QueryParam("all") != ""
	before, err := strconv.ParseInt(c.QueryParam("before"), 10, 64)
	if err != nil && c.QueryParam("before") != "" {
		return badRequest(errors.New("before must be the number of a change"))
	}
	changes, err := s.store.RecentChanges(c.Request().Context(), !all, before, changesShown+1)
	if err != nil {
		return err
	}
	older := ""
	if len(changes) > changesShown {
		changes = changes[:changesShown]
		query := url.Values{"before": {strconv.FormatInt(changes[changesShown-1].Sequence, 10)}}
		if all {
			query.Set("all", "1")
		}
		older = "/changes?" + query.Encode()
	}
	return web.Render(c, http.StatusOK, pages.ChangesPage(changes, all, older))
}

type atomFeed struct {
	XMLName xml.Name    `xml:"http://www.w3.org/2005/Atom feed"`
	ID      string      `xml:"id"`
	Title   string      `xml:"title"`
	Updated time.Time   `xml:"updated"`
	Author  string      `xml:"author>name"`
	Links   []atomLink  `xml:"link"`
	Entries []atomEntry `xml:"entry"`
}

type atomLink struct {
	Rel  string `xml:"rel,attr"`
	Href string `xml:"href,attr"`
}

// An atomEntry's text has no type, which makes it plain text to a feed reader.
type atomEntry struct {
	ID      string    `xml:"id"`
	Title   string    `xml:"title"`
	Updated time.Time `xml:"updated"`
	Link    atomLink  `xml:"link"`
	Summary string    `xml:"summary"`
}

func (s *site) feed(c echo.Context) error {
	ctx, query := c.Request().Context(), ""
	if c.QueryParam("all") != "" {
		query = "?all=1"
	}
	changes, err := s.store.RecentChanges(ctx, query == "", 0, changesShown)
	if err != nil {
		return err
	}
	self := templates.Absolute(ctx, "/changes.atom"+query)
	feed := atomFeed{
		ID: self, Title: "Toolward: changes to MCP servers", Author: "Toolward", Updated: time.Unix(0, 0).UTC(),
		Links: []atomLink{{"self", self}, {"alternate", templates.Absolute(ctx, "/changes"+query)}},
	}
	for _, change := range changes {
		href := templates.Absolute(ctx, pages.PagePath(change.Server, "")+"#change-"+strconv.FormatInt(change.Sequence, 10))
		feed.Entries = append(feed.Entries, atomEntry{
			ID: href, Link: atomLink{"alternate", href}, Updated: change.Time,
			Title:   change.Server + ": " + pages.InWords(change.Kind) + " (" + string(change.Severity) + ")",
			Summary: pages.ChangeSummary(change),
		})
		if change.Time.After(feed.Updated) {
			feed.Updated = change.Time
		}
	}
	c.Response().Header().Set("Content-Type", "application/atom+xml; charset=utf-8")
	return c.XML(http.StatusOK, feed)
}
