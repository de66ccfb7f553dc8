package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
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
	Pass    pass       `json:"pass,omitempty"`
}

// A pass says which rows are wanted. A registry has a row for every version, so a whole
// reading asks for the latest ones first: they name every server, and lead to its tools.
type pass string

const (
	allVersions     pass = ""
	latestVersions  pass = "latest"
	earlierVersions pass = "earlier"
)

// lastCheckpoint returns a directory's checkpoint and its key. There is none if a
// whole reading is due, or if the last crawl went less deep or had another extractor.
func (r *Reader) lastCheckpoint(ctx context.Context, t Task, address string) (c checkpoint, key string) {
	key = "checkpoint " + publicURL(address) + " " + fingerprint(address, r.depth(t))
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
		// What has changed is read in one pass, since a version that was the latest may have been deleted.
		if from.Since.IsZero() && !strings.Contains(base, "version=") && !strings.Contains(base, ".json") {
			w.Pass = latestVersions
		}
	}
	address, err := registryAddress(base, t.Page.Cursor, w)
	if err != nil {
		return failure(err)
	}
	resp, err := r.client.Get(ctx, fetch.Request{URL: address, Accept: "application/json"})
	if status := fetch.Status(err); t.Page.Number == 0 && w.Pass == latestVersions && (status == http.StatusBadRequest || status == http.StatusUnprocessableEntity) {
		w.Pass = allVersions                      // it knows no such filter
		address, _ = registryAddress(base, "", w) // as above
		resp, err = r.client.Get(ctx, fetch.Request{URL: address, Accept: "application/json"})
	}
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
	r.registryRows(&result, t.Target, r.registrySource(base), page.Servers, &w, func(err error) {
		if w.Pass != earlierVersions { // the first pass has told of it
			result.warn("%s: %v", t, err)
		}
	})
	t.Page.Window = w
	switch last := page.Metadata == nil || page.Metadata.NextCursor == ""; {
	case last && w.Pass == latestVersions:
		t.Page.Window.Pass, t.Page.Seen = earlierVersions, ""
		result.nextPage(t, "")
	case last:
		// The crawl that stopped may also have given up on servers, and the next one must come back to those.
		if t.Page.Stopped.IsZero() {
			result.checkpoint(key, w.end())
		}
	case page.Metadata.NextCursor == t.Page.Cursor || page.Metadata.NextCursor == t.Page.Seen:
		result.fail(errors.New("its pages do not end: a cursor came back"))
	default:
		// Seen is renewed at each power of two, which finds a cycle of any length.
		if n := t.Page.Number; n&(n-1) == 0 {
			t.Page.Seen = t.Page.Cursor
		}
		result.nextPage(t, page.Metadata.NextCursor)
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
func registryAddress(base, cursor string, w window) (string, error) {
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
	if !w.From.Since.IsZero() {
		query.Set("updated_since", w.From.Since.UTC().Format(time.RFC3339))
	}
	if w.Pass == latestVersions {
		query.Set("version", "latest")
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

// registryRows records rows of a registry, and brings w up to date.
// Only a server's latest version is followed to its tools.
func (r *Reader) registryRows(result *Result, target int, from catalog.Source, rows []json.RawMessage, w *window, skip func(error)) {
	for i, raw := range rows {
		row, err := r.parseRegistryRow(raw, from)
		if err != nil {
			skip(fmt.Errorf("entry %d was skipped: %w", i+1, err))
			continue
		}
		if row.listing.Source = from; from.Kind == File && row.flagged {
			row.listing.Source.Kind = Registry // a saved page
		}
		switch current := row.listing.Latest || !row.flagged; {
		case current && (w.Pass != earlierVersions || row.updated.After(w.Started)):
			r.list(result, target, catalog.Observation{Listing: row.listing})
		case !row.listing.Latest:
			result.observe(row.listing, nil)
			if w.Pass == latestVersions {
				w.Pass = allVersions // the registry ignores the filter
			}
		}
		if row.updated.After(w.Newest) {
			w.Newest = row.updated
		}
	}
}
