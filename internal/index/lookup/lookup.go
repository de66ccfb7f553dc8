// Package lookup holds the ways in which a lookup fails, so that a caller can tell them apart without depending on a database.
package lookup

import (
	"errors"
	"fmt"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// ErrNotFound means that nothing fits a query.
var ErrNotFound = errors.New("not found")

// An AmbiguousError means that a query fits several servers equally well.
type AmbiguousError struct {
	Query      string
	Candidates []catalog.Summary // the first few
}

func (e *AmbiguousError) Error() string {
	ids := make([]string, len(e.Candidates))
	for i, c := range e.Candidates {
		ids[i] = c.ID
	}
	return fmt.Sprintf("%q fits several servers: %s", e.Query, strings.Join(ids, ", "))
}
