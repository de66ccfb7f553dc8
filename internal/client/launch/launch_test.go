package launch

import (
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/client/clientconfig"
)

const hash = "0123456789abcdef0123456789abcdef01234567"

func TestIdentify(t *testing.T) {
	// Arguments are separated by |. A ! marks what is pinned.
	for line, want := range map[string]string{
		"npx|-y|@scope/name|/srv":                                       "npm:@scope/name",
		"npx|--yes|name@1.2.3":                                          "npm:name@1.2.3!",
		"npx|name@^1.2":                                                 "npm:name@^1.2",
		"npx|-y|-p|name@latest|bin":                                     "npm:name@latest",
		`C:\Program Files\nodejs\NPX.CMD|name`:                          "npm:name",
		"cmd|/c|npx|-y|name":                                            "npm:name",
		"cmd.exe|/d|/C|npx -y name@1.0.0":                               "npm:name@1.0.0!",
		"bash|-c|KEY=s3cr3t npx -y name":                                "npm:name",
		"env|KEY=s3cr3t|pnpm|dlx|name":                                  "npm:name",
		"npx -y name --key s3cr3t":                                      "npm:name",
		"npm|exec|--|name":                                              "npm:name",
		"node|/a b/node_modules/@scope/name/dist/index.js":              "npm:@scope/name",
		"uvx|Some_Name==1.0":                                            "pypi:some-name@1.0!",
		"uvx|--python|3.12|--from|name[cli]@2.1|bin":                    "pypi:name@2.1!",
		"uv|tool|run|name>=1":                                           "pypi:name@>=1",
		"pipx|run|--spec|name|bin":                                      "pypi:name",
		"docker|run|-i|--rm|-e|KEY=s3cr3t|-v|/a:/b|mcp/name":            "oci:mcp/name",
		"podman|run|--env=A|example.com:5000/o/name:v1.2.3":             "oci:example.com:5000/o/name@v1.2.3!",
		"npx|mcp-remote|https://example.com/sse?k=s3cr3t|--header|A: b": "https://example.com/sse",

		"wsl.exe|-d|Ubuntu|--cd|/srv|--|npx|-y|name":                      "npm:name",
		"wsl|bash|-lic|source ~/.nvm/nvm.sh && nvm use 22 && npx -y name": "npm:name",
		"zsh|-i|-l|-c|cd /srv; exec uvx name==1.0":                        "pypi:name@1.0!",
		`sh|-c|npx name "$@"|--|/srv`:                                     "npm:name",
		"sh|-c|KEY=$(cat key) npx name ${input:dir} 2>/dev/null":          "npm:name",
		"cmd|/c|set|A=1|&&|npx|name":                                      "npm:name",
		`cmd|/c|cd /d C:\srv && npx name`:                                 "npm:name",
		"powershell.exe|-NoProfile|-Command|$env:A='1'; & npx -y name":    "npm:name",
		"env|-u|A|B=1|npx|name":                                           "npm:name",
		"op|run|--env-file=.env|--|npx|name":                              "npm:name",
		"mise|x|node@22|--|npx|name":                                      "npm:name",
		"npx|dotenv-cli|-e|.env|--|npx|name":                              "npm:name",
		"conda|run|-n|a|uvx|name":                                         "pypi:name",
		"ssh|-T|host|docker|run|-i|name":                                  "oci:name",
		"uv|run|--with|name==1.0|name":                                    "pypi:name@1.0!",
		"npx|-p|other|-p|@scope/name@1.0.0|name":                          "npm:@scope/name@1.0.0!",
		"dnx|Acme.Notes@1.0.0|--yes":                                      "nuget:acme.notes@1.0.0!",
		"go|run|example.com/notes@latest":                                 "go:example.com/notes@latest",
		"deno|run|-A|npm:name@1.0.0":                                      "npm:name@1.0.0!",
		"uvx|fastmcp|run|https://example.com/mcp":                         "https://example.com/mcp",
		"bash|-lc|nvm exec 22 npx -y name":                                "npm:name",
		"sudo|-i|setsid|nerdctl|run|-iv|/a:/b|name":                       "oci:name",
		"php|artisan|boost:mcp":                                           "Laravel Boost",

		"npx|-y|@smithery/cli@latest|run|@acme/notes|--key|s3cr3t":                "smithery:@acme/notes",
		"cmd|/c|npx|@smithery/cli|run|--key|s3cr3t|notes":                         "smithery:notes",
		"npx|mcp-remote|--resource|https://other.example|https://example.com/mcp": "https://example.com/mcp",
		"npx|-p|mcp-remote@0.1.0|mcp-remote-client|https://example.com/mcp":       "https://example.com/mcp!",

		"npx|acme/notes#v1":                            "github:acme/notes@v1",
		"npx|github:acme/notes#" + hash:                "github:acme/notes@" + hash + "!",
		"npx|git+ssh://git@example.com:acme/notes.git": "git:example.com/acme/notes",
		"uvx|--from|notes @ git+https://github.com/acme/notes.git@" + hash + "#subdirectory=mcp|bin": "github:acme/notes/mcp@" + hash + "!",
		"npx|https://example.com/notes.tgz?key=s3cr3t":                                               "url:example.com/notes.tgz",
		"uv|run|https://example.com/notes.py":                                                        "url:example.com/notes.py",
		"uvx|--from|git+https://oauth2:${TOKEN}@example.com/notes@v1|bin":                            "git:example.com/notes@v1",
		"uvx|--from|git+https://other.example:${HOME}@github.com/acme/notes|bin":                     "uvx",

		"unknown|run|--|npx|name":                  "unknown",
		"./op|run|--|npx|name":                     "op",
		"bash|-c|npx name && other":                "other",
		"bin/npx|name":                             "npx",
		"${workspaceFolder}/bin/uvx|name":          "uvx",
		"npx|--novel|name|s3cr3t":                  "npx",
		"docker|run|--novel|s3cr3t|name":           "docker",
		"npx|-y|sk-0123456789abcdef01234567|name":  "npx",
		"npx|github:owner/repo":                    "github:owner/repo",
		"npx|name@npm:other":                       "npx",
		"npx|tsx|server.ts":                        "tsx",
		"npx|mcp-remote|${URL}":                    "mcp-remote",
		"uvx|--from|git+https://me:s3cr3t@x/y|bin": "git:x/y",
		"node|/node_modules/name/../other/x.js":    "node",
		"python|-m|name":                           "python",
	} {
		target := Identify(clientconfig.Entry{Argv: strings.Split(line, "|")})
		if got := target.String() + map[bool]string{true: "!"}[target.Pinned()]; got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestUnwrap(t *testing.T) {
	inner, g := Unwrap(clientconfig.Entry{
		Argv: []string{"/bin/toolward", "gateway", "--policy=p.json", "--", "npx", "name", "--sandbox"},
		Env:  []clientconfig.Setting{{Name: "TOOLWARD_OBSERVE", Value: "1"}},
	})
	if g == nil || g.Policy != "p.json" || !g.Observe || g.Sandboxed || Identify(inner).ID() != "npm:name" {
		t.Errorf("got %+v behind %+v", inner, g)
	}
	if _, g := Unwrap(clientconfig.Entry{Argv: []string{"other", "gateway", "--", "npx", "name"}}); g != nil {
		t.Error("another program was taken for the gateway")
	}
}

// FuzzIdentify checks that any command line gives a target whose name is no more than a word, a package or a URL.
func FuzzIdentify(f *testing.F) {
	f.Add("cmd|/c|env|A=1|npx|-p|x@1|y")
	f.Add("toolward|gateway|--header|a:b|--|docker|run|-e|x|y")
	f.Add("wsl|bash|-c|cd $(dirname $0) && exec uvx --from git+https://a@b/c@d e")
	f.Fuzz(func(t *testing.T, line string) {
		inner, _ := Unwrap(clientconfig.Entry{Argv: strings.Split(line, "|")})
		if name := Identify(inner).String(); strings.ContainsAny(name, "\n\x1b") {
			t.Errorf("%q gives %q", line, name)
		}
	})
}
