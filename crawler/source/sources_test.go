package source

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

// exampleDirectory is the step of a directory that lists one npm package a line.
func (r *Reader) exampleDirectory(ctx context.Context, t Task) (result Result) {
	address, err := r.baseURL(t, "", "example=URL")
	if err != nil {
		return failure(err)
	}
	resp, err := r.client.Get(ctx, fetch.Request{URL: address})
	if err != nil {
		return failure(err)
	}
	for name := range strings.FieldsSeq(string(resp.Body)) {
		l := catalog.Listing{ID: "example:" + name, Source: catalog.Source{Kind: t.Kind}}
		l.Packages = []catalog.Package{{Registry: "npm", Identifier: name}}
		r.list(&result, t.Target, catalog.Observation{Listing: l})
	}
	return result
}

type noMemory struct{ Memory }

func (noMemory) Note(context.Context, string) ([]byte, error) { return nil, nil }

func TestANewSourceIsOneStepAndOneRow(t *testing.T) {
	original := sources
	t.Cleanup(func() { sources = original })
	sources = append(sources, definition{"example", optionalURL, "example[=URL]", "an example", (*Reader).exampleDirectory})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("notes\n")) }))
	defer web.Close()

	target, err := ParseTarget("example=" + web.URL)
	if err != nil || !IsDirectory("example") || !strings.Contains(Help(), "example[=URL]") {
		t.Fatalf("the row is not known everywhere: %v\n%s", err, Help())
	}
	r, err := NewReader(t.Context(), Config{}, []Target{target}, noMemory{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	var got Result
	err = r.Start(t.Context(), 0, func(start Result) error { got = r.Do(t.Context(), start.Next[0]); return nil })
	if err != nil || len(got.Observations) != 1 || len(got.Next) != 1 || got.Next[0].String() != "npm:notes" {
		t.Errorf("got %+v, %v", got, err)
	}
}
