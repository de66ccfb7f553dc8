package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/lookup"
	"github.com/toolward/toolward/internal/index/search"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/templates"
	pages "github.com/toolward/toolward/templates/site"
	"github.com/toolward/toolward/web/internal/router"
)

const (
	pageSize = 25
	lastPage = search.MaxOffset/pageSize + 1
)

// queryOf reads the text and the filters of a request.
func queryOf(c echo.Context) (q search.Query, err error) {
	q.Text = strings.TrimSpace(strings.ToValidUTF8(c.QueryParam("q"), " "))
	if utf8.RuneCountInString(q.Text) > search.MaxText {
		return q, badRequest(fmt.Errorf("a search may be %d characters at most", search.MaxText))
	}
	q.Source = catalog.SourceKind(c.QueryParam("source"))
	if err := errors.Join(
		choose(c, "category", &q.Category, catalog.Categories()),
		choose(c, "risk", &q.Risk, catalog.Risks()),
		choose(c, "grade", &q.Grade, append(pages.Grades(), search.NoGrade)),
		choose(c, "auth", &q.Auth, pages.Postures()),
	); err != nil {
		return q, badRequest(err)
	}
	return q, nil
}

// choose reads a parameter that is empty or, in any letter case, one of known.
func choose[K ~string](c echo.Context, name string, into *K, known []K) error {
	given := c.QueryParam(name)
	if i := slices.IndexFunc(known, func(k K) bool { return strings.EqualFold(string(k), given) }); i >= 0 {
		*into = known[i]
	} else if given != "" {
		return fmt.Errorf("unknown %s %q: want one of %q", name, plain.Clip(given, 40), known)
	}
	return nil
}

func (s *site) search(c echo.Context) (err error) {
	ctx, r := c.Request().Context(), pages.Results{Number: 1}
	if r.Query, err = queryOf(c); err != nil {
		return err
	}
	if err := choose(c, "type", &r.Kind, []string{pages.OnlyServers, pages.OnlyTools}); err != nil {
		return badRequest(err)
	}
	if err := choose(c, "sort", &r.Query.Order, []search.Order{search.ByGrade}); err != nil {
		return badRequest(err)
	}
	r.Query.Count = true
	if page := c.QueryParam("page"); page != "" {
		if r.Number, err = strconv.Atoi(page); err != nil || r.Number < 1 || r.Number > lastPage {
			return badRequest(fmt.Errorf("the page must be a number from 1 to %d; filters narrow a longer list", lastPage))
		}
	}
	if err := s.findResults(ctx, &r, 5, 12); err != nil {
		return err
	}
	stats, err := s.store.Stats(ctx)
	if err != nil {
		return err
	}
	r.Sources = slices.Sorted(maps.Keys(stats.Sources))
	if chosen := r.Query.Source; chosen != "" && !slices.Contains(r.Sources, chosen) { // or the form would drop it
		r.Sources = append(r.Sources, chosen)
	}
	if r.Missing, err = s.missing(ctx, r); err != nil {
		return err
	}
	if name, guessed := strings.CutPrefix(r.Missing, "npm:"); guessed && name == r.Query.Text && !strings.HasPrefix(name, "@") {
		r.OrMissing = "pypi:" + name
	}
	r.CanQueue = s.Requesters.admit(c.Request()) && queueable.MatchString(r.Missing)
	if len(r.Servers.Hits)+len(r.Tools.Hits) == 0 {
		if r.Starter, err = s.starter(ctx); err != nil {
			return err
		}
	}
	return router.Render(c, http.StatusOK, pages.SearchPage(r))
}

// findResults finds a page of the kind asked for, or else so many of each.
func (s *site) findResults(ctx context.Context, r *pages.Results, servers, tools int) (err error) {
	if r.Query.Respelled, err = s.store.Respell(ctx, r.Query); err != nil {
		return err
	}
	q := r.Query
	if r.Kind != "" {
		q.Offset, servers, tools = (r.Number-1)*pageSize, pageSize, pageSize
	}
	q.Limit = servers
	if r.Kind != pages.OnlyTools {
		if r.Servers, err = s.store.SearchServers(ctx, q); err != nil {
			return err
		}
	}
	q.Limit = tools
	if r.Kind != pages.OnlyServers {
		if r.Tools, err = s.store.SearchTools(ctx, q); err != nil {
			return err
		}
	}
	r.ToolsFirst = len(r.Tools.Hits) > 0 && q.Order == "" && !q.Safest() && search.NamesTool(cmp.Or(q.Respelled, q.Text), r.Tools.Hits[0].Name)
	return nil
}

var (
	crawlable = regexp.MustCompile(`^(npm|pypi|github):`)
	queueable = regexp.MustCompile(`^(npm:(@[a-z0-9][\w.-]{0,100}/)?|pypi:)[A-Za-z0-9][\w.-]{0,200}$`)
	// namedForMCP is how most servers' packages are named.
	namedForMCP = regexp.MustCompile(`(^|-)mcp(-|$)`)
)

// missing returns the package that a search names, if the catalog lacks it.
func (s *site) missing(ctx context.Context, r pages.Results) (string, error) {
	id := search.Identify(r.Query.Text)
	terms := []string{id, strings.Replace(id, "github:", "github.com/", 1)}
	// A name with a hyphen is most likely a package if it finds nothing as it is spelled, or is named for MCP and is no tool's.
	text := r.Query.Text
	likely := len(r.Servers.Hits)+len(r.Tools.Hits) == 0 || (r.Query.Respelled != "" || namedForMCP.MatchString(text)) && !r.ToolsFirst
	if id == "" && likely && strings.Contains(text, "-") && queueable.MatchString("npm:"+text) && r.Query.Filter == (search.Filter{}) && r.Kind == "" {
		id, terms = "npm:"+text, []string{"npm:" + text, text}
	}
	if !crawlable.MatchString(id) {
		return "", nil
	}
	for _, term := range terms {
		_, err := s.store.Lookup(ctx, term)
		if _, several := errors.AsType[*lookup.AmbiguousError](err); several {
			return "", nil
		} else if !errors.Is(err, db.ErrNotFound) {
			return "", err
		}
	}
	return id, nil
}

// A suggestion is one line under the search box.
type suggestion struct {
	Kind    string         `json:"kind"`
	Label   string         `json:"label"`
	Detail  string         `json:"detail"`
	Verdict string         `json:"verdict"`
	Tone    templates.Tone `json:"tone"`
	Href    string         `json:"href"`
}

func (s *site) suggest(c echo.Context) (err error) {
	var r pages.Results
	if r.Query, err = queryOf(c); err != nil {
		return err
	}
	if err := s.findResults(c.Request().Context(), &r, 3, 5); err != nil {
		return err
	}
	short := func(text string) string { return plain.Line(plain.Clip(text, 80)) }
	servers, tools := []suggestion{}, []suggestion{}
	for _, server := range r.Servers.Hits {
		verdict := "grade " + string(server.Grade)
		if server.Grade == "" {
			verdict = "no grade"
		}
		servers = append(servers, suggestion{
			"server", short(server.Name), short(server.ID), verdict, templates.GradeTone(server.Grade), pages.PagePath(server.Slug, ""),
		})
	}
	for _, tool := range r.Tools.Hits {
		tools = append(tools, suggestion{
			"tool", short(tool.Name), short(tool.ServerName), string(tool.Risk), templates.RiskTone(tool.Risk), pages.PagePath(tool.Server, tool.Slug),
		})
	}
	c.Response().Header().Set("Cache-Control", "public, max-age=60")
	if r.ToolsFirst {
		return c.JSON(http.StatusOK, append(tools, servers...))
	}
	return c.JSON(http.StatusOK, append(servers, tools...))
}
