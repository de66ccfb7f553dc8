// Package flow follows data from the results that an agent is shown to the calls that it then makes.
//
// A result becomes a [Source]: whether outsiders can have written it, whether it is private, and keyed hashes of its
// addresses, names, passages and secrets. A [Trace] sets one call against a [Memory] of such sources. Both are pure.
// Neither looks at how a text is worded. The [Keeper] shares memories between gateways through a [Store].
package flow

import (
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/internal/text/plain"
)

const (
	// Life is how long a result is remembered.
	Life = 24 * time.Hour
	// Recent is how long the mere fact of a result counts. After it, only its names, passages and secrets do.
	Recent = time.Hour

	// MaxSources and MaxHashes bound one agent's memory. Past either, some sources go: see [shelf].
	MaxSources = 1000
	MaxHashes  = 500_000
	// maxSourceHashes bounds what is kept of one result. Its words may fill a part of that and its names some more,
	// and the rest is for its addresses. One whose addresses do not fit, or that is over maxAddressed bytes, is taken to name them all.
	maxSourceHashes = 32_000
	maxWordHashes   = 20_000
	maxNameHashes   = 24_000
	maxAddressed    = 512 << 10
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
	// Addressed says that all the addresses of a partial result are kept.
	Addressed bool `json:"addressed,omitempty"`
	// Lost is set when the store drops sources, for the gateways that have not seen them.
	Lost *Loss `json:"lost,omitempty"`

	segment *segment
	before  int // how many sources of its segment come before it
	// followedByGap says that the store has yet to hear that sources after this spared one have gone. Only its shelf uses it.
	followedByGap bool
}

func (s *Source) at(place string) bool { return slices.Contains(s.Places, place) }

// mayNameAnything reports whether outsiders' text can have held addresses that are not remembered.
func (s *Source) mayNameAnything() bool { return s.Outsiders != "" && s.Partial && !s.Addressed }

// hedged words a phrase that says what came from the source, so that it claims no more than is known.
func (s *Source) hedged(phrase string) string {
	if s.mayNameAnything() {
		return strings.NewReplacer("came from", "may have come from", "%s names", "%s may name").Replace(phrase)
	}
	return phrase
}

// A Memory is what an agent has been shown, oldest first. The zero value is an agent that has been shown nothing.
type Memory struct {
	Sources   []*Source
	secretive []*Source // those that held secrets
	spared    int       // as on a [shelf]
	Now       time.Time
	// Doubt says why some recent result is missing, if one is.
	Doubt   string
	missing *Facts // the worst that it can have been
}

func (m *Memory) assumeWorst(why string) { m.assume(why, true, true) }

// assume notes that recent results are missing, and whether they can have been outsiders' text or private.
func (m *Memory) assume(why string, outsiders, private bool) {
	m.Doubt, m.missing = why, &Facts{Label: "a result that is not remembered (" + why + ")", Partial: true}
	if outsiders {
		m.missing.Outsiders = Message
	}
	if private {
		m.missing.Privacy = Sensitive // since a copy of it would no longer be known
	}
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
	return m.unknown(fits)
}

func (m Memory) isRecent(s *Source) bool { return m.Now.Sub(s.Time) < Recent }

// unknown returns the worst that a missing result could be, or nil if none is missing or that does not fit.
func (m Memory) unknown(fits func(*Source) bool) *Source {
	if m.missing != nil {
		if s := (&Source{Time: m.Now, Facts: *m.missing}); fits(s) {
			return s
		}
	}
	return nil
}
