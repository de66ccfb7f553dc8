package policyedit

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/toolward/toolward/policy"
)

// Rewrite lets edit change a policy's text by way of its document. If nothing changes, the text comes back
// as it is. Otherwise comments stay, but for those inside a value that was replaced.
func Rewrite(text string, edit func(*policy.Document) error) (string, error) {
	doc, err := policy.Parse([]byte(text))
	if err != nil {
		return text, err
	}
	before, err := doc.Format()
	if err != nil {
		return text, err
	}
	if err := edit(doc); err != nil {
		return text, err
	}
	if _, err := policy.Compile(doc); err != nil {
		return text, err
	}
	after, err := doc.Format()
	if err != nil || bytes.Equal(before, after) {
		return text, err
	}
	if commented, ok := patchCommented(text, before, after); ok {
		return commented, nil
	}
	return string(after), nil
}

// patchCommented applies the difference between two documents to a text, if that has comments to keep.
func patchCommented(text string, before, after []byte) (string, bool) {
	tree, err := hujson.Parse([]byte(text))
	if err != nil || tree.IsStandard() {
		return "", false
	}
	patch, err := json.Marshal(differences("", before, after))
	if err != nil || tree.Patch(patch) != nil {
		return "", false
	}
	tree.Format()
	patched := tree.Pack()
	doc, err := policy.Parse(patched)
	if err != nil {
		return "", false
	}
	says, err := doc.Format()
	return string(patched), err == nil && sameJSON(says, after)
}

func sameJSON(a, b []byte) bool {
	x, errX := policy.Load(a)
	y, errY := policy.Load(b)
	return errX == nil && errY == nil && x.Digest() == y.Digest()
}

// An operation is one step of a JSON Patch (RFC 6902).
type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

var pointerKey = strings.NewReplacer("~", "~0", "/", "~1")

func differences(path string, before, after json.RawMessage) (patch []operation) {
	var old, current map[string]json.RawMessage
	var oldList, currentList []json.RawMessage
	switch {
	case bytes.Equal(before, after):
		return nil
	case after == nil:
		return []operation{{"remove", path, nil}}
	case before == nil:
		return []operation{{"add", path, after}}
	case json.Unmarshal(before, &oldList) == nil && json.Unmarshal(after, &currentList) == nil:
		return listDifferences(path, oldList, currentList)
	case json.Unmarshal(before, &old) != nil || json.Unmarshal(after, &current) != nil:
		return []operation{{"replace", path, after}}
	}
	all := maps.Clone(old)
	maps.Copy(all, current)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		patch = append(patch, differences(path+"/"+pointerKey.Replace(key), old[key], current[key])...)
	}
	return patch
}

// listDifferences matches elements by their place in lists of one length, and otherwise by their text.
func listDifferences(path string, before, after []json.RawMessage) (patch []operation) {
	at := func(i int) string { return path + "/" + strconv.Itoa(i) }
	if len(before) == len(after) {
		for i := range before {
			patch = append(patch, differences(at(i), before[i], after[i])...)
		}
		return patch
	}
	kept := 0
	for _, element := range before {
		if kept < len(after) && bytes.Equal(element, after[kept]) {
			kept++
		} else {
			patch = append(patch, operation{"remove", at(kept), nil})
		}
	}
	for _, element := range after[kept:] {
		patch = append(patch, operation{"add", path + "/-", element})
	}
	return patch
}
