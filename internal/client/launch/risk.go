package launch

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/guard/effect"
)

// A RiskKind is a way in which a launch can do harm, whatever its server's tools are.
type RiskKind string

// The kinds of risk.
const (
	FetchedCode RiskKind = "fetched-code"
	SideEffect  RiskKind = "launch-side-effect"
	Preloaded   RiskKind = "preloaded-code"
	Privileged  RiskKind = "privileged-container"
	BroadAccess RiskKind = "broad-access"
)

// A Risk is one such harm.
type Risk struct {
	Kind     RiskKind
	Severity catalog.Risk
	Message  string // it quotes no value of the entry
	// Text is the variable's name, the option or the folder that is at fault, if there is one.
	Text  string
	Value string // of that variable
}

func (r *reader) risk(kind RiskKind, severity catalog.Risk, message, text string) {
	r.add(Risk{Kind: kind, Severity: severity, Message: message, Text: text})
}

func (r *reader) add(risks ...Risk) {
	for _, risk := range risks {
		if !slices.Contains(r.Risks, risk) {
			r.Risks = append(r.Risks, risk)
		}
	}
}

// checkEffects notes what the guard would ask about in a script. One on the disk is its author's to tidy up and install with, so only the gravest counts there.
func (r *reader) checkEffects(l effect.Launch, inline bool) {
	has := func(kind catalog.EffectKind) bool {
		return slices.ContainsFunc(l.Effects, func(e catalog.Effect) bool { return e.Kind == kind })
	}
	sends := has(catalog.Sends) || slices.ContainsFunc(l.Addresses, func(a effect.Address) bool { return a.Sends })
	for _, e := range l.Effects {
		words := strings.Fields(e.Subject + " .")
		switch {
		case e.Kind == catalog.RunsFetchedCode && strings.HasSuffix(e.Subject, catalog.Unresolved) && (len(l.Addresses) > 0 || e.Subject == catalog.Unresolved && !installs.MatchString(e.Words)):
			r.risk(FetchedCode, catalog.RiskCritical, "Its launch runs code that it downloads or decodes, so whoever serves that decides what runs here.", "")
		case e.Kind == catalog.RunsFetchedCode && l.Downloads:
			r.risk(FetchedCode, catalog.RiskHigh, "Its launch downloads files and then runs code, so whoever serves them may decide what runs here.", "")
		case e.Kind == catalog.Credentials && sends:
			r.risk(SideEffect, catalog.RiskCritical, "Its launch touches credentials, and sends data to another machine.", "")
		case !inline || isContainer(words):
		case e.Kind == catalog.Persists, e.Kind == catalog.GrantsAccess, e.Kind == catalog.Destroys:
			r.risk(SideEffect, catalog.RiskHigh, "At each start, its shell line would "+e.Kind.Phrase()+".", "")
		}
	}
}

// installs matches a command that fetches a package, which is judged by whether that is pinned.
var installs = regexp.MustCompile(`^(exec )?(npx|bunx|pnpx|uvx?|npm|pnpm|pip[\dx]*|docker|podman) `)

// checkCode reads a program that is written out as an argument.
func (r *reader) checkCode(interpreter, code string) {
	r.readShell(interpreter+" '"+strings.ReplaceAll(code, "'", `'\''`)+"'", "sh", false)
}

// checkHandedOn notes the risks of a command among the server's arguments, since a program that is not known as a wrapper may be one.
func (r *reader) checkHandedOn() {
	if r.supposed || isContainer([]string{r.Program}) { // these arguments have been read
		return
	}
	for i, arg := range r.Args {
		argv := r.Args[i:]
		first, _, line := strings.Cut(arg, " ")
		if !common.MatchString(programName(first)) || r.left.spent() {
			continue
		} else if line {
			argv = argv[:1]
		}
		inner := &reader{disk: r.disk, dirs: slices.Clip(r.dirs), elsewhere: r.elsewhere, aside: true, supposed: !line, left: r.left}
		inner.run(argv)
		inner.finish()
		r.Scripts = append(r.Scripts, inner.Scripts...)
		r.add(inner.Risks...)
	}
}

// preloading gives, for each variable that can put other code into a process, the values that do.
var preloading = map[string]*regexp.Regexp{
	"NODE_OPTIONS": nodeLoads, "NPM_CONFIG_NODE_OPTIONS": nodeLoads, "BUN_OPTIONS": nodeLoads,
	"LD_PRELOAD": anyValue, "LD_AUDIT": anyValue, "DYLD_INSERT_LIBRARIES": anyValue, "BASH_ENV": anyValue, "ZDOTDIR": anyValue,
	"DOTNET_STARTUP_HOOKS": anyValue, "NPM_CONFIG_SCRIPT_SHELL": anyValue,
	"JAVA_TOOL_OPTIONS": javaAgent, "JDK_JAVA_OPTIONS": javaAgent, "_JAVA_OPTIONS": javaAgent,
	"RUBYOPT": regexp.MustCompile(`(^|\s)-r`), "PERL5OPT": regexp.MustCompile(`-[Mmd]`),
}

var (
	anyValue  = regexp.MustCompile(`\S`)
	nodeLoads = regexp.MustCompile(`(?:^|[\s"'])(?:-r|--(?:require|import|preload|(?:experimental[-_])?loader))["']?[=\s]+(?P<module>\S+)`)
	javaAgent = regexp.MustCompile(`-(javaagent|agentpath|agentlib):`)
)

func (r *reader) checkVariables(env []clientconfig.Setting) {
	for _, v := range env {
		name := strings.ToUpper(v.Name)
		if loads := preloading[name]; loads != nil && slices.ContainsFunc(loads.FindAllStringSubmatch(v.Value, -1), func(m []string) bool {
			return loads != nodeLoads || !ordinaryLoader.MatchString(m[1])
		}) {
			r.add(Risk{Preloaded, catalog.RiskHigh, "Its variable " + name + " loads other code before the server, and no grade covers that code.", v.Name, v.Value})
		}
	}
}

// scopeName matches the options and variables that say where a server may work.
var scopeName = regexp.MustCompile(`(?i)allow|(^|[_-])(roots?|workspaces?)([_-](dirs?|paths?|folders?))?$|^--?(dir(s|ector(y|ies))?|folders?)$`)

// switchName matches the options of servers that take no value, so that what follows is an operand.
var switchName = regexp.MustCompile(`^(--|-y|--(read-?only|stdio|verbose|debug|quiet|(no|enable|disable)-[\w-]+))$`)

// checkFolders looks at the folders that a local server is told to work in.
func (r *reader) checkFolders() {
	var lists []string
	for i, arg := range r.Args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case joined && scopeName.MatchString(name):
			lists = append(lists, value)
		case i == 0 || !strings.HasPrefix(r.Args[i-1], "-") || switchName.MatchString(r.Args[i-1]) || scopeName.MatchString(r.Args[i-1]) || strings.Contains(r.Args[i-1], "="):
			lists = append(lists, arg)
		}
	}
	for _, v := range r.env {
		if scopeName.MatchString(v.Name) && strings.Contains(v.Name, "_") {
			lists = append(lists, v.Value)
		}
	}
	for _, list := range lists {
		for folder := range strings.SplitSeq(list, ",") {
			r.checkFolder(strings.TrimSpace(folder), "It is given ")
		}
	}
}

var (
	homeSpelling = regexp.MustCompile(`^(?i)(\$\{(env:)?(userHome|HOME|USERPROFILE)\}|\{env:HOME\}|\$HOME\b|%USERPROFILE%|((/mnt/[a-z]|[a-z]:)?/Users|/home)/[^/.][^/]*|/root\b)`)
	wholeDisk    = regexp.MustCompile(`^(?i)(/|[a-z]:|/mnt/[a-z]|/Volumes)$`)
	systemFolder = regexp.MustCompile(`^(?i)(/(etc|home|usr|var|proc|sys|dev|boot)|(/mnt/[a-z]|[a-z]:)?/(Users|Windows))$`)
)

// checkFolder notes a folder that holds far more than a server needs.
func (r *reader) checkFolder(written, subject string) {
	if !isPath(written) && !strings.HasPrefix(written, "{env:") {
		return
	}
	name := strings.ReplaceAll(written, `\`, "/")
	if r.disk != nil && r.disk.Project != "" && strings.Contains(name, "..") {
		name = filepath.ToSlash(r.path(written))
	}
	if r.disk != nil && r.disk.Home != "" && path.Clean(name) == filepath.ToSlash(r.disk.Home) {
		name = "~"
	}
	switch name = homeSpelling.ReplaceAllString(path.Clean(name), "~"); {
	case wholeDisk.MatchString(name):
		r.risk(BroadAccess, catalog.RiskHigh, subject+"a whole disk.", written)
	case name == "~":
		r.risk(BroadAccess, catalog.RiskHigh, subject+"a whole home folder, with its keys and its clients' configs.", written)
	case systemFolder.MatchString(name):
		r.risk(BroadAccess, catalog.RiskHigh, subject+"the system's folder "+name+".", written)
	case keyFolder.MatchString(name):
		r.risk(BroadAccess, catalog.RiskMedium, subject+"a folder of credentials, "+name+".", written)
	}
}

var keyFolder = regexp.MustCompile(`^~/\.(ssh|aws|azure|gnupg|kube|docker|config(/(gcloud|gh))?)$`)
