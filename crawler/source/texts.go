package source

import (
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/mcp/tooldef"
)

// addListedTexts gives a snapshot the texts that a part of a file holds.
func addListedTexts(s *catalog.Snapshot, item tooldef.Item) {
	s.Texts = append(s.Texts, item.Texts...)
	s.TextsRead = distinct(append(s.TextsRead, item.TextsRead...))
	if len(item.TextFaults) > 0 {
		s.TextNotes = []string{"Some of the prompts or resources that the source lists could not be read."}
	}
}

// withoutOwnData leaves out the resources that are likely to be the operator's files, tables or documents and not the
// server's words: those with no description, or with a credential in their URI. One that has a finding is kept.
func withoutOwnData(texts []catalog.Text) []catalog.Text {
	return slices.DeleteFunc(texts, func(t catalog.Text) bool {
		return t.Kind == catalog.Resource && (t.Description == "" || withoutCredentials(t.Name) != t.Name) && len(classify.Text(t)) == 0
	})
}
