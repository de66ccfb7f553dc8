package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

// pypiSearch finds packages by their names in the simple index, since PyPI has no search. A name must hold every word.
func (r *Reader) pypiSearch(ctx context.Context, t Task) Result {
	base, err := r.baseURL(t, r.config.URLs.PyPI, "--pypi-url")
	if err != nil {
		return failure(err)
	}
	resp, err := r.client.Get(ctx, fetch.Request{URL: base + "/simple/", Accept: "application/vnd.pypi.simple.v1+json, text/html;q=0.1", Large: true})
	if err != nil {
		return failure(err)
	}
	names, err := simpleIndex(resp.Body)
	if err != nil {
		return failure(resp.Garbled(err))
	}
	words := strings.Fields(separators.Replace(strings.ToLower(cmp.Or(t.Name, "mcp"))))
	var result Result
	for _, name := range names {
		spelled := separators.Replace(strings.ToLower(name))
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(spelled, word) }) || !validName(PyPI, name) {
			continue
		}
		// The index gives nothing but the name, and keeps those of projects that have no release.
		if r.follows(t.Target) {
			result.Next = append(result.Next, Task{Kind: PyPI, Name: name, Target: t.Target})
			continue
		}
		var project pypiProject
		project.Info.Name = name
		l := project.listing()
		l.Source.Kind = PyPISearch
		r.list(&result, t.Target, catalog.Observation{Listing: l})
	}
	return result
}

var (
	separators = strings.NewReplacer("_", "-", ".", "-")
	indexLink  = regexp.MustCompile(`(?i)<a\s[^>]*>\s*([\w.-]+)/?\s*</a>`)
)

// simpleIndex returns the names in an index, which is JSON or, from many mirrors, HTML.
func simpleIndex(page []byte) (names []string, err error) {
	if bytes.HasPrefix(bytes.TrimSpace(page), []byte("{")) {
		var index struct{ Projects []struct{ Name string } }
		_, err = decode(page, &index)
		for _, project := range index.Projects {
			names = append(names, project.Name)
		}
	} else {
		for _, link := range indexLink.FindAllSubmatch(page, -1) {
			names = append(names, string(link[1]))
		}
	}
	if len(names) == 0 {
		return nil, cmp.Or(err, errors.New("it lists no projects"))
	}
	return names, err
}
