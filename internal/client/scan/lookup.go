package scan

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/index/lookup"
)

// A Catalog finds a server's record, with the tools of a version if one is given.
// Its errors include [lookup.ErrNotFound] and [*lookup.AmbiguousError].
type Catalog interface {
	LookupRecord(ctx context.Context, query, version string) (catalog.Record, error)
}

func (sc Scanner) lookUp(ctx context.Context, s *Server) {
	sc.askCatalog(ctx, s)
	if s.Status != Assessed && s.Target.Source.Root != "" && !s.Target.Bridged() && sc.Extract != nil {
		sc.readSource(ctx, s)
	}
	s.doubtOthers()
}

func (sc Scanner) askCatalog(ctx context.Context, s *Server) {
	t := s.Target
	switch {
	case s.Inner.Fault != "":
		s.notScanned(Unrecognized, s.Inner.Fault)
	case t.ID() == "" && t.Program == "":
		s.notScanned(Unrecognized, "its URL comes from a variable, or is not a web address")
	case t.BuiltIn != "":
		s.notScanned(Unknown, "it is a part of "+t.BuiltIn+", whose tools only the server itself can list")
	case t.ID() == "" && t.Local && sc.Machine == nil:
		s.notScanned(Unrecognized, `it runs code on its own machine; run "toolward scan" there`)
	case t.ID() == "" && t.Local:
		s.notScanned(Unrecognized, "it runs "+t.Program+", and no source for that was found on this machine")
	case t.ID() == "":
		s.notScanned(Unrecognized, "it runs "+t.Program+" with no package or image that could be looked up")
	case strings.Contains(t.URL, clientconfig.Mask):
		s.notScanned(Unknown, "part of its URL may be a secret, so it was not looked up")
	case !t.Bridged() && (t.Package.Registry == "git" || t.Package.Registry == "url"):
		s.notScanned(Unknown, "it is installed from an address, which may be private, so it was not looked up")
	case !t.Bridged() && t.OwnRegistry:
		s.notScanned(Unknown, "it is installed from a registry of its own, where the name may mean another package")
	case !t.Bridged() && t.Installed != "" && t.Package.Version == "":
		s.notScanned(Unknown, "the version that is installed could not be read")
	default:
		s.take(sc.find(ctx, t.ID(), s.wantedVersion()))
	}
}

// wantedVersion is the version, range or tag of the server's package; empty for the newest.
func (s *Server) wantedVersion() string {
	if v := s.Target.Package.Version; !s.Target.Bridged() && v != "latest" {
		return v
	}
	return ""
}

// find never lets one version's tools stand in for another's, nor a server that is merely named like id.
func (sc Scanner) find(ctx context.Context, id, version string) (catalog.Record, error) {
	within, err := semver.NewConstraint(version)
	_, notOne := semver.StrictNewVersion(version)
	isRange := err == nil && notOne != nil && (strings.HasPrefix(id, "npm:") || strings.ContainsAny(version, "<>~*"))
	if isRange {
		version = ""
	}
	record, err := sc.Catalog.LookupRecord(ctx, id, version)
	if _, several := errors.AsType[*lookup.AmbiguousError](err); several && strings.Contains(id, "://") {
		record, err = sc.Catalog.LookupRecord(ctx, "remote:"+bareAddress(id), "")
	}
	if name, ok := strings.CutPrefix(id, "smithery:@"); ok && errors.Is(err, lookup.ErrNotFound) { // Smithery writes its names both ways
		id = "smithery:" + name
		record, err = sc.Catalog.LookupRecord(ctx, id, "")
	}
	if err == nil && !answersTo(record.Server, id) {
		err = lookup.ErrNotFound
	}
	if err != nil || !isRange {
		return record, err
	}
	for _, known := range record.Versions {
		if v, err := semver.NewVersion(known); err == nil && within.Check(v) {
			return sc.Catalog.LookupRecord(ctx, id, known)
		}
	}
	record.Observed, record.Unknown = nil, "The catalog has no version in that range."
	return record, nil
}

func answersTo(s catalog.Server, id string) bool {
	return slices.ContainsFunc(append([]string{s.ID}, s.Aliases...), func(own string) bool { return own == id || own == "remote:"+bareAddress(id) }) ||
		slices.ContainsFunc(s.Packages, func(p catalog.Package) bool { return p.Key() == id }) ||
		slices.ContainsFunc(s.Remotes, func(r catalog.Remote) bool { return strings.EqualFold(bareAddress(r.URL), bareAddress(id)) })
}

func bareAddress(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	return strings.TrimRight(rest, "/")
}

func (s *Server) take(record catalog.Record, err error) {
	_, several := errors.AsType[*lookup.AmbiguousError](err)
	switch {
	case errors.Is(err, lookup.ErrNotFound):
		s.notScanned(Unknown, "it is not in the catalog")
		return
	case several:
		s.notScanned(Unknown, "several servers in the catalog claim it")
		return
	case err != nil:
		s.notScanned(Failed, "the catalog did not answer: "+err.Error())
		return
	}
	s.Slug, s.record, s.Auth = record.Slug, record.Summary, record.Auth.Posture
	if record.Observed == nil {
		s.notScanned(Unknown, strings.TrimSuffix("the catalog lacks its tools: "+cmp.Or(record.Unknown, "no source gave them"), "."))
	} else {
		s.assessed(record.Tools, *record.Observed, record.Grade)
		s.setTexts(record.Texts)
	}
}

// Crawlable returns the package that a crawl could read to learn the server's tools, or nothing.
func (s *Server) Crawlable() string {
	t := s.Target
	if s.Status != Unknown || s.Disabled || t.Bridged() || t.OwnRegistry || t.Installed != "" && t.Package.Version == "" ||
		t.Package.Registry != "npm" && t.Package.Registry != "pypi" {
		return ""
	}
	return strings.TrimSuffix(t.PackageName(), "@latest")
}

// Crawled looks servers up again after a crawl of their packages. Those that are still unknown have failed.
func (sc Scanner) Crawled(ctx context.Context, servers []*Server) {
	sc.LookUp(ctx, servers)
	for _, s := range servers {
		if s.Status == Unknown {
			s.notScanned(Failed, strings.TrimSuffix(strings.TrimSpace("its package gave no tools. "+s.record.Unknown), "."))
		}
	}
}
