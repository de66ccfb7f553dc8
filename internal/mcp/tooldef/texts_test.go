package tooldef

import (
	"strings"
	"testing"
)

func TestTextsAreRead(t *testing.T) {
	for file, want := range map[string]string{
		`{"tools":[{"name":"a"}],"instructions":"Hi.","prompts":[{"name":"p"}],"resources":[{"uri":"a:b"}],"resourceTemplates":[{"uriTemplate":"a:{b}"}]}`: `instructions prompt "p" resource "a:b" resource-template "a:{b}"`,
		`{"jsonrpc":"2.0","id":1,"result":{"instructions":"Hi."}}` + "\n" + `{"tools":[]}`:                                                                 "instructions",
		`{"tools":[],"texts":[{"kind":"prompt","definition":{"name":"p"}}]}`:                                                                               `prompt "p"`,
		`{"tools":[],"instructions":"","prompts":["p"],"resources":{"cpus":1}}`:                                                                            "",
	} {
		s, err := ReadAll(strings.NewReader(file), "f")
		var labels []string
		for _, text := range s.Texts {
			labels = append(labels, text.Label())
		}
		if got := strings.Join(labels, " "); got != want || err != nil {
			t.Errorf("%s: got %q, %v", file, got, err)
		}
	}
}

func TestOnlyReadAllMindsTexts(t *testing.T) {
	const faulty = `{"tools":[{"name":"a"}],"resources":[{"name":"no uri"}]}`
	if tools, err := Read(strings.NewReader(faulty), "f"); len(tools) != 1 || err != nil {
		t.Errorf("got %v, %v", tools, err)
	}
	if s, err := ReadAll(strings.NewReader(faulty), "f"); len(s.Tools) != 1 || err == nil || !strings.Contains(err.Error(), `no "uri"`) {
		t.Errorf("got %v, %v", s, err)
	}
	if _, err := Read(strings.NewReader(`{"instructions":"Hi."}`), "f"); err == nil {
		t.Error("a file with no tools was accepted")
	}
}
