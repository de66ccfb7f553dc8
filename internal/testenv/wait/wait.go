// Package wait lets a test wait for another process or a server, which gives no signal.
package wait

import (
	"testing"
	"time"
)

// Timeout bounds every wait. It is long, because it only matters when a test fails.
const Timeout = 2 * time.Minute

const pollPeriod = 10 * time.Millisecond

// Within polls until the condition holds, and reports false if the timeout passes first.
func Within(timeout time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(timeout); !holds(); time.Sleep(pollPeriod) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Until polls until the condition holds, and fails the test after [Timeout].
func Until(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	if !Within(Timeout, holds) {
		tb.Fatalf("gave up waiting for this: %s", what)
	}
}
