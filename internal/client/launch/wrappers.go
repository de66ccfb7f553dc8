package launch

import (
	"regexp"
	"slices"
	"strings"
)

// A wrapper is a program that prepares for another command, and then runs it.
type wrapper struct {
	verbs    string  // the subcommands under which it does so, if it needs one
	grammar  grammar // with none, its command follows "--"
	operands int     // that come before the command
	folder   string  // the options that name a working folder
}

var wrappers = map[string]wrapper{
	"env":       {grammar: newGrammar(`-|-i|--ignore-environment`, `-[uC]|--(unset|chdir)`), folder: "-C --chdir"},
	"sudo":      {grammar: newGrammar(`-[EHin]+|--(preserve-env|login)`, `-[ug]|--(user|group)`)},
	"nice":      {grammar: newGrammar(`-\d+`, `-n`)},
	"timeout":   {grammar: newGrammar(`--(foreground|preserve-status)`, `-[sk]`), operands: 1},
	"stdbuf":    {grammar: newGrammar(`-[ioe]\w+`, `-[ioe]`)},
	"exec":      {grammar: newGrammar(`-[cl]`, `-a`)},
	"nohup":     {grammar: noOptions},
	"setsid":    {grammar: newGrammar(`-[cfw]+|--(ctty|fork|wait)`, `--`)},
	"nvm":       {verbs: "exec", grammar: newGrammar(`--silent`, `--`), operands: 1},
	"call":      {grammar: noOptions},
	"cross-env": {grammar: noOptions},
	"wsl":       {grammar: newGrammar(`-e|--exec`, `-[du]|--(distribution|user|cd|shell-type)`), folder: "--cd"},
	"asdf":      {verbs: "exec", grammar: noOptions},
	"bundle":    {verbs: "exec", grammar: noOptions},
	"direnv":    {verbs: "exec", grammar: noOptions, operands: 1},
	"fnm":       {verbs: "exec", grammar: newGrammar(`--silent`, `--using`)},
	"volta":     {verbs: "run", grammar: newGrammar(`--quiet`, `--(node|npm|pnpm|yarn)`)},
	"poetry":    {verbs: "run", grammar: newGrammar(`-q`, `-[CP]|--(directory|project)`), folder: "-C --directory"},
	"pipenv":    {verbs: "run", grammar: noOptions},
	"pdm":       {verbs: "run", grammar: noOptions},
	"hatch":     {verbs: "run", grammar: noOptions},
	"pixi":      {verbs: "run", grammar: newGrammar(`-q|--(frozen|locked)`, `-e|--(environment|manifest-path)`)},
	"conda":     condaRun, "mamba": condaRun, "micromamba": condaRun,

	"flatpak-spawn": {grammar: newGrammar(`--host`, `--env`)},

	"op": {verbs: "run"}, "doppler": {verbs: "run"}, "infisical": {verbs: "run"}, "dotenvx": {verbs: "run"}, "bws": {verbs: "run"}, "devbox": {verbs: "run"},
	"aws-vault": {verbs: "exec"}, "mise": {verbs: "exec x"}, "dotenv": {}, "dotenv-cli": {},
}

var (
	noOptions = newGrammar(`--`, `--`)
	condaRun  = wrapper{verbs: "run", grammar: newGrammar(`--(no-capture-output|live-stream)`, `-[np]|--(name|prefix|cwd)`), folder: "--cwd"}
	ssh       = newGrammar(`-[46ACTqtx]+`, `-[iloFJp]`)
)

// readWrapper reads a shell, or another program that starts a command. It reports whether this is one.
func (r *reader) readWrapper(argv []string) bool {
	switch args := argv[1:]; r.Program {
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "fish":
		r.readShellCommand(args)
	case "cmd":
		r.windowsLine(after(args, cmdSwitch))
	case "powershell", "pwsh":
		r.readPowerShell(args)
	case "nix":
		r.through(after(args, commandOption))
	case "ssh":
		if _, rest := ssh.options(args); len(rest) > 1 {
			r.leave()
			r.line(strings.Join(rest[1:], " "), nil)
		}
	default:
		w, ok := wrappers[r.Program]
		if ok {
			r.unwrap(w, args)
		}
		return ok
	}
	return true
}

func (r *reader) unwrap(w wrapper, args []string) {
	if w.grammar.switches == nil {
		if dash := slices.Index(args, "--"); dash >= 0 && (w.verbs == "" || slices.Contains(strings.Fields(w.verbs), args[0])) {
			r.through(args[dash+1:])
		}
		return
	}
	given, rest := w.grammar.options(args)
	if w.verbs != "" {
		if len(rest) == 0 || !slices.Contains(strings.Fields(w.verbs), rest[0]) {
			return
		}
		given, rest = w.grammar.options(slices.Concat(args[:len(args)-len(rest)], rest[1:]))
	}
	if len(rest) <= w.operands {
		return
	}
	r.dirs = append(r.dirs, anyOf(given, strings.Fields(w.folder)...)...)
	if r.Program == "wsl" && len(anyOf(given, "-e", "--exec")) == 0 { // its shell gets the rest as a line
		r.line(joinLine(rest), nil)
	} else {
		r.through(rest[w.operands:])
	}
}

// leave notes that the rest of the launch runs where this machine's files are not.
func (r *reader) leave() { r.elsewhere, r.disk = true, nil }

var (
	cmdSwitch     = regexp.MustCompile(`^(?i)/[ck]$`)
	commandOption = regexp.MustCompile(`^(?i)-(c|-?command)$`)
)

func after(args []string, option *regexp.Regexp) []string {
	if i := slices.IndexFunc(args, option.MatchString); i >= 0 {
		return args[i+1:]
	}
	return nil
}

// builtIns are the servers that are a part of some product, by the words that start them.
var builtIns = []struct {
	command *regexp.Regexp
	product string
}{
	{regexp.MustCompile(`^(php[\d.]*( \S+)*|sail) \S*artisan boost:mcp`), "Laravel Boost"},
	{regexp.MustCompile(`^(fvm )?dart mcp-server`), "the Dart SDK"},
	{regexp.MustCompile(`^docker mcp gateway run`), "Docker's MCP gateway"},
	{regexp.MustCompile(`^claude mcp serve`), "Claude Code"},
	{regexp.MustCompile(`^codex mcp`), "Codex"},
	{regexp.MustCompile(`^xcrun mcpbridge`), "Xcode"},
}

func builtIn(program string, args []string) string {
	line := program + " " + strings.Join(args[:min(len(args), 6)], " ")
	for _, b := range builtIns {
		if b.command.MatchString(line) {
			return b.product
		}
	}
	return ""
}
