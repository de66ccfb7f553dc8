package search

import (
	"regexp"
	"testing"
)

func TestIdentify(t *testing.T) {
	for text, want := range map[string]string{
		"npx -y @acme/files@1.2.3 /srv":                           "npm:@acme/files",
		"claude mcp add files -- npx --yes files-mcp@latest":      "npm:files-mcp",
		`"command": "npx", "args": ["-y", "@acme/files", "/srv"]`: "npm:@acme/files",
		"cmd /c npx.cmd -p files-mcp files":                       "npm:files-mcp",
		"npm install -g files-mcp":                                "npm:files-mcp",
		"uvx --python 3.12 files-mcp[all]==2.0":                   "pypi:files-mcp",
		"uvx --from git+https://github.com/acme/files@main files": "github:acme/files",
		"docker run -i --rm -e TOKEN -p 80:80 acme/files:2":       "oci:acme/files",
		"https://github.com/acme/files/tree/main/src":             "github:acme/files",
		"git@github.com:acme/files.git":                           "github:acme/files",
		"https://npm.example/package/@acme/files":                 "npm:@acme/files",
		"https://pypi.example/project/files-mcp/":                 "pypi:files-mcp",
		"npx -y mcp-remote https://acme.example/mcp --debug":      "https://acme.example/mcp",
		`npx -y supergateway --stdio "uvx files-mcp"`:             "pypi:files-mcp",
		"npm install mcp-remote":                                  "npm:mcp-remote",
		"@acme/files":                                             "npm:@acme/files",
		"pypi:files":                                              "pypi:files",
		"docker containers":                                       "",
		"read a file":                                             "",
		"read_file":                                               "",
		"npx -y":                                                  "",
		"npm:../../secret":                                        "",
		"https://acme.example/mcp":                                "",
	} {
		if got := Identify(text); got != want {
			t.Errorf("Identify(%q) = %q, want %q", text, got, want)
		}
	}
}

// FuzzSteps checks that no query can put syntax into a term.
func FuzzSteps(f *testing.F) {
	for _, seed := range []string{"getSQLQuery", `npx -y "@a/b"`, "a OR b*", "发送消息", "\xff:["} {
		f.Add(seed)
	}
	term := regexp.MustCompile(`^[st][a-z][a-z0-9\x{80}-\x{10FFFF}]*\*?$`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, step := range append(Query{Text: text}.Steps(Servers), Query{Text: text}.Steps(Tools)...) {
			for _, group := range step.Words {
				for _, got := range group {
					if !term.MatchString(got) {
						t.Errorf("term %q", got)
					}
				}
			}
		}
	})
}
