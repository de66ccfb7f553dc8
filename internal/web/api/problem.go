package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/db"
	"github.com/toolward/toolward/internal/db/catalogdb"
	"github.com/toolward/toolward/internal/plain"
)

// A Problem is an error in the form of RFC 9457.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Candidates are the servers that an ambiguous query fits.
	Candidates []Candidate `json:"candidates,omitempty"`
}

func (p *Problem) Error() string { return p.Detail }

// A Candidate is enough of a server to choose it among others. Its ID is a query that finds it.
type Candidate struct {
	Slug        string        `json:"slug"`
	ID          string        `json:"id"`
	Name        string        `json:"name"`
	Description string        `json:"description,omitempty"`
	Grade       catalog.Grade `json:"grade"`
}

func candidateOf(s catalog.Summary) Candidate {
	return Candidate{Slug: s.Slug, ID: s.ID, Name: s.Name, Description: plain.Clip(s.Description, 200), Grade: s.Grade}
}

// A problemKind is a type of problem that a client can act on. The reference page explains each.
type problemKind struct {
	name   string
	title  string
	status int
}

var (
	badRequest = problemKind{"bad-request", "The request is not valid", http.StatusBadRequest}
	notFound   = problemKind{"not-found", "Not in the catalog", http.StatusNotFound}
	ambiguous  = problemKind{"ambiguous", "Several servers fit", http.StatusConflict}
)

func (k problemKind) errorf(format string, args ...any) *Problem {
	return &Problem{Type: "/docs/api#" + k.name, Title: k.title, Status: k.status, Detail: fmt.Sprintf(format, args...)}
}

// quote repeats a caller's words in a message, at a bounded length.
func quote(s string) string { return fmt.Sprintf("%q", plain.Clip(s, 200)) }

// lookupProblem explains why a query found no one server. It passes other errors through.
func lookupProblem(query string, err error) error {
	if several, ok := errors.AsType[*catalogdb.AmbiguousError](err); ok {
		p := ambiguous.errorf("%s fits several servers. Ask again with the id of one of the candidates.", quote(query))
		for _, s := range several.Candidates {
			p.Candidates = append(p.Candidates, candidateOf(s))
		}
		return p
	}
	if errors.Is(err, db.ErrNotFound) {
		return notFound.errorf("No server in the catalog matches %s. That says nothing about whether it is safe.", quote(query))
	}
	return err
}

// problems is middleware that answers with the [*Problem] that a handler returns.
// Other errors go on to the router, which logs them and tells the caller nothing.
func problems(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := next(c)
		p, ok := errors.AsType[*Problem](err)
		if !ok || c.Response().Committed {
			return err
		}
		c.Response().Header().Set("Cache-Control", "no-store")
		c.Response().Header().Set("Content-Type", "application/problem+json")
		return c.JSON(p.Status, p)
	}
}
