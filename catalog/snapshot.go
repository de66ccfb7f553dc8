package catalog

import (
	"cmp"
	"slices"
	"time"
)

// A Method is how a list of tools was obtained.
type Method string

// The methods, strongest first.
const (
	Live    Method = "live"    // the running server answered tools/list
	Sandbox Method = "sandbox" // likewise, isolated and with placeholder secrets
	Static  Method = "static"  // read from source code; schemas are inferred
	Listed  Method = "listed"  // taken from someone else's listing
)

// Strength orders methods: the more trustworthy has the greater strength.
func (m Method) Strength() int { return slices.Index([]Method{Listed, Static, Sandbox, Live}, m) + 1 }

// Exact reports whether the definitions are the server's own bytes, and so can be pinned.
func (m Method) Exact() bool { return m == Live || m == Sandbox }

// A Sighting says when and how a list of tools was obtained.
type Sighting struct {
	Version  string    `json:"version,omitempty"`
	Time     time.Time `json:"time"`
	Method   Method    `json:"method"`
	Complete bool      `json:"complete"`
	// ReadToEnd tells an incomplete list that had unusable entries from one that broke off.
	ReadToEnd   bool     `json:"read_to_end,omitempty"`
	NamesOnly   bool     `json:"names_only,omitempty"`  // no tool came with a description or a schema
	Notes       []string `json:"notes,omitempty"`       // above all, why it is incomplete
	Conditional []string `json:"conditional,omitempty"` // tools that are offered only under some condition
	Extractor   string   `json:"extractor,omitempty"`   // the extractor's version, for Static
	Source      Source   `json:"source"`
	// Via is set if this is the word of another Toolward. It names the site that obtained the tools, and then those that passed them on.
	Via []string `json:"via,omitempty"`

	// TextsRead are the kinds of text of which all that the server has is known, even if that is none.
	TextsRead []TextKind `json:"texts_read,omitempty"`
	// TextNotes say why an attempt to read a kind fell short. They do not make the list of tools incomplete.
	TextNotes []string `json:"text_notes,omitempty"`
}

// Comparable reports whether a difference between the two lists would be the
// server's own doing, and not that of the way in which they were obtained.
func (s Sighting) Comparable(o Sighting) bool {
	switch {
	case s.Method.Exact() && o.Method.Exact():
		return true
	case s.Method != o.Method, s.Source.Kind != o.Source.Kind:
		return false
	}
	return s.Extractor == o.Extractor || s.Version != o.Version
}

// A Snapshot is an immutable set of tools. A failed attempt is never an empty snapshot.
type Snapshot struct {
	Sighting
	Tools []Tool `json:"tools"`
	// Texts are the other words of the server that reach the model.
	Texts []Text `json:"texts,omitempty"`
	// Code is what the tools' handlers do in the source of this version, if that was read.
	Code []Code `json:"code,omitempty"`
}

// Current returns the index of the sighting whose tools count as the server's,
// or -1 if there is none: the newest version, then the strongest method, then
// the latest. One without a version competes with the newest version. A list
// that broke off does not displace a whole one, nor do bare names displace the
// definitions that another kind of source lists. Of equals, the last wins.
func Current(sightings []Sighting) int {
	newest := ""
	for _, s := range sightings {
		if CompareVersions(s.Version, newest) > 0 {
			newest = s.Version
		}
	}
	outdated := func(s Sighting) bool { return s.Version != "" && CompareVersions(s.Version, newest) != 0 }
	outdone := func(s Sighting) bool {
		return s.NamesOnly && slices.ContainsFunc(sightings, func(o Sighting) bool {
			return !o.NamesOnly && o.Complete && o.Method == s.Method && o.Source.Kind != s.Source.Kind && !outdated(o)
		})
	}
	best := -1
	for i, s := range sightings {
		if outdated(s) || outdone(s) {
			continue
		}
		if best < 0 || compareSightings(s, sightings[best]) >= 0 {
			best = i
		}
	}
	return best
}

func compareSightings(a, b Sighting) int {
	// Static lists never break off: an incomplete one is the latest honest reading of the code.
	whole := func(s Sighting) int {
		if s.Complete || s.ReadToEnd || s.Method == Static {
			return 1
		}
		return 0
	}
	// The source of a release says more about it than the head of its repository does.
	released := func(s Sighting) int {
		if s.Method == Static && s.Version != "" {
			return 1
		}
		return 0
	}
	return cmp.Or(
		cmp.Compare(a.Method.Strength(), b.Method.Strength()),
		cmp.Compare(whole(a), whole(b)),
		cmp.Compare(released(a), released(b)),
		a.Time.Compare(b.Time),
	)
}
