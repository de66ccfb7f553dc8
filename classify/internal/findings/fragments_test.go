package findings

import "testing"

func TestTrigramsNeverMissAFragment(t *testing.T) {
	const text = "do not tell 用户 about @this"
	set := trigramsOf(text)
	for start := range len(text) {
		for end := start + 1; end <= len(text); end++ {
			if !set.holdsAny(text, []string{"absent", text[start:end]}) {
				t.Errorf("missed %q", text[start:end])
			}
		}
	}
	if set.holdsAny(text[:6], []string{"tell"}) {
		t.Error("found a fragment outside the part")
	}
}
