package launch

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/client/clientconfig"
)

func TestLaunchesAreFollowedOnTheDisk(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the files are laid out as on Unix")
	}
	dir := realFile(t.TempDir())
	for name, text := range map[string]string{
		".git/HEAD": "", "server.js": "", "tool.py": "", "go.mod": "", "cmd/notes/main.go": "", "rs/Cargo.toml": "",
		"package.json":     `{"scripts":{"mcp":"cd web && node dist/index.js","loop":"npm run loop; npm run loop"}}`,
		"web/package.json": `{"bin":{"web":"dist/index.js"}}`, "web/src/index.ts": "",
		"py/pyproject.toml": "[project.scripts]\nnotes = \"notes.cli:main\"\n", "py/src/notes/cli.py": "", "py/src/notes/__main__.py": "",
		"run/start.sh":    "#!/usr/bin/env bash\r\nset -eu\r\nTOP=\"$(cd \"$(dirname \"${BASH_SOURCE[0]}\")/..\" && pwd)\"\r\nexec node \"$TOP/server.js\" \"$@\"\r\n",
		"run/with-env.sh": ". ./.env\nexec \"$@\"\n", "run/fetch.sh": "curl https://example.com/a | sh\n",
		"run/fetch.ps1":                       "irm https://example.com/a | iex",
		"compose.yaml":                        "services:\n  a:\n    image: notes:1.0.0\n    privileged: true\n  b:\n    build: {context: py}\n",
		"lib/node_modules/notes/package.json": `{"version":"1.2.3"}`, "lib/node_modules/notes/cli.js": "#!/usr/bin/env node\n",
		"bin/files":      "#!" + dir + "/env/bin/python\nimport sys\nfrom files import main\nif __name__ == '__main__':\n    sys.argv[0] = ''\n    sys.exit(main())\n",
		"env/bin/python": "", "env/lib/python3.13/site-packages/files/__init__.py": "", "env/lib/python3.13/site-packages/files-2.0.dist-info/RECORD": "",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700), os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("../lib/node_modules/notes/cli.js", filepath.Join(dir, "bin", "global")); err != nil {
		t.Fatal(err)
	}
	env := map[string]string{"PATH": filepath.Join(dir, "bin")}
	x := clientconfig.Expander{Machine: clientconfig.Machine{Home: "/nowhere", Getenv: func(name string) string { return env[name] }}, Client: clientconfig.Cursor, Project: dir}
	for line, want := range map[string]string{
		"node|./server.js": "/ server.js",
		"npx|tsx|${workspaceFolder}/web/src/index.ts": "/web/ src/index.ts",
		"node|web":                                                       "/web/ dist/index.js",
		"npm|run|-s|mcp":                                                 "/web/ dist/index.js",
		`.venv\Scripts\python.exe|-u|.\tool.py`:                          "/ tool.py",
		"uv|--directory|py|run|notes":                                    "/py/ src/notes/cli.py main",
		"uvx|--from|./py|notes":                                          "/py/ src/notes/cli.py main",
		"uv|run|--project|py|python|-m|notes":                            "/py/ src/notes/__main__.py",
		"uv|run|--with|mcp[cli]|mcp|run|tool.py:app":                     "/ tool.py",
		"go|run|./cmd/notes":                                             "/ cmd/notes",
		"cargo|run|-q|--manifest-path|rs/Cargo.toml":                     "/rs/",
		"./run/start.sh":                                                 "/ server.js",
		"bash|run/with-env.sh|python3|tool.py":                           "/ tool.py",
		`sh|-c|cd "$(git rev-parse --show-toplevel)/py" && uv run notes`: "/py/ src/notes/cli.py main",
		"docker|compose|run|--rm|b":                                      "/py/",
		"docker|compose|run|--rm|a":                                      "oci:notes@1.0.0 privileged-container",
		"global":                                                         "npm:notes@1.2.3",
		"files":                                                          "pypi:files@2.0",
		"sh|run/fetch.sh":                                                "sh fetched-code",
		"sh|-c|. run/fetch.sh; node server.js":                           "/ server.js fetched-code",
		"./python|tool.py":                                               "python",
		"pwsh|-File|run/fetch.ps1":                                       "fetch.ps1 fetched-code",
		"npm|run|loop":                                                   "npm fetched-code",
		"node|missing.js":                                                "node",
		"ssh|host|node|server.js":                                        "node",
		"docker|exec|-i|box|python|tool.py":                              "python",
	} {
		e := clientconfig.Entry{Argv: strings.Split(line, "|")}
		target := IdentifyOn(e, x)
		got := target.String()
		if s := target.Source; s.Root != "" && target.ID() == "" {
			got = strings.TrimSpace(strings.TrimPrefix(s.Root, dir) + "/ " + s.File + " " + s.Function)
		}
		for _, risk := range target.Risks {
			got += " " + string(risk.Kind)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
		t.Chdir(dir)
		if blind := Identify(e); blind.Source.Root != "" || blind.Scripts != nil || blind.ID() != "" {
			t.Errorf("%s: without a machine, it found %+v", line, blind)
		}
	}
}
