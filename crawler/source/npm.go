package source

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/sandbox/npmrc"
)

// npmSource has no name: which mirror was used is the operator's own business.
var npmSource = catalog.Source{Kind: NPM, Terms: "npm's terms of use; each package under its own licence"}

// An npmManifest is a package.json, with what the registry adds to it.
type npmManifest struct {
	Name, Version, Description, Homepage string
	License, Deprecated                  looseText
	Repository                           looseText
	MCPName                              string
	Scripts                              map[string]looseText
	HasInstallScript                     bool
	Dist                                 struct {
		Tarball, Integrity, Shasum string
		Attestations               struct{ URL string }
	}
}

// An npmDocument is one version's manifest, or a packument, which holds them all.
type npmDocument struct {
	npmManifest
	DistTags map[string]string `json:"dist-tags"`
	Versions map[string]json.RawMessage
	Time     struct{ Unpublished json.RawMessage }
}

func (m npmManifest) listing() catalog.Listing {
	p := catalog.Package{Registry: string(NPM), Identifier: m.Name, Version: m.Version}
	l := catalog.Listing{ID: p.Key(), Source: npmSource, Version: m.Version, Facts: catalog.Facts{
		Name: m.Name, Description: m.Description, Homepage: m.Homepage, Repository: string(m.Repository),
		Licence: string(m.License), Deprecated: string(m.Deprecated), Packages: []catalog.Package{p},
	}}
	if l.Deprecated == "true" {
		l.Deprecated = "This version is deprecated."
	}
	for _, hook := range []string{"preinstall", "install", "postinstall"} {
		if script := m.Scripts[hook]; script != "" {
			l.InstallScripts = append(l.InstallScripts, hook+": "+string(script))
		}
	}
	if m.HasInstallScript && l.InstallScripts == nil {
		l.InstallScripts = []string{"install"}
	}
	if m.MCPName != "" {
		l.Links.Names = []string{registryID(m.MCPName)}
	}
	return l
}

// pick returns the manifest of a version, tag or range.
func (d npmDocument) pick(want string) (npmManifest, error) {
	switch {
	case d.Time.Unpublished != nil && len(d.Versions) == 0:
		return npmManifest{}, errUnpublished
	case placeholder.MatchString(cmp.Or(d.DistTags["latest"], d.Version)):
		return npmManifest{}, errPlaceholder
	case d.Versions == nil && d.Version == "" && d.Name != "", d.Versions != nil && len(d.Versions) == 0:
		return npmManifest{}, &removal{error: errors.New("its metadata names no version and tarball")}
	case d.Versions == nil:
		return d.npmManifest, nil
	}
	version := cmp.Or(d.DistTags[want], want)
	if d.Versions[version] == nil {
		version = d.newest(want)
	}
	if version == "" {
		err := fmt.Errorf("the registry has no version %q of it", want)
		if _, invalid := semver.StrictNewVersion(want); invalid == nil {
			err = &removal{error: err, version: want}
		}
		return npmManifest{}, err
	}
	m := npmManifest{Name: d.Name, Version: version}
	_, err := decode(d.Versions[version], &m)
	return m, err
}

// newest returns the highest version in a range, or nothing.
func (d npmDocument) newest(want string) (best string) {
	allowed, err := semver.NewConstraint(strings.Replace(want, "latest", "*", 1))
	if err != nil {
		return ""
	}
	for version := range d.Versions {
		if v, err := semver.NewVersion(version); err == nil && allowed.Check(v) && catalog.CompareVersions(version, best) > 0 {
			best = version
		}
	}
	return best
}

// An npmClient talks to the registries that npm is configured with.
type npmClient struct {
	*fetch.Client
	settings *npmrc.Config
	guard    *netguard.Guard
}

func (r *Reader) npmPackage(ctx context.Context, t Task) Result {
	c, err := r.npm()
	if err != nil {
		return failure(err)
	}
	_, private := c.settings.Registry(t.Name)
	return r.readPackage(ctx, t, c, private)
}

func (c *npmClient) address(name string) string {
	base, _ := c.settings.Registry(name)
	return base
}

// placeholder matches the version that npm publishes in the place of a package that it has taken down.
var placeholder = regexp.MustCompile(`^0\.0\.\d+-security(\.\d+)?$`)

var (
	errPlaceholder = &removal{error: errors.New("it is replaced by a security placeholder"), declared: true, malware: true}
	errUnpublished = &removal{error: errors.New("it was unpublished"), declared: true}
)

// resolve returns the release that a version, tag or range stands for. It asks
// for that one manifest, and only then for the packument, which can be huge.
func (c *npmClient) resolve(ctx context.Context, t Task, known release) (release, error) {
	name, want := t.Name, cmp.Or(t.Version, "latest")
	if !validName(NPM, name) || !validVersion(want) {
		return release{}, errors.New("not a valid name and version")
	}
	packument := c.address(name) + strings.Replace(name, "/", "%2f", 1)
	address := packument
	if !strings.ContainsAny(want, "^~<>=*| /") {
		address += "/" + url.PathEscape(want)
	}
	resp, err := c.get(ctx, address, known.Validator)
	if status := fetch.Status(err); address != packument && status/100 == 4 && status != http.StatusTooManyRequests {
		resp, err = c.get(ctx, packument, known.Validator)
	}
	// A private package, which always has a scope, also seems absent when our credentials have expired.
	if absent(err) && (name[0] != '@' || c.settings.Authorization(packument) == "") {
		err = &removal{error: err}
	}
	if err != nil || resp.NotModified {
		return known, err
	}
	var document npmDocument
	if _, err := decode(resp.Body, &document); err != nil {
		return release{}, resp.Garbled(err)
	}
	m, err := document.pick(want)
	switch {
	case err != nil:
		return release{}, err
	case placeholder.MatchString(m.Version):
		return release{}, errPlaceholder
	case m.Version == "" || m.Dist.Tarball == "":
		return release{}, errors.New("its metadata names no version and tarball")
	case m.Name != "" && !strings.EqualFold(m.Name, name):
		return release{}, fmt.Errorf("the metadata is that of another package, %q", m.Name)
	}
	m.Name = name
	return release{
		Listing: m.listing(), Archive: withoutCredentials(m.Dist.Tarball), Provenance: m.Dist.Attestations.URL, Validator: resp.Validator,
		Checksum: cmp.Or(m.Dist.Integrity, integrityOf("sha1", m.Dist.Shasum)),
	}, nil
}

func (c *npmClient) get(ctx context.Context, address string, since fetch.Validator) (*fetch.Response, error) {
	return c.Get(ctx, fetch.Request{URL: address, Accept: "application/json", Authorization: c.settings.Authorization(address), Since: since})
}

// rebase puts a URL from a package's metadata on the configured registry.
// A mirror often passes on its upstream's URLs; marker is where their common part starts.
func (c *npmClient) rebase(name, address, marker string) string {
	base, err := url.Parse(c.address(name))
	if err != nil {
		return address
	}
	u, err := base.Parse(address)
	if err != nil {
		return address
	}
	if netguard.Origin(u) == netguard.Origin(base) {
		u.User = base.User
		return u.String()
	}
	if at := strings.LastIndex(u.Path, "/"+marker); at >= 0 && !strings.Contains(u.Path, "..") {
		return base.JoinPath(u.Path[at:]).String()
	}
	return u.String()
}

func (c *npmClient) download(ctx context.Context, rel release) ([]byte, error) {
	name := rel.Listing.Name
	address := c.rebase(name, rel.Archive, name+"/-/")
	data, err := c.Download(ctx, fetch.Request{URL: address, Authorization: c.settings.Authorization(address)})
	if err != nil {
		return nil, fmt.Errorf("download the tarball: %w", err)
	}
	return data, verify(data, rel.Checksum)
}

// builtFrom reads the provenance statement about this very tarball. Its signature is not checked.
func (c *npmClient) builtFrom(ctx context.Context, rel release) string {
	if rel.Provenance == "" {
		return ""
	}
	resp, err := c.get(ctx, c.rebase(rel.Listing.Name, rel.Provenance, "-/npm/"), fetch.Validator{})
	if err != nil {
		return "" // mirrors often lack it, and absence is only unknown
	}
	var reply struct {
		Attestations []struct {
			Bundle struct{ DSSEEnvelope struct{ Payload []byte } }
		}
	}
	_, _ = decode(resp.Body, &reply) // likewise
	sum := hex.EncodeToString(integritySum(rel.Checksum, "sha512"))
	for _, attestation := range reply.Attestations {
		var statement struct {
			Subject   []struct{ Digest struct{ SHA512 string } }
			Predicate struct {
				BuildDefinition struct {
					ExternalParameters struct{ Workflow struct{ Repository string } }
				}
			}
		}
		_, err := decode(attestation.Bundle.DSSEEnvelope.Payload, &statement)
		repository := statement.Predicate.BuildDefinition.ExternalParameters.Workflow.Repository
		if err == nil && repository != "" && sum != "" && len(statement.Subject) > 0 && statement.Subject[0].Digest.SHA512 == sum {
			return repositoryURL(repository)
		}
	}
	return ""
}
