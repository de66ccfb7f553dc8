package mirror

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
)

const line = `{"slug":"notes","id":"npm:notes","sources":[{"kind":"npm"}],"auth":{"posture":"none"},"advisories":[{"id":"A","severity":"low"}],` +
	`"snapshot":{"method":"live","time":"2026-01-02T03:04:05Z","complete":true,"tools":[{"name":"a"}]},"overrides":{"d":{"category":"Read"}},"artifacts":{}}`

func TestBadRecordsAreRefused(t *testing.T) {
	if c, err := Parse([]byte(line), "there"); err != nil || c.Snapshot.Via[0] != "there" || c.Overrides["d"].By != "there" {
		t.Fatalf("got %+v, %v", c, err)
	}
	for good, bad := range map[string]string{
		`"notes"`: `"../x"`, `[{"kind":"npm"}]`: `[]`, `"none"`: `"magic"`, `"low"`: `"nil"`, `"live"`: `"dreamt"`, `{"name":"a"}`: `null`,
		`{"category":"Read"}`: `null`, `"Read"`: `"Safe"`, `true,"tools":[{"name":"a"}]`: `false`, `"npm:notes"`: `"` + strings.Repeat("x", maxFacts) + `"`,
	} {
		if _, err := Parse([]byte(strings.Replace(line, good, bad, 1)), "there"); err == nil {
			t.Errorf("%.40s in the place of %s was accepted", bad, good)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(line))
	f.Add([]byte(`{"slug":"a","id":"npm:a","sources":[{}],"remotes":[{"url":"x"}],"observed":{"method":"live","time":"2026-01-02T03:04:05Z"},"tools":[{"definition":{"name":"a"}}]}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		c, err := Parse(line, "there")
		if err != nil {
			return
		}
		c.Fill(&catalog.Server{Sources: []catalog.Source{{Kind: "npm"}}}, false)
		again, err := json.Marshal(c)
		if err == nil {
			_, err = Parse(again, "here")
		}
		if err != nil || c.Anchor() == "" {
			t.Errorf("what was accepted cannot be passed on: %v", err)
		}
	})
}
