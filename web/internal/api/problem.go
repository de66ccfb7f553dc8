package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/lookup"
	"github.com/toolward/toolward/internal/text/plain"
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

// A problemKind is a type of problem that a client can act on.
type problemKind struct {
	name   string
	status int
	title  string
	advice string // for the reference page
}

var (
	badRequest    = problemKind{"bad-request", http.StatusBadRequest, "The request is not valid", "The detail names the parameter or the place in the body."}
	unauthorized  = problemKind{"unauthorized", http.StatusUnauthorized, "A valid licence key is needed", "The key is missing, unknown, expired or revoked. A bad key is refused on the free routes too."}
	withheld      = problemKind{"withheld", http.StatusForbidden, "Not available under licence", "In a batch: the record comes from a source whose terms forbid passing it on."}
	notFound      = problemKind{"not-found", http.StatusNotFound, "Not found", "Treat a server that the catalog does not know as unassessed, not as safe."}
	ambiguous     = problemKind{"ambiguous", http.StatusConflict, "Several servers fit", "Anyone can claim a name, repository or URL. Choose among the candidates and ask again by id."}
	webhookLimit  = problemKind{"webhook-limit", http.StatusConflict, "Too many webhooks", "Delete one first."}
	staleCursor   = problemKind{"stale-cursor", http.StatusGone, "The cursor no longer applies", "The catalog was replaced, or the excluded sources changed. Start again from an export."}
	tooLarge      = problemKind{"too-large", http.StatusRequestEntityTooLarge, "The request is too large", "Split it into several."}
	rateLimited   = problemKind{"rate-limited", http.StatusTooManyRequests, "Too many requests", "Wait for the seconds given in Retry-After."}
	quotaExceeded = problemKind{"quota-exceeded", http.StatusTooManyRequests, "The monthly quota is used up", "It renews on the first of the month, UTC."}

	problemKinds = []problemKind{badRequest, unauthorized, withheld, notFound, ambiguous, webhookLimit, staleCursor, tooLarge, rateLimited, quotaExceeded}
)

func (k problemKind) errorf(format string, args ...any) *Problem {
	return &Problem{Type: referencePath + "#" + k.name, Title: k.title, Status: k.status, Detail: fmt.Sprintf(format, args...)}
}

// quote repeats a caller's words in a message, at a bounded length.
func quote(s string) string { return fmt.Sprintf("%q", plain.Clip(s, 200)) }

// lookupProblem explains why a query found no one server. It passes other errors through.
func lookupProblem(query string, err error) error {
	if several, ok := errors.AsType[*lookup.AmbiguousError](err); ok {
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
		c.Response().Header().Set("Content-Type", mediaProblem)
		return c.JSON(p.Status, p)
	}
}
