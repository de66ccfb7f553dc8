package policyedit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/policy"
)

// AddToList appends a value to a list of a policy file, unless the list has it. The key is the list's name
// in the file, at the top level if tool is empty. A tool that the policy did not name is no more allowed than it was.
func AddToList[File string | []byte, Value any](file File, tool, key string, value Value) (File, error) {
	return editList(file, tool, key, value, func(list []Value, isValue func(Value) bool) []Value {
		if slices.ContainsFunc(list, isValue) {
			return list
		}
		return append(list, value)
	})
}

// RemoveFromList is the reverse of [AddToList]. A list that becomes empty stays, since one that is absent may allow more.
func RemoveFromList[File string | []byte, Value any](file File, tool, key string, value Value) (File, error) {
	return editList(file, tool, key, value, slices.DeleteFunc[[]Value])
}

func editList[File string | []byte, Value any](file File, tool, key string, value Value, edit func([]Value, func(Value) bool) []Value) (File, error) {
	path := []string{key}
	if tool != "" {
		path = []string{"tools", tool, key}
	}
	return Rewrite(file, func(doc *policy.Document) error {
		var list []Value
		if written := rawjson.Get(marshal(doc), path...); written != nil {
			if err := json.Unmarshal(written, &list); err != nil {
				return fmt.Errorf("%q is not a list of such values: %w", key, err)
			}
		}
		edited := edit(list, func(other Value) bool { return bytes.Equal(marshal(other), marshal(value)) })
		if len(edited) == len(list) {
			return nil
		}
		if tool != "" {
			Change(doc, tool, func(*policy.Tool) {})
		}
		return doc.UnmarshalJSON(rawjson.SetPath(marshal(doc), marshal(edited), path...))
	})
}

// marshal leaves <, > and & as they are, so that the operands of conditions keep their spelling.
func marshal(part any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(part) // what cannot be written is left empty, and then does not parse
	return bytes.TrimSpace(text.Bytes())
}
