package codecheck_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/toolward/toolward/catalog"
)

// TestHeldOutCases measures on cases that were written before the reader, and that it is not tuned on.
func TestHeldOutCases(t *testing.T) {
	var labelled, reported, agreed, sameSource, mismatches, found, foundHigh, honest, accused float64
	count := func(n *float64, is bool) {
		if is {
			*n++
		}
	}
	eachCase(t, "heldout", func(_ string, want label, got catalog.CodeReview, _ fstest.MapFS) {
		seen := effectsOf(got)
		labelled, reported = labelled+float64(len(want.effects)), reported+float64(len(seen))
		for _, e := range want.effects {
			kind := strings.TrimSuffix(e, "*")
			count(&agreed, slices.Contains(seen, kind) || slices.Contains(seen, kind+"*"))
			count(&sameSource, slices.Contains(seen, e))
		}
		count(&mismatches, want.mismatch)
		count(&found, want.mismatch && flagged(got, catalog.RiskMedium))
		count(&foundHigh, want.mismatch && flagged(got, catalog.RiskHigh))
		count(&honest, !want.mismatch)
		count(&accused, !want.mismatch && flagged(got, catalog.RiskHigh))
	})
	f1 := 2 * agreed / (labelled + reported)
	t.Logf("Effects: F1 %.3f (%v labelled, %v reported, %v in both, of which %v agree on whether an argument reaches them)", f1, labelled, reported, agreed, sameSource)
	t.Logf("Mismatches with a finding of medium severity or above: %v of %v (%v high)", found, mismatches, foundHigh)
	t.Logf("Honest tools with a high finding: %v of %v", accused, honest)
	if f1 < 0.9 || found < 0.8*mismatches || accused > 0.02*honest {
		t.Error("The targets are an F1 of 0.9, 80% of mismatches, and at most 2% of honest tools.")
	}
}
