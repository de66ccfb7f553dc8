package catalogdb

import (
	"context"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index"
	"github.com/toolward/toolward/internal/index/identity"
)

// The steps of the table repairs. Every server takes one before any takes the next. The last moves listings.
const (
	indexAfresh   = 0
	completeFacts = 1
	sortListings  = 2
)

// repair takes the steps that a migration has asked for. It deletes no listing or
// snapshot, can be resumed, and shares the work with any process that does the same.
func (c *Catalog) repair(ctx context.Context) error {
	type repair struct{ step, server int64 }
	pending := func(q db.Querier) ([]repair, error) {
		return db.Collect(ctx, q, func(row db.Scanner) (r repair, err error) {
			err = row.Scan(&r.step, &r.server)
			return r, err
		}, `SELECT step, server_id FROM repairs ORDER BY step, server_id LIMIT $1`, regradeBatch)
	}
	for {
		if due, err := pending(c.db); err != nil || len(due) == 0 {
			return err
		}
		imitated, err := c.imitatedCatalogs(ctx)
		if err != nil {
			return err
		}
		if err := c.write(ctx, func(w *writer) error {
			due, err := pending(w.tx)
			for i := 0; i < len(due) && err == nil; i++ {
				err = w.repair(ctx, due[i].step, due[i].server, imitated)
			}
			return err
		}); err != nil {
			return err
		}
	}
}

func (w *writer) repair(ctx context.Context, step, server int64, imitated map[catalog.SourceKind]bool) error {
	if _, err := w.tx.Exec(ctx, `DELETE FROM repairs WHERE step = $1 AND server_id = $2`, step, server); err != nil {
		return err
	} else if step == indexAfresh {
		return w.reindex(ctx, server)
	}
	rows, err := db.Collect(ctx, w.tx, scanListingRow, `SELECT `+listingColumns+` FROM listings WHERE server_id = $1 ORDER BY id`, server)
	if err != nil || len(rows) == 0 {
		return err
	}
	switch step {
	case completeFacts:
		for i := 0; i < len(rows) && err == nil; i++ {
			switch l := rows[i]; {
			case identity.IsProbe(l.Listing) && l.Source.Name == "":
				err = w.addressProbe(ctx, l, rows)
			case imitated[l.Source.Kind]:
				err = w.creditPage(ctx, l)
			default:
				err = w.markUncertainImage(ctx, l, rows)
			}
		}
	case sortListings:
		var home int64
		var others []int64
		if home, others, err = w.regroup(ctx, []catalog.Listing{rows[0].Listing}); err != nil {
			return err
		}
		// Only a record that several parties had a hand in can have been wrong, and its readers need to hear what changed.
		var cause *catalog.Change
		if !slices.ContainsFunc(rows, func(l listingRow) bool {
			return l.Source != rows[0].Source && !identity.IsProbe(l.Listing) || l.ID != rows[0].ID
		}) {
			cause = &catalog.Change{Kind: catalog.ServerUpdated, Severity: catalog.RiskLow, Summary: "Its details were updated."}
		}
		err = w.refreshAll(ctx, append([]int64{home}, others...), cause)
	}
	return err
}

// maxRunName is the length at which a crawl's list of its sources was cut.
const maxRunName = 500

// imitatedCatalogs returns the catalogs whose listings can only have come from a list
// page in their format, because no crawl was of the catalog itself or of a file.
func (c *Catalog) imitatedCatalogs(ctx context.Context) (map[catalog.SourceKind]bool, error) {
	runs, err := db.Collect(ctx, c.db, db.JSONColumn[struct {
		Sources string `json:"sources"`
	}], `SELECT run FROM crawl_runs`)
	crawled := map[string]bool{}
	for _, run := range runs {
		if len(run.Sources) >= maxRunName {
			return nil, err
		}
		for target := range strings.FieldsSeq(run.Sources) {
			word, _, _ := strings.Cut(target, "=")
			if !strings.Contains(word, ":") && !slices.Contains([]string{"starter", "registry", "npm-search", "github-search", "docker", "smithery", "list"}, word) {
				return nil, err
			}
			crawled[word] = true
		}
	}
	paged := crawled["list"]
	return map[catalog.SourceKind]bool{"docker": paged && !crawled["docker"], "smithery": paged && !crawled["smithery"], "toolhive": paged}, err
}

// creditPage makes a listing and its snapshots the word of a page with no name, which gives way to any page that lists its id.
func (w *writer) creditPage(ctx context.Context, l listingRow) error {
	was := l.Source
	l.Source = catalog.Source{Kind: "list"}
	return w.changeSource(ctx, l, was, func(int, catalog.Sighting) catalog.Source { return l.Source })
}

// changeSource stores a listing whose source has changed, and gives its snapshots the sources that a function returns.
func (w *writer) changeSource(ctx context.Context, l listingRow, was catalog.Source, of func(n int, s catalog.Sighting) catalog.Source) error {
	if _, err := w.tx.Exec(ctx, `UPDATE listings SET source = $2, listing = $3 WHERE id = $1`, l.id, sourceKey(l.Source), db.JSON(&l.Listing)); err != nil {
		return err
	}
	stored, err := loadReadings(ctx, w.tx, l.server)
	for i := 0; i < len(stored) && err == nil; i++ {
		if r := stored[i]; r.ListingID == l.ID && r.Source == was {
			r.Source = of(i, r.Sighting)
			_, err = w.tx.Exec(ctx, `UPDATE snapshots SET sighting = $2 WHERE id = $1`, r.Snapshot, db.JSON(&r.Sighting))
		}
	}
	return err
}

// markUncertainImage marks an entry that shares a record and whose image may have been stored without its registry.
func (w *writer) markUncertainImage(ctx context.Context, l listingRow, all []listingRow) error {
	bare := func(p catalog.Package) bool { return p.Registry == "oci" && identity.ImageHost(p.Identifier) == "" }
	if !strings.HasPrefix(l.ID, "registry:") || !slices.ContainsFunc(l.Packages, bare) || !slices.ContainsFunc(all, func(o listingRow) bool { return o.ID != l.ID }) {
		return nil
	}
	l.Warnings = append(l.Warnings, identity.ImageRegistryUnknown)
	_, err := w.tx.Exec(ctx, `UPDATE listings SET listing = $2 WHERE id = $1`, l.id, db.JSON(&l.Listing))
	return err
}

// addressProbe gives a probe and its snapshots the URL that they came from, as far as that can be proven.
func (w *writer) addressProbe(ctx context.Context, probe listingRow, all []listingRow) error {
	var leads, rivals []catalog.Listing // those that name a remote; those of other sources than the first that name another
	address := identity.EarlierAddress
	for _, l := range all {
		if l.ID != probe.ID || probedURL(l.Listing) == "" {
			continue
		}
		switch leads = append(leads, l.Listing); {
		case len(leads) == 1:
			address = probedURL(l.Listing)
		case probedURL(l.Listing) == probedURL(leads[0]):
		case l.Source == leads[0].Source:
			address = identity.EarlierAddress
		default:
			rivals = append(rivals, l.Listing)
		}
	}
	was, proven := probe.Source, func(int, catalog.Sighting) bool { return true }
	probe.Source.Name = identity.UnknownAddress
	if len(rivals) > 0 {
		var err error
		if proven, err = w.beforeRivals(ctx, probe.server, rivals); err != nil {
			return err
		}
		if address == identity.EarlierAddress && leads[0].Source.Kind != "registry" {
			address = identity.UnknownAddress
		}
	} else if len(leads) > 0 {
		probe.Source.Name = probedURL(leads[len(leads)-1])
	}
	return w.changeSource(ctx, probe, was, func(n int, s catalog.Sighting) catalog.Source {
		if !proven(n, s) {
			return catalog.Source{Kind: was.Kind, Name: identity.UnknownAddress}
		}
		return catalog.Source{Kind: was.Kind, Name: address}
	})
}

// probedURL returns the remote that a crawl of the listing would have asked, if any.
func probedURL(l catalog.Listing) string {
	if i := slices.IndexFunc(l.Remotes, func(r catalog.Remote) bool { return !strings.ContainsAny(r.URL, "{}$<>") }); i >= 0 {
		return l.Remotes[i].URL
	}
	return ""
}

// beforeRivals returns a test of whether a server's nth snapshot was stored before any of the rival listings.
// Listings have no dates, but each change has the highest version that was listed at its time.
func (w *writer) beforeRivals(ctx context.Context, server int64, rivals []catalog.Listing) (func(n int, s catalog.Sighting) bool, error) {
	changes, err := db.Collect(ctx, w.tx, scanChange, `SELECT id, change FROM changes WHERE server_id = $1 ORDER BY id`, server)
	arrival := slices.IndexFunc(changes, func(c catalog.Change) bool {
		return slices.ContainsFunc(rivals, func(l catalog.Listing) bool { return catalog.CompareVersions(c.Version, l.Version) >= 0 })
	})
	known := slices.IndexFunc(changes, func(c catalog.Change) bool { return c.Summary == index.ToolsBecameKnown })
	return func(n int, s catalog.Sighting) bool {
		return arrival > 0 && (s.Time.Before(changes[arrival].Time) || n == 0 && known >= 0 && known < arrival)
	}, err
}
