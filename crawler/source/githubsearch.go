package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

const (
	githubPageSize  = 100
	githubMaxSearch = 1000 // results that GitHub gives for one query
)

type githubResults struct {
	Total int `json:"total_count"`
	Items []json.RawMessage
}

func (results githubResults) observations() (found []catalog.Observation) {
	for _, item := range results.Items {
		var repository githubRepository
		if _, err := decode(item, &repository); err == nil && validName(GitHub, repository.FullName) {
			l := repository.listing("")
			l.Source.Kind = GitHubSearch
			found = append(found, catalog.Observation{Listing: l})
		}
	}
	return found
}

// githubSearch reads one page of a search. A slice is a span of time, and one with too many results is halved.
func (r *Reader) githubSearch(ctx context.Context, t Task) Result {
	s, words := &t.Page.Search, cmp.Or(t.Name, "topic:mcp-server")
	if s.Slice != "" && strings.Contains(words, "created:") {
		words += " pushed:" + s.Slice
	} else if s.Slice != "" {
		words += " created:" + s.Slice
	}
	page, _ := strconv.Atoi(cmp.Or(t.Page.Cursor, "1")) // written below
	query := url.Values{"q": {words}, "per_page": {strconv.Itoa(githubPageSize)}, "page": {strconv.Itoa(page)}}
	resp, err := github{r}.get(ctx, "/search/repositories?"+query.Encode(), githubJSON, fetch.Validator{})
	if err != nil {
		return failure(err)
	}
	var results githubResults
	if _, err := decode(resp.Body, &results); err != nil || results.Items == nil {
		return failure(resp.Garbled(cmp.Or(err, errors.New(`it has no "items"`))))
	}
	result := Result{total: t.Page.Total}
	if s.Slice == "" {
		result.total = min(results.Total, cmp.Or(t.Page.Total, results.Total))
	} else if results.Total > result.total+result.total/100 {
		result.fail(errSearchCut) // a second range of the same kind widens a search
		return result
	}
	for _, o := range results.observations() {
		if s.Seen.add(o.Listing.ID) {
			r.list(&result, t.Target, o)
		}
	}
	if page == 1 && results.Total > githubMaxSearch {
		if halves := halve(s.Slice); halves != nil {
			s.Waiting = append(halves, s.Waiting...)
			result.nextSlice(t)
			return result
		}
		s.Waiting = nil // so many in one second means that spans are ignored
	}
	if len(results.Items) > 0 && page*githubPageSize < min(results.Total, githubMaxSearch) {
		result.nextPage(t, strconv.Itoa(page+1))
	} else {
		result.nextSlice(t)
	}
	return result
}

// halve splits a span, written as GitHub's "FIRST..LAST", unless it is one second. The empty span is all of GitHub's time.
func halve(span string) []string {
	first, last := time.Date(2007, time.January, 1, 0, 0, 0, 0, time.UTC), time.Now().UTC().Add(48*time.Hour).Truncate(time.Second)
	if from, to, ok := strings.Cut(span, ".."); ok {
		first, _ = time.Parse(time.RFC3339, from) // both were written below
		last, _ = time.Parse(time.RFC3339, to)
	}
	if !first.Before(last) {
		return nil
	}
	middle := first.Add(last.Sub(first) / 2).Truncate(time.Second)
	write := func(from, to time.Time) string { return from.Format(time.RFC3339) + ".." + to.Format(time.RFC3339) }
	return []string{write(first, middle), write(middle.Add(time.Second), last)}
}
