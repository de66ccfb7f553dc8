package source

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

const (
	npmPageSize = 250
	// npmMaxFrom is the deepest start of a page. Past it, npm sends the first page again.
	npmMaxFrom = 5000
	// npm has no ranges, so its slices are by word, and overlap. These bound how many are tried, in all and in vain.
	maxWordSlices = 100
	maxIdleSlices = 10
)

type npmResults struct {
	Total   int
	Objects []struct{ Package npmResult }
}

type npmResult struct {
	Name, Version, Description string
	Keywords                   []string
	Links                      struct{ Repository, Homepage string }
}

func (p npmResult) observation() catalog.Observation {
	l := npmManifest{
		Name: p.Name, Version: p.Version, Description: p.Description, Homepage: p.Links.Homepage, Repository: looseText(p.Links.Repository),
	}.listing()
	l.Source.Kind = NPMSearch
	return catalog.Observation{Listing: l}
}

func (results npmResults) observations() (found []catalog.Observation) {
	for _, object := range results.Objects {
		found = append(found, when(validName(NPM, object.Package.Name), object.Package.observation())...)
	}
	return found
}

// npmSearch reads one page of a search.
func (r *Reader) npmSearch(ctx context.Context, t Task) Result {
	c, err := r.npm()
	if err != nil {
		return failure(err)
	}
	s, words := &t.Page.Search, cmp.Or(t.Name, "keywords:mcp-server")
	from, _ := strconv.Atoi(t.Page.Cursor) // none on a first page
	base, _ := c.settings.Registry("")
	address := base + "-/v1/search?" + url.Values{"text": {cmp.Or(s.Slice, words)}, "size": {strconv.Itoa(npmPageSize)}, "from": {strconv.Itoa(from)}}.Encode()
	resp, err := c.Get(ctx, fetch.Request{URL: address, Accept: "application/json", Authorization: c.settings.Authorization(address), Lane: fetch.Search})
	if err != nil {
		return failure(err)
	}
	var results npmResults
	if _, err := decode(resp.Body, &results); err != nil || results.Objects == nil {
		return failure(resp.Garbled(cmp.Or(err, errors.New(`it has no "objects"`))))
	}
	result := Result{total: t.Page.Total}
	if s.Slice == "" {
		result.total = min(results.Total, cmp.Or(t.Page.Total, results.Total))
	} else if results.Total > result.total+result.total/100 {
		results.Objects = nil // the registry took it for a wider query
	}
	before := s.Seen.len()
	for _, object := range results.Objects {
		p := object.Package
		if !s.Seen.add(p.Name) {
			continue
		}
		s.Idle = 0
		s.countWords(p)
		if validName(NPM, p.Name) {
			r.list(&result, t.Target, p.observation())
		}
	}
	from += len(results.Objects)
	repeats := s.Slice == "" && s.Seen.len() == before
	if len(results.Objects) > 0 && from < results.Total && from <= npmMaxFrom && !repeats && (s.Slice == "" || s.Seen.len() < result.total) {
		result.nextPage(t, strconv.Itoa(from))
		return result
	}
	if s.Slice == "" {
		s.Waiting, s.Words = npmSlices(words, s.Words, s.Seen.len()), nil
	} else if s.Idle >= maxIdleSlices {
		s.Waiting = nil
	}
	result.nextSlice(t)
	return result
}

var (
	searchWord = regexp.MustCompile(`^[a-z][a-z0-9-]{1,30}$`)
	oneKeyword = regexp.MustCompile(`^keywords:[\w.-]+$`)
)

// countWords counts the keywords of a result of the query as given.
func (s *search) countWords(p npmResult) {
	if s.Slice != "" {
		return
	}
	if s.Words == nil {
		s.Words = map[string]int{}
	}
	for _, word := range distinct(p.Keywords) {
		if word = strings.ToLower(word); searchWord.MatchString(word) {
			s.Words[word]++
		}
	}
}

// npmSlices narrows a query by the commonest keywords of its first results. One that nearly all have narrows nothing.
func npmSlices(query string, counts map[string]int, results int) (narrower []string) {
	words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	words = slices.DeleteFunc(words, func(word string) bool { return counts[word] > results*4/5 })
	// A second plain word may widen a search, whereas beside a keyword it narrows it.
	joint := " keywords:"
	if len(words) > 0 && oneKeyword.MatchString(query) {
		offHalf := func(word string) int { return max(2*counts[word]-results, results-2*counts[word]) }
		half := slices.MinFunc(words, func(a, b string) int { return offHalf(a) - offHalf(b) })
		narrower, joint = []string{query + ",-" + half, query + "+" + half}, " "
	}
	for _, word := range words[:min(len(words), maxWordSlices)] {
		narrower = append(narrower, query+joint+word)
	}
	return narrower
}
