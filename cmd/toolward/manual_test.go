package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedBlock     = regexp.MustCompile("(?ms)^```.*?^```")
	markdownLink    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor     = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors returns the fragments that lead to a page's headings.
func anchors(page []byte) (found []string) {
	for _, heading := range markdownHeading.FindAllSubmatch(fencedBlock.ReplaceAll(page, nil), -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(string(heading[1])), "")
		found = append(found, strings.ReplaceAll(words, " ", "-"))
	}
	return found
}

func TestManualLinks(t *testing.T) {
	root := os.DirFS("../..")
	pages, err := fs.Glob(root, "docs/*.md")
	if len(pages) == 0 {
		t.Fatalf("the manual has no pages (%v)", err)
	}
	inREADME := map[string]bool{}
	for _, page := range append(pages, "README.md", "CHANGELOG.md") {
		text, err := fs.ReadFile(root, page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range markdownLink.FindAllStringSubmatch(fencedBlock.ReplaceAllString(string(text), ""), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			if page == "README.md" {
				inREADME[target] = true
			}
			if linked, err := fs.ReadFile(root, target); err != nil {
				t.Errorf("%s links to %s: %v", page, link[1], err)
			} else if anchor != "" && !slices.Contains(anchors(linked), anchor) {
				t.Errorf("%s links to %s, which is no heading there", page, link[1])
			}
		}
	}
	for _, page := range pages {
		if !inREADME[page] {
			t.Errorf("the README does not link to %s", page)
		}
	}
}
