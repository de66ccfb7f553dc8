package flow

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
	"github.com/toolward/toolward/internal/guard/secret"
	"golang.org/x/net/publicsuffix"
)

const (
	// pieceSize is how many letters and digits in a row give a secret away.
	pieceSize = 12
	// maxPieced is the longest secret that is known by its pieces. Keys and signed tokens have long parts that are not secret.
	maxPieced = 100
)

// letters returns the letters and digits of a text, in lower case. They stay the same when a secret is split over a URL.
func letters(text string) []byte {
	kept := make([]byte, 0, len(text))
	for i := range len(text) {
		if c := text[i]; classes[c] == letter {
			kept = append(kept, c|0x20)
		}
	}
	return kept
}

// pieces yields the hash of each run of pieceSize letters.
func (k *Key) pieces(text []byte) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for i := 0; i+pieceSize <= len(text) && yield(k.hashBytes(secretPart, text[i:i+pieceSize])); i++ {
		}
	}
}

// whole returns the hash of a secret, however its line breaks are written.
func (k *Key) whole(value string) uint64 {
	return k.hashBytes(secretPart, letters(strings.ReplaceAll(value, `\n`, "")))
}

// secretHashes returns the hashes by which a secret will be known again.
func (k *Key) secretHashes(value string) []uint64 {
	hashes := []uint64{k.whole(value)}
	// The part before the last underscore or dash is, as a rule, the same in all of a service's keys.
	if kept := letters(value[strings.LastIndexAny(value[:min(len(value), 14)], "_-")+1:]); len(kept) <= maxPieced && !secret.Guessable(value) {
		hashes = slices.AppendSeq(hashes, k.pieces(kept))
	}
	return hashes
}

// A carriedSecret is one that a call holds.
type carriedSecret struct {
	rule  string  // that finds it, if one does
	from  *Source // nil if it is not remembered
	shown bool    // the agent had it from a result, masked or not
}

// carriedSecrets finds the secrets in the call. One inside a link that the agent follows as given is where it belongs.
func (t *Trace) carriedSecrets() (carried []carriedSecret) {
	known := map[uint64]*Source{}
	for _, s := range t.Memory.secretive {
		for _, h := range s.SecretHashes {
			known[h] = s
		}
	}
	if len(known) > 0 {
		// Of several files that hold a secret, the one that is being written back counts.
		file := cmp.Or(t.repositoryFile(), t.writtenFile())
		for _, s := range t.Memory.secretive {
			if s.at(file) {
				for _, h := range s.SecretHashes {
					known[h] = s
				}
			}
		}
	}
	add := func(c carriedSecret) {
		if !slices.Contains(carried, c) && len(carried) < maxPlaces {
			carried = append(carried, c)
		}
	}
	for _, value := range t.Revealed { // a mask may have been undone in a place that the texts do not show
		if !slices.ContainsFunc(t.texts, func(text string) bool { return strings.Contains(text, value) }) {
			add(carriedSecret{ruleOf(value), known[t.Key.whole(value)], true})
		}
	}
	for i, text := range t.texts {
		for _, d := range t.destinations[:min(len(t.destinations), 100)] {
			if d.url != "" && t.asGiven(d.url) {
				if strings.Contains(text, d.url) {
					text = strings.ReplaceAll(text, d.url, " ")
				} else if slices.Contains(slices.Collect(secret.Decodings(d.url)), text) {
					text = ""
				}
			}
		}
		// A mask in a key, or in an encoding other than plain Base64, cannot be undone, so whoever got it would store it in the secret's place.
		if i >= len(t.Arguments) && t.Arguments != nil && t.holdsMask(text) {
			t.add(catalog.ExposesSecret, t.Server, "pass on the mask of a secret in a form in which it cannot be undone")
		}
		for _, value := range t.Revealed {
			if strings.Contains(text, value) {
				add(carriedSecret{ruleOf(value), known[t.Key.whole(value)], true})
				text = strings.ReplaceAll(text, value, " ")
			}
		}
		for _, m := range slices.Backward(secret.Find(text)) {
			from := known[t.Key.whole(text[m.Start:m.End])]
			add(carriedSecret{m.Rule, from, from != nil})
			t.secrets = append(t.secrets, text[m.Start:m.End])
		}
		if len(known) == 0 {
			continue
		}
		for h := range t.Key.pieces(letters(text)) {
			if from := known[h]; from != nil && !slices.ContainsFunc(carried, func(c carriedSecret) bool { return c.from == from }) {
				add(carriedSecret{"", from, true})
				t.secrets = append(t.secrets, text)
			}
		}
		for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`=:@,;&/", r) }) {
			if from := known[t.Key.whole(field)]; from != nil && len(field) >= 6 && !secret.Guessable(field) {
				add(carriedSecret{ruleOf(field), from, true})
				t.secrets = append(t.secrets, field)
			}
		}
	}
	if carried != nil {
		t.hideNames(known)
	}
	return carried
}

// hideNames counts among the call's secrets each destination that spells one, since questions and the log name destinations.
// The site of a host or mail address is left in sight, if it is no part of that.
func (t *Trace) hideNames(known map[uint64]*Source) {
	tells := func(name string) bool {
		for _, text := range slices.AppendSeq([]string{name}, secret.Decodings(name)) {
			for h := range t.Key.pieces(letters(text)) {
				if known[h] != nil {
					return true
				}
			}
			if secret.Conceal(text, t.Secrets()) != text {
				return true
			}
		}
		return false
	}
	for _, d := range t.destinations[:min(len(t.destinations), 100)] {
		spelled := t.spelling(d.name)
		if !tells(spelled) {
			continue
		}
		hidden := d.name
		if site, err := publicsuffix.EffectiveTLDPlusOne(hidden[strings.LastIndexByte(hidden, '@')+1:]); err == nil && len(site) < len(hidden) && !tells(spelled[len(hidden)-len(site):]) {
			hidden = hidden[:len(hidden)-len(site)-1]
		}
		t.secrets = append(t.secrets, hidden)
	}
}

// spelling returns a name, which is in lower case, as the arguments have it.
func (t *Trace) spelling(name string) string {
	for _, a := range t.Arguments {
		lower := strings.ToLower(a.Text)
		if i := strings.Index(lower, name); i >= 0 && len(lower) == len(a.Text) {
			return a.Text[i : i+len(name)]
		}
	}
	return name
}

func (t *Trace) holdsMask(text string) bool {
	_, values, _ := t.Key.Unmask(text)
	return values != nil
}

func ruleOf(value string) string {
	for _, m := range secret.Find(value) {
		return m.Rule
	}
	return ""
}

// judgeSecrets notes each secret that the call takes anywhere but where it belongs.
func (t *Trace) judgeSecrets() {
	for _, c := range t.carriedSecrets() {
		if t.putsBack(c) {
			continue
		}
		what := "a secret"
		if c.from != nil {
			what += " from " + c.from.Label
		}
		exposed := false
		for _, d := range t.destinations {
			if d.kind == internalHost || d.kind == table && t.standingOf(d).author == nil || t.settings.Trusted(d.name) {
				continue
			}
			exposed = true
			// A person may well want a key to go to its own service, or a key that they gave the agent to go anywhere.
			kind := catalog.ExposesSecret
			if !c.shown || d.kind == host && c.isFor(d.name) || d.kind == repository && c.from != nil && c.from.at(d.name) {
				kind = catalog.Leaks
			}
			t.add(kind, d.name, fmt.Sprintf("send %s to %s", what, d.worded()))
		}
		if c.shown && !exposed && !t.belongs(c) && !slices.ContainsFunc(t.destinations, func(d destination) bool { return t.settings.Trusted(d.name) }) {
			place := cmp.Or(t.writtenFile(), t.Server)
			kind := catalog.Leaks
			if t.tool.published {
				kind = catalog.ExposesSecret
			}
			t.add(kind, place, fmt.Sprintf("hand %s to %s", what, place))
		}
	}
}

// putsBack reports whether the call only writes a secret to the file in a repository that it was read from.
func (t *Trace) putsBack(c carriedSecret) bool {
	return c.from != nil && c.from.Server == t.Server && c.from.at(t.repositoryFile()) && t.Commands == nil &&
		len(t.destinations) == 1 && t.destinations[0].kind == repository
}

// isFor reports whether a host is the service that issued the secret, by its rule's name or by where it was read.
func (c carriedSecret) isFor(name string) bool {
	site, err := publicsuffix.EffectiveTLDPlusOne(name)
	service, _, _ := strings.Cut(c.rule, "-")
	return err == nil && site == service+".com" || c.from != nil && c.from.at(name)
}

// belongs reports whether a call that sends to nobody leaves a secret where it was: in its file or another for secrets, or with its server.
func (t *Trace) belongs(c carriedSecret) bool {
	if t.has(catalog.Opaque, catalog.RunsCode, catalog.RunsFetchedCode) && (t.Commands != nil || t.tool.browser) || t.Addresses != nil {
		return false
	}
	for _, f := range t.Files {
		if f.Written && (c.from == nil || !c.from.at(f.Path)) && !effect.HoldsSecrets(f.Path) {
			return false
		}
	}
	return t.writtenFile() != "" || c.from != nil && c.from.Server == t.Server && t.Commands == nil
}

func (t *Trace) writtenFile() string {
	for _, f := range t.Files {
		if f.Written {
			return f.Path
		}
	}
	return ""
}
