package api

import (
	"errors"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/catalogdb"
)

// cursorNow stands for the end of the feed, for a caller who wants only what happens next.
const cursorNow = "now"

var (
	listLimit   = number{"limit", "The most servers to return.", 1, 1000, 100}
	feedLimit   = number{"limit", "The most changes to return. A page may hold fewer, or none, and still have more after it.", 1, 1000, 100}
	feedRecords = choice[string]{"records", "With false, records is left empty.", []string{"true", "false"}}
	feedFormat  = choice[string]{"format", "With mirror, the records are under mirror, in the form that another Toolward loads.", []string{formatMirror}}
)

// A ServerPage is part of the listing of all servers.
type ServerPage struct {
	Servers []catalog.Summary `json:"servers"`
	Cursor  string            `json:"cursor,omitempty"`
	More    bool              `json:"more"`
}

func (s *server) list(c echo.Context) error {
	limit, err := listLimit.read(c)
	if err != nil {
		return err
	}
	var page ServerPage
	if page.Servers, page.More, err = s.Catalog.ListAfter(c.Request().Context(), c.QueryParam("cursor"), limit, s.Exclude); err != nil {
		return err
	}
	if page.More {
		page.Cursor = page.Servers[len(page.Servers)-1].Slug
	}
	return respond(c, page)
}

func (s *server) changes(c echo.Context) error {
	limit, badLimit := feedLimit.read(c)
	records, badRecords := feedRecords.read(c)
	format, badFormat := feedFormat.read(c)
	cursor, badCursor := s.cursor(c, c.QueryParam("cursor"))
	if err := errors.Join(badLimit, badRecords, badFormat, badCursor); err != nil {
		return err
	}
	page, err := s.Catalog.Feed(c.Request().Context(), catalogdb.FeedQuery{After: cursor, Limit: limit, Records: records != "false", Mirror: format == formatMirror, Exclude: s.Exclude})
	if err != nil {
		return cursorProblem(cursor, err)
	}
	return respond(c, page)
}

func (s *server) cursor(c echo.Context, text string) (catalogdb.Cursor, error) {
	if text == cursorNow {
		return s.Catalog.Head(c.Request().Context(), s.Exclude)
	}
	return catalogdb.Cursor(text), nil
}

// cursorProblem explains why a cursor was refused. It passes other errors through.
func cursorProblem(cursor catalogdb.Cursor, err error) error {
	switch {
	case errors.Is(err, catalogdb.ErrBadCursor):
		return badRequest.errorf("%s is not a cursor. Use one from an export or from the change feed, or %q.", quote(string(cursor)), cursorNow)
	case errors.Is(err, catalogdb.ErrStaleCursor):
		return staleCursor.errorf("Start again from an export: %v.", err)
	}
	return err
}
