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
	"github.com/toolward/toolward/internal/index/mirror"
)

// mirrorAttempts is how often in a row a mirror may fail without having sent anything new, which takes four minutes.
const mirrorAttempts = 12

// A mirrorState is how far a mirror has been taken. It is stored with each batch.
type mirrorState struct {
	Cursor string    `json:"cursor,omitempty"` // in its feed; empty if an export is needed
	After  string    `json:"after,omitempty"`  // the last slug of an export that has not ended
	Load   int64     `json:"load,omitempty"`   // see [mirror.Batch]
	Time   time.Time `json:"time,omitzero"`    // of the newest that has been taken
}

// A mirrorReader takes the catalog of another Toolward.
type mirrorReader struct {
	*Reader
	target Target
	name   string // the mirror's host, as records show it
	state  mirrorState
	emit   func(Result) error

	listed int   // records so far
	faulty bool  // one of them was skipped
	fatal  error // from emit

	restarted bool // its catalog was replaced once already
}

func (m *mirrorReader) recallState(ctx context.Context) {
	m.recall(ctx, "mirror "+m.name, &m.state)
}

// store passes on a batch with the state that holds after it.
func (m *mirrorReader) store(b mirror.Batch, faults []error) error {
	b.From, b.Load = m.name, m.state.Load
	result := Result{Mirrored: &b, Counts: map[Outcome]int{Mirrored: len(b.Copies)}}
	for _, err := range faults {
		result.fail(fmt.Errorf("%s: a record was skipped: %w", m.target, err))
	}
	result.note("mirror "+m.name, m.state)
	m.listed, m.faulty = m.listed+len(b.Copies), m.faulty || len(faults) > 0
	m.fatal = m.emit(result)
	return m.fatal
}

// end reports how the reading went.
func (m *mirrorReader) end(ctx context.Context, err error) error {
	if stop := cmp.Or(m.fatal, ctx.Err()); stop != nil {
		return stop
	}
	result := Result{Coverage: &Coverage{Source: m.target.String(), Listed: m.listed, Partial: err != nil || m.faulty}}
	if err != nil && m.listed > 0 {
		err = fmt.Errorf("%s: %w", result.Coverage.Shortfall(), err)
	}
	if err != nil {
		result.fail(fmt.Errorf("%s: %w", m.target, err))
	}
	return m.emit(result)
}

// mirrorSite loads a site's export, unless an earlier crawl has, and follows its feed to the end.
func (r *Reader) mirrorSite(ctx context.Context, t Target, emit func(Result) error) error {
	u, err := url.Parse(t.URL)
	if err != nil {
		return emit(failure(errors.New("the mirror's address is not a URL")))
	}
	site, _, _ := strings.Cut(u.Path+"/", "/api/v1/")
	u.Path, u.RawQuery = strings.TrimRight(site, "/")+"/api/v1", ""
	m := &mirrorReader{Reader: r, target: t, name: strings.ToLower(u.Host), emit: emit}
	if m.recallState(ctx); r.config.Full {
		m.state.Cursor, m.state.After = "", ""
	}
	for attempt := 1; ; attempt++ {
		before := m.state
		err := m.catchUp(ctx, u.String())
		if m.state.Cursor != before.Cursor || m.state.After != before.After {
			attempt = 1
		}
		e, ok := errors.AsType[*fetch.Error](err)
		if !ok || !e.Retry || m.fatal != nil || attempt == mirrorAttempts {
			return m.end(ctx, m.explain(err))
		}
		wait := max(fetch.Backoff(attempt, r.config.Second), time.Until(e.RetryAt))
		if attempt == mirrorAttempts/2 {
			m.fatal = emit(Result{Warnings: []string{fmt.Sprintf("%s: %v; trying for a few more minutes", t, e)}})
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (m *mirrorReader) explain(err error) error {
	switch fetch.Status(err) {
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w; pass a valid licence key in --mirror-key or TOOLWARD_MIRROR_KEY", err)
	case http.StatusNotFound, http.StatusBadRequest:
		return fmt.Errorf("%w; it is not a Toolward site, or it runs an older release, whose export can be crawled as a file", err)
	}
	return err
}

func (m *mirrorReader) request(address string, query url.Values) fetch.Request {
	query.Set("format", "mirror")
	request := fetch.Request{URL: address + "?" + query.Encode(), Large: true}
	if m.config.MirrorKey != "" {
		request.Authorization = "Bearer " + m.config.MirrorKey
	}
	return request
}

func (m *mirrorReader) catchUp(ctx context.Context, api string) (err error) {
	for more, exported := true, false; more && err == nil; {
		if m.state.Cursor == "" || m.state.After != "" {
			exported, err = true, m.download(ctx, api)
		} else if more, err = m.feedPage(ctx, api); fetch.Status(err) == http.StatusGone && !exported {
			m.state.Cursor, more, err = "", true, nil // the catalog was replaced, or its excluded sources changed
		} else if fetch.Status(err) == http.StatusGone {
			m.state.Cursor, err = "", &fetch.Error{Host: m.name, Reason: "replaced its catalog during the export", Transient: true, Retry: !m.restarted}
			m.restarted = true
		}
	}
	return err
}

func (m *mirrorReader) download(ctx context.Context, api string) error {
	body, err := m.client.Stream(ctx, m.request(api+"/export", url.Values{"after": {m.state.After}}))
	if err != nil {
		return err
	}
	defer body.Close()
	lines := exportLines(body)
	header, err := readHeader(lines)
	if err != nil {
		return err
	}
	if m.state.After == "" { // otherwise the first attempt's cursor covers what has changed since
		m.begin(header)
	}
	err = m.load(lines, true, func(chunk mirrorChunk) error {
		// A slug that sorts first stands for an export that has begun and given nothing usable.
		m.state.After = cmp.Or(chunk.last, m.state.After, "-")
		return m.storeChunk(chunk)
	})
	if err == nil {
		return m.sweep()
	}
	if errors.Is(err, errCutShort) {
		err = &fetch.Error{Host: m.name, Reason: "broke off its export", Transient: true, Retry: true}
	}
	if m.state.After == "" {
		m.state.Cursor = ""
	}
	return err
}

func (m *mirrorReader) begin(h mirror.Header) {
	m.state = mirrorState{Cursor: h.Cursor, Time: h.Time, Load: max(m.state.Load+1, time.Now().UnixMilli())}
}

// feedPage takes one page of the feed, and reports whether there are more.
func (m *mirrorReader) feedPage(ctx context.Context, api string) (more bool, err error) {
	resp, err := m.client.Get(ctx, m.request(api+"/changes", url.Values{"cursor": {m.state.Cursor}, "limit": {"1000"}}))
	if err != nil {
		return false, err
	}
	var page struct {
		Changes []catalog.Change
		Removed []string
		Cursor  string
		More    bool
		Mirror  *struct {
			Format  int
			Records []json.RawMessage
		}
	}
	if err := json.Unmarshal(resp.Body, &page); err != nil || page.Cursor == "" || page.Mirror == nil {
		return false, resp.Garbled(cmp.Or(err, errors.New("it is not a page of the feed")))
	}
	if err := mirror.CheckFormat(page.Mirror.Format); err != nil {
		return false, err
	}
	if page.Cursor == m.state.Cursor {
		return false, nil
	}
	chunk := mirrorChunk{Batch: mirror.Batch{Removed: page.Removed, Merged: map[string]string{}}}
	for _, record := range page.Mirror.Records {
		chunk.add(record, m.name)
	}
	for _, change := range page.Changes {
		if change.Kind == catalog.ServerMerged {
			chunk.Merged[change.Server] = change.After
		}
		if change.Time.After(m.state.Time) {
			m.state.Time = change.Time
		}
	}
	m.state.Cursor = page.Cursor
	return page.More, m.storeChunk(chunk)
}
