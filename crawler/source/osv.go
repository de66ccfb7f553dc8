package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/internal/text/plain"
)

const (
	maxOSVPages = 20
	unadvised   = "Advisories could not be looked up, so there may be some."
)

// wantsAdvisories leaves out, unless the operator insists, the starter, which must
// need no host but npm's, and packages whose very name may be confidential.
func (r *Reader) wantsAdvisories(t Task, private bool) bool {
	if r.config.Advisories != nil {
		return *r.config.Advisories
	}
	return r.config.URLs.OSV != "" && !private && r.targets[t.Target].Kind != Starter
}

// advise updates what is known of a package's advisories. If OSV does not answer, what was known stands.
func (r *Reader) advise(ctx context.Context, result *Result, l *catalog.Listing, known *reading) {
	advisories, err := r.advisories(ctx, l.Packages[0])
	if err == nil {
		l.Warnings = slices.DeleteFunc(slices.Clone(l.Warnings), func(w string) bool { return w == unadvised })
		known.Advisories, known.Advised = advisories, true
		return
	}
	result.warn("advisories were not checked: OSV: %v", err)
	if !known.Advised {
		l.Warnings = append(slices.Clip(l.Warnings), unadvised)
	}
}

type osvQuery struct {
	Package struct {
		Name      string `json:"name"`
		Ecosystem string `json:"ecosystem"`
	} `json:"package"`
	Version   string `json:"version,omitempty"` // without one, all the package's advisories apply
	PageToken string `json:"page_token,omitempty"`
}

type osvRecord struct {
	ID, Summary, Withdrawn string
	Specific               struct{ Severity looseText } `json:"database_specific"`
}

func (r *Reader) advisories(ctx context.Context, p catalog.Package) ([]catalog.Advisory, error) {
	if r.config.URLs.OSV == "" {
		return nil, errors.New("no address is configured: pass --osv-url")
	}
	query := osvQuery{Version: p.Version}
	query.Package.Name, query.Package.Ecosystem = p.Identifier, strings.Replace(p.Registry, "pypi", "PyPI", 1)
	var found []catalog.Advisory
	for range maxOSVPages {
		body, err := json.Marshal(query)
		if err != nil {
			return nil, err
		}
		resp, err := r.client.Get(ctx, fetch.Request{URL: strings.TrimRight(r.config.URLs.OSV, "/") + "/v1/query", Body: body})
		if err != nil {
			return nil, err
		}
		var page struct {
			Vulns []osvRecord
			Next  string `json:"next_page_token"`
		}
		// Strictly: a reply that is half understood must not read as a clean one.
		if err := json.Unmarshal(resp.Body, &page); err != nil {
			return nil, resp.Garbled(err)
		}
		for _, record := range page.Vulns {
			if record.Withdrawn == "" && record.ID != "" {
				found = append(found, record.advisory())
			}
		}
		if query.PageToken = page.Next; page.Next == "" {
			slices.SortFunc(found, func(a, b catalog.Advisory) int {
				return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), strings.Compare(a.ID, b.ID))
			})
			return distinct(found), nil
		}
	}
	return nil, errors.New("its list of advisories does not end")
}

func (o osvRecord) advisory() catalog.Advisory {
	severity, err := catalog.ParseRisk(strings.Replace(strings.ToLower(string(o.Specific.Severity)), "moderate", "medium", 1))
	if (catalog.Advisory{ID: o.ID, Summary: o.Summary}).Malware() {
		severity = catalog.RiskCritical
	} else if err != nil {
		severity = catalog.RiskUnknown
	}
	id := plain.Clip(o.ID, maxLine)
	return catalog.Advisory{ID: id, Summary: plain.Clip(o.Summary, maxLine), Severity: severity, URL: "https://osv.dev/vulnerability/" + url.PathEscape(id)}
}
