package site

import (
	"encoding/xml"
	"html"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/templates"
	pages "github.com/toolward/toolward/templates/site"
)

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

// An atomEntry's title and summary have no type, which makes them plain text to a feed reader.
type atomEntry struct {
	ID      string       `xml:"id"`
	Title   string       `xml:"title"`
	Updated time.Time    `xml:"updated"`
	Link    atomLink     `xml:"link"`
	Summary string       `xml:"summary"`
	Content *atomContent `xml:"content"`
}

type atomContent struct {
	Type string `xml:"type,attr"`
	Text string `xml:",chardata"`
}

// diffContent is HTML because readers join the lines of plain text. All that was crawled is escaped within it.
func diffContent(change catalog.Change) *atomContent {
	if change.Diff == "" {
		return nil
	}
	return &atomContent{"html", "<p>" + html.EscapeString(pages.ChangeSummary(change)) + "</p><pre>" +
		html.EscapeString(plain.Text(plain.Clip(change.Diff, pages.MaxDiff))) + "</pre>"}
}

func (s *site) feed(c echo.Context) error {
	ctx := c.Request().Context()
	sel, err := s.selectionOf(c)
	if err != nil {
		return err
	}
	changes, err := s.latest(ctx, sel)
	if err != nil {
		return err
	}
	changes, older := firstChanges(c, changes)
	if older != "" && sel.before == 0 { // few readers follow the link to older entries, and one crawl can fill a page
		grave, err := s.store.GravestBefore(ctx, sel.servers, changes[changesShown-1].Sequence, changesShown)
		if err != nil {
			return err
		}
		changes = append(changes, grave...)
	}
	slices.Sort(sel.servers) // a set has one id, however it is written
	self, subject := templates.Absolute(ctx, pages.FeedPath(sel.servers, sel.all)), "MCP servers"
	if len(sel.servers) > 0 {
		subject = plain.Clip(strings.Join(sel.servers, ", "), 200)
	}
	feed := atomFeed{
		ID: self, Title: "Toolward: changes to " + subject, Author: "Toolward", Updated: time.Unix(0, 0).UTC(),
		Links: []atomLink{{"self", self}, {"alternate", templates.Absolute(ctx, pages.ChangesPath(sel.servers, sel.all))}},
	}
	if older != "" {
		feed.Links = append(feed.Links, atomLink{"next", templates.Absolute(ctx, older)})
	}
	for _, change := range pages.GravestFirst(changes) {
		anchor := "#change-" + strconv.FormatInt(change.Sequence, 10)
		href := templates.Absolute(ctx, pages.HistoryPath(change.Server, "", change.Sequence+1)+anchor)
		feed.Entries = append(feed.Entries, atomEntry{
			ID: templates.Absolute(ctx, pages.PagePath(change.Server, "")+anchor), Link: atomLink{"alternate", href}, Updated: change.Time,
			Title:   change.Server + ": " + pages.InWords(change.Kind) + " (" + string(change.Severity) + ")",
			Summary: pages.ChangeSummary(change), Content: diffContent(change),
		})
		if change.Time.After(feed.Updated) {
			feed.Updated = change.Time
		}
	}
	c.Response().Header().Set("Content-Type", "application/atom+xml; charset=utf-8")
	return c.XML(http.StatusOK, feed)
}
