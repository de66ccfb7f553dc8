package launch

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/localfs/realpath"
)

// volume reads the value of -v, whose host folder may start with a drive letter.
var volume = regexp.MustCompile(`^((?:[A-Za-z]:)?(?:\$\{[^}]*\}|[^:])+):(/[^:]*)`)

// volumeOption matches -v, also as the last of several switches.
var volumeOption = regexp.MustCompile(`^(-[itd]*v|--volume)$`)

// Mounts returns the folders that a docker or podman command line binds, and whether it is such a command line.
func Mounts(argv []string) (mounts []realpath.Mount, container bool) {
	if len(argv) == 0 {
		return nil, false
	}
	if argv = innermost(argv); !isContainer(argv) {
		return nil, false
	}
	for _, m := range binds(argv) {
		if strings.ContainsAny(m.Host, `/\`) || m.Host == "." { // any other is the name of a volume
			mounts = append(mounts, m)
		}
	}
	// The deepest mount hides those above it.
	slices.SortStableFunc(mounts, func(a, b realpath.Mount) int { return len(b.Inside) - len(a.Inside) })
	return mounts, true
}

// binds returns the folders and volumes that a container's arguments mount.
func binds(argv []string) (mounts []realpath.Mount) {
	for i, arg := range argv {
		option, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(argv) {
			value = argv[i+1]
		}
		if len(arg) > 2 && strings.HasPrefix(arg, "-v") && option != "-v" {
			option, value = "-v", arg[2:]
		}
		var m realpath.Mount
		if parts := volume.FindStringSubmatch(value); parts != nil && volumeOption.MatchString(option) {
			m = realpath.Mount{Host: parts[1], Inside: parts[2]}
		} else if option == "--mount" {
			m = readMount(value)
		}
		if m.Inside != "" {
			mounts = append(mounts, realpath.Mount{Host: m.Host, Inside: path.Clean(m.Inside)})
		}
	}
	return mounts
}

func readMount(value string) (m realpath.Mount) {
	for field := range strings.SplitSeq(value, ",") {
		switch key, text, _ := strings.Cut(field, "="); key {
		case "src", "source":
			m.Host = text
		case "dst", "destination", "target":
			m.Inside = text
		}
	}
	return m
}

// runsNext matches the programs and subcommands whose first operand is code to run, which may be a folder.
var runsNext = regexp.MustCompile(`^(python[\d.]*w?|pypy[\d.]*|py|node|nodejs|deno|bun|tsx|ts-node|ruby|perl|php|go|dotnet|java|` +
	`uv|poetry|pipx|npm|pnpm|yarn|npx|pnpx|uvx|bunx|fastmcp|run|exec|dlx|x)(@.*)?$`)

// Operands returns the arguments of a local server that may name the folders it works in:
// not the server's own code, and not the value of an option.
func Operands(argv []string) (operands []string) {
	if len(argv) == 0 {
		return nil
	}
	argv = innermost(argv)
	if strings.HasSuffix(programName(argv[0]), "sh") && slices.Contains(argv, "-c") { // only the shell line knows what its arguments are
		return nil
	}
	codeToCome := runsNext.MatchString(programName(argv[0]))
	for i, arg := range argv[1:] {
		switch {
		case strings.HasPrefix(arg, "-"):
		case runsNext.MatchString(arg):
			codeToCome = true
		case codeToCome:
			codeToCome = false
		case !strings.HasPrefix(argv[i], "-"):
			operands = append(operands, arg)
		}
	}
	return operands
}

// View returns how the server that a command line starts on a machine sees that machine's files.
func View(argv []string, m clientconfig.Machine) realpath.View {
	x := clientconfig.Expander{Machine: m}
	if mounts, container := Mounts(argv); container {
		view := realpath.View{}
		for _, mount := range mounts {
			view.Mounts = append(view.Mounts, realpath.Mount{Host: x.Absolute(mount.Host), Inside: mount.Inside})
			view.Bases = append(view.Bases, mount.Inside)
		}
		return view
	}
	view := realpath.View{Home: m.Home, Bases: []string{m.Dir}}
	for _, operand := range Operands(argv) {
		if info, err := os.Stat(x.Absolute(operand)); err == nil && info.IsDir() {
			view.Bases = append(view.Bases, x.Absolute(operand))
		}
	}
	return view
}
