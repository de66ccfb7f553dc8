package api

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/search"
	pages "github.com/toolward/toolward/templates/site"
)

var (
	searchLimit    = number{"limit", "The most servers, and the most tools, to return.", 1, 50, 10}
	searchOffset   = number{"offset", "How many of each to skip.", 0, 200, 0}
	searchCategory = choice[catalog.Category]{"category", "Only tools of this category, and servers that have one.", catalog.Categories()}
	searchRisk     = choice[catalog.Risk]{"risk", "Only tools of this risk, and servers whose riskiest tool has it.", catalog.Risks()}
	searchGrade    = choice[catalog.Grade]{"grade", "Only servers of this grade, and their tools.", append([]catalog.Grade{search.NoGrade}, pages.Grades()...)}
	searchSort     = choice[search.Order]{"sort", "Puts the servers with the best grade first, and those with none last.", []search.Order{search.ByGrade}}
	searchAuth     = choice[catalog.Posture]{"auth", "Only servers that ask this of callers, and their tools.", pages.Postures()}
)

// A SearchResult holds the servers and the tools that fit a query, best first.
type SearchResult struct {
	Servers []Candidate   `json:"servers"`
	Tools   []search.Tool `json:"tools"`
	More    bool          `json:"more"`
	// Respelled is what a misspelled query was taken for.
	Respelled    string `json:"respelled,omitempty"`
	TotalServers int    `json:"total_servers"`
	TotalTools   int    `json:"total_tools"`
}

func (s *server) search(c echo.Context) error {
	query, err := readSearch(c)
	if err != nil {
		return err
	}
	if query.Respelled, err = s.Catalog.Respell(c.Request().Context(), query); err != nil {
		return err
	}
	servers, err := s.Catalog.SearchServers(c.Request().Context(), query)
	if err != nil {
		return err
	}
	tools, err := s.Catalog.SearchTools(c.Request().Context(), query)
	if err != nil {
		return err
	}
	result := SearchResult{
		Servers: []Candidate{}, Tools: append([]search.Tool{}, tools.Hits...), More: servers.More || tools.More,
		Respelled: query.Respelled, TotalServers: servers.Total, TotalTools: tools.Total,
	}
	for _, hit := range servers.Hits {
		result.Servers = append(result.Servers, candidateOf(hit))
	}
	return respond(c, result)
}

func readSearch(c echo.Context) (q search.Query, err error) {
	q.Text, q.Source = strings.TrimSpace(c.QueryParam("q")), catalog.SourceKind(c.QueryParam("source"))
	if q.Text == "" || utf8.RuneCountInString(q.Text) > search.MaxText {
		return q, badRequest.errorf("The parameter q must hold 1 to %d characters.", search.MaxText)
	}
	var faults [7]error
	q.Limit, faults[0] = searchLimit.read(c)
	q.Offset, faults[1] = searchOffset.read(c)
	q.Category, faults[2] = searchCategory.read(c)
	q.Risk, faults[3] = searchRisk.read(c)
	q.Grade, faults[4] = searchGrade.read(c)
	q.Auth, faults[5] = searchAuth.read(c)
	q.Order, faults[6] = searchSort.read(c)
	q.Count = true
	return q, errors.Join(faults[:]...)
}
