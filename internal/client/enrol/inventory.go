package enrol

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/ops/version"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
)

// Locations returns the configs that a report covers: the user's own, their plugins', and those that were protected.
// They do not depend on the working folder, so every gateway reports the same ones.
func (e *Enrolment) Locations(m clientconfig.Machine) []clientconfig.Location {
	m.Dir = ""
	return distinct(clientconfig.Existing(slices.Concat(e.Configs, m.Discover(), m.Plugins())))
}

// Files reads the configs at [Enrolment.Locations].
func (e *Enrolment) Files(m clientconfig.Machine) (files []*clientconfig.File) {
	for _, l := range e.Locations(m) {
		files = append(files, clientconfig.Open(l))
	}
	return files
}

// Cover adds configs, whose paths must be absolute, to those that reports cover.
func (e *Enrolment) Cover(configs ...clientconfig.Location) {
	e.Configs = distinct(slices.Concat(e.Configs, configs))
}

func distinct(all []clientconfig.Location) (kept []clientconfig.Location) {
	for _, l := range all {
		if !slices.ContainsFunc(kept, func(k clientconfig.Location) bool { return k.Path == l.Path }) {
			kept = append(kept, l)
		}
	}
	return kept
}

// Inventory picks from a scan the little that leaves the machine. Nothing else of a scan is ever sent.
func (e *Enrolment) Inventory(r *scan.Report, m clientconfig.Machine) team.Inventory {
	servers := r.Servers[:min(len(r.Servers), team.MaxInstalled)]
	v := team.Inventory{
		System: m.OS, Toolward: label(version.String()), Servers: []team.Installed{},
		Unread: r.Summary.UnreadableConfigs, LeftOut: len(r.Servers) - len(servers),
	}
	for _, s := range servers {
		installed := team.Installed{
			Identifier: Identifier(s, m), Name: nameOf(s), Client: s.Client.Title(), Version: versionOf(s, m), Grade: s.Grade,
			Protection: e.protection(s), Enrolled: s.Gateway != nil && s.Gateway.Enrolment == e.Path, Findings: []team.FindingInBrief{},
		}
		for _, f := range s.Findings { // worst first
			brief := team.FindingInBrief{Rule: string(f.Rule), Severity: f.Severity}
			if !slices.ContainsFunc(installed.Findings, func(had team.FindingInBrief) bool { return had.Rule == brief.Rule }) {
				installed.Findings = append(installed.Findings, brief)
			}
		}
		v.Servers = append(v.Servers, installed)
	}
	return v
}

// Hosts reports whether a server is the console's own gateway, which needs no other in front of it.
func (e *Enrolment) Hosts(s *scan.Server) bool {
	return strings.HasPrefix(s.Target.URL+"/", e.Console+string(team.AllServers)+"/")
}

func (e *Enrolment) protection(s *scan.Server) team.Protection {
	switch {
	case s.Disabled:
		return team.Disabled
	case e.Hosts(s):
		return team.Hosted
	case s.Gateway == nil:
		return team.Unprotected
	case s.Gateway.Observe:
		return team.Observed
	}
	return team.LocalPolicy
}

// Identifier returns what names a server on the organization's list: its package or its URL, or else its name in the config.
// A package from a registry of its own goes by that name too, so that it does not pass for the public one.
func Identifier(s *scan.Server, m clientconfig.Machine) string {
	t := s.Target
	if id, err := team.ParseIdentifier(t.ID()); err == nil && !fromVariable(id, s, m) && (t.Bridged() || !t.OwnRegistry) {
		return id
	}
	if id, err := team.ParseIdentifier("local:" + notInName.ReplaceAllString(nameOf(s), "-")); err == nil {
		return id
	}
	return "local:" + clientconfig.Mask
}

var (
	notInName = regexp.MustCompile(`[\s?#]+`)
	// place matches a name that is a path or a URL, or that sets something.
	place = regexp.MustCompile(`^[/~.]|[\\=?]|:/|\s[/~]`)
	// release matches a version, a range, a tag or a digest.
	release = regexp.MustCompile(`^[\w.+!*^~<>=, |:-]{1,80}$`)
)

func nameOf(s *scan.Server) string {
	if place.MatchString(s.Name) || clientconfig.IsToken(s.Name) {
		return clientconfig.Mask
	}
	return label(s.Name)
}

func label(text string) string {
	text = plain.Line(text)
	return strings.ToValidUTF8(text[:min(len(text), team.MaxLabel)], "")
}

// versionOf returns the version that the entry pins, or else the one that was graded, or else its range or tag.
func versionOf(s *scan.Server, m clientconfig.Machine) (v string) {
	if !s.Target.Bridged() {
		v = s.Target.Package.Version
	}
	if s.Observed != nil && (v == "" || !s.Target.Pinned()) {
		v = cmp.Or(s.Observed.Version, v)
	}
	if !release.MatchString(v) || clientconfig.IsToken(v) || fromVariable(v, s, m) {
		return ""
	}
	return v
}

// fromVariable reports whether a text holds a value that the entry's launch takes from the environment.
func fromVariable(text string, s *scan.Server, m clientconfig.Machine) bool {
	x, written := s.Expander(m), append(slices.Clone(s.Inner.Argv), s.Inner.URL)
	for _, part := range written {
		x.Text(part)
	}
	return slices.ContainsFunc(x.Values, func(value string) bool {
		if slices.ContainsFunc(written, func(part string) bool { return strings.Contains(part, value) }) {
			return false
		}
		// The text may also be a part of the value, unless that is the folder of an installed package.
		_, name, _ := strings.Cut(text, ":")
		return strings.Contains(text, value) || s.Target.Installed == "" && strings.Contains(value, cmp.Or(name, text))
	})
}
