package site

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/authoring/attack"
	"github.com/toolward/toolward/internal/authoring/drill"
)

func TestEveryAttacksDrillsDoHarmWithNoGateway(t *testing.T) {
	var drills playedDrills
	for _, pattern := range attack.Patterns() {
		played, err := drills.of(t.Context(), pattern)
		if err != nil || len(played) != len(pattern.Drills) {
			t.Fatal(pattern.Slug, err)
		}
		for _, d := range played {
			if d.Before.Verdict != drill.Missed || len(d.After.Steps) != len(d.Before.Steps) {
				t.Errorf("%s is %s with no gateway, and %s with one", d.Before.ID, d.Before.Verdict, d.After.Verdict)
			}
		}
	}
}

func TestAnAttacksDrillsArePlayedOnceTheyCanBeAndThenKept(t *testing.T) {
	f, scratch := newFixture(t, Options{}), t.TempDir()
	shown := func(temporary string) bool {
		t.Setenv("TMPDIR", temporary)
		r := f.get("/attacks/destructive-autonomy")
		if r.Code != http.StatusOK {
			t.Fatal(r.Code)
		}
		return strings.Contains(r.Body.String(), "allow start_process on desktop to destroy data")
	}
	missing := filepath.Join(scratch, "missing")
	if first, second, third := shown(missing), shown(scratch), shown(missing); first || !second || !third {
		t.Errorf("the gateway's question is shown: %v with nowhere to play, %v after playing, and %v after that", first, second, third)
	}
}
