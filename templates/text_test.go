package templates

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/a-h/templ"

	"github.com/toolward/toolward/internal/text/plain"
)

func rendered(t *testing.T, c templ.Component) string {
	t.Helper()
	html, err := templ.ToGoHTML(context.Background(), c)
	if err != nil {
		t.Fatal(err)
	}
	return string(html)
}

func parsed(t *testing.T, c templ.Component) *goquery.Selection {
	t.Helper()
	page, err := goquery.NewDocumentFromReader(strings.NewReader("<body>" + rendered(t, c)))
	if err != nil {
		t.Fatal(err)
	}
	return page.Find("body")
}

func TestMarked(t *testing.T) {
	const ghost = `<span class="ghost" title="Invisible in the original">`
	for _, tt := range []struct {
		text       string
		quotations []string
		want       string
	}{
		{"Runs any <b>", []string{"Runs any", "any <b", "absent", ""}, "<mark>Runs any &lt;b</mark>&gt;"},
		{"budget, get", []string{"get"}, "budget, <mark>get</mark>"},
		{"a\u202e\u200bb", nil, "a" + ghost + "U+202E U+200B</span>b"},
		{"ok\U000E0068\U000E0069\U000E003C", nil, "ok" + ghost + "hidden text: hi&lt;</span>"},
	} {
		if got := rendered(t, Marked(tt.text, tt.quotations)); got != tt.want {
			t.Errorf("%q: got %s, want %s", tt.text, got, tt.want)
		}
	}
}

// FuzzText checks that text stays visible text, and that JSON copied from a page means what it did.
func FuzzText(f *testing.F) {
	f.Add(`</code><script>"\`, "<scr")
	f.Add("a\u202eb\x00\r\n\xff\U000E0041\u2028", "\xe2\x80")
	f.Fuzz(func(t *testing.T, text, quotation string) {
		shown := parsed(t, Marked(text, []string{quotation}))
		if shown.Find("*").Not("mark, span.ghost").Length() > 0 || strings.ContainsFunc(shown.Text(), plain.Invisible) {
			t.Errorf("shown as %q", shown.Text())
		}
		encoded, _ := json.Marshal(text)
		copied := parsed(t, JSON("file", string(encoded))).Find("code").Text()
		var want, got string
		_ = json.Unmarshal(encoded, &want)
		if err := json.Unmarshal([]byte(copied), &got); err != nil || got != want || strings.ContainsFunc(copied, plain.Invisible) {
			t.Errorf("copied as %s (%v)", copied, err)
		}
	})
}

func TestStackFillsItsWidth(t *testing.T) {
	stack := parsed(t, Stack([]Datum{{Label: "a", Value: 1}, {Label: "b"}, {Label: "c", Value: 3}}))
	last := stack.Find("rect").Last()
	if stack.Find("svg").AttrOr("aria-label", "") != "1 a, 3 c" || last.AttrOr("x", "") != "25.00%" || last.AttrOr("width", "") != "75.00%" {
		t.Error(stack.Html())
	}
}

func TestPercent(t *testing.T) {
	for want, share := range map[string][2]int{"0%": {0, 0}, "<1%": {1, 500}, "67%": {2, 3}, "100%": {7, 7}} {
		if got := Percent(share[0], share[1]); got != want {
			t.Errorf("%v: got %s, want %s", share, got, want)
		}
	}
}
