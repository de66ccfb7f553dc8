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

// options reads the leading options, of which the switches take no value and all others take one.
// Guessing the other way round would take a value, perhaps a secret, for the package's name.
func options(args []string, switches *regexp.Regexp) (given map[string][]string, rest []string) {
	given = map[string][]string{}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		name, value, joined := strings.Cut(args[0], "=")
		if args = args[1:]; name == "--" {
			break
		}
		if !joined && !switches.MatchString(name) && len(args) > 0 {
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
	npxSwitches = regexp.MustCompile(`^(-[yqs]+|--(yes|no|no-[a-z-]+|quiet|silent|bun|offline|prefer-offline|prefer-online|ignore-scripts|ignore-existing|force|legacy-peer-deps))$`)
	npmSpec     = regexp.MustCompile(`^((?:@[\w~-][\w.~-]*/)?[A-Za-z0-9][\w.~-]*)(?:@[v=]?(\d[\w.+|<>=^~ -]*)|@([\w^~<>*][\w.+|<>=^~* -]*))?$`)
)

func (t *Target) readNPX(args []string) {
	given, rest := options(args, npxSwitches)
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
	uvSwitches = regexp.MustCompile(`^(-[qvnU]+|--(quiet|verbose|isolated|offline|refresh|upgrade|reinstall|native-tls|system-certs|managed-python|compile-bytecode|system-site-packages|no-[a-z-]+))$`)
	pypiSpec   = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)(?:\[[\w,. -]*\])?(?:(?:@|==)([\w.!+*]+)| *([<>~!][\w.!+*<>=~, ]+))?$`)
)

func (t *Target) readUVX(args []string) {
	given, rest := options(args, uvSwitches)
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
	dockerSwitches = regexp.MustCompile(`^(-[itdPq]+|-[evpuw].+|--(rm|interactive|tty|detach|init|privileged|read-only|quiet|publish-all|no-healthcheck|oom-kill-disable|sig-proxy|replace))$`)
	imageSpec      = regexp.MustCompile(`^((?:[a-z0-9.-]+:\d+/)?[a-z0-9][a-z0-9._/-]*)(?::(\w[\w.-]*))?(?:@(sha256:[0-9a-f]{64}))?$`)
)

func (t *Target) readDocker(args []string) {
	_, args = options(args, dockerSwitches)
	if len(args) > 0 && args[0] == "container" {
		args = args[1:]
	}
	if len(args) == 0 || args[0] != "run" {
		return
	}
	if _, rest := options(args[1:], dockerSwitches); len(rest) > 0 {
		if m := imageSpec.FindStringSubmatch(rest[0]); m != nil {
			t.Package = catalog.Package{Registry: "oci", Identifier: m[1], Version: cmp.Or(m[3], m[2])}
		}
	}
}

var (
	nodeSwitches = regexp.MustCompile(`^--(no-|experimental-|enable-|trace-|use-)`)
	installedNPM = regexp.MustCompile(`^(.*\bnode_modules[/\\]((?:@[\w.~-]+[/\\])?[A-Za-z0-9][\w.~-]*))[/\\][\w./\\-]+$`)
)

func (t *Target) readNode(args []string) {
	if given, rest := options(args, nodeSwitches); len(rest) > 0 && len(anyOf(given, "-e", "--eval", "-p", "--print")) == 0 {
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
