package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/internal/index/identity"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/textfile"
)

const (
	maxListPages   = 1000 // that "next" links may lead through
	maxDetailLinks = 500  // followed from one page
	// detailPage marks, as its cursor, a page about one server, from which no link is followed.
	detailPage = "detail"
)

// listPage reads a page of a directory or an awesome-list, or a catalog in a format that files may have.
func (r *Reader) listPage(ctx context.Context, t Task) Result {
	home := r.targets[t.Target].URL
	from := catalog.Source{Kind: List, Name: publicURL(home)}
	request := fetch.Request{URL: cmp.Or(withCredentialsOf(home, t.URL), home), Robots: true}
	return r.wholeDocument(ctx, t, request, func(result *Result, resp *fetch.Response) error {
		text := bytes.ToValidUTF8(textfile.ToUTF8(resp.Body), []byte("\ufffd"))
		if data, err := asJSON(text); err == nil {
			document := document{data: data, from: from, skip: func(err error) { result.warn("%s: %v", t, err) }}
			if r.native(result, t.Target, document) {
				result.attribute(from)
				return nil
			}
		}
		page := readPage(text, resp.URL)
		if t.Page.Cursor == detailPage {
			page.entries, page.next, page.details = page.entries[:min(len(page.entries), 1)], "", nil
		}
		for _, l := range page.entries {
			l.Source = from
			r.list(result, t.Target, catalog.Observation{Listing: l})
		}
		if page.next != "" && t.Page.Number < maxListPages {
			next := Task{Kind: List, URL: page.next, Target: t.Target, Named: true, Page: Page{Number: t.Page.Number + 1}}
			result.Next = append(result.Next, next)
		} else if page.next != "" {
			result.fail(fmt.Errorf("it has more than %d pages", maxListPages))
		}
		if len(page.details) > maxDetailLinks {
			result.fail(fmt.Errorf("only %d of a page's %d links were followed", maxDetailLinks, len(page.details)))
			page.details = page.details[:maxDetailLinks]
		}
		for _, address := range page.details {
			result.Next = append(result.Next, Task{Kind: List, URL: address, Target: t.Target, Page: Page{Cursor: detailPage}})
		}
		if t.Named && t.URL == "" && len(result.Observations)+len(result.Next) == 0 {
			return errors.New("the page links to no repository or package")
		}
		return nil
	})
}

// attribute makes all that a result lists one source's word. A page does not speak for a catalog by using its format.
func (r *Result) attribute(from catalog.Source) {
	for i := range r.Observations {
		r.Observations[i].Listing.Source = from
	}
	for _, t := range r.Next {
		if t.Listing != nil {
			t.Listing.Source = from
		}
	}
}

// A webPage is what a list holds.
type webPage struct {
	entries []catalog.Listing
	next    string   // the following page
	details []string // pages of the same site that may each describe a server
	seen    map[string]bool
}

var htmlStart = regexp.MustCompile(`(?i)^\s*(<!--.*?-->\s*)*<(!doctype|html|head|body|main|ul|ol|table|a\b[^>]*>[^\n]*$)`)

// readPage reads HTML or Markdown, which came from base or, if that is nil, from a file.
func readPage(text []byte, base *url.URL) *webPage {
	page := &webPage{seen: map[string]bool{}}
	if !htmlStart.Match(text[:min(len(text), 1024)]) {
		if page.readMarkdown(string(text)); len(page.entries) > 0 || !bytes.Contains(text, []byte("href")) {
			return page
		}
	}
	if document, err := goquery.NewDocumentFromReader(bytes.NewReader(text)); err == nil {
		page.readHTML(document, cmp.Or(base, &url.URL{}))
	}
	return page
}

// add records the server at address, and reports whether it is one.
func (p *webPage) add(address, name, description string) bool {
	t, ok := projectPage(address)
	if ok {
		p.addTarget(t, name, description)
	}
	return ok
}

func (p *webPage) addTarget(t Target, name, description string) {
	l := catalog.Listing{ID: "github:" + strings.ToLower(t.Name)}
	l.Name, l.Description = plain.Line(name), strings.TrimLeft(plain.Line(description), "-–—:| ")
	if t.Kind == GitHub {
		parts := strings.SplitN(t.Name, "/", 3)
		l.Repository = "https://github.com/" + parts[0] + "/" + parts[1]
	} else {
		l.Packages = []catalog.Package{{Registry: string(t.Kind), Identifier: t.Name}}
		l.ID = l.Packages[0].Key()
	}
	if strings.Contains(l.Name, "://") || slices.Contains([]string{"github", "source", "repository", "repo", "npm", "pypi", "link"}, strings.ToLower(l.Name)) {
		l.Name = ""
	}
	if !p.seen[l.ID] {
		p.seen[l.ID], p.entries = true, append(p.entries, l)
	}
}

var (
	markdownItem  = regexp.MustCompile(`^\s*([-*+|]|\d+[.)]|https?://)`)
	markdownImage = regexp.MustCompile(`!\[[^\]]*\]\([^)]*\)|<[a-z/][^>:]*(?:="[^"]*"[^>"]*)*>`)
	markdownLink  = regexp.MustCompile(`\[([^\]]*)\]\(\s*<?([^)\s>]+)[^)]*\)|(https?://[^\s)>|]+)`)
	launchCommand = regexp.MustCompile(`\b(npx|uvx)\s+(?:-y\s+|--yes\s+)?(@?\w[\w./-]*)`)
)

// readMarkdown takes one server from each item of a list or row of a table: links in prose are to other things.
func (p *webPage) readMarkdown(text string) {
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if !markdownItem.MatchString(line) {
			continue
		}
		line = markdownImage.ReplaceAllString(line, "")
		found := false
		for _, at := range markdownLink.FindAllStringIndex(line, maxItems) {
			link := markdownLink.FindStringSubmatch(line[at[0]:at[1]])
			rest := strings.Trim(markdownLink.ReplaceAllString(line[at[1]:], "$1"), "*_| ")
			if badges, words, ok := strings.Cut(rest, " - "); ok && !strings.ContainsAny(strings.ToLower(badges), "aeiou") {
				rest = words
			}
			if found = p.add(link[2]+link[3], strings.Trim(link[1], "*_` "), rest); found {
				break
			}
		}
		if !found {
			p.addCommand(line)
		}
	}
}

// addCommand records the package that an install command launches.
func (p *webPage) addCommand(text string) {
	if m := launchCommand.FindStringSubmatch(text); m != nil {
		t := Target{Kind: NPM, Name: m[2]}
		if m[1] == "uvx" {
			t.Kind = PyPI
		}
		if validName(t.Kind, t.Name) && !identity.IsBridge(catalog.Package{Registry: string(t.Kind), Identifier: t.Name}.Key()) {
			p.addTarget(t, "", "")
		}
	}
}

func (p *webPage) readHTML(document *goquery.Document, base *url.URL) {
	onSite := func(link *goquery.Selection) string {
		u, err := base.Parse(link.AttrOr("href", ""))
		if err != nil || base.Host == "" || netguard.Origin(u) != netguard.Origin(base) {
			return ""
		}
		u.User, u.Fragment = nil, ""
		if u.RequestURI() == base.RequestURI() {
			return ""
		}
		return u.String()
	}
	p.next = onSite(document.Find(`a[rel~="next"], link[rel~="next"]`).First())
	document.Find(`nav, body > header, footer, script, style, a[rel~="next"], a[rel~="prev"]`).Remove()
	content := document.Selection
	for _, selector := range []string{"main", "article.markdown-body"} {
		if inner := content.Find(selector); inner.Length() > 0 {
			content = inner
		}
	}
	for _, link := range content.Find("a[href]").EachIter() {
		name := link.Text()
		_, description, _ := strings.Cut(link.Closest("li, tr, dd, p").Text(), name)
		if p.add(link.AttrOr("href", ""), name, description) {
			continue
		}
		if address := onSite(link); address != "" && address != p.next && !p.seen[address] {
			p.seen[address], p.details = true, append(p.details, address)
		}
	}
	for _, code := range content.Find("code, pre").EachIter() {
		p.addCommand(code.Text())
	}
	// A page that mostly names its servers itself needs no following.
	if len(p.entries) > len(p.details) || base.Hostname() == "github.com" {
		p.details = nil
	}
}
