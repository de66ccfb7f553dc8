package site

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/search"
	"github.com/toolward/toolward/templates"
	pages "github.com/toolward/toolward/templates/site"
	"github.com/toolward/toolward/web/internal/router"
)

func (s *site) home(c echo.Context) (err error) {
	ctx := c.Request().Context()
	var page pages.Home
	if page.Totals, err = s.totals(ctx); err != nil {
		return err
	}
	if page.Starter, err = s.starter(ctx); err != nil {
		return err
	}
	shown, err := s.featured(ctx)
	if err != nil {
		return err
	}
	page.Servers, page.Samples = shown.servers, shown.tools
	for _, notable := range []bool{true, false} {
		if page.Changes, err = s.store.RecentChanges(ctx, notable, 0, 4); err != nil {
			return err
		} else if len(page.Changes) > 0 {
			break
		}
	}
	return router.Render(c, http.StatusOK, pages.HomePage(page))
}

// A featured is the servers and tools on the home page. It takes five searches and seldom changes, so it is kept a while.
type featured struct {
	servers []catalog.Summary
	tools   []search.Tool
	expires time.Time
}

func (s *site) featured(ctx context.Context) (*featured, error) {
	if kept := s.shown.Load(); kept != nil && time.Now().Before(kept.expires) {
		return kept, nil
	}
	servers, err := s.store.SearchServers(ctx, search.Query{Limit: 6})
	if err != nil {
		return nil, err
	}
	fresh := &featured{servers: servers.Hits, expires: time.Now().Add(10 * time.Second)}
	if fresh.tools, err = s.samples(ctx); err == nil && servers.More { // a catalog that is still filling is shown as it is
		s.shown.Store(fresh)
	}
	return fresh, err
}

// samples returns a tool of each common category from the best-known servers, with a name that speaks for itself if there is one.
func (s *site) samples(ctx context.Context) (tools []search.Tool, err error) {
	for _, category := range []catalog.Category{catalog.Destructive, catalog.Execute, catalog.Write, catalog.Read} {
		found, err := s.store.SearchTools(ctx, search.Query{Filter: search.Filter{Category: category}, Limit: 4})
		if err != nil {
			return nil, err
		}
		if len(found.Hits) > 0 {
			telling := slices.IndexFunc(found.Hits, func(t search.Tool) bool { return strings.ContainsAny(t.Name, "_-") })
			tools = append(tools, found.Hits[max(telling, 0)])
		}
	}
	return tools, nil
}

func (s *site) browse(c echo.Context) error {
	r, totals, err := s.firstPage(c, pages.OnlyServers, search.Filter{})
	if err != nil {
		return err
	}
	return router.Render(c, http.StatusOK, pages.BrowsePage(totals, r))
}

func (s *site) category(c echo.Context) error {
	category, err := catalog.ParseCategory(c.Param("category"))
	if err != nil {
		return echo.ErrNotFound
	}
	r, totals, err := s.firstPage(c, pages.OnlyTools, search.Filter{Category: category})
	if err != nil {
		return err
	}
	return router.Render(c, http.StatusOK, pages.CategoryPage(r, totals.Categories[slices.Index(catalog.Categories(), category)].Value))
}

func (s *site) risk(c echo.Context) error {
	risk, err := catalog.ParseRisk(c.Param("risk"))
	if err != nil {
		return echo.ErrNotFound
	}
	r, totals, err := s.firstPage(c, pages.OnlyTools, search.Filter{Risk: risk})
	if err != nil {
		return err
	}
	return router.Render(c, http.StatusOK, pages.RiskPage(r, totals.Risks[slices.Index(catalog.Risks(), risk)].Value))
}

func (s *site) firstPage(c echo.Context, kind string, filter search.Filter) (pages.Results, pages.Totals, error) {
	r := pages.Results{Query: search.Query{Filter: filter}, Kind: kind, Number: 1}
	if err := s.findResults(c.Request().Context(), &r, pageSize, pageSize); err != nil {
		return r, pages.Totals{}, err
	}
	totals, err := s.totals(c.Request().Context())
	return r, totals, err
}

func (s *site) stats(c echo.Context) error {
	totals, err := s.totals(c.Request().Context())
	if err != nil {
		return err
	}
	return router.Render(c, http.StatusOK, pages.StatsPage(totals))
}

// totals arranges the statistics for charts, each amount leading to the list of what it counts.
func (s *site) totals(ctx context.Context) (pages.Totals, error) {
	stats, err := s.store.Stats(ctx)
	t := pages.Totals{Servers: stats.Servers, UnknownServers: stats.UnknownServers, Tools: stats.Tools, BySource: stats.BySource}
	add := func(to *[]templates.Datum, label string, value int, tone templates.Tone, href string) {
		*to = append(*to, templates.Datum{Label: label, Value: value, Tone: tone, Href: href})
	}
	servers := func(f search.Filter) string { return pages.SearchPath(search.Query{Filter: f}, pages.OnlyServers, 1) }

	for _, category := range catalog.Categories() {
		add(&t.Categories, string(category), stats.Categories[category], templates.CategoryTone(category), pages.CategoryPath(category))
		if category.Dangerous() {
			t.DangerousTools += stats.Categories[category]
		}
	}
	for _, risk := range catalog.Risks() {
		add(&t.Risks, pages.InWords(risk), stats.Risks[risk], templates.RiskTone(risk), pages.RiskPath(risk))
	}
	for _, flag := range catalog.Flags() {
		add(&t.Flags, pages.InWords(flag), stats.Flags[flag], templates.Info, "")
	}
	ungraded := stats.Servers
	for _, grade := range pages.Grades() {
		add(&t.Grades, "Grade "+string(grade), stats.Grades[grade], templates.GradeTone(grade), servers(search.Filter{Grade: grade}))
		ungraded -= stats.Grades[grade]
	}
	add(&t.Grades, "No grade", ungraded, templates.Doubtful, servers(search.Filter{Grade: search.NoGrade}))
	for _, posture := range pages.Postures() {
		tone := templates.Info
		if posture == catalog.AuthUnknown {
			tone = templates.Doubtful
		}
		add(&t.Auth, pages.PostureLabel(posture), stats.Auth[posture], tone, servers(search.Filter{Auth: posture}))
	}
	for _, method := range pages.Methods() {
		add(&t.Methods, pages.MethodLabel(method), stats.Methods[method], templates.Info, "")
	}
	add(&t.Methods, "Not known", stats.UnknownServers, templates.Doubtful, "")
	for _, source := range slices.Sorted(maps.Keys(stats.Sources)) {
		add(&t.Sources, string(source), stats.Sources[source], templates.Info, servers(search.Filter{Source: source}))
	}
	return t, err
}
