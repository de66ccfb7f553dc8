// Package launch works out which server an entry of a client's config starts, without starting anything.
package launch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/index/identity"
)

// A Target is what an entry starts. Only Args may hold a secret.
type Target struct {
	// Program is the name of the command that runs the server, such as "npx"; empty for a remote one.
	Program string
	// Package is what it installs, if that could be told. Its version is as written: a number, a range, a tag or none.
	Package catalog.Package
	// Installed is the folder of a package that is run in place.
	Installed string
	// URL is the server's address, in the form of [clientconfig.PublicURL]. With a Package, that is a bridge to it.
	URL string
	// OwnRegistry says that the package is not taken from the usual registry.
	OwnRegistry bool
	// Args are the server's own arguments.
	Args []string
}

// ID identifies the server in a catalog. It is empty if the server is not recognized.
func (t Target) ID() string {
	if t.URL != "" || t.Package.Identifier == "" {
		return t.URL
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
	case t.URL != "":
		return t.URL
	case t.Package.Identifier != "":
		return t.PackageName()
	}
	return t.Program
}

var exactVersion = map[string]*regexp.Regexp{
	"npm":  regexp.MustCompile(`^\d+\.\d+\.\d+([-+][\w.+-]+)?$`),
	"pypi": regexp.MustCompile(`^\d[\w.!+]*$`),
	"oci":  regexp.MustCompile(`^(sha256:[0-9a-f]{64}|v?\d+\.\d+\.\d+[\w.-]*)$`),
}

// Pinned reports whether the package's version names one release.
func (t Target) Pinned() bool {
	pattern := exactVersion[t.Package.Registry]
	return pattern != nil && pattern.MatchString(t.Package.Version)
}

// Identify tells what an entry starts. See through a gateway with [Unwrap] first.
func Identify(e clientconfig.Entry) Target {
	if len(e.Argv) == 0 {
		return Target{URL: clientconfig.PublicURL(e.URL)}
	}
	argv, env := innermost(e.Argv)
	t := Target{Program: programName(argv[0])}
	if read := launchers[t.Program]; read != nil && !inProject(argv[0]) {
		read(&t, argv[1:])
	} else {
		t.readProgram(argv)
	}
	if clientconfig.IsToken(t.PackageName()) {
		t.Package = catalog.Package{} // a key in a package's place must be neither shown nor looked up
	}
	for _, name := range registryVariables[t.Package.Registry] {
		t.OwnRegistry = t.OwnRegistry || clientconfig.Lookup(slices.Concat(e.Env, env), name) != ""
	}
	if identity.IsBridge(t.ID()) {
		t.readBridge()
	}
	t.Program = clientconfig.Word(t.Program)
	return t
}

// inProject reports whether a command is a file of the project, which may be any program whatever its name.
func inProject(command string) bool {
	return !isBare(command) && (!installedPath.MatchString(command) || strings.Contains(command, "PROJECT"))
}

var installedPath = regexp.MustCompile(`^([/\\~%]|[A-Za-z]:|\$\{?(env:)?(userHome|HOME|USERPROFILE|(LOCAL)?APPDATA|ProgramFiles|\w+_(BIN|DIR|HOME))\b)`)

var registryVariables = map[string][]string{
	"npm":  {"NPM_CONFIG_REGISTRY"},
	"pypi": {"UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"},
}

func (t *Target) readBridge() {
	for _, arg := range t.Args {
		if t.URL = clientconfig.PublicURL(arg); t.URL != "" {
			return
		}
	}
	t.Program, t.Package = t.Package.Identifier, catalog.Package{} // the bridge's own tools say nothing of the server's
}

// innermost strips the shells and wrappers around a command, and returns the variables that they set.
// A shell line that does more than run one command is left as it is.
func innermost(argv []string) (inner []string, env []clientconfig.Setting) {
	for range 8 {
		var rest []string
		switch name := programName(argv[0]); {
		case OneLine(argv):
			rest = words(argv[0])
		case name == "cmd":
			rest = after(argv, func(arg string) bool { return strings.EqualFold(arg, "/c") })
			if slices.ContainsFunc(rest, func(arg string) bool { return arg == "&" || arg == "&&" || arg == "|" || arg == "||" }) {
				rest = nil
			} else if len(rest) == 1 {
				rest = words(rest[0])
			}
		case name == "sh" || name == "bash" || name == "zsh":
			if line := after(argv, func(arg string) bool { return arg == "-c" || arg == "-lc" }); len(line) == 1 {
				rest = words(strings.TrimPrefix(line[0], "exec "))
			}
		case name == "env":
			rest = argv[1:]
		}
		for len(rest) > 0 && assignment.MatchString(rest[0]) {
			name, value, _ := strings.Cut(rest[0], "=")
			env, rest = append(env, clientconfig.Setting{Name: name, Value: value}), rest[1:]
		}
		if len(rest) == 0 || strings.HasPrefix(rest[0], "-") {
			break
		}
		argv = rest
	}
	return argv, env
}

// OneLine reports whether a whole command line is written as the command, which some clients split and others do not.
func OneLine(argv []string) bool {
	first, _, spaced := strings.Cut(argv[0], " ")
	return spaced && len(argv) == 1 && (!strings.ContainsAny(first, `/\`) || launchers[programName(first)] != nil)
}

var (
	assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	word       = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
)

// words splits a line that is one plain command, and returns nothing for any other.
func words(line string) []string {
	if strings.ContainsAny(line, ";&|<>`\n") || strings.Contains(line, "$(") {
		return nil
	}
	all := word.FindAllString(line, -1)
	for i, w := range all {
		all[i] = strings.Trim(w, `"'`)
	}
	return all
}

func after(argv []string, match func(string) bool) []string {
	if i := slices.IndexFunc(argv, match); i >= 0 {
		return argv[i+1:]
	}
	return nil
}

// programName returns a command's name without its folder or, on Windows, its extension.
func programName(command string) string {
	name := command[strings.LastIndexAny(command, `/\`)+1:]
	name, _, _ = strings.Cut(name, " ")
	for _, extension := range []string{".exe", ".cmd", ".bat"} {
		if stem, ok := strings.CutSuffix(strings.ToLower(name), extension); ok {
			return stem
		}
	}
	if lower := strings.ToLower(name); lower == "cmd" || launchers[lower] != nil {
		return lower
	}
	return name
}
