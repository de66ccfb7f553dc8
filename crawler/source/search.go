package source

import (
	"crypto/sha256"
	"errors"
	"slices"
	"sort"
)

// A search is the state of reading a service that gives only the first results of each query.
// A query with more is read in slices, which are narrower queries.
type search struct {
	Slice   string         `json:"slice,omitempty"` // the one being read; empty for the query as given
	Waiting []string       `json:"waiting,omitempty"`
	Seen    nameSet        `json:"seen,omitempty"`
	Words   map[string]int `json:"words,omitempty"` // how many results have each, to choose slices by
	Idle    int            `json:"idle,omitempty"`  // slices begun since the last new result
}

var errSearchCut = errors.New("the search gives no more of them, even in slices; narrow it")

// nextSlice queues the first page of the next slice, or fails if none is left and results are missing.
func (r *Result) nextSlice(t Task) {
	switch s := &t.Page.Search; {
	case s.Seen.len() >= r.total:
	case len(s.Waiting) == 0:
		r.fail(errSearchCut)
	default:
		s.Slice, s.Waiting, s.Idle = s.Waiting[0], s.Waiting[1:], s.Idle+1
		r.nextPage(t, "")
	}
}

// A nameSet holds a short digest of each name, in order, so that tens of thousands fit in a task.
type nameSet []byte

const nameSize = 6

func (s nameSet) len() int { return len(s) / nameSize }

// add reports whether the name is new.
func (s *nameSet) add(name string) bool {
	sum := sha256.Sum256([]byte(name))
	i, found := sort.Find(s.len(), func(i int) int { return slices.Compare(sum[:nameSize], (*s)[i*nameSize:][:nameSize]) })
	if !found {
		*s = slices.Insert(*s, i*nameSize, sum[:nameSize]...)
	}
	return !found
}
