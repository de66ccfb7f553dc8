package source

import (
	"fmt"
	"strings"
	"testing"
)

func TestAVisitorLearnsThatAChecksumFailed(t *testing.T) {
	for _, integrity := range []string{"sha512-AAAA", ""} {
		if got := Explain(fmt.Errorf("npm:notes: %w", verify([]byte("other bytes"), integrity))); !strings.Contains(got, "checksum") {
			t.Errorf("%q: %s", integrity, got)
		}
	}
}
