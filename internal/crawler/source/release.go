package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/archive"
	"github.com/toolward/toolward/internal/crawler/extract"
	"github.com/toolward/toolward/internal/crawler/fetch"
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
}

// A shelf is where releases of one kind are kept.
type shelf interface {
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
	Secrets   []string      `json:"secrets,omitempty"`
	Links     catalog.Links `json:"links,omitzero"`
	Probed    bool          `json:"probed,omitempty"`   // the sandbox got a list
	Unprobed  string        `json:"unprobed,omitempty"` // why it got none, or not all

	Advisories []catalog.Advisory `json:"advisories,omitempty"`
	Advised    bool               `json:"advised,omitempty"`
}

func readingKey(id, version string) string { return "reading " + id + " " + version }

func (k reading) extracted() bool { return k.Extractor == extract.Version }

// readRelease takes the steps that this release still needs: extraction, the sandbox and advisories.
func (r *Reader) readRelease(ctx context.Context, t Task, rel release, from shelf, private bool) Result {
	var result Result
	var known reading
	var snapshots []*catalog.Snapshot
	l, key := rel.Listing, readingKey(rel.Listing.ID, rel.Listing.Version)
	r.recall(ctx, key, &known)
	if r.config.Archives != "" {
		from = keepingShelf{from, r.config.Archives, &result}
	}

	if !known.extracted() || known.Checksum != rel.Checksum {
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
	if t.Kind != GitHub && len(result.Errors) == 0 && r.mustProbe(known) {
		if snapshot := r.probeRelease(ctx, &result, l, &known); snapshot != nil {
			snapshots, result.Counts = append(snapshots, snapshot), nil
		}
	}
	if t.Kind != GitHub && r.wantsAdvisories(t, private) {
		r.advise(ctx, &result, &l, &known)
	}
	known.describe(&l)
	if t.Named && result.Counts[Unknown] > 0 {
		result.warn("%s: tools unknown. %s", t, known.Unknown)
	}

	for _, snapshot := range snapshots {
		result.observe(l, snapshot)
	}
	if len(snapshots) > 0 {
		result.count(Read)
	} else if result.observe(l, nil); len(result.Counts) == 0 {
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
func (r *Reader) extractRelease(ctx context.Context, rel release, from shelf, known *reading) (*catalog.Snapshot, error) {
	data, err := from.download(ctx, rel)
	if err != nil {
		return nil, err
	}
	found, err := r.inspectArchive(ctx, data, rel.Folder)
	if err != nil {
		return nil, err
	}
	isRepository := rel.Listing.Source.Kind == GitHub
	if known.Checksum != rel.Checksum && known.Checksum != "" && !isRepository {
		known.Replaced, known.Probed, known.Unprobed = true, false, ""
	}
	known.Extractor, known.Checksum, known.Unknown, known.Secrets = extract.Version, rel.Checksum, found.unknown, found.secrets
	known.Links = catalog.Links{BuiltFrom: cmp.Or(from.builtFrom(ctx, rel), known.Links.BuiltFrom)}
	if isRepository {
		known.Links.Names = found.manifest.ids
	}
	if found.snapshot != nil {
		found.snapshot.Version = rel.Listing.Version
	}
	return found.snapshot, nil
}

// contents is what a tree of source shows.
type contents struct {
	snapshot *catalog.Snapshot
	unknown  string // why there is no snapshot
	manifest manifest
	secrets  []string
}

func (r *Reader) inspectArchive(ctx context.Context, data []byte, folder string) (contents, error) {
	select {
	case r.parsers <- struct{}{}:
		defer func() { <-r.parsers }()
	case <-ctx.Done():
		return contents{}, context.Cause(ctx)
	}
	files, err := archive.Read(data)
	if err != nil {
		return contents{}, err
	}
	if folder != "" {
		if info, err := fs.Stat(files, folder); err != nil || !info.IsDir() {
			return contents{}, fmt.Errorf("it has no folder %q", folder)
		}
		if files, err = fs.Sub(files, folder); err != nil {
			return contents{}, err
		}
	}
	return inspect(ctx, files)
}

func inspect(ctx context.Context, files fs.FS) (contents, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxExtraction, errors.New("reading its source took more than "+maxExtraction.String()))
	defer cancel()
	found, err := extract.Tools(ctx, files)
	if err != nil {
		return contents{}, cmp.Or(context.Cause(ctx), err)
	}
	c := contents{manifest: readManifest(files)}
	c.secrets = distinct(slices.Concat(c.manifest.secrets, documentedSecrets(files)))
	if len(found.Tools) == 0 {
		c.unknown = cmp.Or(strings.Join(found.Notes, " "), "No tool definitions were found in its source.")
		return c, nil
	}
	c.snapshot = &catalog.Snapshot{Tools: found.Tools, Sighting: catalog.Sighting{
		Method: catalog.Static, Complete: found.Complete, Notes: found.Notes, Conditional: found.Conditional, Extractor: extract.Version,
	}}
	return c, nil
}
