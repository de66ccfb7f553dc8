package site

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/search"
	pages "github.com/toolward/toolward/templates/site"
	"github.com/toolward/toolward/web/internal/router"
)

// maxChosen is the most servers that an address may name.
const maxChosen = 200

// chosenServers reads the slugs in the parameter "server", which may be repeated or hold several between commas.
func chosenServers(c echo.Context) (slugs []string, err error) {
	for slug := range strings.SplitSeq(strings.ToLower(strings.Join(c.QueryParams()["server"], ",")), ",") {
		if slug = strings.TrimSpace(slug); slug != "" && !slices.Contains(slugs, slug) {
			slugs = append(slugs, slug)
		}
		if len(slugs) > maxChosen {
			return nil, badRequest(fmt.Errorf("an address may name %d servers at most", maxChosen))
		}
	}
	return slugs, nil
}

// noSuchServer repeats only what could be a slug, so that no page is made of a visitor's sentences.
func noSuchServer(slug string) error {
	if !plainSlug.MatchString(slug) {
		return echo.NewHTTPError(http.StatusNotFound, noServer)
	}
	return echo.NewHTTPError(http.StatusNotFound, fmt.Sprintf("The catalog has no server at /tools/%s.", slug))
}

var plainSlug = regexp.MustCompile(`^[a-z0-9-]{1,80}$`)

func (s *site) compare(c echo.Context) error {
	ctx := c.Request().Context()
	slugs, err := chosenServers(c)
	if err != nil {
		return err
	}
	q, err := queryOf(c)
	if err != nil {
		return err
	}
	page := pages.Comparison{Sought: q.Text}
	var first catalog.Record
	for i, slug := range slugs {
		if len(page.Columns) == pages.MaxCompared {
			page.LeftOut = len(slugs) - i
			break
		}
		record, err := s.store.Record(ctx, slug)
		if errors.Is(err, db.ErrNotFound) {
			return noSuchServer(slug)
		} else if err != nil {
			return err
		}
		if i == 0 {
			first = record
		}
		if !page.Has(record.Slug) { // two slugs may lead to one server
			page.Columns = append(page.Columns, pages.NewColumn(record))
		}
	}
	switch {
	case len(page.Columns) == pages.MaxCompared:
	case q.Text != "":
		if q.Respelled, err = s.store.Respell(ctx, q); err != nil {
			return err
		}
		var found search.Page[catalog.Summary]
		q.Limit = alternativesShown + len(page.Columns)
		found, err = s.store.SearchServers(ctx, q)
		page.Offered, page.Respelled = found.Hits, q.Respelled
	case len(page.Columns) > 0:
		page.Offered, err = s.store.Alternatives(ctx, first, alternativesShown)
	}
	if err != nil {
		return err
	}
	page.Offered = slices.DeleteFunc(page.Offered, func(s catalog.Summary) bool { return page.Has(s.Slug) })
	return router.Render(c, http.StatusOK, pages.ComparePage(page))
}
