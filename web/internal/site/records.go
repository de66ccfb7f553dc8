package site

import (
	"net/http"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/policy/recommend"
	pages "github.com/toolward/toolward/templates/site"
	"github.com/toolward/toolward/web/internal/router"
)

const (
	noServer = "There is no server at this address. Its sources may have withdrawn it."
	noTool   = "There is no such tool in the catalog. A later version of its server may have removed it."

	relatedShown      = 5
	alternativesShown = 5
)

func profileOf(c echo.Context) (recommend.Profile, error) {
	profile, err := recommend.ParseProfile(c.QueryParam("profile"))
	if err != nil {
		return "", badRequest(err)
	}
	return profile, nil
}

// moved leads from an old address, such as that of a server that was merged, to the current one.
func moved(c echo.Context, path string) error {
	if query := c.QueryString(); query != "" {
		path += "?" + query
	}
	return c.Redirect(http.StatusMovedPermanently, path)
}

func (s *site) server(c echo.Context) (err error) {
	ctx := c.Request().Context()
	var page pages.Server
	if page.Record, page.Advice, err = s.adviseServer(c, strings.ToLower(c.Param("server"))); err != nil {
		return err
	}
	if pages.PagePath(page.Slug, "") != c.Request().URL.Path {
		return moved(c, pages.PagePath(page.Slug, ""))
	}
	if page.Filter, err = queryOf(c); err != nil {
		return err
	}
	page.Advice = page.Advice.WithFilter(page.Filter)
	if page.Advice.Install, err = s.install(); err != nil {
		return err
	}
	if page.History, err = s.history(ctx, page.Slug, catalog.Entry{}); err != nil {
		return err
	}
	if page.Alternatives, err = s.store.Alternatives(ctx, page.Record, alternativesShown); err != nil {
		return err
	}
	return renderWithProfile(c, pages.ServerPage(page))
}

func (s *site) tool(c echo.Context) error {
	ctx := c.Request().Context()
	page, err := s.adviseTool(c, strings.ToLower(c.Param("server")), strings.ToLower(strings.TrimSuffix(c.Param("tool"), "/")))
	if err != nil {
		return err
	}
	server, entry := page.Server.Slug, page.Entry
	if pages.PagePath(server, entry.Slug) != c.Request().URL.Path {
		return moved(c, pages.PagePath(server, entry.Slug))
	}
	related, err := s.store.Related(ctx, server, entry.Slug, entry.Tool.Name, relatedShown)
	if err != nil {
		return err
	}
	page.Here, page.Elsewhere = related.Here, related.Elsewhere
	if page.Examples, err = page.Advice.Examples(entry); err != nil {
		return err
	}
	if page.Advice.Install, err = s.install(); err != nil {
		return err
	}
	if page.History, err = s.history(ctx, server, entry); err != nil {
		return err
	}
	return renderWithProfile(c, pages.ToolPage(page))
}

// renderWithProfile answers with a page whose links keep the request's profile.
func renderWithProfile(c echo.Context, page templ.Component) error {
	profile, err := profileOf(c)
	if err != nil {
		return err
	}
	c.SetRequest(c.Request().WithContext(pages.WithProfile(c.Request().Context(), profile)))
	return router.Render(c, http.StatusOK, page)
}

func (s *site) adviseServer(c echo.Context, slug string) (record catalog.Record, advice pages.Advice, err error) {
	profile, err := profileOf(c)
	if err != nil {
		return record, advice, err
	}
	if record, err = s.store.Record(c.Request().Context(), slug); err != nil {
		return record, advice, orNotFound(err, noServer)
	}
	advice, err = pages.ServerAdvice(record, profile)
	return record, advice, err
}

func (s *site) adviseTool(c echo.Context, server, tool string) (page pages.Tool, err error) {
	profile, err := profileOf(c)
	if err != nil {
		return page, err
	}
	if page.Server, page.Entry, err = s.store.Tool(c.Request().Context(), server, tool); err != nil {
		return page, orNotFound(err, noTool)
	}
	page.Advice, err = pages.ToolAdvice(page.Server, page.Entry, profile)
	return page, err
}

func (s *site) serverPolicy(c echo.Context) error {
	slug, ok := strings.CutSuffix(c.Param("server"), ".json")
	if !ok {
		return echo.ErrNotFound
	}
	record, advice, err := s.adviseServer(c, slug)
	if err != nil {
		return err
	}
	if record.Observed == nil {
		return echo.NewHTTPError(http.StatusNotFound, "This server's tools are unknown, so no policy can be recommended. "+record.Unknown)
	}
	return sendPolicy(c, advice.Text)
}

func (s *site) toolPolicy(c echo.Context) error {
	slug, ok := strings.CutSuffix(c.Param("tool"), ".json")
	if !ok {
		return echo.ErrNotFound
	}
	page, err := s.adviseTool(c, c.Param("server"), slug)
	if err != nil {
		return err
	}
	return sendPolicy(c, page.Advice.Text)
}

func sendPolicy(c echo.Context, text string) error {
	c.Response().Header().Set("Access-Control-Allow-Origin", "*")
	return router.Send(c, http.StatusOK, echo.MIMEApplicationJSON, []byte(text))
}

func policySchema(c echo.Context) error {
	c.Response().Header().Set("Access-Control-Allow-Origin", "*")
	return c.Blob(http.StatusOK, "application/schema+json", policy.JSONSchema())
}

func (s *site) badge(c echo.Context) error {
	slug, ok := strings.CutSuffix(c.Param("server"), ".svg")
	if !ok {
		return echo.ErrNotFound
	}
	server, err := s.store.Summary(c.Request().Context(), slug)
	if err != nil {
		return orNotFound(err, noServer)
	}
	c.Response().Header().Set("Content-Type", "image/svg+xml")
	c.Response().Header().Set("Cache-Control", "public, max-age=3600")
	return router.Render(c, http.StatusOK, pages.Badge(server.Grade))
}
