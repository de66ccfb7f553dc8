package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/identity"
)

// oldestSchema is the first server.json schema with today's field names.
const oldestSchema = "2025-09-16"

// A registryServer is a server.json. Fields in snake case are those of the older schemas.
type registryServer struct {
	Schema                   string `json:"$schema"`
	Name, Title, Description string
	Version                  looseText
	VersionDetail            struct{ Version string } `json:"version_detail"`
	WebsiteURL               string
	Repository               looseText
	Packages                 []registryPackage
	Remotes                  []registryTransport
}

type registryPackage struct {
	RegistryType, Identifier           string
	RegistryBaseURL, FileSHA256        string
	Version                            looseText
	Transport                          registryTransport
	EnvironmentVariables               []registryInput
	RuntimeArguments, PackageArguments []registryInput

	OldRegistryType string          `json:"registry_type"`
	OldRegistryName string          `json:"registry_name"`
	OldBaseURL      string          `json:"registry_base_url"`
	OldIdentifier   string          `json:"name"`
	OldVariables    []registryInput `json:"environment_variables"`

	foreign bool // see [Reader.markForeign]
}

// dockerHub matches the hosts of the registry that an image's name need not mention.
var dockerHub = regexp.MustCompile(`(^|\.)docker\.(io|com)$`)

// named returns the package that p stands for. An image's name begins with its registry, as a client would write it.
func (p registryPackage) named() catalog.Package {
	pkg := catalog.Package{
		Registry:   strings.ToLower(strings.TrimSpace(cmp.Or(p.RegistryType, p.OldRegistryType, p.OldRegistryName))),
		Identifier: strings.TrimSpace(cmp.Or(p.Identifier, p.OldIdentifier)), Version: string(p.Version), Transport: p.Transport.Type,
	}
	if pkg.Registry == string(MCPB) && len(p.FileSHA256) == 64 {
		pkg.SHA256 = strings.ToLower(p.FileSHA256)
	}
	if pkg.Registry != "oci" || pkg.Identifier == "" || identity.ImageHost(pkg.Identifier) != "" {
		return pkg
	}
	base := p.baseURL()
	if !strings.Contains(base, "://") {
		base = "https://" + base
	}
	switch u, err := url.Parse(strings.ToLower(base)); {
	case err != nil:
		pkg.Identifier = "" // it is not known to be Docker Hub's
	case u.Host != "" && !dockerHub.MatchString(u.Hostname()):
		pkg.Identifier = path.Join(strings.TrimSuffix(u.Host, ":443"), strings.TrimSuffix(path.Clean("/"+u.Path), "/v2")) + "/" + pkg.Identifier
	}
	return pkg
}

type registryTransport struct {
	Type, URL string
	Headers   []registryInput
}

type registryInput struct {
	Type, Name, ValueHint string
	IsSecret              bool
	OldIsSecret           bool `json:"is_secret"`
}

// A registryRow is one version of a server, with what the registry says about it.
type registryRow struct {
	listing catalog.Listing
	flagged bool // the registry says whether it is the latest
	updated time.Time
}

func registryID(name string) string { return "registry:" + name }

// parseRegistryRow reads a row of the API, or a bare server.json.
func (r *Reader) parseRegistryRow(raw json.RawMessage, from catalog.Source) (registryRow, error) {
	var row struct {
		registryServer
		Server *registryServer
		Meta   struct {
			Official struct {
				Status, StatusMessage, UpdatedAt string
				IsLatest                         *bool
			} `json:"io.modelcontextprotocol.registry/official"`
		} `json:"_meta"`
	}
	warning, err := decode(raw, &row)
	if err != nil {
		return registryRow{}, err
	}
	server, official := cmp.Or(row.Server, &row.registryServer), row.Meta.Official
	if strings.TrimSpace(server.Name) == "" || len(server.Name) > maxID {
		return registryRow{}, errors.New(`it has no usable "name"`)
	}
	if from.Terms != officialTerms { // the official registry accepts packages of the public registries alone
		r.markForeign(server.Packages)
	}
	l := server.listing()
	l.Warnings = append(l.Warnings, warning)
	l.Latest = official.IsLatest != nil && *official.IsLatest
	switch official.Status {
	case "deleted":
		l.Deleted = true
	case "deprecated":
		l.Deprecated = cmp.Or(official.StatusMessage, "The publisher has deprecated this version.")
	}
	updated, _ := time.Parse(time.RFC3339, official.UpdatedAt) // without it, the next crawl reads the row again
	return registryRow{listing: l, flagged: official.IsLatest != nil, updated: updated}, nil
}

func (s registryServer) listing() catalog.Listing {
	l := catalog.Listing{ID: registryID(s.Name), Version: cmp.Or(string(s.Version), s.VersionDetail.Version), Facts: catalog.Facts{
		Name: cmp.Or(s.Title, s.Name), Description: s.Description, Homepage: s.WebsiteURL, Repository: string(s.Repository),
	}}
	warn := func(format string, args ...any) { l.Warnings = append(l.Warnings, fmt.Sprintf(format, args...)) }
	if _, rest, ok := strings.Cut(s.Schema, "/schemas/"); ok && rest < oldestSchema {
		date, _, _ := strings.Cut(rest, "/")
		warn("It is written to the old schema of %s.", date)
	}
	if s.Repository != "" && repositoryURL(string(s.Repository)) == "" {
		warn("Its repository is not a web address.")
	}
	var inputs []registryInput
	for _, p := range s.Packages {
		pkg := p.named()
		if pkg.Registry == "" || pkg.Identifier == "" {
			warn("A package without a type or an identifier was left out.")
		} else if !slices.Contains([]string{"npm", "pypi", "oci", "nuget", "cargo", "mcpb"}, pkg.Registry) {
			warn("A package has the unknown type %q.", pkg.Registry)
		}
		if p.foreign {
			warn("Its %s package %s was left out: it is in %s, which this catalog does not read.", pkg.Registry, pkg.Identifier, cmp.Or(publicURL(p.baseURL()), "another registry"))
		} else if !identity.IsBridge(pkg.Key()) {
			l.Packages = append(l.Packages, pkg)
		}
		arguments := slices.Concat(p.RuntimeArguments, p.PackageArguments)
		for _, argument := range arguments {
			if argument.Type != "positional" && argument.Type != "named" {
				warn("An argument has the unknown type %q.", argument.Type)
			}
		}
		inputs = slices.Concat(inputs, p.EnvironmentVariables, p.OldVariables, p.Transport.Headers, arguments)
	}
	for _, remote := range s.Remotes {
		l.Remotes = append(l.Remotes, catalog.Remote{Type: remote.Type, URL: remote.URL})
		inputs = append(inputs, remote.Headers...)
	}
	for _, input := range inputs {
		if input.IsSecret || input.OldIsSecret || namesSecret(input.Name) {
			l.Auth.Secrets = append(l.Auth.Secrets, cmp.Or(input.Name, input.ValueHint))
		}
	}
	return l
}
