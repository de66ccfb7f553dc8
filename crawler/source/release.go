package source

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

// A release is one version of a package or repository, as its metadata
// describes it. It is remembered, so that a reply of "not modified" is enough.
type release struct {
	Listing    catalog.Listing `json:"listing"`
	Archive    string          `json:"archive"`
	Checksum   string          `json:"checksum,omitempty"` // as in Subresource Integrity, or a commit
	Folder     string          `json:"folder,omitempty"`   // of the server, within the archive
	Provenance string          `json:"provenance,omitempty"`
	Validator  fetch.Validator `json:"validator,omitzero"`
	Registry   string          `json:"registry,omitempty"` // a fingerprint of the address of the package registry that served it
	Moves      bool            `json:"moves,omitempty"`    // its version is a tag, which may come to stand for other contents
}

// A releaseHost serves the contents of releases.
type releaseHost interface {
	// download returns the release's archive, verified.
	download(ctx context.Context, rel release) ([]byte, error)
	// builtFrom returns the repository that the release's provenance names, if it has any.
	builtFrom(ctx context.Context, rel release) string
}

// A reading is what was learned from a release's contents. It is remembered, so that they are fetched once.
type reading struct {
	Extractor string        `json:"extractor"`
	Checksum  string        `json:"checksum,omitempty"`
	Replaced  bool          `json:"replaced,omitempty"` // this version once had other contents
	Unknown   string        `json:"unknown,omitempty"`  // why no tools were found
	Crashed   time.Time     `json:"crashed,omitzero"`   // when the contents crashed the extractor
	Secrets   []string      `json:"secrets,omitempty"`
	Links     catalog.Links `json:"links,omitzero"`
	Probed    bool          `json:"probed,omitempty"`   // the sandbox got a list
	Prober    int           `json:"prober,omitempty"`   // the version of the probe that got it
	Unprobed  string        `json:"unprobed,omitempty"` // why it got none, or not all

	Registries []string           `json:"registries,omitempty"` // each [release.Registry] that has served this version
	Advisories []catalog.Advisory `json:"advisories,omitempty"`
	Advised    bool               `json:"advised,omitempty"`
}

func readingKey(id, version string) string { return "reading " + id + " " + version }

// crashPause is how long contents that crashed the extractor are left alone. The machine may have been to blame.
const crashPause = 24 * time.Hour

func (k reading) extracted() bool {
	return k.Extractor == extract.Version && (k.Crashed.IsZero() || time.Since(k.Crashed) < crashPause)
}

// readRelease takes the steps that this release still needs: extraction, the sandbox and advisories.
func (r *Reader) readRelease(ctx context.Context, t Task, rel release, from releaseHost, private bool) Result {
	var result Result
	var known reading
	var snapshots []*catalog.Snapshot
	l, key := rel.Listing, readingKey(rel.Listing.ID, rel.Listing.Version)
	r.recall(ctx, key, &known)
	known.Registries = distinct(append(known.Registries, rel.Registry))
	if r.config.Archives != "" {
		from = archiveCache{from, r.config.Archives, &result}
	}

	if !known.extracted() || known.Checksum != rel.Checksum || r.config.Full && !known.Crashed.IsZero() {
		snapshot, err := r.extractRelease(ctx, rel, from, &known)
		if err != nil {
			l.Failure = "The archive could not be read: " + publicReason(err) + "."
			result.fail(err)
		} else if snapshot != nil {
			snapshots = append(snapshots, snapshot)
		} else {
			result.count(Unknown)
		}
	}
	isPackage := t.Kind == NPM || t.Kind == PyPI
	if isPackage && len(result.Errors) == 0 && r.mustProbe(known) {
		if snapshot := r.probeRelease(ctx, &result, l, &known); snapshot != nil {
			snapshots, result.Counts = append(snapshots, snapshot), nil
		}
	}
	if isPackage && r.wantsAdvisories(t, private) {
		r.advise(ctx, &result, &l, &known)
	}
	known.describe(&l)
	if (t.Named || !known.Crashed.IsZero()) && result.Counts[Unknown] > 0 {
		result.warn("%s: tools unknown. %s", t, known.Unknown)
	}

	for _, snapshot := range snapshots {
		result.observe(l, snapshot)
	}
	if len(snapshots) > 0 {
		result.count(Read)
	} else {
		result.observe(l, nil)
	}
	if len(result.Counts) == 0 {
		result.count(Unchanged)
	}
	result.note(key, known)
	return result
}

// describe adds what the contents showed to what the metadata says.
func (k reading) describe(l *catalog.Listing) {
	if k.Probed {
		k.Unknown = ""
	}
	l.Failure = cmp.Or(l.Failure, strings.TrimSpace(k.Unknown+" "+k.Unprobed))
	if k.Replaced {
		l.Warnings = append(slices.Clip(l.Warnings), "The contents of this version changed after it was first read.")
	}
	l.Auth.Secrets = slices.Concat(l.Auth.Secrets, k.Secrets)
	l.Links = catalog.Links{Names: distinct(slices.Concat(l.Links.Names, k.Links.Names)), BuiltFrom: k.Links.BuiltFrom}
	l.Advisories, l.AdvisoriesChecked = k.Advisories, k.Advised
}

// extractRelease downloads and reads a release, and updates known. With no tools to show, the snapshot is nil.
func (r *Reader) extractRelease(ctx context.Context, rel release, from releaseHost, known *reading) (*catalog.Snapshot, error) {
	data, err := from.download(ctx, rel)
	if err != nil {
		return nil, err
	}
	found, err := r.inspectRelease(ctx, rel, data)
	if err != nil {
		return nil, err
	}
	isRepository := rel.Listing.Source.Kind == GitHub
	if known.Checksum != rel.Checksum && known.Checksum != "" && !isRepository && !rel.Moves {
		known.Replaced, known.Probed, known.Unprobed = true, false, ""
	}
	known.Extractor, known.Checksum, known.Unknown, known.Secrets = extract.Version, rel.Checksum, found.unknown(), found.secrets
	known.Crashed = time.Time{}
	if found.crashed {
		known.Crashed = time.Now()
	}
	known.Links = catalog.Links{BuiltFrom: cmp.Or(from.builtFrom(ctx, rel), known.Links.BuiltFrom)}
	if isRepository {
		known.Links.Names = found.manifest.IDs
	}
	return found.snapshot(rel.Listing.Version), nil
}
