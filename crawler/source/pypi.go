package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

var pypiSource = catalog.Source{Kind: PyPI, Terms: "PyPI's terms of use; each package under its own licence"}

type pypiProject struct {
	Info struct {
		Name, Version, Summary, Description, License string
		LicenseExpression                            string            `json:"license_expression"`
		HomePage                                     string            `json:"home_page"`
		ProjectURLs                                  map[string]string `json:"project_urls"`
		Yanked                                       bool
		YankedReason                                 string `json:"yanked_reason"`
	}
	URLs []pypiFile
}

type pypiFile struct {
	Filename, URL, PackageType string
	Digests                    struct{ SHA256 string }
}

// mcpNameToken is how a README names its package's entry in the official registry.
var mcpNameToken = regexp.MustCompile(`mcp-name:\s*([\w.-]+/[\w.-]*\w)`)

func (p pypiProject) listing() catalog.Listing {
	info := p.Info
	pkg := catalog.Package{Registry: string(PyPI), Identifier: info.Name, Version: info.Version}
	licence, _, _ := strings.Cut(strings.TrimSpace(info.License), "\n") // some paste the whole text
	l := catalog.Listing{ID: pkg.Key(), Source: pypiSource, Version: info.Version, Facts: catalog.Facts{
		Name: info.Name, Description: info.Summary, Homepage: info.HomePage,
		Licence: cmp.Or(info.LicenseExpression, licence), Packages: []catalog.Package{pkg},
	}}
	for _, label := range slices.Sorted(maps.Keys(info.ProjectURLs)) {
		switch strings.ToLower(label) {
		case "repository", "source", "source code", "github", "code":
			l.Repository = info.ProjectURLs[label]
		case "homepage":
			l.Homepage = info.ProjectURLs[label]
		}
	}
	if page, ok := projectPage(l.Homepage); ok && page.Kind == GitHub {
		l.Repository = cmp.Or(l.Repository, l.Homepage)
	}
	if info.Yanked {
		l.Deprecated = cmp.Or(info.YankedReason, "This version was yanked.")
	}
	if file, ok := p.file(); ok && file.PackageType == "sdist" {
		l.InstallScripts = []string{"It has no wheel, so installing it runs its build script."}
	}
	for _, token := range mcpNameToken.FindAllStringSubmatch(info.Description, maxItems) {
		l.Links.Names = append(l.Links.Names, registryID(token[1]))
	}
	return l
}

// file returns what an installer would most likely take: a pure wheel, else any wheel, else the source.
func (p pypiProject) file() (pypiFile, bool) {
	for _, suffix := range []string{"-none-any.whl", ".whl", ".tar.gz", ".zip"} {
		for _, f := range p.URLs {
			if strings.HasSuffix(cmp.Or(f.Filename, f.URL), suffix) {
				return f, true
			}
		}
	}
	return pypiFile{}, false
}

type pypi struct{ *Reader }

func (r *Reader) pypiPackage(ctx context.Context, t Task) Result {
	return r.readPackage(ctx, t, pypi{r}, false)
}

func (p pypi) address(string) string { return p.config.URLs.PyPI }

func (p pypi) resolve(ctx context.Context, t Task, known release) (release, error) {
	base, err := p.baseURL(t, p.config.URLs.PyPI, "--pypi-url")
	if err != nil {
		return release{}, err
	}
	if !validName(PyPI, t.Name) || !validVersion(t.Version) {
		return release{}, errors.New("not a valid name and version")
	}
	address := base + "/pypi/" + t.Name
	if !t.wantsLatest() {
		address += "/" + url.PathEscape(t.Version)
	}
	resp, err := p.client.Get(ctx, fetch.Request{URL: address + "/json", Accept: "application/json", Since: known.Validator})
	if absent(err) {
		err = &removal{error: err}
	}
	if err != nil || resp.NotModified {
		return known, err
	}
	var project pypiProject
	if _, err := decode(resp.Body, &project); err != nil || project.Info.Version == "" {
		return release{}, resp.Garbled(cmp.Or(err, errors.New("it names no version")))
	}
	rel := release{Listing: project.listing(), Validator: resp.Validator}
	if rel.Listing.ID != t.pkg().Key() {
		return release{}, fmt.Errorf("the metadata is that of another package, %q", project.Info.Name)
	}
	if len(project.URLs) == 0 {
		return release{}, &removal{error: errors.New("this version has no files"), version: project.Info.Version}
	}
	if file, ok := project.file(); ok {
		if u, err := resp.URL.Parse(file.URL); err == nil {
			u.User = nil
			rel.Archive, rel.Checksum = u.String(), integrityOf("sha256", file.Digests.SHA256)
		}
		rel.Provenance = fmt.Sprintf("/integrity/%s/%s/%s/provenance", t.Name, url.PathEscape(project.Info.Version), url.PathEscape(file.Filename))
	}
	return rel, nil
}

func (p pypi) download(ctx context.Context, rel release) ([]byte, error) {
	if rel.Archive == "" {
		return nil, errors.New("this version has no wheel or source archive")
	}
	data, err := p.client.Download(ctx, fetch.Request{URL: withCredentialsOf(p.config.URLs.PyPI, rel.Archive)})
	if err != nil {
		return nil, fmt.Errorf("download the archive: %w", err)
	}
	return data, verify(data, rel.Checksum)
}

// builtFrom returns the trusted publisher that the index has verified for the file.
func (p pypi) builtFrom(ctx context.Context, rel release) string {
	resp, err := p.client.Get(ctx, fetch.Request{URL: strings.TrimRight(p.config.URLs.PyPI, "/") + rel.Provenance})
	if err != nil {
		return "" // most files have none
	}
	var provenance struct {
		Bundles []struct {
			Publisher struct{ Kind, Repository string }
		} `json:"attestation_bundles"`
	}
	if _, err := decode(resp.Body, &provenance); err != nil || len(provenance.Bundles) == 0 {
		return ""
	}
	publisher := provenance.Bundles[0].Publisher
	return repositoryURL(strings.ToLower(publisher.Kind) + ":" + publisher.Repository)
}

// withCredentialsOf gives address the user and password of base, if they share a scheme, host and port.
func withCredentialsOf(base, address string) string {
	b, errBase := url.Parse(base)
	u, err := url.Parse(address)
	if errBase != nil || err != nil || b.User == nil || b.Scheme != u.Scheme || b.Host != u.Host {
		return address
	}
	u.User = b.User
	return u.String()
}
