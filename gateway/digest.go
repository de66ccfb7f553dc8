package gateway

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
)

// digest hashes valid JSON with its keys sorted and its spacing and escapes made uniform. Numbers stay
// as they are written: RFC 8785 would round them, and make one amount pass for another.
func digest(value []byte) string {
	if jsonrpc.IsNull(value) {
		value = []byte("{}")
	} else if !plainlyUniform(value) {
		value = uniform(value)
	}
	sum := sha256.Sum256(value)
	return "sha256:" + hex.EncodeToString(sum[:])
}

func uniform(value []byte) []byte {
	formatted, err := jsontext.AppendFormat(nil, value, jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false))
	if err != nil {
		return value
	}
	return formatted
}

// plainlyUniform spots the commonest values that uniform would not change: flat
// objects with ASCII keys in order, no escapes and no spacing.
func plainlyUniform(value []byte) bool {
	if !jsonrpc.IsObject(value) || bytes.IndexByte(value, '\\') >= 0 {
		return false
	}
	size, previous := len("{"), ""
	for name, member := range jsonrpc.Members(value) {
		if name <= previous || jsonrpc.IsObject(member) || jsonrpc.IsArray(member) || strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
			return false
		}
		size, previous = size+len(`"":,`)+len(name)+len(member), name
	}
	return size == len(value)
}
