package catalogdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/db"
)

// What a server is looked up by, strongest first.
const (
	byID = iota
	byPackage
	byAddressOrName
	bySlug
)

const (
	maxCandidates = 25
	maxTerm       = 1000 // bytes; PostgreSQL cannot index much more
)

// An AmbiguousError means that a query fits several servers equally well.
type AmbiguousError struct {
	Query      string
	Candidates []catalog.Summary // the first few
}

func (e *AmbiguousError) Error() string {
	ids := make([]string, len(e.Candidates))
	for i, c := range e.Candidates {
		ids[i] = c.ID
	}
	return fmt.Sprintf("%q fits several servers: %s", e.Query, strings.Join(ids, ", "))
}

// Lookup returns the server with that id, else package, else repository, URL or
// name, else slug. The error is [db.ErrNotFound] if there is none, and an
// [*AmbiguousError] if there are several.
func (c *Catalog) Lookup(ctx context.Context, query string) (catalog.Summary, error) {
	asPackage := query
	if registry, name, ok := strings.Cut(strings.TrimSpace(query), ":"); ok {
		asPackage = catalog.Package{Registry: registry, Identifier: name}.Key()
	}
	found, err := db.Collect(ctx, c.db, db.JSONColumn[catalog.Summary], `SELECT summary FROM servers WHERE id IN (
			SELECT server_id FROM lookup_terms WHERE term IN ($1, $2) AND tier = (SELECT MIN(tier) FROM lookup_terms WHERE term IN ($1, $2))
		) ORDER BY id LIMIT $3`, lookupTerm(query), lookupTerm(asPackage), maxCandidates)
	switch {
	case err != nil:
		return catalog.Summary{}, err
	case len(found) == 0:
		return c.Summary(ctx, query) // the slug of a server that was merged
	case len(found) > 1:
		// Terms ignore case, but two ids may differ in nothing else.
		if i := slices.IndexFunc(found, func(s catalog.Summary) bool { return s.ID == query }); i >= 0 {
			return found[i], nil
		}
		return catalog.Summary{}, &AmbiguousError{query, found}
	}
	return found[0], nil
}

// LookupRecord is [Catalog.Lookup] with the server's tools: those of a version if
// one is given, or if the query ends in one as in "name@1.2.3" or "name==1.2.3".
func (c *Catalog) LookupRecord(ctx context.Context, query, version string) (catalog.Record, error) {
	summary, err := c.Lookup(ctx, query)
	if name, pinned, ok := cutVersion(query); ok && errors.Is(err, db.ErrNotFound) {
		summary, err = c.Lookup(ctx, name)
		version = cmp.Or(version, pinned)
	}
	if err != nil {
		return catalog.Record{}, err
	}
	return c.RecordOf(ctx, summary.Slug, version)
}

// RecordOf is [Catalog.RecordAt] with that version's advisories, or [Catalog.Record] if version is empty or "latest".
func (c *Catalog) RecordOf(ctx context.Context, slug, version string) (catalog.Record, error) {
	if version = strings.TrimSpace(version); version == "" || version == "latest" {
		return c.Record(ctx, slug)
	}
	record, err := c.RecordAt(ctx, slug, version)
	if err != nil {
		return record, err
	}
	listings, err := db.Collect(ctx, c.db, db.JSONColumn[catalog.Listing],
		`SELECT listing FROM listings WHERE server_id = (SELECT id FROM servers WHERE slug = $1) ORDER BY id`, record.Slug)
	useAdvisoriesOf(&record.Facts, version, listings)
	return record, err
}

// useAdvisoriesOf gives f the advisories found for one version. If that version was never
// checked f keeps the newest version's, as unchecked: their lack says nothing about another.
func useAdvisoriesOf(f *catalog.Facts, version string, listings []catalog.Listing) {
	f.AdvisoriesChecked = false
	for _, l := range listings {
		if !l.AdvisoriesChecked || catalog.CompareVersions(l.Version, version) != 0 {
			continue
		}
		if !f.AdvisoriesChecked {
			f.Advisories, f.AdvisoriesChecked = nil, true
		}
		for _, advisory := range l.Advisories {
			if !slices.Contains(f.Advisories, advisory) {
				f.Advisories = append(f.Advisories, advisory)
			}
		}
	}
}

// versioned matches a name and its version. The "@" that opens a scope starts no version.
var versioned = regexp.MustCompile(`^(.*[^:/])(?:@|==)([0-9A-Za-z][0-9A-Za-z.+!_-]*)$`)

func cutVersion(query string) (name, version string, ok bool) {
	match := versioned.FindStringSubmatch(strings.TrimSpace(query))
	if match == nil {
		return query, "", false
	}
	return match[1], match[2], true
}

// lookupTerm brings the spellings of one name or address together.
func lookupTerm(s string) string {
	s = strings.ToLower(strings.TrimSpace(s))
	if rest, ok := strings.CutPrefix(s, "git@"); ok {
		s = strings.Replace(rest, ":", "/", 1)
	}
	for _, prefix := range []string{"git+", "https://", "http://", "git://", "ssh://git@", "www."} {
		s = strings.TrimPrefix(s, prefix)
	}
	s = strings.TrimSuffix(strings.TrimRight(s, "/"), ".git")
	return db.Text(s[:min(len(s), maxTerm)])
}

func (w *writer) storeLookupTerms(ctx context.Context, s state) error {
	if _, err := w.tx.Exec(ctx, `DELETE FROM lookup_terms WHERE server_id = $1`, s.id); err != nil || !s.listed {
		return err
	}
	for term, tier := range lookupTerms(s.summary) {
		if _, err := w.tx.Exec(ctx, `INSERT INTO lookup_terms (term, tier, server_id) VALUES ($1, $2, $3)`, term, tier, s.id); err != nil {
			return err
		}
	}
	return nil
}

// qualified matches a term in the form of a package's id.
var qualified = regexp.MustCompile(`^(npm|pypi|oci|nuget|cargo|registry):`)

// lookupTerms maps each term that finds the server to its strongest tier.
//
// A publisher chooses its names freely, so one that poses as an id or as a pinned
// version is left out: it would answer for a package that the catalog lacks.
func lookupTerms(s catalog.Summary) map[string]int {
	terms := map[string]int{}
	add := func(tier int, texts ...string) {
		for _, text := range texts {
			term := lookupTerm(text)
			if tier != byID && (versioned.MatchString(term) || qualified.MatchString(term) && !hasPackage(s, text)) {
				continue
			}
			if had, ok := terms[term]; term != "" && (!ok || tier < had) {
				terms[term] = tier
			}
		}
	}
	for _, id := range append([]string{s.ID}, s.Aliases...) {
		add(byID, id)
		switch scheme, name, _ := strings.Cut(id, ":"); scheme {
		case "registry":
			add(byID, name)
		case "npm", "pypi", "oci", "nuget":
			add(byPackage, name)
		default:
			add(byAddressOrName, name)
		}
	}
	for _, p := range s.Packages {
		_, name, _ := strings.Cut(p.Key(), ":")
		add(byPackage, p.Key(), p.Identifier, name)
	}
	for _, r := range s.Remotes {
		add(byAddressOrName, r.URL)
	}
	add(byAddressOrName, s.Repository, s.Name)
	add(bySlug, s.Slug)
	return terms
}

func hasPackage(s catalog.Summary, key string) bool {
	return slices.ContainsFunc(s.Packages, func(p catalog.Package) bool { return p.Key() == key })
}
