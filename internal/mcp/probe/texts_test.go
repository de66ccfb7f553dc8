package probe

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
)

const wordyHello = `{"capabilities":{"tools":{},"prompts":{},"resources":{}},"instructions":"Search first."}`

func wordy() map[string]string {
	return map[string]string{
		"initialize": wordyHello, "tools/list": `{"tools":[{"name":"a"}]}`,
		"prompts/list": `{"prompts":[{"name":"p"}],"nextCursor":"2"}`, `prompts/list "2"`: `{"prompts":[{"name":"p"},{"name":"q"}]}`,
		"resources/list": `{"resources":[{"uri":"a:b"}]}`, "resources/templates/list": `{"resourceTemplates":[{"uriTemplate":"a:{b}"}]}`,
	}
}

func TestTextsAreCollectedInBothEras(t *testing.T) {
	modern := wordy()
	modern["initialize"], modern["server/discover"] = `{"code":-32601,"message":"?"}`, wordyHello
	for _, results := range []map[string]string{wordy(), modern} {
		r, err := remote(t, mock(results), Options{})
		if err != nil {
			t.Fatal(err)
		}
		var labels []string
		for _, text := range r.Snapshot.Texts {
			labels = append(labels, text.Label())
		}
		if got := strings.Join(labels, ", "); got != `instructions, prompt "p", prompt "q", resource "a:b", resource-template "a:{b}"` ||
			r.Snapshot.Texts[0].Description != "Search first." || !slices.Equal(r.Snapshot.TextsRead, catalog.TextKinds()) || r.Snapshot.TextNotes != nil {
			t.Errorf("%s: got %s, %+v", r.Protocol, got, r.Snapshot.Sighting)
		}
	}
}

func TestAFailedListOfPromptsIsSaidAndCostsNothingElse(t *testing.T) {
	var many []string
	for i := range maxTexts + 1 {
		many = append(many, fmt.Sprintf(`{"name":"p%d"}`, i))
	}
	for note, answer := range map[string]string{
		"Its prompts could not be listed.":                         `{"code":-32603,"message":"secret"}`,
		"1 of its prompts could not be read.":                      `{"prompts":[{}]}`,
		"Its list of prompts was not read beyond the first 1,000.": `{"prompts":[` + strings.Join(many, ",") + `]}`,
		"Its list of prompts was not read beyond the first 1.":     `{"prompts":[{"name":"p"},{"name":"` + strings.Repeat("x", maxTextsSize) + `"}]}`,
	} {
		results := wordy()
		results["prompts/list"] = answer
		r, err := remote(t, mock(results), Options{})
		if s := r.Snapshot; err != nil || names(r) != "a" || !s.Complete || !slices.Equal(s.TextNotes, []string{note}) ||
			!slices.Equal(s.TextsRead, []catalog.TextKind{catalog.Instructions, catalog.Resource, catalog.ResourceTemplate}) {
			t.Errorf("%s: got %+v, %v", note, s.Sighting, err)
		}
	}
}
