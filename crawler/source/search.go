package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

const (
	maxPages        = 100_000 // of any one listing
	npmPageSize     = 250
	githubPageSize  = 100
	githubMaxSearch = 1000 // results that GitHub gives for one query
)

// nextPage queues the page after t, unless t's ids repeat those of the page before or total is reached.
func (r *Result) nextPage(t Task, ids []string, size, total int) {
	offset, _ := strconv.Atoi(t.Page.Cursor) // none on the first page
	seen := fingerprint(ids...)
	if size > 0 && offset+size < total && seen != t.Page.Seen && t.Page.Number < maxPages {
		t.Page = Page{Number: t.Page.Number + 1, Cursor: strconv.Itoa(offset + size), Seen: seen}
		r.Next = append(r.Next, t)
	}
}

// listAll is [Reader.list] for each observation. It returns their ids.
func (r *Reader) listAll(result *Result, target int, observations []catalog.Observation) (ids []string) {
	for _, o := range observations {
		r.list(result, target, o)
		ids = append(ids, o.Listing.ID)
	}
	return ids
}

type npmResults struct {
	Total   int
	Objects []struct {
		Package struct {
			Name, Version, Description string
			Links                      struct{ Repository, Homepage string }
		}
	}
}

func (results npmResults) observations() (found []catalog.Observation) {
	for _, object := range results.Objects {
		if p := object.Package; validName(NPM, p.Name) {
			l := npmManifest{
				Name: p.Name, Version: p.Version, Description: p.Description, Homepage: p.Links.Homepage, Repository: looseText(p.Links.Repository),
			}.listing()
			l.Source.Kind = NPMSearch
			found = append(found, catalog.Observation{Listing: l})
		}
	}
	return found
}

func (r *Reader) npmSearch(ctx context.Context, t Task) Result {
	c, err := r.npm()
	if err != nil {
		return failure(err)
	}
	base, _ := c.settings.Registry("")
	query := url.Values{"text": {cmp.Or(t.Name, "keywords:mcp-server")}, "size": {strconv.Itoa(npmPageSize)}, "from": {cmp.Or(t.Page.Cursor, "0")}}
	resp, err := c.get(ctx, base+"-/v1/search?"+query.Encode(), fetch.Validator{})
	if err != nil {
		return failure(err)
	}
	var results npmResults
	if _, err := decode(resp.Body, &results); err != nil || results.Objects == nil {
		return failure(resp.Garbled(cmp.Or(err, errors.New(`it has no "objects"`))))
	}
	var result Result
	ids := r.listAll(&result, t.Target, results.observations())
	result.nextPage(t, ids, len(results.Objects), results.Total)
	return result
}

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

func (r *Reader) githubSearch(ctx context.Context, t Task) Result {
	query := url.Values{"q": {cmp.Or(t.Name, "topic:mcp-server")}, "per_page": {strconv.Itoa(githubPageSize)}, "page": {strconv.Itoa(t.Page.Number + 1)}}
	resp, err := github{r}.get(ctx, "/search/repositories?"+query.Encode(), githubJSON, fetch.Validator{})
	if err != nil {
		return failure(err)
	}
	var results githubResults
	if _, err := decode(resp.Body, &results); err != nil || results.Items == nil {
		return failure(resp.Garbled(cmp.Or(err, errors.New(`it has no "items"`))))
	}
	var result Result
	ids := r.listAll(&result, t.Target, results.observations())
	if results.Total > githubMaxSearch && t.Page.Number == 0 {
		result.warn("%s: GitHub gives only %d of the %d matches; narrow the search, as with created:2026-01", t, githubMaxSearch, results.Total)
	}
	result.nextPage(t, ids, len(results.Items), min(results.Total, githubMaxSearch))
	return result
}
