// Package launch works out which server an entry of a client's config starts, without starting anything.
package launch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/index/identity"
)

// A Target is what an entry starts. Only Args, Spec, Scripts, and the Text and Value of a risk, may hold a secret.
type Target struct {
	// Program is the name of the command that runs the server, such as "npx"; empty for a remote one.
	Program string
	// Package is what it installs, if that could be told. Its version is as written: a number, a range, a tag, a commit or none.
	Package catalog.Package
	// Spec is the argument that names the package.
	Spec string
	// Installed is where a package that is run in place lies.
	Installed string
	// URL is the server's address, in the form of [clientconfig.PublicURL]. With a Package, that is a bridge to it.
	URL string
	// Listing is the server's id in a directory, if the Package is that directory's own launcher.
	Listing string
	// BuiltIn names the product that the server is a part of, if it has no package of its own.
	BuiltIn string
	// Local says that it runs code from the disk. Source is set if that was found.
	Local  bool
	Source Source
	// OwnRegistry says that the package is not taken from the usual registry.
	OwnRegistry bool
	// Wrapped says that the entry starts it through another program.
	Wrapped bool
	// Args are the server's own arguments.
	Args []string
	// Others are what else the launch runs, besides preparing for the server.
	Others []Target
	Risks  []Risk
	// Scripts are the texts on the disk that were followed to the server.
	Scripts []string
}

// Bridged reports whether the package only leads to the server.
func (t Target) Bridged() bool { return t.URL != "" || t.Listing != "" }

// ID identifies the server in a catalog. It is empty if the server is not recognized.
func (t Target) ID() string {
	if t.Bridged() || t.Package.Identifier == "" {
		return t.URL + t.Listing
	}
	return t.Package.Key()
}

// PackageName returns the package with its version, as in "npm:name@1.2.3".
func (t Target) PackageName() string {
	return strings.TrimSuffix(t.Package.Key()+"@"+t.Package.Version, "@")
}

// String says what is launched.
func (t Target) String() string {
	switch {
	case t.Bridged():
		return t.ID()
	case t.Package.Identifier != "":
		return t.PackageName()
	case t.Source.Root != "":
		return t.Program + " " + t.Source.String()
	}
	return cmp.Or(t.BuiltIn, t.Program)
}

var exactVersion = map[string]*regexp.Regexp{
	"npm":   regexp.MustCompile(`^\d+\.\d+\.\d+([-+][\w.+-]+)?$`),
	"pypi":  regexp.MustCompile(`^\d[\w.!+]*$`),
	"oci":   regexp.MustCompile(`^(sha256:[0-9a-f]{64}|v?\d+\.\d+\.\d+[\w.-]*)$`),
	"nuget": regexp.MustCompile(`^\d+(\.\d+){2,3}(-[\w.-]+)?$`),
	"go":    release, "jsr": release, "git": commit, "github": commit,
	"url": regexp.MustCompile(`^[0-9a-f]{64}$`),
}

var (
	release = regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
	// A shortened commit could also be the name of a branch, and a tag can be moved.
	commit = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// Pinned reports whether the package's version names one release.
func (t Target) Pinned() bool {
	pattern := exactVersion[t.Package.Registry]
	return pattern != nil && pattern.MatchString(t.Package.Version)
}

// Identify tells what an entry starts, from the entry alone: it reads no file. See through a gateway with [Unwrap] first.
func Identify(e clientconfig.Entry) Target { return identify(e, nil).Target }

// IdentifyOn is [Identify] on the machine where the entry is used. It follows scripts and installed programs, and finds the source.
func IdentifyOn(e clientconfig.Entry, x clientconfig.Expander) Target {
	if e.EnvFile != "" {
		expanded, _ := x.Entry(clientconfig.Entry{EnvFile: e.EnvFile}) // without the file, the entry has only its own variables
		e.Env = slices.Concat(expanded.Env, e.Env)
	}
	return identify(e, &disk{x}).Target
}

// The limits of one launch, in all its wrappers and scripts.
const (
	maxCommands = 300
	maxRereads  = 8 // of its text, by shells within shells
)

// A budget is what is left of those limits.
type budget struct{ commands, bytes int }

func (b *budget) spent() bool { return b.commands < 0 || b.bytes < 0 }

// take reports whether one more command may be read.
func (b *budget) take() bool {
	b.commands--
	return !b.spent()
}

// A reader follows a launch to its server.
type reader struct {
	Target
	disk *disk // nil if no file may be read
	// argv is the innermost command that runs on this machine.
	argv []string
	env  []clientconfig.Setting
	dirs []string // the folders that it changes to, in order, as written
	// elsewhere says that the rest runs in a container or on another machine.
	elsewhere bool
	aside     bool // it is not the server's command
	supposed  bool // it is the tail of another program's arguments
	left      *budget
}

func identify(e clientconfig.Entry, d *disk) *reader {
	r := &reader{disk: d, env: slices.Clone(e.Env), dirs: []string{e.Dir}, left: &budget{maxCommands, 4096 + maxRereads*len(strings.Join(e.Argv, " ")+e.HeadersHelper)}}
	if len(e.Argv) == 0 {
		r.URL = clientconfig.PublicURL(e.URL)
	} else {
		r.run(e.Argv)
	}
	if e.HeadersHelper != "" {
		r.readShell(e.HeadersHelper, "sh", true)
	}
	r.finish()
	if r.left.spent() {
		r.risk(FetchedCode, catalog.RiskHigh, "Its launch is too long or too deeply nested to read, and so may run anything.", "")
	}
	return r
}

func (r *reader) finish() {
	if clientconfig.IsToken(r.PackageName()) {
		r.Package = catalog.Package{} // a key in a package's place must be neither shown nor looked up
	}
	for _, name := range registryVariables[r.Package.Registry] {
		r.OwnRegistry = r.OwnRegistry || clientconfig.Lookup(r.env, name) != ""
	}
	r.checkVariables(r.env)
	r.checkHandedOn()
	if r.URL == "" && identity.IsBridge(r.ID()) {
		r.readBridge()
	} else if !isContainer(r.argv) && !r.elsewhere {
		r.checkFolders()
	}
	r.Program = clientconfig.Word(r.Program)
}

// run reads one command.
func (r *reader) run(argv []string) {
	for len(argv) > 0 && assignment.MatchString(argv[0]) {
		r.assign(argv[0])
		argv = argv[1:]
	}
	if !r.left.take() || len(argv) == 0 {
		return
	}
	if OneLine(argv) {
		r.line(strings.ReplaceAll(argv[0], `\`, "/"), nil)
		return
	}
	if m := defaulted.FindStringSubmatch(argv[0]); m != nil {
		argv = append([]string{m[1]}, argv[1:]...)
	}
	if r.Program, r.Args = programName(argv[0]), argv[1:]; !r.elsewhere {
		r.argv = argv
	}
	trusted := !inProject(argv[0]) || installedTool.MatchString(argv[0]) && slices.Contains(runners, r.Program)
	if r.BuiltIn = builtIn(r.Program, argv[1:]); r.BuiltIn != "" {
		return
	} else if !trusted || !r.readWrapper(argv) && !r.readLauncher(argv) && !r.readRuntime(argv) {
		r.readProgram(argv)
	}
}

// through reads the command that a wrapper starts.
func (r *reader) through(argv []string) {
	r.Wrapped = true
	r.run(argv)
}

func (r *reader) assign(text string) {
	name, value, _ := strings.Cut(text, "=")
	r.env = append(r.env, clientconfig.Setting{Name: name, Value: value})
}

var (
	assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	// defaulted matches a command such as ${PYTHON:-python3}.
	defaulted = regexp.MustCompile(`^\$\{\w+:-([^}]+)\}$`)
	// installedTool matches the commands that a package manager has put in a project.
	installedTool = regexp.MustCompile(`(env[^/\\]*[/\\](bin|Scripts)|node_modules[/\\]\.bin)[/\\][^/\\]+$`)
)

// inProject reports whether a command is a file of the project, which may be any program whatever its name.
func inProject(command string) bool {
	return !isBare(command) && (!installedPath.MatchString(command) || strings.Contains(command, "PROJECT"))
}

var installedPath = regexp.MustCompile(`^([/\\~%]|[A-Za-z]:|\$\{?(env:)?(userHome|HOME|USERPROFILE|(LOCAL)?APPDATA|ProgramFiles|\w+_(BIN|DIR|HOME))\b)`)

var registryVariables = map[string][]string{
	"npm":  {"NPM_CONFIG_REGISTRY"},
	"pypi": {"UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"},
}

// readBridge finds the server that a bridge leads to.
func (r *reader) readBridge() {
	if i := slices.Index(r.Args, "run"); r.Package.Identifier == "@smithery/cli" && i >= 0 {
		if _, rest := smithery.options(r.Args[i+1:]); len(rest) > 0 && smitheryName().MatchString(rest[0]) && !clientconfig.IsToken(rest[0]) {
			r.Listing = "smithery:" + rest[0]
			return
		}
	}
	for i, arg := range r.Args {
		if flag, value, joined := strings.Cut(arg, "="); joined && strings.HasPrefix(flag, "--") {
			arg, i = value, i+1
		}
		if i > 0 && otherAddress.MatchString(r.Args[i-1]) {
			continue
		} else if r.URL = clientconfig.PublicURL(arg); r.URL != "" {
			return
		}
	}
	r.Program, r.Package = r.Package.Identifier, catalog.Package{} // the bridge's own tools say nothing of the server's
}

var (
	smithery     = newGrammar(`--(verbose|debug|playground|no-open)`, `--(key|profile|config|client)`)
	smitheryName = lazy(`^(@?[\w.-]{1,64}/[\w.-]{1,100}|[a-z][a-z0-9-]{0,30})$`)
	// otherAddress matches a bridge's options whose value is not the server.
	otherAddress = regexp.MustCompile(`(?i)^--[\w-]*(resource|issuer|token|auth|proxy|base|origin|cors)`)
)

// innermost returns a command without the shells and wrappers around it.
func innermost(argv []string) []string {
	if inner := identify(clientconfig.Entry{Argv: argv}, nil).argv; inner != nil {
		return inner
	}
	return argv
}

// OneLine reports whether a whole command line is written as the command, which some clients split and others do not.
func OneLine(argv []string) bool {
	first, _, spaced := strings.Cut(argv[0], " ")
	return spaced && len(argv) == 1 && (!strings.ContainsAny(first, `/\`) || common.MatchString(programName(first)))
}

var (
	// common matches the programs whose names are known in any letter case, and before a space.
	common   = regexp.MustCompile(`^(npx|bunx|pnpx|npm|pnpm|yarn|bun|uvx?|pipx|docker|podman|nerdctl|node|python|cmd|wsl|powershell|pwsh|(ba|z)?sh|env)$`)
	isPython = regexp.MustCompile(`^(python|pypy)[\d.]*w?$|^py$`)
)

// programName returns a command's name without its folder or, on Windows, its extension. Every Python is "python".
func programName(command string) string {
	name := command[strings.LastIndexAny(command, `/\`)+1:]
	name, _, _ = strings.Cut(name, " ")
	for _, extension := range []string{".exe", ".cmd", ".bat"} {
		if stem, ok := strings.CutSuffix(strings.ToLower(name), extension); ok {
			name = stem
		}
	}
	if lower := strings.ToLower(name); isPython.MatchString(lower) {
		return "python"
	} else if common.MatchString(lower) {
		return lower
	}
	return name
}
