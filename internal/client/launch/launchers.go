package launch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// launchers read the arguments of the programs that fetch and run a package.
var launchers = map[string]func(*Target, []string){
	"npx":    (*Target).readNPX,
	"bunx":   (*Target).readNPX,
	"pnpx":   (*Target).readNPX,
	"npm":    under((*Target).readNPX, "exec", "x"),
	"pnpm":   under((*Target).readNPX, "dlx"),
	"yarn":   under((*Target).readNPX, "dlx"),
	"bun":    under((*Target).readNPX, "x"),
	"uvx":    (*Target).readUVX,
	"uv":     under(under((*Target).readUVX, "run"), "tool"),
	"pipx":   under((*Target).readUVX, "run"),
	"docker": (*Target).readDocker,
	"podman": (*Target).readDocker,
	"node":   (*Target).readNode,
}

// under applies a reader after one of the subcommands.
func under(read func(*Target, []string), subcommands ...string) func(*Target, []string) {
	return func(t *Target, args []string) {
		if i := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 && slices.Contains(subcommands, args[i]) {
			read(t, slices.Concat(args[:i], args[i+1:]))
		}
	}
}

// A grammar tells a launcher's options that take a value from those that take none.
type grammar struct{ switches, valued *regexp.Regexp }

func newGrammar(switches, valued string) grammar {
	return grammar{regexp.MustCompile("^(" + switches + ")$"), regexp.MustCompile("^(" + valued + ")$")}
}

// options reads the leading options. After one that it does not know, it returns no rest:
// a wrong guess would take some value, perhaps a secret, for the package's name.
func (g grammar) options(args []string) (given map[string][]string, rest []string) {
	given = map[string][]string{}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		name, value, joined := strings.Cut(args[0], "=")
		if args = args[1:]; name == "--" {
			break
		}
		if !joined && !g.switches.MatchString(name) {
			if !g.valued.MatchString(name) || len(args) == 0 {
				return given, nil
			}
			value, args = args[0], args[1:]
		}
		given[name] = append(given[name], value)
	}
	return given, args
}

func anyOf(given map[string][]string, names ...string) (values []string) {
	for _, name := range names {
		values = append(values, given[name]...)
	}
	return values
}

var (
	npx = newGrammar(
		`-[yqs]+|--(yes|no|no-[a-z-]+|quiet|silent|bun|offline|prefer-offline|prefer-online|ignore-scripts|ignore-existing|force|legacy-peer-deps)`,
		`-[pcw]|--(package|call|cache|prefix|userconfig|loglevel|workspace|node-options|(@.+:)?registry)`)
	npmSpec = regexp.MustCompile(`^((?:@[\w~-][\w.~-]*/)?[A-Za-z0-9][\w.~-]*)(?:@[v=]?(\d[\w.+|<>=^~ -]*)|@([\w^~<>*][\w.+|<>=^~* -]*))?$`)
)

func (t *Target) readNPX(args []string) {
	given, rest := npx.options(args)
	named := anyOf(given, "-p", "--package")
	if len(rest) == 0 || len(named) > 1 || len(anyOf(given, "-c", "--call")) > 0 {
		return
	}
	t.Args = rest[1:]
	spec := append(named, rest[0])[0]
	if m := npmSpec.FindStringSubmatch(spec); m != nil && !strings.HasSuffix(spec, ".tgz") && !slices.Contains(runners, m[1]) {
		t.Package = catalog.Package{Registry: "npm", Identifier: m[1], Version: cmp.Or(m[2], m[3])}
	}
	for name := range given {
		t.OwnRegistry = t.OwnRegistry || strings.HasSuffix(name, "registry")
	}
}

// runners are packages that run something else, and so do not tell which server that is.
var runners = []string{"tsx", "ts-node", "node", "dotenv-cli", "@dotenvx/dotenvx", "cross-env", "@smithery/cli", "fastmcp", "mcp", "python"}

var (
	uvx = newGrammar(
		`-[qvnU]+|--(quiet|verbose|isolated|offline|refresh|upgrade|reinstall|native-tls|system-certs|managed-python|compile-bytecode|system-site-packages|no-[a-z-]+)`,
		`-[pwifcb]|--(from|spec|with(-editable|-requirements)?|python(-preference)?|(default-)?index|(extra-)?index-url|find-links|pip-args|directory|project|env-file|constraints|overrides|prerelease|exclude-newer|cache-dir|link-mode|(refresh|upgrade|reinstall)-package)`)
	pypiSpec = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)(?:\[[\w,. -]*\])?(?:(?:@|==)([\w.!+*]+)| *([<>~!][\w.!+*<>=~, ]+))?$`)
)

func (t *Target) readUVX(args []string) {
	given, rest := uvx.options(args)
	if len(rest) == 0 {
		return
	}
	t.Args = rest[1:]
	spec := append(anyOf(given, "--from", "--spec"), rest[0])[0]
	if m := pypiSpec.FindStringSubmatch(spec); m != nil && !strings.HasSuffix(spec, ".whl") && !strings.HasSuffix(spec, ".py") && !slices.Contains(runners, m[1]) {
		t.Package = catalog.Package{Registry: "pypi", Identifier: m[1], Version: cmp.Or(m[2], m[3])}
	}
	t.OwnRegistry = len(anyOf(given, "--index", "--default-index", "--index-url", "--extra-index-url", "-i", "--find-links", "-f", "--pip-args")) > 0
}

var (
	docker = newGrammar(
		`-[itdPq]+|-[evpuw].+|--(rm|interactive|tty|detach|init|privileged|read-only|quiet|publish-all|no-healthcheck|oom-kill-disable|sig-proxy|replace)`,
		`-[evpuwmlhH]|--(env(-file)?|volume|mount|tmpfs|name|net(work)?|publish|user(ns)?|workdir|entrypoint|platform|pull|add-host|dns|hostname|label|memory|cpus|gpus|device|shm-size|pids-limit|ulimit|cap-(add|drop)|security-opt|group-add|ipc|log-(driver|opt|level)|restart|context|host)`)
	imageSpec = regexp.MustCompile(`^((?:[a-z0-9.-]+:\d+/)?[a-z0-9][a-z0-9._/-]*)(?::(\w[\w.-]*))?(?:@(sha256:[0-9a-f]{64}))?$`)
)

func (t *Target) readDocker(args []string) {
	_, args = docker.options(args)
	if len(args) > 0 && args[0] == "container" {
		args = args[1:]
	}
	if len(args) == 0 || args[0] != "run" {
		return
	}
	if _, rest := docker.options(args[1:]); len(rest) > 0 {
		if m := imageSpec.FindStringSubmatch(rest[0]); m != nil {
			t.Package = catalog.Package{Registry: "oci", Identifier: m[1], Version: cmp.Or(m[3], m[2])}
		}
	}
}

var (
	node         = newGrammar(`--(no|experimental|enable|trace|use)-.*`, `-r|--(require|import|env-file)`)
	installedNPM = regexp.MustCompile(`^(.*\bnode_modules[/\\]((?:@[\w.~-]+[/\\])?[A-Za-z0-9][\w.~-]*))[/\\][\w./\\-]+$`)
)

func (t *Target) readNode(args []string) {
	if _, rest := node.options(args); len(rest) > 0 {
		t.readProgram(rest)
	}
}

// readProgram reads a command that is the server itself.
func (t *Target) readProgram(argv []string) {
	t.Args = argv[1:]
	if m := installedNPM.FindStringSubmatch(argv[0]); m != nil && !strings.Contains(argv[0][len(m[1]):], "..") && !slices.Contains(runners, m[2]) {
		t.Installed, t.Package = m[1], catalog.Package{Registry: "npm", Identifier: strings.ReplaceAll(m[2], `\`, "/")}
	} else if t.Program == "mcp-remote" {
		t.Package = catalog.Package{Registry: "npm", Identifier: t.Program}
		t.Installed = argv[0]
	}
}
