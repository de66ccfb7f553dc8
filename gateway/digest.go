package gateway

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/internal/text/rawjson"
)

// digest hashes valid JSON with its keys sorted and its spacing and escapes made uniform. Unless an option says
// otherwise, numbers stay as they are written: RFC 8785 would round them, and make one amount pass for another.
func digest(value []byte, options ...jsontext.Options) string {
	if rawjson.IsNull(value) {
		value = []byte("{}")
	} else if uniform, err := jsontext.AppendFormat(nil, value, append(options, jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false))...); err == nil {
		value = uniform
	}
	sum := sha256.Sum256(value)
	return "sha256:" + hex.EncodeToString(sum[:])
}
