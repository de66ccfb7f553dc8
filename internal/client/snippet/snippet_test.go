package snippet

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"
)

// parsed is what a client reads, in either format.
type parsed struct {
	Type, Command, URL, ServerURL string
	Args                          []string
	Env, Headers                  map[string]string
	HTTPHeaders                   map[string]string `toml:"http_headers"`
}

func read(t rapid.TB, config Config, name string) parsed {
	unmarshal := json.Unmarshal
	if strings.HasSuffix(config.File, ".toml") {
		unmarshal = toml.Unmarshal
	}
	var file map[string]map[string]parsed
	if err := unmarshal([]byte(config.Text), &file); err != nil || len(file) != 1 {
		t.Fatalf("%s: %v in\n%s", config.Client, err, config.Text)
	}
	for _, servers := range file {
		return servers[name]
	}
	return parsed{}
}

func TestAnyCommandSurvivesEveryClientsFormat(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"-y", "--", `D:\My Files`, "\",\n \"a", "\x7f"}))
	rapid.Check(t, func(t *rapid.T) {
		name, argv := text.Draw(t, "name"), rapid.SliceOfN(text, 1, 6).Draw(t, "argv")
		env := rapid.MapOfN(text, text, 0, 2).Draw(t, "env")
		argv[0] += "x"
		for _, config := range Local(name, argv, env) {
			got := read(t, config, name)
			if diff := cmp.Diff(parsed{Type: got.Type, Command: argv[0], Args: argv[1:], Env: env}, got, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("%s: %s", config.Client, diff)
			}
		}
	})
}

func TestRemote(t *testing.T) {
	const url = "https://gateway.example/mcp/1"
	bearer := map[string]string{"Authorization": "Bearer secret"}
	want := map[string]parsed{
		"Claude Code": {Type: "http", URL: url, Headers: bearer},
		"Cursor":      {URL: url, Headers: bearer},
		"Windsurf":    {ServerURL: url, Headers: bearer},
		"Codex":       {URL: url, HTTPHeaders: bearer},
	}
	for _, config := range Remote("files", url, "secret") {
		if entry, ok := want[config.Client]; ok && !cmp.Equal(entry, read(t, config, "files")) {
			t.Errorf("%s:\n%s", config.Client, config.Text)
		}
		if !strings.Contains(config.Text, url) || !strings.Contains(config.Text, "Bearer secret") {
			t.Errorf("%s lacks the address or the token:\n%s", config.Client, config.Text)
		}
	}
}
