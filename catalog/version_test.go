package catalog_test

import (
	"cmp"
	"testing"

	"github.com/toolward/toolward/catalog"
)

func TestVersionsOfNPMAndPythonAreOrdered(t *testing.T) {
	ascending := []string{
		"", "latest", "nightly", "0.9.0", "1.0.0.dev2", "1.0.0.dev10", "1.0.0a9", "1.0.0a10", "1.0b1", "1.0.0rc1", "1.0.0",
		"1.0.0.post0", "1.0.0.post1", "1.0.0.9", "1.0.0.10", "1.2", "v1.10.0", "2.0.0-beta.1", "2.0.0", "2025.01.14", "2025.1.14.1",
	}
	for i, a := range ascending {
		for j, b := range ascending {
			if got := catalog.CompareVersions(a, b); got != cmp.Compare(i, j) {
				t.Errorf("CompareVersions(%q, %q) = %d", a, b, got)
			}
		}
	}
}
