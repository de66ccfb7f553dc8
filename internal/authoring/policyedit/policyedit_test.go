package policyedit

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/toolward/toolward/policy"
)

const commented = `{
  // Reviewed in spring.
  "version": 1, "default": "deny", "resources": [],
  "tools": {
    "refund": {"deny_if": [{"conditions": [{"path": "args.amount", "op": "gt", "value": 9007199254740993}]}]}, // exact
    "a/b": {"rate_limit": {"max": 3, "window": 90}},
  },
}`

func TestAnEditChangesOnlyWhatItNames(t *testing.T) {
	if same, err := Rewrite(commented, func(doc *policy.Document) error { return SetMode(doc, "a/b", Limit) }); same != commented || err != nil {
		t.Fatalf("no change gave %v:\n%s", err, same)
	}
	random, text := rand.New(rand.NewPCG(1, 2)), commented
	modes := map[string]Mode{"refund": Allow, "a/b": Limit, "unnamed": Hide}
	for range 200 {
		name, mode := []string{"refund", "a/b", "unnamed"}[random.IntN(3)], Modes()[random.IntN(5)]
		modes[name] = mode
		var err error
		if text, err = Rewrite(text, func(doc *policy.Document) error { return SetMode(doc, name, mode) }); err != nil {
			t.Fatal(err)
		}
		doc, err := policy.Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range modes {
			if got := ModeOf(doc, name); got != want {
				t.Fatalf("%s is %s, want %s:\n%s", name, got, want, text)
			}
		}
		for _, kept := range []string{"Reviewed in spring", "// exact", "9007199254740993", `"resources"`} {
			if !strings.Contains(text, kept) {
				t.Fatalf("lost %s:\n%s", kept, text)
			}
		}
	}
}

func TestAPatternIsNotLoosenedUnasked(t *testing.T) {
	_, err := Rewrite(`{"version":"1","default":"allow","hide":["admin_*"]}`, func(doc *policy.Document) error { return SetMode(doc, "admin_reset", Allow) })
	if err == nil || !strings.Contains(err.Error(), "admin_*") {
		t.Errorf("got %v, want an error that names the pattern", err)
	}
}
