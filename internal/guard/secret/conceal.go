package secret

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/text/rawjson"
)

// maxLabelled is the longest value that its key alone can show to be a secret.
const maxLabelled = 512

// MinKey is the length of the shortest key in JSON that is searched for a secret.
const MinKey = 20

// FindIn is [Find] for the value of a key in JSON, which may be all that shows it to be a secret.
func FindIn(key, value string) []Match {
	if key == "" || key == "text" || len(value) > maxLabelled {
		return Find(value)
	}
	label := key + `: "`
	found := Find(label + value + `"`)
	for i, m := range found {
		found[i].Start, found[i].End = max(m.Start-len(label), 0), min(m.End-len(label), len(value))
	}
	return slices.DeleteFunc(found, func(m Match) bool { return m.Start >= m.End })
}

// Conceal is [Redact] for a text that may also hold some known secrets, where nothing else would show them to be secrets.
func Conceal(text string, known []string) string {
	for _, value := range LongestFirst(known) {
		// Hosts, addresses and the like are quoted in lower case.
		text = strings.ReplaceAll(strings.ReplaceAll(text, value, plainMark), strings.ToLower(value), plainMark)
	}
	return redact(text, known)
}

// LongestFirst orders secrets so that one which holds another is replaced before it.
func LongestFirst(values []string) []string {
	return slices.SortedFunc(slices.Values(values), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// ConcealJSON is [Conceal] for each string and key in a JSON value.
func ConcealJSON(value json.RawMessage, known []string) json.RawMessage {
	value = rawjson.MapStrings(value, func(key string, quoted []byte) []byte {
		text, _ := rawjson.String(quoted)
		values := slices.Clone(known)
		for _, m := range FindIn(key, text) {
			values = append(values, text[m.Start:m.End])
		}
		if hidden := Conceal(Redact(text), values); hidden != text {
			return rawjson.Quote(hidden)
		}
		return nil
	})
	return rawjson.MapKeys(value, MinKey, func(key string) string { return Conceal(key, known) })
}
