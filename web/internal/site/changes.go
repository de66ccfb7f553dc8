package site

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/templates"
	pages "github.com/toolward/toolward/templates/site"
	"github.com/toolward/toolward/web/internal/router"
)

// How many changes a page shows.
const (
	changesShown = 50
	historyShown = 20 // on the page of a server or a tool, with as many grave ones from before them
)

// history returns the changes for the page of a server or, unless the entry is zero, of one of its tools.
func (s *site) history(ctx context.Context, server string, tool catalog.Entry) (h pages.History, err error) {
	if h.Latest, err = s.store.History(ctx, server, tool.Tool.Name, historyShown+1); err != nil || len(h.Latest) <= historyShown {
		return h, err
	}
	h.Latest = h.Latest[:historyShown]
	last := h.Latest[historyShown-1].Sequence
	h.Older = pages.HistoryPath(server, tool.Slug, last)
	h.Grave, err = s.store.GravestBefore(ctx, server, tool.Tool.Name, last, historyShown)
	return h, err
}

// firstChanges cuts changes to a page, and returns the address of the next one if there were more.
func firstChanges(c echo.Context, changes []catalog.Change) (page []catalog.Change, older string) {
	if len(changes) <= changesShown {
		return changes, ""
	}
	query := url.Values{"before": {strconv.FormatInt(changes[changesShown-1].Sequence, 10)}}
	for _, name := range []string{"all", "server", "tool"} {
		if value := c.QueryParam(name); value != "" {
			query.Set(name, value)
		}
	}
	return changes[:changesShown], c.Path() + "?" + query.Encode()
}

func beforeOf(c echo.Context) (int64, error) {
	before, err := strconv.ParseInt(cmp.Or(c.QueryParam("before"), "0"), 10, 64)
	if err != nil {
		return 0, badRequest(errors.New("before must be the number of a change"))
	}
	return before, nil
}

func (s *site) changes(c echo.Context) error {
	before, err := beforeOf(c)
	if err != nil {
		return err
	} else if c.QueryParam("server") != "" {
		return s.changesOfOne(c, before)
	}
	all := c.QueryParam("all") != ""
	changes, err := s.store.RecentChanges(c.Request().Context(), !all, before, changesShown+1)
	if err != nil {
		return err
	}
	changes, older := firstChanges(c, changes)
	return router.Render(c, http.StatusOK, pages.ChangesPage(changes, all, older))
}

// changesOfOne lists every change of a server, even one that has been withdrawn, or of one of its tools.
func (s *site) changesOfOne(c echo.Context, before int64) error {
	ctx, server := c.Request().Context(), c.QueryParam("server")
	var tool catalog.Entry
	var err error
	if slug := c.QueryParam("tool"); slug != "" {
		if _, tool, err = s.store.Tool(ctx, server, slug); err != nil {
			return orNotFound(err, noTool)
		}
	}
	changes, err := s.store.HistoryBefore(ctx, server, tool.Tool.Name, before, changesShown+1)
	if err != nil {
		return err
	} else if len(changes) == 0 && tool.Slug == "" { // so that no page is made of a visitor's words
		return echo.NewHTTPError(http.StatusNotFound, "There are no such changes.")
	}
	changes, older := firstChanges(c, changes)
	return router.Render(c, http.StatusOK, pages.HistoryPage(cmp.Or(tool.Tool.Name, server), pages.PagePath(server, tool.Slug), changes, older))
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
	before, err := beforeOf(c)
	if err != nil {
		return err
	}
	changes, err := s.store.RecentChanges(ctx, query == "", before, changesShown+1)
	if err != nil {
		return err
	}
	changes, older := firstChanges(c, changes)
	if older != "" && before == 0 { // few readers follow the link to older entries, and one crawl can fill a page
		grave, err := s.store.GravestJustBefore(ctx, changes[changesShown-1].Sequence, changesShown)
		if err != nil {
			return err
		}
		changes = append(changes, grave...)
	}
	self := templates.Absolute(ctx, "/changes.atom"+query)
	feed := atomFeed{
		ID: self, Title: "Toolward: changes to MCP servers", Author: "Toolward", Updated: time.Unix(0, 0).UTC(),
		Links: []atomLink{{"self", self}, {"alternate", templates.Absolute(ctx, "/changes"+query)}},
	}
	if older != "" {
		feed.Links = append(feed.Links, atomLink{"next", templates.Absolute(ctx, older)})
	}
	for _, change := range changes {
		anchor := "#change-" + strconv.FormatInt(change.Sequence, 10)
		href := templates.Absolute(ctx, pages.HistoryPath(change.Server, "", change.Sequence+1)+anchor)
		feed.Entries = append(feed.Entries, atomEntry{
			ID: templates.Absolute(ctx, pages.PagePath(change.Server, "")+anchor), Link: atomLink{"alternate", href}, Updated: change.Time,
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
