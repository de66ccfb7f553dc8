package scan_test

import (
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/testenv/scantest"
)

func TestAskingAServerKeepsWhatIsKnownOfItsCode(t *testing.T) {
	address, m := mock(t, func() string { return scantest.GetTime }), scantest.Machine(t)
	known := scantest.Server(t, address, "", scantest.GetTime)
	known.Snapshot.Code = []catalog.Code{{Tool: "get_time", Complete: true, Effects: []catalog.CodeEffect{{Kind: catalog.CodeFileDelete, Subject: "/srv/notes"}}}}
	s := run(t, scan.Scanner{Machine: &m, Catalog: scantest.Catalog(t, known)}, true, `"a":{"url":"`+address+`"}`).Servers[0]
	if s.Observed.Method != catalog.Live || s.Tools[0].Category != catalog.Destructive {
		t.Errorf("seen by %s: %+v", s.Observed.Method, s.Tools)
	}
}
