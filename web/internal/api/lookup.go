package api

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/ops/budget"
)

const maxBatch = 100

func (s *server) lookup(c echo.Context) error {
	record, err := s.find(c.Request().Context(), c.QueryParam("q"), c.QueryParam("version"))
	if err != nil {
		return err
	}
	return respond(c, record)
}

func (s *server) find(ctx context.Context, query, version string) (catalog.Record, error) {
	query = strings.TrimSpace(query)
	if query == "" {
		return catalog.Record{}, badRequest.errorf("Say what to look up, as in q=npm:@scope/name.")
	}
	record, err := s.Catalog.LookupRecord(ctx, query, version)
	return record, lookupProblem(query, err)
}

// record answers for the slug of a merged server too, with the record that it became part of.
func (s *server) record(c echo.Context) error {
	record, err := s.Catalog.RecordOf(c.Request().Context(), c.Param("server"), c.QueryParam("version"))
	if err != nil {
		return lookupProblem(c.Param("server"), err)
	}
	return respond(c, record)
}

var digestForm = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

func (s *server) definition(c echo.Context) error {
	digest, _ := url.PathUnescape(c.Param("digest")) // what cannot be unescaped is no digest either
	digest = "sha256:" + strings.TrimPrefix(strings.ToLower(digest), "sha256:")
	if !digestForm.MatchString(digest) {
		return badRequest.errorf("A digest is \"sha256:\" and 64 hexadecimal digits, not %s.", quote(c.Param("digest")))
	}
	found, err := s.Catalog.LookupDigest(c.Request().Context(), catalog.Digest(digest))
	if errors.Is(err, db.ErrNotFound) {
		return notFound.errorf("The catalog has never seen a definition with this digest.")
	} else if err != nil {
		return err
	}
	return respond(c, found)
}

func (s *server) stats(c echo.Context) error {
	stats, err := s.Catalog.Stats(c.Request().Context())
	if err != nil {
		return err
	}
	return respond(c, stats)
}

// A Batch is several lookups.
type Batch struct {
	Queries []string `json:"queries"`
}

// A BatchResult holds an answer for each query, in order.
type BatchResult struct {
	Results []Answer `json:"results"`
}

// An Answer is either the record that a query found, or why it found none.
type Answer struct {
	Query   string          `json:"query"`
	Record  *catalog.Record `json:"record,omitempty"`
	Problem *Problem        `json:"problem,omitempty"`
}

func (s *server) lookupBatch(c echo.Context) error {
	batch, err := readJSON[Batch](c, batchExample)
	switch {
	case err != nil:
		return err
	case len(batch.Queries) == 0:
		return badRequest.errorf("The body must be like %s, with at least one query.", batchExample)
	case len(batch.Queries) > maxBatch:
		return tooLarge.errorf("A batch may hold %d queries, and this one has %d.", maxBatch, len(batch.Queries))
	}
	var result BatchResult
	for _, query := range batch.Queries {
		answer := Answer{Query: query}
		record, err := s.find(c.Request().Context(), query, "")
		switch {
		case errors.As(err, &answer.Problem):
		case errors.Is(err, budget.ErrTooLarge):
			answer.Problem = tooLarge.errorf("This record does not fit in one answer with those before it. Ask for it alone.")
		case err != nil:
			return err
		case s.Exclude.Withhold(record.Summary):
			answer.Problem = withheld.errorf("The record of %s comes in part from a source that cannot be passed on.", record.Slug)
		default:
			answer.Record = &record
		}
		result.Results = append(result.Results, answer)
	}
	return respond(c, result)
}
