package mirror

import (
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/codecheck"
	"github.com/toolward/toolward/internal/index/identity"
)

// A plainRecord is the members that a [catalog.Record] has in the place of a snapshot.
type plainRecord struct {
	Observed *catalog.Sighting `json:"observed"`
	Tools    []catalog.Entry   `json:"tools"`
	Texts    []catalog.Text    `json:"texts"`
}

func (p plainRecord) complete(c *Copy) {
	if p.Observed != nil {
		c.Snapshot, c.Overrides = &catalog.Snapshot{Sighting: *p.Observed, Texts: p.Texts}, map[catalog.Digest]*catalog.Override{}
		c.Snapshot.Code, _ = codecheck.CodeOf(p.Tools)
		for _, e := range p.Tools {
			if c.Snapshot.Tools = append(c.Snapshot.Tools, e.Tool); e.Override != nil {
				c.Overrides[e.Tool.Digest] = e.Override
			}
		}
	}
	// Such a record does not say which of its packages and addresses the tools are of, so only what is certain is taken.
	var named []string
	for _, pkg := range c.Packages {
		named = append(named, pkg.Key())
	}
	for _, remote := range c.Remotes {
		named = append(named, identity.AddressKey(remote.URL))
	}
	slices.Sort(named)
	named = slices.Compact(named)
	own := slices.DeleteFunc(c.ids(), func(id string) bool { return !slices.Contains(named, id) })
	c.Artifacts = map[string]Artifact{}
	for _, key := range named {
		a := Artifact{Hold: identity.Claimed, Described: len(named) == 1 || slices.Contains(own, key)}
		if seen := p.Observed; seen != nil && seen.Source.Kind == "remote" && seen.Source.Name != "" {
			a.Tools = key == identity.AddressKey(seen.Source.Name)
		} else if seen != nil {
			a.Tools = len(named) == 1 || slices.Equal(own, []string{key}) && scheme(key) == string(seen.Source.Kind)
		}
		if a.Described = a.Described || a.Tools; slices.Contains(own, key) {
			a.Hold = identity.Owned
		} else if a.Tools {
			a.Hold = identity.Listed
		}
		c.Artifacts[key] = a
	}
}
