package catalog

import (
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/internal/text/rawjson"
)

// The helpers here read JSON of unknown shape: a value of another kind reads as empty.

func stringValue(v jsontext.Value) string {
	text, _ := rawjson.String(v)
	return text
}

func boolValue(v jsontext.Value) *bool {
	if kind := v.Kind(); kind == 't' || kind == 'f' {
		return new(kind == 't')
	}
	return nil
}

func unlessNull(v jsontext.Value) json.RawMessage {
	if rawjson.IsNull(v) {
		return nil
	}
	return json.RawMessage(v)
}
