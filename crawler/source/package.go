package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

// A packageRegistry is npm's or PyPI's.
type packageRegistry interface {
	releaseHost
	// address returns the base URL at which a package is looked up.
	address(name string) string
	// resolve returns the release that a task stands for, or known if that is unchanged. The error may be a [*removal].
	resolve(ctx context.Context, t Task, known release) (release, error)
}

var registryNames = map[catalog.SourceKind]string{NPM: "npm registry", PyPI: "PyPI"}

// A packageReader reads the releases of one package.
type packageReader struct {
	*Reader
	from     packageRegistry
	registry string            // a fingerprint of its address
	private  bool              // the package's very name may be confidential
	stored   []catalog.Listing // what its registry has said before, a listing for each version
}

// readPackage reads the release that the registry calls the latest, which is the package's current one, and the one that the task pins.
// Only the operator's own pin goes without the latest, and only while the catalog knows of none.
func (r *Reader) readPackage(ctx context.Context, t Task, from packageRegistry, private bool) Result {
	stored, err := r.memory.Listings(ctx, t.pkg().Key())
	if err != nil {
		return failure(err)
	}
	stored = slices.DeleteFunc(stored, func(l catalog.Listing) bool { return l.Source.Kind != t.Kind || len(l.Packages) == 0 })
	p := &packageReader{Reader: r, from: from, registry: fingerprint(registryKey(from.address(t.Name))), private: private, stored: stored}
	if !t.wantsLatest() && t.Named && !r.config.Requested && !slices.ContainsFunc(stored, func(l catalog.Listing) bool { return l.Latest }) {
		return p.readPinned(ctx, t)
	}
	unpinned := t
	unpinned.Version = ""
	latest, err := p.resolve(ctx, unpinned)
	gone, isRemoval := errors.AsType[*removal](err)
	_, isFault := errors.AsType[*fetch.Error](err)
	switch {
	case err == nil:
	case t.wantsLatest(), isRemoval && gone.declared, isFault && !isRemoval:
		return p.unresolved(ctx, t, err)
	default: // the registry calls no version the latest
		return p.readPinned(ctx, t)
	}
	latest.Listing.Latest = true
	result := p.read(ctx, unpinned, latest)
	p.recheckOthers(ctx, &result, unpinned, latest.Listing.Version)
	if t.wantsLatest() || t.Version == latest.Listing.Version {
		return result
	}
	// A range or a tag may stand for the latest too.
	rel, err := p.resolve(ctx, t)
	if err == nil && rel.Listing.Version == latest.Listing.Version {
		return result
	}
	pinned := p.readResolved(ctx, t, rel, err)
	pinned.Observations = append(result.Observations, pinned.Observations...)
	pinned.Warnings, pinned.Errors = append(result.Warnings, pinned.Warnings...), append(result.Errors, pinned.Errors...)
	maps.Copy(result.Notes, pinned.Notes)
	pinned.Notes = result.Notes
	return pinned
}

func (p *packageReader) readPinned(ctx context.Context, t Task) Result {
	rel, err := p.resolve(ctx, t)
	return p.readResolved(ctx, t, rel, err)
}

// readResolved reads a pinned release, which has no say in which version is the latest.
func (p *packageReader) readResolved(ctx context.Context, t Task, rel release, err error) Result {
	if err != nil {
		return p.unresolved(ctx, t, err)
	}
	rel.Listing.Latest = slices.ContainsFunc(p.stored, func(l catalog.Listing) bool { return l.Latest && l.Version == rel.Listing.Version })
	return p.read(ctx, t, rel)
}

func (p *packageReader) resolve(ctx context.Context, t Task) (release, error) {
	var known release
	if p.recall(ctx, "release "+t.String(), &known) && known.Registry != p.registry {
		known = release{} // one registry's validator means nothing to another
	}
	rel, err := p.from.resolve(ctx, t, known)
	// Anyone can pin a version that never was, or the placeholder of a name that has since been given out again.
	// The package is not gone unless its latest is.
	if gone, ok := errors.AsType[*removal](err); ok && gone.version == "" && !t.wantsLatest() {
		_, errLatest := p.from.resolve(ctx, Task{Kind: t.Kind, Name: t.Name, Target: t.Target}, release{})
		if whole, ok := errors.AsType[*removal](errLatest); !ok || whole.version != "" {
			err = &removal{error: gone.error, version: t.Version}
		}
	}
	if err != nil {
		return release{}, fmt.Errorf("%s: %w", registryNames[t.Kind], err)
	}
	return rel, nil
}

func (p *packageReader) read(ctx context.Context, t Task, rel release) Result {
	rel.Registry = p.registry
	result := p.readRelease(ctx, t, rel, p.from, p.private)
	if rel.Validator != (fetch.Validator{}) {
		result.note("release "+t.String(), rel)
	}
	return result
}

// recheckOthers leaves the latest version the only one that is called so. A stored
// version above it may have been taken down, and one that was may be back.
func (p *packageReader) recheckOthers(ctx context.Context, result *Result, t Task, latest string) {
	for i, l := range p.stored {
		if l.Version == latest || l.Version == "" {
			continue
		}
		changed := l.Latest
		l.Latest = false
		if catalog.CompareVersions(l.Version, latest) > 0 || slices.ContainsFunc(l.Advisories, isTakedown) {
			t.Version = l.Version
			_, err := p.resolve(ctx, t)
			if err == nil {
				l.Advisories = slices.DeleteFunc(slices.Clone(l.Advisories), isTakedown)
			}
			gone, _ := errors.AsType[*removal](err)
			l, changed = p.review(ctx, result, t, l, gone), true
		}
		p.stored[i] = l
		if changed {
			result.observe(l, nil)
		}
	}
}

func (t Task) pkg() catalog.Package {
	return catalog.Package{Registry: string(t.Kind), Identifier: t.Name}
}

func (t Task) wantsLatest() bool { return t.Version == "" || t.Version == "latest" }
