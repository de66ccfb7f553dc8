package api

import (
	"strings"

	"github.com/labstack/echo/v4"
)

func (s *server) lookup(c echo.Context) error {
	query := strings.TrimSpace(c.QueryParam("q"))
	if query == "" {
		return badRequest.errorf("Say what to look up, as in ?q=npm:@scope/name.")
	}
	record, err := s.catalog.LookupRecord(c.Request().Context(), query, c.QueryParam("version"))
	if err != nil {
		return lookupProblem(query, err)
	}
	return respond(c, record)
}

// record answers for the slug of a merged server too, with the record that it became part of.
func (s *server) record(c echo.Context) error {
	record, err := s.catalog.RecordOf(c.Request().Context(), c.Param("server"), c.QueryParam("version"))
	if err != nil {
		return lookupProblem(c.Param("server"), err)
	}
	return respond(c, record)
}

func (s *server) stats(c echo.Context) error {
	stats, err := s.catalog.Stats(c.Request().Context())
	if err != nil {
		return err
	}
	return respond(c, stats)
}
