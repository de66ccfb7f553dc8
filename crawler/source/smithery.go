package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

// smitherySource states no terms, because Smithery publishes none for reuse.
var smitherySource = catalog.Source{Kind: Smithery}

type smitheryServer struct {
	QualifiedName, DisplayName, Description, Homepage, DeploymentURL string
	Connections                                                      []struct {
		DeploymentURL string
		ConfigSchema  struct{ Properties map[string]json.RawMessage }
	}
	Tools []json.RawMessage
}

func parseSmithery(raw []byte) (catalog.Observation, error) {
	var s smitheryServer
	warning, err := decode(raw, &s)
	if err != nil || s.QualifiedName == "" || len(s.QualifiedName) > maxID || strings.Contains(s.QualifiedName, "..") {
		return catalog.Observation{}, cmp.Or(err, errors.New(`it has no usable "qualifiedName"`))
	}
	l := catalog.Listing{ID: "smithery:" + s.QualifiedName, Source: smitherySource, Facts: catalog.Facts{
		Name: s.DisplayName, Description: s.Description, Homepage: s.Homepage, Warnings: []string{warning},
		Remotes: []catalog.Remote{{Type: "streamable-http", URL: s.DeploymentURL}},
	}}
	for _, connection := range s.Connections {
		l.Remotes = append(l.Remotes, catalog.Remote{Type: "streamable-http", URL: connection.DeploymentURL})
		for _, name := range slices.Sorted(maps.Keys(connection.ConfigSchema.Properties)) {
			if namesSecret(name) {
				l.Auth.Secrets = append(l.Auth.Secrets, name)
			}
		}
	}
	return catalog.Observation{Listing: l, Snapshot: parseTools(s.Tools, "")}, nil
}

// smithery reads a page of the directory, or for a task with a listing, that server's details.
func (r *Reader) smithery(ctx context.Context, t Task) Result {
	base, err := r.baseURL(t, r.config.URLs.Smithery, "--smithery-url")
	if err != nil {
		return failure(err)
	}
	request := fetch.Request{Accept: "application/json"}
	if r.config.SmitheryKey != "" {
		request.Authorization = "Bearer " + r.config.SmitheryKey
	}
	if t.Listing != nil {
		request.URL = base + "/servers/" + (&url.URL{Path: t.Name}).EscapedPath()
		return r.smitheryDetails(ctx, t, request)
	}
	// Without a seed, which fixes the order, the pages end after 500 servers.
	request.URL = fmt.Sprintf("%s/servers?page=%d&pageSize=100&seed=1", base, t.Page.Number+1)
	resp, err := r.client.Get(ctx, request)
	if status := fetch.Status(err); r.config.SmitheryKey == "" && (status == http.StatusUnauthorized || status == http.StatusForbidden) {
		err = fmt.Errorf("%w; pass --smithery-key or set TOOLWARD_SMITHERY_KEY", err)
	}
	if err != nil {
		return failure(err)
	}
	var page struct {
		Servers    []json.RawMessage
		Pagination struct{ TotalPages, TotalCount int }
	}
	if _, err := decode(resp.Body, &page); err != nil || page.Servers == nil {
		return failure(resp.Garbled(cmp.Or(err, errors.New(`it has no "servers"`))))
	}
	// Servers come and go while the pages are read, so only as many as were there throughout are expected.
	result := Result{total: cmp.Or(page.Pagination.TotalCount, t.Page.Total)}
	result.total = min(result.total, cmp.Or(t.Page.Total, result.total))
	seen := &t.Page.Search.Seen
	before := seen.len()
	for i, raw := range page.Servers {
		o, err := parseSmithery(raw)
		if !seen.add(cmp.Or(o.Listing.ID, string(raw))) {
			continue
		}
		if err != nil {
			result.warn("%s: entry %d was skipped: %v", t, i+1, err)
			continue
		}
		l := tidy(o.Listing)
		result.Next = append(result.Next, Task{Kind: Smithery, Name: strings.TrimPrefix(l.ID, "smithery:"), Target: t.Target, Listing: &l})
	}
	more := t.Page.Number+1 < page.Pagination.TotalPages
	if more && seen.len() > before {
		result.nextPage(t, "")
	} else if more || seen.len() < result.total {
		result.fail(errors.New("its pages end early"))
	}
	return result
}

func (r *Reader) smitheryDetails(ctx context.Context, t Task, request fetch.Request) Result {
	var result Result
	var o catalog.Observation
	resp, err := r.client.Get(ctx, request)
	if err == nil {
		if o, err = parseSmithery(resp.Body); err != nil {
			err = resp.Garbled(err)
		}
	}
	if err != nil {
		l := *t.Listing
		l.Failure = "Its details could not be read: " + publicReason(err) + "."
		result.observe(l, nil)
		result.fail(err)
		return result
	}
	o.Listing.ID = t.Listing.ID
	o.Listing.Name, o.Listing.Description = cmp.Or(o.Listing.Name, t.Listing.Name), cmp.Or(o.Listing.Description, t.Listing.Description)
	// Its remotes are Smithery's own, and answer nobody without a login.
	if result.observe(o.Listing, o.Snapshot); o.Snapshot != nil {
		result.count(Read)
	} else {
		result.count(Listed)
	}
	return result
}
