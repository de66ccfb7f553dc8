package scan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/lookup"
	"github.com/toolward/toolward/internal/netguard"
)

const (
	maxRecord    = 64 << 20
	maxRateWaits = 3
	longestWait  = 65 * time.Second
)

// Hosted is the [Catalog] of a Toolward site. It is sent a server's identifier and version, and nothing else.
type Hosted struct {
	URL    string
	Key    string // a licence key, if any
	Client *http.Client
}

// LookupRecord implements [Catalog]. It waits out the site's rate limit a few times.
func (h Hosted) LookupRecord(ctx context.Context, query, version string) (catalog.Record, error) {
	values := url.Values{"q": {query}}
	if version != "" {
		values.Set("version", version)
	}
	address := strings.TrimSuffix(strings.TrimRight(h.URL, "/"), "/api/v1") + "/api/v1/lookup?" + values.Encode()
	for waits := 0; ; waits++ {
		record, wait, err := h.get(ctx, address)
		if wait == 0 || waits == maxRateWaits {
			return record, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return record, ctx.Err()
		}
	}
}

// get also returns how long to wait if the request is worth repeating.
func (h Hosted) get(ctx context.Context, address string) (record catalog.Record, wait time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return record, 0, errors.New("its URL is not valid")
	}
	request.Header.Set("Accept", "application/json")
	if h.Key != "" {
		request.Header.Set("Authorization", "Bearer "+h.Key)
	}
	response, err := h.Client.Do(request)
	if err != nil {
		return record, 0, cmp.Or(errors.Unwrap(err), err)
	}
	defer response.Body.Close()
	isJSON := strings.Contains(response.Header.Get("Content-Type"), "json")
	switch status := response.StatusCode; {
	case status == http.StatusOK:
		if json.NewDecoder(io.LimitReader(response.Body, maxRecord)).Decode(&record) != nil || record.Slug == "" {
			return record, 0, errors.New("its reply is not a Toolward record")
		}
		return record, 0, nil
	case status == http.StatusNotFound && isJSON:
		return record, 0, lookup.ErrNotFound
	case status == http.StatusConflict:
		return record, 0, new(lookup.AmbiguousError)
	case status == http.StatusTooManyRequests:
		if asked, ok := netguard.RetryAfter(response.Header, time.Now()); ok && asked <= longestWait {
			wait = max(asked, time.Second)
		}
	}
	return record, wait, fmt.Errorf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode))
}

// Either is a [Catalog] that turns to Second for the servers whose tools First lacks.
type Either struct{ First, Second Catalog }

// LookupRecord implements [Catalog].
func (e Either) LookupRecord(ctx context.Context, query, version string) (catalog.Record, error) {
	record, err := e.First.LookupRecord(ctx, query, version)
	if errors.Is(err, lookup.ErrNotFound) || err == nil && record.Observed == nil {
		if other, otherErr := e.Second.LookupRecord(ctx, query, version); otherErr == nil && other.Observed != nil {
			return other, nil
		}
	}
	return record, err
}
