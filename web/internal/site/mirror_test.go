package site

import (
	"testing"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/mirror"
)

func TestAMirrorsWordIsShownAsSuch(t *testing.T) {
	f := newFixture(t, Options{})
	taken := must(mirror.Parse([]byte(`{"slug":"far","id":"npm:far","name":"far","sources":[{"kind":"far-registry"}],"identity":{"verified":true,"via":["first.example"]},"artifacts":{},`+
		`"snapshot":{"method":"live","time":"2026-01-02T03:04:05Z","via":["first.example"],"notes":["The list broke off."],"tools":[{"name":"look"}]}}`), "second.example"))
	if err := f.store.DB().Write(t.Context(), func(tx *db.Tx) error {
		_, err := f.store.MirrorIn(t.Context(), tx, mirror.Batch{From: "second.example", Copies: []mirror.Copy{taken}})
		return err
	}); err != nil {
		t.Fatal(err)
	}
	const witnesses = "first.example, by way of second.example"
	f.expect("/tools/far", map[string]string{"main": "verified, says first.example", "#identity": witnesses})
	f.expect("/tools/far/look", map[string]string{"#observed": witnesses})
	f.expect("/stats", map[string]string{"#sources tr:contains(mirror)": "1: its list broke off", "#sources tr:contains(far-registry)": "none recorded"})
}
