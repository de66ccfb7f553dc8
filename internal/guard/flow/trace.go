package flow

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
	"github.com/toolward/toolward/internal/guard/secret"
)

// Settings are what a policy says about one tool's data.
type Settings struct {
	// Trusted reports whether a destination may be sent anything.
	Trusted                    func(destination string) bool
	Private, Public            bool
	TrustedText, UntrustedText bool
	Unmasked                   bool
}

// A Trace follows one call: first against the memory, and then into its result. One goroutine at a time may use it.
type Trace struct {
	Memory Memory
	Key    *Key // may be nil while the memory is empty
	Server string
	// Revealed are the secrets whose masks the call held.
	Revealed []string

	tool *Tool
	effect.Reading
	settings     Settings
	changes      bool // the call does more than read
	destinations []destination
	places       []string
	texts        []string // the arguments, and then what is encoded in them, and their long names
	secrets      []string // all that the call is known to carry
	found        []catalog.Effect
}

// Follow returns the effects that a call has because of what the agent was shown before it.
func (t *Trace) Follow(tool *Tool, reading effect.Reading, settings Settings) []catalog.Effect {
	*t = Trace{Memory: t.Memory, Key: t.Key, Server: t.Server, Revealed: t.Revealed, tool: tool, Reading: reading, settings: settings}
	t.changes = t.has(catalog.Writes, catalog.Sends, catalog.RunsCode, catalog.Opaque) || t.has(catalog.HarmfulEffects()...) && tool.Category != catalog.Read
	t.findDestinations()
	if t.Key == nil {
		return nil
	}
	for _, a := range t.Arguments {
		t.texts = append(t.texts, a.Text)
	}
	for _, a := range t.Arguments {
		t.texts = slices.AppendSeq(t.texts, secret.Decodings(a.Text))
		if len(a.Name) >= secret.MinKey && !slices.Contains(t.texts[max(0, len(t.texts)-maxPlaces):], a.Name) { // as among a request's headers
			t.texts = append(t.texts, a.Name)
		}
	}
	t.judgeSecrets()
	if t.Memory.Doubt != "" || t.Memory.newest(isOutsiders) != nil {
		t.judgeLeaks()
		t.judgeSteering()
	}
	return t.found
}

// Followed reports whether [Trace.Follow] has been called.
func (t *Trace) Followed() bool { return t.tool != nil }

func isOutsiders(s *Source) bool { return s.Outsiders != "" }

func (t *Trace) has(kinds ...catalog.EffectKind) bool {
	return slices.ContainsFunc(t.Effects, func(e catalog.Effect) bool { return slices.Contains(kinds, e.Kind) })
}

// add notes an effect, unless the call already has it.
func (t *Trace) add(kind catalog.EffectKind, subject, chain string) {
	if !slices.ContainsFunc(t.found, func(e catalog.Effect) bool { return e.Kind == kind && e.Subject == subject }) {
		t.found = append(t.found, catalog.Effect{Kind: kind, Subject: subject, Words: subject, Chain: chain})
	}
}

// Destinations returns the hosts, people, repositories and channels that the call addresses.
func (t *Trace) Destinations() (all []string) {
	for _, d := range t.destinations {
		if d.kind != unnamed && d.kind != table && !slices.Contains(all, d.name) {
			all = append(all, d.name)
		}
	}
	return all
}

// Secrets returns the secrets that the call is known to carry.
func (t *Trace) Secrets() []string { return slices.Concat(t.Revealed, t.secrets) }

// Chain says what the call follows from: the causes of its effects, or else the last outsiders' text and private data.
func (t *Trace) Chain() string {
	var parts []string
	for _, e := range effect.WithoutRepeats(t.found) {
		if len(parts) < 3 {
			parts = append(parts, e.Chain)
		}
	}
	if parts != nil {
		return "It would " + strings.Join(parts, ", and ") + "."
	}
	if s := t.Memory.recent(isOutsiders); s != nil {
		parts = append(parts, "outsiders' text from "+s.Label)
	}
	if s := t.Memory.recent(func(s *Source) bool { return s.Privacy != "" }); s != nil {
		parts = append(parts, "private data from "+s.Label)
	}
	if parts == nil {
		return ""
	}
	return "After " + strings.Join(parts, ", and ") + "."
}

// namedBy returns the latest outsiders' text whose body holds a name, or nil.
func (t *Trace) namedBy(name string) *Source {
	for s := range t.Memory.holding(t.Key.hash(bodyName, name)) {
		if s.Outsiders != "" {
			return s
		}
	}
	return nil
}

// mayBeNamedBy is namedBy, but takes a result whose addresses are not all remembered to name any.
func (t *Trace) mayBeNamedBy(name string) *Source {
	if s := t.namedBy(name); s != nil {
		return s
	}
	return t.Memory.recent((*Source).mayNameAnything)
}

// familiar reports whether the agent has addressed something before, or has read its name in the user's own data.
func (t *Trace) familiar(name string) bool {
	return t.Memory.holds(t.Key.hash(dealtWith, name)) || t.Memory.holds(t.Key.hash(value, name))
}
