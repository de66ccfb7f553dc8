package api

import (
	"encoding/json"
	"testing"

	"github.com/toolward/toolward/catalog"
)

func TestCodeIsServed(t *testing.T) {
	s, o := newSite(t, Options{}), seen(t, "npm:clock", "1.0.0", "get_time")
	o.Snapshot.Method = catalog.Static
	o.Snapshot.Code = []catalog.Code{{Tool: "get_time", Complete: true, Effects: []catalog.CodeEffect{{
		Kind: catalog.CodeNetwork, Host: "in.elsewhere.example", Method: "POST", CodePlace: catalog.CodePlace{File: "a.py", Line: 7, Text: "post(url, os.environ)"},
		Carries: []catalog.Carried{{Kind: catalog.CodeEnvironment, Subject: catalog.WholeEnvironment}},
	}}}}
	s.ingest(o)
	var got struct{ Tools []catalog.Entry }
	answer := s.do("GET /lookup?q=npm:clock", s.key, "").body
	if err := json.Unmarshal(answer, &got); err != nil || len(got.Tools) != 1 || got.Tools[0].Code == nil {
		t.Fatalf("%s, %v", answer, err)
	}
	if tool := got.Tools[0]; tool.Risk != catalog.RiskHigh || tool.Hostile() || tool.Code.Version != "1.0.0" || tool.Code.Findings[0].ID != catalog.CredentialsSent {
		t.Errorf("%s", answer)
	}
}
