package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/toolward/toolward/crawler/extract"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

// maxDependencyBytes bounds the archives of one server's dependencies together.
const maxDependencyBytes = 64 << 20

// inspectRelease reads a release, and then again with the npm packages that seem to hold its tools.
// A dependency that cannot be had leaves a note. Only a fault that may pass is an error, so that the release is tried again.
func (r *Reader) inspectRelease(ctx context.Context, rel release, data []byte) (contents, error) {
	t := tree{Archive: data, Folder: rel.Folder, Dependencies: map[string][]byte{}}
	best, err := r.inspectors.inspect(ctx, t)
	if err != nil {
		return contents{}, err
	}
	var notes []string
	tried, size := map[string]bool{}, 0
	for round, wanted := 0, best.Wanted; round < extract.MaxDependencyRounds; round++ {
		before := len(t.Dependencies)
		for _, d := range wanted {
			if tried[d.Name] || len(tried) >= extract.MaxDependencies {
				continue
			}
			tried[d.Name] = true
			data, err := r.downloadDependency(ctx, rel, d)
			switch fault, isFault := errors.AsType[*fetch.Error](err); {
			case ctx.Err() != nil, isFault && fault.Transient:
				return contents{}, fmt.Errorf("its dependency %s: %w", d.Name, errors.Join(err, ctx.Err()))
			case err != nil:
				notes = append(notes, fmt.Sprintf("Its dependency %s was not read: %s.", d.Name, publicReason(err)))
			case size+len(data) > maxDependencyBytes:
				notes = append(notes, fmt.Sprintf("Its dependency %s was not read: it is past the limit of %d MiB.", d.Name, maxDependencyBytes>>20))
			default:
				t.Dependencies[d.Name], size = data, size+len(data)
			}
		}
		if len(t.Dependencies) == before {
			break
		}
		found, err := r.inspectors.inspect(ctx, t)
		if ctx.Err() != nil {
			return contents{}, context.Cause(ctx)
		} else if err != nil || found.crashed {
			notes = append(notes, fmt.Sprintf("It could not be read together with its dependencies %q.", slices.Sorted(maps.Keys(t.Dependencies))))
			break
		}
		if wanted = found.Wanted; found.Covers(best.Result) || best.listed && len(found.Tools) > 0 {
			best = found
		}
	}
	best.Notes, best.Complete = append(best.Notes, notes...), best.Complete && len(notes) == 0
	return best, nil
}

// downloadDependency returns the archive of the newest version that the dependent accepts.
func (r *Reader) downloadDependency(ctx context.Context, of release, d extract.Dependency) ([]byte, error) {
	c, err := r.npm()
	if err != nil {
		return nil, err
	}
	// Anyone can depend on one of the operator's private packages, whose tools must not be published as theirs.
	if base, private := c.settings.Registry(d.Name); private && (of.Listing.Source.Kind != NPM || c.address(of.Listing.Name) != base) {
		return nil, errors.New("it is in another registry")
	}
	if d.Range == "" {
		d.Range = "*"
	}
	rel, err := c.resolve(ctx, Task{Kind: NPM, Name: d.Name, Version: d.Range}, release{})
	if err != nil {
		return nil, err
	}
	var from releaseHost = c
	if r.config.Archives != "" {
		rel.Listing.ID = of.Listing.ID + " " + rel.Listing.ID // the package may be a server too, at another version
		from = archiveCache{c, r.config.Archives, &Result{}}  // the dependent's own archive shows whether the folder works
	}
	return from.download(ctx, rel)
}
