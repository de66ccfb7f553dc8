package mirror

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/identity"
)

func scheme(id string) string {
	s, _, _ := strings.Cut(id, ":")
	return s
}

func (c Copy) ids() []string { return append([]string{c.ID}, c.Aliases...) }

// Anchor returns the id by which the record meets what is read here of the same server: that
// of the package that its tools are from, else that of another package of its own, else its first.
func (c Copy) Anchor() string {
	for _, wantTools := range []bool{true, false} {
		for _, id := range c.ids() {
			if a := c.Artifacts[id]; identity.IsPackage(id) && a.Described && a.Tools == wantTools {
				return id
			}
		}
	}
	return c.ID
}

// Fill completes what is known here of a server with a mirror's word, and reports whether the mirror's tools stand in.
// They do only where none were read here, and never for a later release than theirs. own is nil if nothing is known here.
func (c Copy) Fill(own *catalog.Server, hasTools bool) (facts catalog.Server, borrowed bool) {
	if own == nil {
		return c.Server, c.Snapshot != nil
	}
	facts, order := *own, catalog.CompareVersions(c.Version, own.Version)
	released := slices.ContainsFunc(own.Sources, func(s catalog.Source) bool { return s.Kind == "npm" || s.Kind == "pypi" })
	borrowed = !hasTools && c.Snapshot != nil && (order >= 0 || !released)
	switch {
	case borrowed:
		facts.Version = cmp.Or(c.Version, own.Version)
		facts.InstallScripts = union(own.InstallScripts, c.InstallScripts)
		c.AddAdvisories(&facts.Facts)
	case order == 0:
		c.AddAdvisories(&facts.Facts)
	case order > 0 && released:
		warning := fmt.Sprintf("%s knows of a later version, %s.", c.Identity.Via[0], c.Version)
		for _, a := range c.Advisories {
			warning += " It has the advisory " + a.ID + "."
		}
		facts.Warnings = union(own.Warnings, []string{warning})
	}
	return facts, borrowed
}

// AddAdvisories adds the mirror's advisories to those found here. A mirror can add a warning, and can take none away.
func (c Copy) AddAdvisories(f *catalog.Facts) {
	for _, a := range c.Advisories {
		if !slices.ContainsFunc(f.Advisories, func(had catalog.Advisory) bool { return had.ID == a.ID }) {
			f.Advisories = append(slices.Clip(f.Advisories), a)
			f.Warnings = union(f.Warnings, []string{fmt.Sprintf("The advisory %s is the word of %s.", a.ID, c.Identity.Via[0])})
		}
	}
}

func union(a, b []string) []string {
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), func(s string) bool { return slices.Contains(a, s) }))
}
