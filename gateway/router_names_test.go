package gateway

import (
	"regexp"
	"strings"
	"testing"
)

func TestShownNamesAreDistinctAndFitEveryClient(t *testing.T) {
	fit := regexp.MustCompile(`^[a-z][A-Za-z0-9_-]{1,47}$`)
	long := strings.Repeat("x", 47)
	servers := []string{"a", "a_", "a__b", "a_b", "a.b", "a-b", "1password", "s1password", long + "1", long + "2"}
	tools := []string{"b", "_b", "b__c", "c", "b.c", "b_c", "b/c", "", "файл", "файx", long + "1", long + "2", prefix("a").fit("b.c")}
	seen := map[string]string{}
	for _, server := range servers {
		for _, tool := range tools {
			p := prefixOf(server)
			shown := p.name(tool)
			before, after, _ := strings.Cut(shown, separator)
			if !fit.MatchString(shown) || seen[shown] != "" || prefix(before) != p || after != tool && !isAltered(after) {
				t.Errorf("%q of %q is shown as %q, as is %q", tool, server, shown, seen[shown])
			}
			seen[shown] = server + " " + tool
		}
	}
	// People's allow-lists hold these, so they must never change.
	for shown, want := range map[string]string{
		prefixOf("github").name("create_issue"): "github__create_issue",
		prefixOf("files").name("fs.read"):       "files__fs_read-XIB2LYAS",
		prefixOf("docs.example").name("search"): "docs-exampl-XIGYHPRQ__search",
	} {
		if shown != want {
			t.Errorf("got %s, want %s", shown, want)
		}
	}
}

func TestShownURIsLeadBack(t *testing.T) {
	for _, own := range []string{"file:///a/b", "ui://chart/main", "toolward://other/file:///a", "urn:x", "db://{table}{?q}", ""} {
		if p, got, ok := cutURI(prefix("files").uri(own)); !ok || p != "files" || got != own {
			t.Errorf("%q comes back as %q of %q", own, got, p)
		}
	}
}
