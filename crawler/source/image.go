package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/crawler/internal/image"
)

// OCI is the kind of source that reads container images.
const OCI catalog.SourceKind = "oci"

var imageSource = catalog.Source{Kind: OCI, Terms: "each image under its own licence"}

// parseImage reads IMAGE[:TAG][@DIGEST]. The version is the digest, or else the tag.
func parseImage(text string) (Target, error) {
	ref, err := name.ParseReference(text)
	if err != nil || len(text) > maxID-len("oci:") {
		return Target{}, fmt.Errorf("%.100q is not an image: want oci:IMAGE[:TAG] or oci:IMAGE@DIGEST", text)
	}
	return Target{Kind: OCI, Name: strings.TrimPrefix(catalog.Package{Registry: string(OCI), Identifier: text}.Key(), "oci:"), Version: ref.Identifier()}, nil
}

// imageTask returns the task that reads a listing's image. Its tag may be in its name or beside it.
func imageTask(p catalog.Package) (Task, bool) {
	t, err := parseImage(p.Identifier)
	if p.Version != "" && t.Version == name.DefaultTag && !strings.HasSuffix(p.Identifier, ":"+name.DefaultTag) {
		t, err = parseImage(imageReference(t.Name, p.Version))
	}
	return Task{Kind: OCI, Name: t.Name, Version: t.Version}, err == nil
}

func imageReference(repository, version string) string {
	if strings.Contains(version, ":") {
		return repository + "@" + version
	}
	return repository + ":" + version
}

// containerImage reads the source in an image. It never signs in, so that a listing cannot have a private image published.
func (r *Reader) containerImage(ctx context.Context, t Task) Result {
	ref, err := name.ParseReference(imageReference(t.Name, t.Version))
	if err != nil {
		return failure(err)
	}
	client := r.client
	if t.Named && !r.config.Requested { // the operator's own registry may be at a private address
		host := ref.Context().RegistryStr()
		guard, err := r.public.With("https://"+host, ref.Context().Scheme()+"://"+host)
		if err != nil {
			return failure(err)
		}
		client = r.newClient(guard)
		defer client.Close()
	}
	img, err := remote.Image(ref, remote.WithContext(ctx), remote.WithTransport(client.Transport(image.MaxSize)), remote.WithUserAgent(fetch.UserAgent),
		remote.WithRetryStatusCodes(), remote.WithRetryPredicate(func(error) bool { return false })) // the crawl does the retrying
	var rel release
	if err == nil {
		rel, err = imageRelease(t, img)
	}
	if err != nil {
		return failure(fmt.Errorf("image registry: %w", imageError(err)))
	}
	return r.readRelease(ctx, t, rel, imageHost{img}, true)
}

// maxImageConfig bounds the bytes of an image's configuration, which is held in memory.
const maxImageConfig = 4 << 20

func imageRelease(t Task, img v1.Image) (release, error) {
	manifest, err := img.Manifest()
	if err != nil {
		return release{}, err
	} else if manifest.Config.Size < 0 || manifest.Config.Size > maxImageConfig {
		return release{}, fmt.Errorf("%w: its configuration is over %d MiB", image.ErrTooLarge, maxImageConfig>>20)
	}
	config, err := img.ConfigFile()
	if err != nil {
		return release{}, err
	}
	label := func(key string) string { return config.Config.Labels["org.opencontainers.image."+key] }
	p := catalog.Package{Registry: string(OCI), Identifier: t.Name, Version: t.Version}
	l := catalog.Listing{ID: p.Key(), Source: imageSource, Version: t.Version, Facts: catalog.Facts{
		Name: t.Name, Description: label("description"), Repository: label("source"), Licence: label("licenses"), Packages: []catalog.Package{p},
	}}
	// The configuration holds the digests of the layers. A tag is only a pointer, and is expected to move.
	return release{Listing: l, Checksum: manifest.Config.Digest.String(), Moves: true}, nil
}

type imageHost struct{ image v1.Image }

func (h imageHost) download(context.Context, release) ([]byte, error) {
	data, err := image.Source(h.image)
	return data, imageError(err)
}

func (imageHost) builtFrom(context.Context, release) string { return "" }

// imageError gives a registry's failure as the crawler knows it, without the addresses, which may be signed.
func imageError(err error) error {
	if fault, ok := errors.AsType[*fetch.Error](err); ok {
		return fault
	} else if refusal, ok := errors.AsType[*transport.Error](err); ok && refusal.Request != nil {
		return fetch.Refused(refusal.Request, cmp.Or(refusal.StatusCode, http.StatusBadGateway))
	}
	return err
}
