package protect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/text/document"
)

// diff compares two forms of an entry. It shows the entry and not the file's lines, which could hold any secret,
// and it masks every value but those that are known to be none.
func diff(before, after clientconfig.Entry, folders []string) string {
	old, current := outline(before, folders), outline(after, folders)
	var lines []string
	for _, line := range old {
		if !slices.Contains(current, line) {
			lines = append(lines, "- "+line)
		}
	}
	for _, line := range current {
		if !slices.Contains(old, line) {
			lines = append(lines, "+ "+line)
		}
	}
	return strings.Join(lines, "\n")
}

func outline(e clientconfig.Entry, folders []string) (lines []string) {
	if e.URL != "" {
		lines = append(lines, "url: "+document.Quote(shownURL(e.URL)))
	} else {
		argv := shownArgv(e, folders)
		lines = append(lines, "command: "+document.Quote(argv[0]), "args: "+document.List(document.QuoteAll(argv[1:])...))
	}
	for _, h := range e.Headers {
		lines = append(lines, "header "+clientconfig.Word(h.Name)+": "+shownValue(h.Value))
	}
	for _, v := range e.Env {
		switch v.Name {
		case launch.UpstreamVariable:
			lines = append(lines, "env "+v.Name+": "+document.Quote(shownURL(v.Value)))
		case launch.HeaderVariable:
			lines = append(lines, "env "+v.Name+": the same headers")
		}
	}
	return lines
}

var (
	onlyVariable = regexp.MustCompile(`^(Bearer )?(\$\{[\w:]+|\{env:\w+)\}$`)
	// harmless are the launchers' subcommands, and the gateway's flags that hold a name, a path or a size.
	harmless = regexp.MustCompile(`^(gateway|run|exec|dlx|tool|/c|npx|uvx|node|--(upstream-transport|bearer-env|header-env|sandbox-(read|write|backend|image|memory|processes|cpu|network))=.*|--sandbox-env=\w+)$`)
	option   = regexp.MustCompile(`^(-[A-Za-z]?|--[A-Za-z-]*)(=|$)`)
)

func shownValue(value string) string {
	if onlyVariable.MatchString(value) {
		return value
	}
	return clientconfig.Mask
}

func shownURL(address string) string {
	shown := cmp.Or(clientconfig.PublicURL(address), shownValue(address))
	if strings.Contains(address, "?") {
		shown += "?" + clientconfig.Mask
	}
	return shown
}

func shownArgv(e clientconfig.Entry, folders []string) []string {
	inner, g := launch.Unwrap(e)
	target, command := launch.Identify(inner), len(e.Argv)-len(inner.Argv)
	shown := slices.Clone(e.Argv)
	for i, arg := range e.Argv {
		name := target.Package.Identifier
		switch flag := option.FindString(arg); {
		case g != nil && i < command && (i == 0 || slices.Contains([]string{"--policy", "--name", "--agent", "--db", "--enrolment"}, e.Argv[i-1])):
		case i == command && !strings.ContainsAny(arg, "=") && !launch.OneLine(inner.Argv):
		case harmless.MatchString(arg), slices.Contains(folders, arg), flag == arg:
		case name != "" && slices.Contains([]string{"", "@", "==", ":"}, strings.TrimSuffix(strings.TrimPrefix(arg, name), target.Package.Version)):
		default:
			shown[i] = flag + shownValue(arg[len(flag):])
		}
	}
	return shown
}
