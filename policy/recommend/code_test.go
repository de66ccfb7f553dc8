package recommend_test

import (
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy/recommend"
)

func TestPoliciesHeedCode(t *testing.T) {
	const schema = `{"type":"object","properties":{"name":{"type":"string"},"tags":{"type":"array","items":{"type":"string"}}}}`
	with := func(r catalog.CodeReview) catalog.Entry {
		e := entry(t, "get_note", catalog.Read, schema)
		e.Code = &r
		e.Assessment = e.WithCode(e.Code)
		return e
	}
	found := func(id catalog.FindingID, severity catalog.Risk, arguments ...string) []catalog.CodeFinding {
		return []catalog.CodeFinding{{ID: id, Severity: severity, Arguments: arguments}}
	}
	shell := with(catalog.CodeReview{Findings: found(catalog.ArgumentInShell, catalog.RiskHigh, "name", "tags")})
	sql := with(catalog.CodeReview{Findings: found(catalog.ArgumentInSQL, catalog.RiskMedium, "name")})
	path := with(catalog.CodeReview{Findings: found(catalog.ArgumentInPath, catalog.RiskMedium, "name")})
	erases := with(catalog.CodeReview{Findings: found(catalog.UndeclaredDelete, catalog.RiskHigh), Raised: &catalog.Raise{Category: catalog.Destructive}})
	leaks := with(catalog.CodeReview{Findings: found(catalog.DataSent, catalog.RiskHigh), Raised: &catalog.Raise{Category: catalog.Write}})
	saves := with(catalog.CodeReview{Raised: &catalog.Raise{Category: catalog.Write}})
	const ask, denied = "require_approval", "deny_if"
	for i, row := range []struct {
		entry                       catalog.Entry
		args                        string
		guarded, baseline, readOnly string
	}{
		{shell, `{"name":"week 12.md"}`, "allow", "allow", "allow"},
		{shell, `{}`, "allow", "allow", "allow"},
		{shell, `{"name":"a; id"}`, ask, "allow", denied},
		{shell, `{"tags":["a","$(id)"]}`, ask, "allow", denied},
		{sql, `{"name":"orders"}`, "allow", "allow", "allow"},
		{sql, `{"name":"x' OR '1'='1"}`, ask, "allow", denied},
		{path, `{"name":"2024/a..b"}`, "allow", "allow", "allow"},
		{path, `{"name":"../../other"}`, ask, "allow", denied},
		{erases, `{}`, ask, "hide", "hide"},
		{leaks, `{}`, ask, "allow 1/30", "hide"},
		{saves, `{}`, "allow 1/30", "allow 1/30", "hide"},
	} {
		for profile, want := range map[recommend.Profile]string{recommend.Guarded: row.guarded, recommend.Baseline: row.baseline, recommend.ReadOnly: row.readOnly} {
			p := compile(t, recommend.Policy([]catalog.Entry{row.entry}, recommend.Options{Profile: profile}))
			if got := treatment(p, row.entry.Tool, row.args); !strings.HasPrefix(got, want) {
				t.Errorf("row %d under %s: %s, want %s", i, profile, got, want)
			}
		}
	}
}
