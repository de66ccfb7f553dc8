package gateway

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzDigestShortcut(f *testing.F) {
	for _, seed := range []string{
		`{"a":1.0,"b":"<é>"}`, `{"b":1,"a":2}`, `{"a": 1}`, `{"a":"\u0061"}`, `{"a":{"c":1,"b":2}}`, `{}`, `"s"`, `{"a":-0,"a!":1E2}`, "{\"\uff5e\":1,\"😀\":2}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		if jsontext.Value(value).IsValid() && plainlyUniform(value) && !bytes.Equal(value, uniform(value)) {
			t.Errorf("%s is taken as it is, but should become %s", value, uniform(value))
		}
	})
}
