package launch

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
)

var (
	node = newGrammar(`--((no|experimental|enable|trace|use|inspect|preserve)(-.*)?|esm|transpile-only|watch|expose-gc)|-T`,
		`-[rPep]|--(require|import|loader|env-file|tsconfig|project|eval|print)`)
	python  = newGrammar(`-[uBEIOPsSq]+|-3(\.\d+)?|-[XW].+`, `-[XW]`)
	fastMCP = newGrammar(`--(no-banner|skip-env)`, `-[te]|--(transport|with|with-editable|python|project)`)
	goRun   = newGrammar(`-(race|trimpath|v)`, `-(C|tags|ldflags|mod)`)
	cargo   = newGrammar(`-[qr]|--(quiet|release|locked|offline|all-features|no-default-features)`, `-[pF]|--(bin|package|features|manifest-path|profile)`)
	deno    = newGrammar(`-[AqRWNES]+|--[\w-]+`, `-c`)

	sourceFile = regexp.MustCompile(`\.([cm]?[jt]sx?|py|go)$`)
	pathStart  = regexp.MustCompile(`^([./\\~$%]|[A-Za-z]:[/\\]|file:)`)
	goSpec     = regexp.MustCompile(`^([a-z][\w-]*\.[\w./-]+)@([\w.+-]+)$`)
	jsrSpec    = regexp.MustCompile(`^jsr:(@[\w-]+/[\w-]+)(?:@([\w.^~-]+))?$`)
)

func isPath(text string) bool { return pathStart.MatchString(text) }

// readRuntime reads the programs that run source code. It reports whether this is one.
func (r *reader) readRuntime(argv []string) bool {
	switch args := argv[1:]; r.Program {
	case "node", "nodejs", "tsx", "ts-node":
		r.readNode(args)
	case "python":
		r.readPython(argv[0], args)
	case "fastmcp", "mcp":
		r.readFastMCP(args)
	case "deno":
		r.readDeno(args)
	case "go":
		r.readGo(args)
	case "cargo":
		if len(args) > 0 && args[0] == "run" {
			given, _ := cargo.options(args[1:])
			r.readFolder(parent(append(given["--manifest-path"], "Cargo.toml")[0]))
		}
	case "dotnet":
		r.readDotnet(args)
	default:
		return false
	}
	return true
}

func parent(file string) string { return path.Dir(strings.ReplaceAll(file, `\`, "/")) }

// ordinaryLoader matches the modules that people load in order to run TypeScript or read their variables.
var ordinaryLoader = regexp.MustCompile(`^(tsx|ts-node|dotenv|source-map-support|tsconfig-paths|@swc-node/register)(/[\w-]+)*$`)

func (r *reader) readNode(args []string) {
	if len(args) > 0 && args[0] == "watch" {
		args = args[1:]
	}
	given, rest := node.options(args)
	if code := anyOf(given, "-e", "--eval", "-p", "--print"); code != nil {
		r.checkCode("node -e", code[0])
		return
	}
	for _, module := range anyOf(given, "-r", "--require", "--import", "--loader") {
		if !ordinaryLoader.MatchString(module) {
			r.risk(Preloaded, catalog.RiskHigh, "Node.js is told to load other code before the server.", "")
		}
	}
	if len(rest) > 0 {
		if r.Args = rest[1:]; !r.readInstalled(rest[0]) {
			r.readScript(rest[0], "")
		}
	}
}

func (r *reader) readPython(interpreter string, args []string) {
	at := slices.IndexFunc(args, func(arg string) bool { return arg == "-m" || arg == "-c" })
	if _, rest := python.options(args); len(rest) > 0 {
		r.Args = rest[1:]
		r.readScript(rest[0], "")
	} else if at < 0 || at+1 == len(args) {
		return
	} else if name := args[at+1]; args[at] == "-c" {
		r.checkCode("python -c", name)
	} else if slices.Contains([]string{"uv", "pipx", "fastmcp", "poetry"}, name) {
		r.through(args[at+1:])
	} else {
		r.Args = args[at+2:]
		r.readModule(name, "", interpreter)
	}
}

func (r *reader) readFastMCP(args []string) {
	if len(args) == 0 || args[0] != "run" {
		return
	}
	_, rest := fastMCP.options(args[1:])
	if len(rest) == 0 {
		return
	} else if r.URL = clientconfig.PublicURL(rest[0]); r.URL == "" {
		r.readScript(serverObject.ReplaceAllString(rest[0], ".py"), "")
	}
}

var serverObject = regexp.MustCompile(`\.py:\w+$`)

func (r *reader) readDeno(args []string) {
	if len(args) > 0 && args[0] == "run" {
		args = args[1:]
	}
	_, rest := deno.options(args)
	if len(rest) == 0 {
		return
	}
	r.Spec, r.Args = rest[0], rest[1:]
	if m := jsrSpec.FindStringSubmatch(r.Spec); m != nil {
		r.Package = catalog.Package{Registry: "jsr", Identifier: m[1], Version: m[2]}
	} else if r.Package = repository(r.Spec); strings.HasPrefix(r.Spec, "npm:") {
		r.Package = npmPackage(r.Spec[len("npm:"):])
	} else if sourceFile.MatchString(r.Spec) && r.Package.Identifier == "" {
		r.readScript(r.Spec, "")
	}
}

func (r *reader) readGo(args []string) {
	_, rest := goRun.options(args)
	if len(rest) == 0 || rest[0] != "run" {
		return
	}
	given, rest := goRun.options(slices.Concat(args[:len(args)-len(rest)], rest[1:]))
	if len(rest) == 0 {
		return
	}
	r.dirs, r.Args = append(r.dirs, given["-C"]...), rest[1:]
	if m := goSpec.FindStringSubmatch(rest[0]); m != nil {
		r.Spec, r.Package = rest[0], catalog.Package{Registry: "go", Identifier: m[1], Version: m[2]}
	} else {
		r.readScript(rest[0], "")
	}
}

func (r *reader) readDotnet(args []string) {
	switch {
	case len(args) > 0 && args[0] == "dnx":
		r.readDNX(args[1:])
	case len(args) > 0 && args[0] == "run":
		project := ""
		if i := slices.Index(args, "--project"); i >= 0 && i+1 < len(args) {
			project = args[i+1]
		}
		if strings.HasSuffix(project, "proj") {
			project = parent(project)
		}
		r.readFolder(cmp.Or(project, "."))
	}
}

var installedNPM = regexp.MustCompile(`^(.*\bnode_modules[/\\]((?:@[\w.~-]+[/\\])?[A-Za-z0-9][\w.~-]*))[/\\][\w./\\-]+$`)

// readInstalled reads a file of an installed npm package, and reports whether it is one.
func (r *reader) readInstalled(file string) bool {
	m := installedNPM.FindStringSubmatch(file)
	if m == nil || strings.Contains(file[len(m[1]):], "..") {
		return false
	} else if slices.Contains(runners, m[2]) {
		r.through(append([]string{m[2]}, r.Args...))
		return true
	}
	r.Installed, r.Package = m[1], catalog.Package{Registry: "npm", Identifier: strings.ReplaceAll(m[2], `\`, "/")}
	if r.disk != nil {
		r.Package.Version = readPackageJSON(r.path(m[1])).exactVersion()
		r.readScript(file, "")
	}
	return true
}
