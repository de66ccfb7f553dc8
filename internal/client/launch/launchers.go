package launch

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/toolward/toolward/catalog"
)

// readLauncher reads the programs that fetch and run a package. It reports whether this is one.
func (r *reader) readLauncher(argv []string) bool {
	switch args := argv[1:]; r.Program {
	case "npx", "bunx", "pnpx":
		r.readNPX(args)
	case "npm", "pnpm", "yarn", "bun":
		r.readPackageManager(args)
	case "uvx":
		r.readUVX(args)
	case "pipx":
		if len(args) > 0 && args[0] == "run" {
			r.readUVX(args[1:])
		}
	case "uv":
		r.readUV(args)
	case "docker", "podman", "nerdctl", "docker-compose":
		r.readDocker(args)
	case "dnx":
		r.readDNX(args)
	default:
		return false
	}
	return true
}

// A grammar tells a launcher's options that take a value from those that take none.
type grammar struct{ switches, valued func() *regexp.Regexp }

func newGrammar(switches, valued string) grammar {
	return grammar{lazy("^(" + switches + ")$"), lazy("^(" + valued + ")$")}
}

// lazy compiles a pattern when it is first needed. Every command starts with this package, and a launch needs few of its patterns.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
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
		if !joined && !g.switches().MatchString(name) {
			if !g.valued().MatchString(name) || len(args) == 0 {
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

func (r *reader) readNPX(args []string) {
	given, rest := npx.options(args)
	for _, options := range given["--node-options"] {
		r.assign("NODE_OPTIONS=" + options)
	}
	named := anyOf(given, "-p", "--package")
	if line := anyOf(given, "-c", "--call"); len(line) > 0 {
		r.readShell(line[0], "sh", true)
		return
	} else if len(rest) == 0 {
		return
	}
	// Of several packages, the server's is the one that is named like the command.
	if i := slices.IndexFunc(named, func(spec string) bool { return path.Base(npmPackage(spec).Identifier) == rest[0] }); i >= 0 {
		named = named[i : i+1]
	} else if len(named) > 1 {
		return
	}
	r.Args, r.Spec = rest[1:], append(named, rest[0])[0]
	switch p := npmPackage(r.Spec); {
	case slices.Contains(runners, p.Identifier) && named != nil:
		r.through(rest)
	case slices.Contains(runners, p.Identifier):
		r.through(append([]string{path.Base(p.Identifier)}, rest[1:]...))
	case isPath(r.Spec):
		r.readScript(r.Spec, "")
	default:
		r.Package = p
	}
	for name := range given {
		r.OwnRegistry = r.OwnRegistry || strings.HasSuffix(name, "registry")
	}
}

func npmPackage(spec string) catalog.Package {
	if m := npmSpec.FindStringSubmatch(spec); m != nil && !strings.HasSuffix(spec, ".tgz") {
		return catalog.Package{Registry: "npm", Identifier: m[1], Version: cmp.Or(m[2], m[3])}
	} else if shorthand.MatchString(spec) {
		spec = "github:" + spec
	}
	return repository(spec)
}

var packageManager = newGrammar(`-[yqsw]+|--(yes|no|no-[a-z-]+|quiet|silent|bun|hot|watch|smol|if-present)`, `-[CF]|--(prefix|dir|cwd|filter|loglevel|env-file|package)`)

func (r *reader) readPackageManager(args []string) {
	given, rest := packageManager.options(args)
	if len(rest) == 0 || len(anyOf(given, "-F", "--filter", "--workspace")) > 0 {
		return
	}
	leading := args[:len(args)-len(rest)]
	switch verb := rest[0]; {
	case verb == "dlx", verb == "x", verb == "exec" && r.Program == "npm":
		r.readNPX(slices.Concat(leading, rest[1:]))
		return
	case verb == "exec":
		r.through(rest[1:])
		return
	case verb == "run", verb == "run-script":
		given, rest = packageManager.options(slices.Concat(leading, rest[1:]))
	}
	if len(rest) == 0 {
		return
	}
	trailing, _ := packageManager.options(rest[1:]) // npm takes its options there too
	r.dirs = slices.Concat(r.dirs, anyOf(given, "-C", "--prefix", "--dir", "--cwd"), trailing["--prefix"])
	if r.Args = rest[1:]; r.Program == "bun" && (isPath(rest[0]) || sourceFile.MatchString(rest[0])) {
		r.readScript(rest[0], "")
	} else {
		r.readTask(rest[0], rest[1:])
	}
}

// runners are packages that run something else, and so do not tell which server that is.
var runners = []string{"tsx", "ts-node", "node", "dotenv-cli", "@dotenvx/dotenvx", "cross-env", "fastmcp", "mcp", "python"}

var (
	uvx = newGrammar(
		`-[qvnU]+|--(quiet|verbose|isolated|offline|refresh|upgrade|reinstall|native-tls|system-certs|managed-python|compile-bytecode|system-site-packages|locked|frozen|active|dev|all-(extras|groups|packages)|exact|script|module|no-[a-z-]+)|-m`,
		`-[pwifcb]|--(from|extra|group|package|index-strategy|color|config-file|spec|with(-editable|-requirements)?|python(-preference)?|(default-)?index|(extra-)?index-url|find-links|pip-args|directory|project|env-file|constraints|overrides|prerelease|exclude-newer|cache-dir|link-mode|(refresh|upgrade|reinstall)-package)`)
	pypiSpec = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)(?:\[[\w,. -]*\])?(?:(?:@|==)([\w.!+*]+)| *([<>~!][\w.!+*<>=~, ]+))?$`)
)

func (r *reader) readUVX(args []string) {
	given, rest := uvx.options(args)
	if len(rest) == 0 {
		return
	}
	r.dirs = append(r.dirs, given["--directory"]...)
	r.Args, r.Spec = rest[1:], append(anyOf(given, "--from", "--spec"), rest[0])[0]
	switch p := pypiPackage(r.Spec); {
	case slices.Contains(runners, p.Identifier):
		r.through(append([]string{cmp.Or(pypiPackage(rest[0]).Identifier, rest[0])}, rest[1:]...))
	case strings.HasSuffix(r.Spec, ".py") && p.Identifier == "":
		r.readScript(r.Spec, "")
	case isPath(r.Spec):
		folder, _, _ := strings.Cut(r.Spec, "[")
		r.readDeclared(folder, rest[0])
	default:
		r.Package = p
	}
	r.OwnRegistry = hasOwnIndex(given)
}

func hasOwnIndex(given map[string][]string) bool {
	return len(anyOf(given, "--index", "--default-index", "--index-url", "--extra-index-url", "-i", "--find-links", "-f", "--pip-args")) > 0
}

func pypiPackage(spec string) catalog.Package {
	if m := pypiSpec.FindStringSubmatch(spec); m != nil && !strings.HasSuffix(spec, ".whl") && !strings.HasSuffix(spec, ".py") {
		return catalog.Package{Registry: "pypi", Identifier: m[1], Version: cmp.Or(m[2], m[3])}
	}
	return repository(spec)
}

func (r *reader) readUV(args []string) {
	_, rest := uvx.options(args)
	leading := args[:len(args)-len(rest)]
	if len(rest) > 1 && rest[0] == "tool" && rest[1] == "run" {
		r.readUVX(slices.Concat(leading, rest[2:]))
		return
	} else if len(rest) == 0 || rest[0] != "run" {
		return
	}
	given, rest := uvx.options(slices.Concat(leading, rest[1:]))
	if len(rest) == 0 {
		return
	}
	r.dirs, r.Args = append(r.dirs, given["--directory"]...), rest[1:]
	project := append(given["--project"], ".")[0]
	for _, spec := range anyOf(given, "--with", "-w") {
		if p := pypiPackage(spec); path.Base(p.Identifier) == rest[0] && !slices.Contains(runners, rest[0]) {
			r.Package, r.Spec, r.OwnRegistry = p, spec, hasOwnIndex(given)
			return
		}
	}
	r.assign("PYTHONPATH=" + project)
	switch {
	case len(anyOf(given, "-m", "--module")) > 0:
		r.readModule(rest[0], "", "")
	case strings.Contains(rest[0], "://"):
		r.Package, r.Spec = repository(rest[0]), rest[0]
	case strings.HasSuffix(rest[0], ".py"):
		r.readScript(rest[0], "")
	case slices.Contains(runners, programName(rest[0])) || !r.readDeclared(project, rest[0]):
		r.through(rest)
	}
}

var (
	dnx       = newGrammar(`-y|--(yes|prerelease|interactive)`, `--(source|add-source|version)`)
	nugetSpec = regexp.MustCompile(`^([A-Za-z][\w.-]*)(?:@([\w.*-]+))?$`)
)

func (r *reader) readDNX(args []string) {
	if _, rest := dnx.options(args); len(rest) > 0 {
		if m := nugetSpec.FindStringSubmatch(rest[0]); m != nil {
			given, _ := dnx.options(slices.Concat(args[:len(args)-len(rest)], rest[1:]))
			r.Spec, r.Args, r.OwnRegistry = rest[0], rest[1:], len(anyOf(given, "--source", "--add-source")) > 0
			r.Package = catalog.Package{Registry: "nuget", Identifier: m[1], Version: append(given["--version"], m[2])[0]}
		}
	}
}
