package site

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	pages "github.com/toolward/toolward/templates/site"
	"github.com/toolward/toolward/web/internal/router"
)

// How many changes a page shows.
const (
	changesShown = 50
	historyShown = 20 // on the page of a server or a tool, with as many grave ones from after them
)

// history returns the changes for the page of a server or, unless the entry is zero, of one of its tools.
func (s *site) history(ctx context.Context, server string, tool catalog.Entry) (pages.History, error) {
	t, err := s.store.Timeline(ctx, server, tool.Tool.Name, 0, historyShown)
	h := pages.History{Latest: t.Changes, Grave: t.Grave, Total: t.Total}
	if t.Next > 0 {
		h.Older = pages.HistoryPath(server, tool.Slug, t.Next)
	}
	return h, err
}

// firstChanges cuts changes to a page, and returns the address of the next one if there were more.
func firstChanges(c echo.Context, changes []catalog.Change) (page []catalog.Change, older string) {
	if len(changes) <= changesShown {
		return changes, ""
	}
	query := url.Values{"before": {strconv.FormatInt(changes[changesShown-1].Sequence, 10)}}
	for _, name := range []string{"all", "server"} {
		if values := c.QueryParams()[name]; len(values) > 0 {
			query[name] = values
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

// A selection is the changes that an address asks for: those of some servers or, with none, the catalog's.
type selection struct {
	servers []string
	all     bool // the catalog's new servers and minor updates too
	before  int64
}

func (s *site) selectionOf(c echo.Context) (sel selection, err error) {
	sel.all = c.QueryParam("all") != ""
	if sel.before, err = beforeOf(c); err != nil {
		return sel, err
	}
	if sel.servers, err = chosenServers(c); err != nil || len(sel.servers) == 0 {
		return sel, err
	}
	// A feed that passed over a mistyped server would stay silent about it for ever.
	unknown, err := s.store.UnknownSlugs(c.Request().Context(), sel.servers)
	if err == nil && len(unknown) > 0 {
		err = noSuchServer(unknown[0])
	}
	return sel, err
}

// latest returns a page of a selection, newest first, and one change more if there is one.
func (s *site) latest(ctx context.Context, sel selection) ([]catalog.Change, error) {
	if len(sel.servers) > 0 {
		return s.store.ChangesOf(ctx, sel.servers, sel.before, changesShown+1)
	}
	return s.store.RecentChanges(ctx, !sel.all, sel.before, changesShown+1)
}

func (s *site) changes(c echo.Context) error {
	sel, err := s.selectionOf(c)
	if err != nil {
		return err
	} else if len(sel.servers) == 1 {
		return s.changesOfOne(c, sel.servers[0], sel.before)
	}
	changes, err := s.latest(c.Request().Context(), sel)
	if err != nil {
		return err
	}
	changes, older := firstChanges(c, changes)
	return router.Render(c, http.StatusOK, pages.ChangesPage(changes, sel.servers, sel.all, older))
}

// changesOfOne lists every change of a server, even one that has been withdrawn, or of one of its tools.
func (s *site) changesOfOne(c echo.Context, server string, before int64) (err error) {
	ctx := c.Request().Context()
	var tool catalog.Entry
	if slug := c.QueryParam("tool"); slug != "" {
		if _, tool, err = s.store.Tool(ctx, server, slug); err != nil {
			return orNotFound(err, noTool)
		}
	}
	t, err := s.store.Timeline(ctx, server, tool.Tool.Name, before, changesShown)
	if err != nil {
		return err
	}
	older := ""
	if t.Next > 0 {
		older = pages.HistoryPath(server, tool.Slug, t.Next)
	}
	return router.Render(c, http.StatusOK, pages.HistoryPage(server, tool, t.Changes, older))
}
