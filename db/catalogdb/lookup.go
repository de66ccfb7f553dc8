package catalogdb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/identity"
	"github.com/toolward/toolward/internal/index/lookup"
)

// What a server is looked up by, strongest first.
const (
	byID = iota
	byPackage
	byClaim // a package that the server has only named, or a URL without its scheme
	byAddressOrName
	bySlug
)

const (
	maxCandidates = 25
	maxTerm       = 1000 // bytes; PostgreSQL cannot index much more
)

// Lookup returns the server with that id, else package, else repository, URL or
// name, else slug. The error is [db.ErrNotFound] if there is none, and an
// [*lookup.AmbiguousError] if there are several.
func (c *Catalog) Lookup(ctx context.Context, query string) (catalog.Summary, error) {
	summary, _, err := c.lookup(ctx, query)
	return summary, err
}

// lookup also returns the key of the package or address that the query stands for, if it stands for one.
func (c *Catalog) lookup(ctx context.Context, query string) (_ catalog.Summary, artifact string, _ error) {
	query = strings.TrimSpace(query)
	spelled := artifactIn(query)
	if spelled != "" {
		if summary, err := c.holder(ctx, query, spelled); !errors.Is(err, db.ErrNotFound) {
			return summary, spelled, err
		}
	}
	found, tier, err := c.candidates(ctx, query, spelled)
	if err != nil {
		return catalog.Summary{}, "", err
	}
	// Anyone can choose a name that is another's slug. That of a merged server is found only here.
	if len(found) == 0 || tier >= byClaim {
		summary, err := c.Summary(ctx, query)
		named := slices.ContainsFunc(found, func(s catalog.Summary) bool { return s.Slug == summary.Slug })
		if len(found) == 0 || !named && !errors.Is(err, db.ErrNotFound) {
			return summary, "", err
		}
	}
	// Terms ignore case, but two ids may differ in nothing else.
	if i := slices.IndexFunc(found, func(s catalog.Summary) bool {
		return slices.ContainsFunc(ids(s), func(id string) bool { return id == query || tier == byID && id == "registry:"+query })
	}); i >= 0 {
		return found[i], "", nil
	}
	artifact = artifactOf(found[0], query)
	switch {
	case len(found) == 1:
		return found[0], artifact, nil
	case artifact == "", slices.ContainsFunc(found, func(s catalog.Summary) bool { return artifactOf(s, query) != artifact }):
		return catalog.Summary{}, "", &lookup.AmbiguousError{Query: query, Candidates: found}
	}
	summary, err := c.holder(ctx, query, artifact)
	return summary, artifact, err
}

// candidates returns the servers that have a query as a term of the strongest tier.
func (c *Catalog) candidates(ctx context.Context, query, spelled string) (found []catalog.Summary, tier int, err error) {
	asPackage, strongest := query, byID
	if identity.IsPackage(spelled) {
		asPackage = spelled
	} else if spelled != "" {
		strongest = byClaim
	}
	var least sql.NullInt64
	if err := c.db.QueryRow(ctx, `SELECT MIN(tier) FROM lookup_terms WHERE term IN ($1, $2) AND tier >= $3`,
		lookupTerm(query), lookupTerm(asPackage), strongest).Scan(&least); err != nil || !least.Valid {
		return nil, 0, err
	}
	tier = int(least.Int64)
	found, err = db.Collect(ctx, c.db, db.JSONColumn[catalog.Summary], `SELECT summary FROM servers WHERE id IN (
			SELECT server_id FROM lookup_terms WHERE term IN ($1, $2) AND tier = $3
		) ORDER BY id LIMIT $4`, lookupTerm(query), lookupTerm(asPackage), tier, maxCandidates)
	// Two records share an id only if one is a mirror's, and what is known here goes first.
	slices.SortStableFunc(found, func(a, b catalog.Summary) int { return len(a.Identity.Via) - len(b.Identity.Via) })
	// A name that looks like a URL is not one.
	found = slices.DeleteFunc(found, func(s catalog.Summary) bool {
		return strongest == byClaim && artifactOf(s, query) == "" && lookupTerm(s.Repository) != lookupTerm(query)
	})
	return found, tier, err
}

func ids(s catalog.Summary) []string { return append([]string{s.ID}, s.Aliases...) }

// LookupRecord is [Catalog.Lookup] with the server's tools: those of a version if one is given, or if the query ends
// in one as in "name@1.2.3" or "name==1.2.3". For a package or URL they are those that were read from it, or listed for it.
func (c *Catalog) LookupRecord(ctx context.Context, query, version string) (catalog.Record, error) {
	summary, artifact, err := c.lookup(ctx, query)
	if name, pinned, ok := cutVersion(query); ok && errors.Is(err, db.ErrNotFound) {
		summary, artifact, err = c.lookup(ctx, name)
		version = cmp.Or(version, pinned)
	}
	if err != nil {
		return catalog.Record{}, err
	}
	if version = strings.TrimSpace(version); version == "latest" {
		version = ""
	}
	record, err := c.RecordOf(ctx, summary.Slug, version)
	if err != nil || artifact == "" {
		return record, err
	}
	return c.narrow(ctx, record, artifact, version)
}

// RecordOf is [Catalog.RecordAt], or [Catalog.Record] if version is empty or "latest".
func (c *Catalog) RecordOf(ctx context.Context, slug, version string) (catalog.Record, error) {
	if version = strings.TrimSpace(version); version == "" || version == "latest" {
		return c.Record(ctx, slug)
	}
	return c.RecordAt(ctx, slug, version)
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

func (w *writer) storeLookupTerms(ctx context.Context, s state, holds map[string]identity.Hold) error {
	if _, err := w.tx.Exec(ctx, `DELETE FROM lookup_terms WHERE server_id = $1`, s.id); err != nil || !s.listed {
		return err
	}
	for term, tier := range lookupTerms(s.summary, holds) {
		if _, err := w.tx.Exec(ctx, `INSERT INTO lookup_terms (term, tier, server_id) VALUES ($1, $2, $3)`, term, tier, s.id); err != nil {
			return err
		}
	}
	return nil
}

// qualified matches a term in the form of a package's id.
var qualified = regexp.MustCompile(`^(npm|pypi|oci|nuget|cargo|mcpb|registry|github|docker|toolhive|smithery|remote):`)

// registryName matches a name that the registry would give out.
var registryName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)+/[\w.-]+$`)

// lookupTerms maps each term that finds the server to its strongest tier.
//
// A publisher chooses its names freely, so one that poses as an id or as a pinned
// version is left out: it would answer for a package that the catalog lacks.
func lookupTerms(s catalog.Summary, holds map[string]identity.Hold) map[string]int {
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
	for _, id := range ids(s) {
		add(byID, id)
		switch scheme, name, _ := strings.Cut(id, ":"); {
		case scheme == "registry" && registryName.MatchString(name):
			add(byID, name)
		case identity.IsPackage(id):
			add(byPackage, name)
		default:
			add(byAddressOrName, name)
		}
	}
	for _, p := range s.Packages {
		tier := byClaim
		if hold, ok := holds[p.Key()]; ok && hold < identity.Claimed {
			tier = byPackage
		}
		_, name, _ := strings.Cut(p.Key(), ":")
		add(tier, p.Key(), p.Identifier, name)
	}
	for _, r := range s.Remotes {
		add(byClaim, r.URL)
	}
	add(byAddressOrName, s.Repository, s.Name)
	add(bySlug, s.Slug)
	return terms
}

func hasPackage(s catalog.Summary, key string) bool {
	return slices.ContainsFunc(s.Packages, func(p catalog.Package) bool { return p.Key() == key && identity.IsPackage(key) })
}
