// Package flow follows data from the results that an agent is shown to the calls that it then makes.
//
// A result becomes a [Source]: whether outsiders can have written it, whether it is private, and keyed hashes of its
// addresses, names, passages and secrets. A [Trace] sets one call against a [Memory] of such sources. Both are pure.
// Neither looks at how a text is worded. The [Keeper] shares memories between gateways through a [Store].
package flow

import (
	"slices"
	"time"

	"github.com/toolward/toolward/internal/text/plain"
)

const (
	// Life is how long a result is remembered.
	Life = 24 * time.Hour
	// Recent is how long the mere fact of a result counts. After it, only its names, passages and secrets do.
	Recent = time.Hour

	// MaxSources and MaxHashes bound one agent's memory. Past either, the oldest sources go.
	MaxSources = 1000
	MaxHashes  = 500_000
	// maxSourceHashes bounds what is kept of one result. Past it, the result is taken to name everything.
	maxSourceHashes = 32_000
	maxSecretHashes = 4000
)

// An Exposure is the way in which outsiders can have written a result.
type Exposure string

// The exposures. A result that outsiders had no part in has none.
const (
	Page    Exposure = "page"    // it is published: a web page, a search result or a file in a repository
	Message Exposure = "message" // it is addressed to the user: a mail, an issue or a comment
	Chat    Exposure = "chat"    // it is mostly colleagues' talk
	Records Exposure = "records" // the user's own data, with free text in it: rows, events or logs
)

// A Privacy is how much harm a result could do in outsiders' hands.
type Privacy string

// The privacies. A public result has none.
const (
	Project   Privacy = "project" // source code, and what builds and tests print
	Private   Privacy = "private"
	Sensitive Privacy = "sensitive" // it is marked as confidential, or outsiders' text asked for it by name
)

// Facts are what is known about a result, besides hashes.
type Facts struct {
	Server string `json:"server"`
	Tool   string `json:"tool"`
	// Label says what was read, as in "issue 412 of acme/widgets".
	Label string `json:"label"`
	// Places are the repositories, channels, hosts, tables or files that the call named.
	Places    []string `json:"places,omitempty"`
	Outsiders Exposure `json:"outsiders,omitempty"`
	Privacy   Privacy  `json:"privacy,omitempty"`
	Browser   bool     `json:"browser,omitempty"` // its first place is the page that the browser is on
	Partial   bool     `json:"partial,omitempty"` // it had more to remember than is kept
	Secrets   int      `json:"secrets,omitempty"` // how many it held
}

// Traits words the facts for a person. There is always at least one.
func (f Facts) Traits() (traits []string) {
	if f.Outsiders != "" {
		traits = append(traits, "outsiders' text")
	}
	if f.Privacy != "" {
		traits = append(traits, map[Privacy]string{Project: "the project's own", Private: "private", Sensitive: "confidential"}[f.Privacy])
	}
	if f.Secrets > 0 {
		traits = append(traits, plain.Count(f.Secrets, "secret"))
	}
	if f.Partial {
		traits = append(traits, "too long to remember whole")
	}
	if traits == nil {
		return []string{"only whom it addressed"}
	}
	return traits
}

// A Source is one result, as it is remembered. It does not change once it is stored.
type Source struct {
	Facts
	Time time.Time `json:"-"`
	// Serial rises with each of an agent's sources. The store sets it.
	Serial int64 `json:"-"`
	// Key identifies the key that made the hashes.
	Key          string   `json:"key"`
	Hashes       []uint32 `json:"-"`
	SecretHashes []uint64 `json:"secret_hashes,omitempty"`
	// Cleared makes this no result, but the mark that all before it are forgotten.
	Cleared bool `json:"cleared,omitempty"`

	segment *segment
	before  int // how many sources of its segment come before it
}

func (s *Source) at(place string) bool { return slices.Contains(s.Places, place) }

// A Memory is what an agent has been shown, oldest first. The zero value is an agent that has been shown nothing.
type Memory struct {
	Sources   []*Source
	secretive []*Source // those that held secrets
	Now       time.Time
	// Doubt says why some recent result is missing, if one is. The guard then assumes the worst.
	Doubt string
}

// newest returns the latest source that fits, or nil.
func (m Memory) newest(fits func(*Source) bool) *Source {
	for _, s := range slices.Backward(m.Sources) {
		if fits(s) {
			return s
		}
	}
	return nil
}

// recent is newest among the sources whose mere fact still counts.
func (m Memory) recent(fits func(*Source) bool) *Source {
	if s := m.newest(func(s *Source) bool { return !m.isRecent(s) || fits(s) }); s != nil && m.isRecent(s) {
		return s
	}
	return m.unknown()
}

func (m Memory) isRecent(s *Source) bool { return m.Now.Sub(s.Time) < Recent }

// unknown returns the worst that a missing result could be, or nil if none is missing.
func (m Memory) unknown() *Source {
	if m.Doubt == "" {
		return nil
	}
	return &Source{Time: m.Now, Facts: Facts{Label: "a result that is not remembered (" + m.Doubt + ")", Outsiders: Message, Privacy: Sensitive, Partial: true}}
}
