package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

const (
	// overlap is how far an incremental listing reaches back, for rows that were committed late.
	overlap = 10 * time.Minute
	// fullEvery is how often a directory is read whole although it says that nothing
	// has changed: what its packages and remotes offer changes without it.
	fullEvery = 24 * time.Hour
)

// A checkpoint is how far a directory has been read.
type checkpoint struct {
	Since     time.Time       `json:"since,omitzero"`
	Validator fetch.Validator `json:"validator,omitzero"`
	Full      time.Time       `json:"full"` // when it was last read whole
}

// A window is the state of one pass over a registry's pages.
type window struct {
	From    checkpoint `json:"from"`
	Started time.Time  `json:"started"`
	Newest  time.Time  `json:"newest,omitzero"` // of the rows so far
}

// lastCheckpoint returns a directory's checkpoint and its key. There is none if a
// whole reading is due, or if the last crawl went less deep or had another extractor.
func (r *Reader) lastCheckpoint(ctx context.Context, t Task, address string) (c checkpoint, key string) {
	depth := fmt.Sprint(r.follows(t.Target), r.config.Sandbox != nil, extract.Version)
	key = "checkpoint " + publicURL(address) + " " + fingerprint(address, depth)
	if r.config.Full || !r.recall(ctx, key, &c) || time.Since(c.Full) > fullEvery {
		c = checkpoint{Full: time.Now()}
	}
	return c, key
}

// registryPage reads one page of the official registry, or of another with its API.
func (r *Reader) registryPage(ctx context.Context, t Task) Result {
	base, err := r.baseURL(t, r.config.URLs.Registry, "--registry-url")
	if err != nil {
		return failure(err)
	}
	from, key := r.lastCheckpoint(ctx, t, base)
	w := t.Page.Window
	if t.Page.Number == 0 {
		w = window{From: from, Started: time.Now()}
	}
	address, err := registryAddress(base, t.Page.Cursor, w.From.Since)
	if err != nil {
		return failure(err)
	}
	resp, err := r.client.Get(ctx, fetch.Request{URL: address, Accept: "application/json"})
	if err != nil {
		return failure(err)
	}
	var page struct {
		Servers  []json.RawMessage
		Metadata *struct{ NextCursor string }
	}
	if err := json.Unmarshal(resp.Body, &page); err != nil || page.Servers == nil && page.Metadata == nil {
		return failure(resp.Garbled(cmp.Or(err, errors.New(`it has no "servers"`))))
	}

	var result Result
	newest := r.registryRows(&result, t.Target, r.registrySource(base), page.Servers, func(err error) { result.warn("%s: %v", t, err) })
	if newest.After(w.Newest) {
		w.Newest = newest
	}
	switch {
	case page.Metadata == nil || page.Metadata.NextCursor == "":
		result.checkpoint(key, w.end())
	case page.Metadata.NextCursor == t.Page.Cursor || page.Metadata.NextCursor == t.Page.Seen || t.Page.Number >= maxPages:
		result.fail(errors.New("its pages do not end: a cursor came back"))
	default:
		// Seen is renewed at each power of two, which finds a cycle of any length.
		if n := t.Page.Number; n&(n-1) == 0 {
			t.Page.Seen = t.Page.Cursor
		}
		t.Page.Number, t.Page.Cursor, t.Page.Window = t.Page.Number+1, page.Metadata.NextCursor, w
		result.Next = append(result.Next, t)
	}
	return result
}

// end returns where the next pass starts. It goes by the registry's own
// clock, but not past this pass's start: a row may change on a page already read.
func (w window) end() checkpoint {
	c := w.From
	if w.Newest.After(w.Started) {
		w.Newest = w.Started
	}
	if since := w.Newest.Add(-overlap); !w.Newest.IsZero() && since.After(c.Since) {
		c.Since = since
	}
	return c
}

// registryAddress accepts a base URL, or that of the list itself with filters of the operator's own.
func registryAddress(base, cursor string, since time.Time) (string, error) {
	u, err := url.Parse(base)
	if err != nil {
		return "", errors.New("the registry's address is not a URL")
	}
	switch path := strings.TrimRight(u.Path, "/"); {
	case strings.HasSuffix(path, "/servers"), strings.HasSuffix(path, ".json"):
	case strings.HasSuffix(path, "/v0.1"), strings.HasSuffix(path, "/v0"):
		u = u.JoinPath("servers")
	default:
		u = u.JoinPath("v0.1", "servers")
	}
	query := u.Query()
	query.Set("limit", cmp.Or(query.Get("limit"), "100"))
	query.Set("include_deleted", "true")
	if cursor != "" {
		query.Set("cursor", cursor)
	}
	if !since.IsZero() {
		query.Set("updated_since", since.UTC().Format(time.RFC3339))
	}
	u.RawQuery = query.Encode()
	return u.String(), nil
}

// officialTerms are the terms of reuse of the official registry, the only one whose terms are known.
const officialTerms = "CC0-1.0"

func (r *Reader) registrySource(base string) catalog.Source {
	u, err := url.Parse(base)
	if err != nil {
		return catalog.Source{Kind: Registry}
	}
	s := catalog.Source{Kind: Registry, Name: strings.ToLower(u.Host)}
	if "https://"+s.Name == PublicURLs().Registry {
		s.Terms = officialTerms
	}
	return s
}

// registryRows records rows of a registry, and returns the time of the newest.
// Only a server's latest version is followed to its tools.
func (r *Reader) registryRows(result *Result, target int, from catalog.Source, rows []json.RawMessage, skip func(error)) (newest time.Time) {
	for i, raw := range rows {
		row, err := r.parseRegistryRow(raw, from)
		if err != nil {
			skip(fmt.Errorf("entry %d was skipped: %w", i+1, err))
			continue
		}
		if row.listing.Source = from; from.Kind == File && row.flagged {
			row.listing.Source.Kind = Registry // a saved page
		}
		if row.listing.Latest || !row.flagged {
			r.list(result, target, catalog.Observation{Listing: row.listing})
		} else {
			result.observe(row.listing, nil)
		}
		if row.updated.After(newest) {
			newest = row.updated
		}
	}
	return newest
}
