package policydraft

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/policy"
)

func TestLearn(t *testing.T) {
	start, digest := time.Unix(1e9, 0), "sha256:"+strings.Repeat("a", 64)
	var l Learner
	for i := range 48 { // a burst of 12, and 4 of them
		at := start.Add(time.Duration(i/12)*time.Hour + time.Duration(i%12)*time.Second)
		l.Add(audit.Record{Time: at, Method: "tools/call", Tool: "busy", Decision: audit.Allowed, ToolDigest: digest, Outcome: audit.Succeeded})
	}
	for _, r := range []audit.Record{
		{Method: "tools/call", Tool: "observed", Decision: audit.Denied, Observed: true, Rule: "hide", Outcome: audit.Succeeded},
		{Method: "tools/call", Tool: "approved", Decision: audit.Allowed, Approver: "me", ToolDigest: digest},
		{Method: "tools/call", Tool: "denied", Decision: audit.Denied},
		{Method: "tools/call", Tool: "imagined", Decision: audit.Allowed, Outcome: audit.ProtocolError},
		{Method: "resources/read", Target: "file:///a", Decision: audit.Allowed},
		{Method: "resources/read", Target: "file:///*", Decision: audit.Allowed},
	} {
		l.Add(r)
	}
	doc, notes := l.Policy(1.5)
	if _, err := policy.Compile(doc); err != nil {
		t.Fatal(err)
	}
	busy := doc.Tools["busy"]
	if len(doc.Tools) != 3 || string(busy.Pin) != digest || busy.Limits[0].Max != "18" || busy.Limits[1].Max != "72" || doc.Tools["observed"].Limits[0].Max != "5" ||
		doc.Tools["approved"].Action != policy.ActionRequireApproval || !slices.Equal(doc.Resources, []string{"file:///a"}) || doc.Default != policy.ActionDeny {
		t.Errorf("got %+v", doc)
	}
	if !strings.Contains(strings.Join(notes, "\n"), "observed is allowed here, though") {
		t.Errorf("notes: %q", notes)
	}
}

func TestPeakAgreesWithCounting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		times := make([]time.Time, random.IntN(40))
		for i := range times {
			times[i] = time.Unix(random.Int64N(400), 0)
		}
		want := 0
		for _, from := range times {
			want = max(want, len(slices.DeleteFunc(slices.Clone(times), func(t time.Time) bool { return t.Before(from) || t.Sub(from) > 61*time.Second })))
		}
		if got := peak(times, time.Minute); got != want {
			t.Fatalf("%v: got %d, want %d", times, got, want)
		}
	}
}
