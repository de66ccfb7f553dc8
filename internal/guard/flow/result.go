package flow

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/guard/secret"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// minRepeated is the length of the shortest secret that is masked wherever a result repeats it. A shorter one turns up by chance, even inside masks.
const minRepeated = 6

// pageLine is how browser tools say where they are. The first is the tool's own, since the page's text comes after.
var pageLine = regexp.MustCompile(`Page URL: (https?://[^\s\\"]+)`)

// Read reads the JSON that a server has sent for the call. It returns that with its secrets masked, and what is to be
// remembered of it, which is nil if there is nothing. [Trace.Follow] must have been called.
func (t *Trace) Read(message []byte) (masked []byte, source *Source) {
	facts := t.origin()
	if facts.Browser {
		if m := pageLine.FindSubmatch(message[:min(len(message), 2048)]); m != nil {
			facts.Places = []string{hostOf(authorityOf(strings.ToLower(string(m[1]))))}
		}
		if facts.Places != nil && !isPublic(facts.Places[0]) {
			facts.Outsiders, facts.Privacy = Records, Private
		}
	}
	facts.Label = t.label(facts.Places)
	facts.Places = slices.DeleteFunc(slices.Clone(facts.Places), func(place string) bool { return secret.Conceal(place, t.Secrets()) != place })
	t.settings.settle(&facts)
	r := newResultReader(t.Key, facts, len(message))
	r.forge = t.tool.forge && !t.settings.UntrustedText
	r.masks = !t.settings.Unmasked && !t.tool.issues
	// What anyone can fetch holds none of the user's secrets.
	r.findsSecrets = facts.Privacy != "" || facts.Browser || t.changes || t.Commands != nil || t.settings.Public
	r.revealed = secret.LongestFirst(t.Revealed)
	if t.tool.enters {
		r.typed = t.mailAddresses()
	}
	for _, d := range t.destinations {
		if r.note(dealtWith, d.name); d.kind == internalHost {
			r.note(dealtWith, authorityOf(strings.ToLower(d.url)))
			r.note(dealtWith, linkOf(strings.ToLower(d.url)))
		}
	}
	for _, place := range t.places {
		r.note(dealtWith, strings.ToLower(tail(place)))
	}
	return r.read(message)
}

func (t *Trace) mailAddresses() (all []string) {
	for _, a := range t.Arguments[:min(len(t.Arguments), 100)] {
		if address := mailOf(strings.ToLower(a.Text)); address != "" {
			all = append(all, address)
		}
	}
	return all
}

// ReadUnasked is [Trace.Read] for what a server sends that is the result of no known call, such as a request for sampling.
// It is taken to be both private and written by outsiders, unless the settings say otherwise.
func (t *Trace) ReadUnasked(what string, settings Settings, message []byte) (masked []byte, source *Source) {
	facts := Facts{Server: t.Server, Tool: what, Label: what + " from " + t.Server, Outsiders: Message, Privacy: Private}
	settings.settle(&facts)
	r := newResultReader(t.Key, facts, len(message))
	r.masks, r.findsSecrets = !settings.Unmasked, true
	return r.read(message)
}

// A resultReader masks one result, and gathers its hashes.
type resultReader struct {
	factReader
	masks, findsSecrets bool
	revealed            []string
}

func newResultReader(key *Key, facts Facts, size int) *resultReader {
	source := &Source{Facts: facts, Key: key.id, Addressed: facts.Outsiders != "" && size <= maxAddressed, Hashes: make([]uint32, 0, min(size/8+8, maxSourceHashes))}
	return &resultReader{factReader: factReader{key: key, source: source}}
}

func (r *resultReader) read(message []byte) (masked []byte, source *Source) {
	masked = rawjson.MapStrings(message, func(key string, quoted []byte) []byte {
		if isProtocol(key, quoted) {
			return nil
		}
		text, _ := rawjson.String(quoted)
		r.field(key, text, 0)
		if hidden := r.mask(key, text); hidden != text {
			return rawjson.Quote(hidden)
		}
		return nil
	})
	masked = rawjson.MapKeys(masked, secret.MinKey, func(key string) string { return r.mask("", key) })
	r.finish()
	if len(r.source.Hashes)+r.source.Secrets+r.words == 0 && !r.source.Browser { // a few private words have no hash, and can still be told
		return masked, nil
	}
	return masked, r.source
}

// isProtocol reports whether a string is the protocol's own, or binary data, and so not text that the agent reads.
func isProtocol(key string, quoted []byte) bool {
	switch key {
	case "requestState", "taskId", "nextCursor", "progressToken":
		return true
	case "jsonrpc", "type", "mimeType", "resultType":
		return len(quoted) <= 24
	case "data", "blob":
		return len(quoted) > 64<<10 && !bytes.ContainsAny(quoted[1:len(quoted)-1], ` ."`)
	}
	return false
}

// mask remembers the secrets in the value of a key, and returns the value as the agent is to see it.
func (r *resultReader) mask(key, text string) string {
	var matches []secret.Match
	if r.findsSecrets {
		matches = secret.FindIn(key, text)
	}
	r.remember(text, matches)
	encoded := false
	if r.findsSecrets {
		for decoded := range decodings(text) {
			found := secret.Find(decoded)
			encoded = encoded || found != nil || strings.Contains(decoded, secret.MaskPrefix)
			r.remember(decoded, found)
		}
	}
	if !r.masks {
		return text
	}
	if text = r.key.Mask(text, matches); encoded {
		text = r.key.MaskEncoded(text)
	}
	// A server that repeats a secret may leave out what it was found by.
	for _, value := range r.revealed {
		if len(value) >= minRepeated {
			text = strings.ReplaceAll(text, value, r.key.MaskOf(value))
		}
	}
	return text
}

func (r *resultReader) remember(text string, matches []secret.Match) {
	for _, m := range matches {
		value, s := text[m.Start:m.End], r.source
		if !strings.Contains(value, secret.MaskPrefix) && len(s.SecretHashes) < maxSecretHashes && !slices.Contains(s.SecretHashes, r.key.whole(value)) {
			s.Secrets, s.SecretHashes = s.Secrets+1, append(s.SecretHashes, r.key.secretHashes(value)...)
		}
	}
}
