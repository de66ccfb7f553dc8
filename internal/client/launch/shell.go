package launch

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
)

var (
	shell = newGrammar(`-[a-np-zA-Z]+|--(login|interactive|noprofile|norc|no-rcs|command)`, `-[a-z]*o|--(rcfile|init-file)`)
	// lineOption matches -c, alone or among others as in -lic.
	lineOption = regexp.MustCompile(`^(-[a-zA-Z]*c[a-zA-Z]*|--command)$`)
)

func (r *reader) readShellCommand(args []string) {
	_, rest := shell.options(args)
	switch at := slices.IndexFunc(args, lineOption.MatchString); {
	case len(rest) == 0 && at >= 0: // after an unknown option, any argument may be the line
		for _, arg := range args[at+1:] {
			r.readShell(arg, "sh", true)
		}
	case len(rest) == 0:
	case at >= 0 && at < len(args)-len(rest):
		r.line(rest[0], rest[min(2, len(rest)):])
	default:
		r.readShellFile(rest[0], rest[1:])
	}
}

var (
	encodedOption = regexp.MustCompile(`^(?i)-(e|ec|enc\w*)$`)
	powerShell    = newGrammar(`(?i)-(no\w+|sta|mta|file)`, `(?i)-(executionpolicy|ep|windowstyle|workingdirectory)`)
	evaluates     = regexp.MustCompile(`(?i)\b(iex|Invoke-Expression)\b|\[scriptblock\]::create`)
	downloads     = regexp.MustCompile(`(?i)\b(iwr|irm|curl|wget|Invoke-(WebRequest|RestMethod)|DownloadString)\b`)
	psAssignment  = regexp.MustCompile(`(?i)\$env:(\w+) *= *`)
)

func (r *reader) readPowerShell(args []string) {
	line := after(args, commandOption)
	if own := args[:len(args)-len(line)]; slices.ContainsFunc(own, encodedOption.MatchString) {
		r.risk(FetchedCode, catalog.RiskCritical, "It runs an encoded PowerShell command.", "")
	} else if line == nil {
		_, line = powerShell.options(args)
	}
	text, script := strings.Join(line, " "), ""
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasSuffix(strings.ToLower(arg), ".ps1") }); i >= 0 && r.disk != nil {
		script = readText(r.path(args[i])) // it is not followed to a server
		r.Scripts = append(r.Scripts, script)
	}
	if evaluates.MatchString(text) || evaluates.MatchString(script) && downloads.MatchString(script) {
		r.risk(FetchedCode, catalog.RiskCritical, "It runs text that PowerShell puts together or downloads at each start.", "")
	}
	r.windowsLine([]string{psAssignment.ReplaceAllString(strings.ReplaceAll(" "+text, " & ", " "), "$1=")})
}

// windowsLine reads a line of cmd or PowerShell, as far as that is spelled like one of a POSIX shell.
func (r *reader) windowsLine(args []string) {
	if len(args) > 1 && !slices.ContainsFunc(args, func(arg string) bool { return strings.ContainsAny(arg, "&|") && !strings.Contains(arg, "://") }) {
		r.through(args)
	} else if len(args) == 1 {
		r.line(strings.ReplaceAll(args[0], `\`, "/"), nil)
	} else {
		r.line(strings.ReplaceAll(joinLine(args), `\`, "/"), nil)
	}
}

// joinLine makes a line of arguments as Windows does, which quotes only those with a space.
func joinLine(args []string) string {
	words := slices.Clone(args)
	for i, w := range words {
		if strings.ContainsAny(w, " \t\"") && len(args) > 1 {
			words[i] = "'" + strings.ReplaceAll(w, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// line reads a shell line that is written in the entry.
func (r *reader) line(text string, args []string) { r.follow(r.readShell(text, "sh", true), args) }

// spellings are those that a client or bash fills in, and that the shell's reader would not.
var spellings = strings.NewReplacer("${BASH_SOURCE[0]}", "$0", "${BASH_SOURCE[0]:-$0}", "$0", "$BASH_SOURCE", "$0", "${user_config.", "${user_config:", "${/}", "/")

// readShell reads a script with the guard's reader, and notes its risks.
func (r *reader) readShell(text, name string, inline bool) effect.Launch {
	if !inline {
		r.left.bytes += maxRereads * len(text)
	}
	if r.left.bytes -= len(text); r.left.spent() {
		return effect.Launch{}
	}
	l := effect.ReadLaunch(spellings.Replace(text), name, printed)
	r.checkEffects(l, inline)
	return l
}

// repositoryTop stands for the top of the repository that a launch runs in.
const repositoryTop = "${repositoryTop}"

// printed knows the ways in which a script finds a folder or a program.
func printed(steps []effect.Step) string {
	if len(steps) == 0 {
		return ""
	} else if first := strings.Join(steps[0].Argv, " "); strings.HasPrefix(first, "git ") && strings.HasSuffix(first, "rev-parse --show-toplevel") {
		return repositoryTop
	}
	last := steps[len(steps)-1].Argv
	switch operand := last[len(last)-1]; last[0] {
	case "dirname":
		return path.Dir(operand)
	case "realpath", "readlink", "which", "command":
		return operand
	case "pwd":
		if len(steps) == 1 {
			return "."
		} else if cd := steps[len(steps)-2].Argv; cd[0] == "cd" {
			return cd[len(cd)-1]
		}
	}
	return ""
}

// preparation matches the commands that set the scene for a server, or only pass its output on.
var preparation = regexp.MustCompile(`^(cd|pushd|popd|set|setlocal|unset|shift|echo|printf|true|false|:|exit|return|test|\[|mkdir|touch|sleep|cat|tee|` +
	`umask|ulimit|trap|chcp|read|type|which|command -v|nvm use|fnm use|conda activate|activate|Activate\.ps1|Set-Location)( |$)`)

// follow finds the server among a script's commands: the one that takes the shell's place, or else the last.
func (r *reader) follow(l effect.Launch, args []string) {
	r.Wrapped = true
	for _, a := range l.Assignments {
		r.assign(a)
	}
	type command struct{ argv, dirs []string }
	var commands []command
	server, dirs := -1, r.dirs
	for _, step := range l.Steps {
		argv := withArguments(step.Argv, args)
		if len(argv) == 0 || step.Aside {
			continue
		}
		switch name := programName(argv[0]); {
		case len(argv) > 1 && slices.Contains([]string{"cd", "pushd", "Set-Location"}, name):
			if !r.left.take() {
				return
			}
			dirs = append(slices.Clip(dirs), argv[len(argv)-1])
		case name == "set" && len(argv) == 2 && assignment.MatchString(argv[1]):
			r.assign(argv[1])
		case (name == "source" || name == ".") && len(argv) > 1:
			r.readSourced(dirs, argv[1])
		case name == "exec" && len(argv) == 1:
		case inProject(argv[0]) && !installedTool.MatchString(argv[0]) || !preparation.MatchString(strings.Join(append([]string{name}, argv[1:min(2, len(argv))]...), " ")):
			if commands = append(commands, command{argv, dirs}); server < 0 || name == "exec" || commands[server].argv[0] != "exec" {
				server = len(commands) - 1
			}
		}
	}
	for i, c := range commands {
		if i != server && !r.left.spent() {
			other := &reader{disk: r.disk, dirs: slices.Clip(c.dirs), elsewhere: r.elsewhere, aside: true, left: r.left}
			other.run(c.argv)
			other.finish()
			r.Others, r.Scripts = slices.Concat(r.Others, other.Others, []Target{other.Target}), append(r.Scripts, other.Scripts...)
			r.add(other.Risks...)
		}
	}
	if server >= 0 {
		r.dirs = commands[server].dirs
		r.run(commands[server].argv)
	}
}

func withArguments(argv, args []string) []string {
	if i := slices.IndexFunc(argv, func(arg string) bool { return arg == "$@" || arg == "${@}" || arg == "$*" }); i >= 0 {
		return slices.Concat(argv[:i], args, argv[i+1:])
	}
	return argv
}
