package launch

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/client/clientconfig"
)

// ErrNoProgram says that an entry would be a gateway if its program were there.
var ErrNoProgram = errors.New("its program cannot be found")

// An Origin says whose config an entry is in. A project's config, like the files around it, may be anybody's work.
type Origin struct {
	Machine clientconfig.Machine
	Config  clientconfig.Location
	// Recorded says that the user's own "protect" wrote the entry's command.
	Recorded bool
}

// Verify says why an entry that reads as a gateway may not be the one that [Unwrap] describes. It runs nothing, and
// its errors quote no value of the entry.
func (o Origin) Verify(written clientconfig.Entry) error {
	x := &clientconfig.Expander{Machine: o.Machine, Client: o.Config.Client, Project: written.Project, Plugin: written.Plugin}
	e, _ := x.Entry(written) // what only the client knows stays as it is written
	_, claimed := Unwrap(written)
	inner, g := Unwrap(e)
	if g == nil || len(g.Flags) != len(claimed.Flags) || g.Observe && !claimed.Observe || g.Policy != x.Text(claimed.Policy) || g.Enrolment != claimed.Enrolment {
		return errors.New("a variable or its envFile changes the gateway's settings")
	} else if written.EnvFile != "" && strings.Contains(x.Text(written.EnvFile), "${") {
		return errors.New("its envFile, which could change the gateway's settings, cannot be found")
	} else if err := checkFlags(g.Flags, inner.Argv); err != nil {
		return err
	} else if err := o.CheckEnvironment(e.Env, e.Argv[0]); err != nil {
		return err
	}
	program, err := o.locate(e, x)
	if !findsPolicy(g.Policy, program, e, x) {
		return errors.New("the gateway could take its policy's path for another file; write it in full")
	} else if err != nil {
		return err
	}
	return o.checkProgram(program, written.Project)
}

// findsPolicy reports whether a program, started by an entry, takes a policy's path for the file that we do.
func findsPolicy(path, program string, e clientconfig.Entry, x *clientconfig.Expander) bool {
	if rest, ok := strings.CutPrefix(path, "~/"); ok { // as the site writes it; another build may take ~ for a folder's name
		movesHome := func(v clientconfig.Setting) bool {
			return strings.EqualFold(v.Name, "HOME") || strings.EqualFold(v.Name, "USERPROFILE")
		}
		return !shifts(rest) && isRunning(program) && !slices.ContainsFunc(e.Env, movesHome)
	}
	return !shifts(path) && (path == "" || filepath.IsAbs(path) || x.Absolute(e.Dir) == x.Absolute(""))
}

// valued are the flags whose value may be one that only the client knows.
var valued = regexp.MustCompile(`^--(policy|db|name|grant|header|upstream|console-token|sandbox-(read|write|env))$`)

// checkFlags refuses arguments in which the gateway could take a flag for a value, or a value for a flag.
func checkFlags(flags, command []string) error {
	unclear := errors.New("the gateway's arguments could be read in more than one way")
	if len(command) > 0 && strings.HasPrefix(command[0], "-") {
		return unclear
	}
	previous := ""
	for _, arg := range flags {
		open := strings.HasPrefix(previous, "--") && !strings.Contains(previous, "=") && !isSwitch(previous)
		switch isFlag := strings.HasPrefix(arg, "-"); {
		case isFlag && open, !isFlag && !open, !isFlag && strings.HasPrefix(arg, "$") && !valued.MatchString(previous):
			return unclear
		case isFlag && strings.Contains(strings.SplitN(arg, "=", 2)[0], "$"):
			return unclear
		}
		previous = arg
	}
	return nil
}

// loaderVariable matches the variables that put other code into a process.
var loaderVariable = regexp.MustCompile(`^(LD_|DYLD_|GCONV_PATH$|GLIBC_TUNABLES$)`)

// CheckEnvironment refuses the variables of an entry that would make a gateway, started as command, something else.
func (o Origin) CheckEnvironment(env []clientconfig.Setting, command string) error {
	for _, v := range env {
		name := strings.ToUpper(v.Name)
		switch {
		case name == "LD_LIBRARY_PATH" && o.Machine.IsUserConfig(o.Config.Path): // the user's own libraries
		case loaderVariable.MatchString(name), strings.Contains(name, "="):
			return fmt.Errorf("its variable %s can load other code into the gateway", clientconfig.Word(v.Name))
		case (name == "PATH" || name == "PATHEXT") && isBare(command):
			return errors.New("its own PATH decides which program runs")
		case strings.HasPrefix(name, "TOOLWARD_") && name != v.Name:
			return fmt.Errorf("its variable %s is a setting of the gateway on some systems only", clientconfig.Word(v.Name))
		}
	}
	return nil
}

func isBare(command string) bool { return !strings.ContainsAny(command, `/\`) }

// shifts reports whether a path may lead another process to another file than it leads us to.
func shifts(path string) bool {
	clean := filepath.ToSlash(filepath.Clean(path))
	return strings.HasPrefix(clean, "/proc/") || strings.HasPrefix(clean, "/dev/") || strings.HasPrefix(path, "~") ||
		slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "..")
}

// locate returns the file that the client would start.
func (o Origin) locate(e clientconfig.Entry, x *clientconfig.Expander) (string, error) {
	command, dir := e.Argv[0], x.Absolute(e.Dir)
	switch {
	case shifts(command), !isBare(command) && !filepath.IsAbs(command) && e.Project == "" && e.Dir == "":
		return "", errors.New("its command's path depends on who follows it")
	case filepath.IsAbs(command):
		return filepath.Clean(command), nil
	case !isBare(command):
		return filepath.Join(dir, command), nil
	}
	folders, extensions := filepath.SplitList(o.Machine.Getenv("PATH")), []string{""}
	if o.Machine.OS == "windows" {
		folders, extensions = append([]string{"."}, folders...), []string{".com", ".exe", ".bat", ".cmd", ""}
	}
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(dir, folder)
		}
		for _, extension := range extensions {
			path := filepath.Join(folder, command+extension)
			if info, err := os.Stat(path); err == nil && !info.IsDir() && (info.Mode()&0o111 != 0 || o.Machine.OS == "windows") {
				return path, nil
			}
		}
	}
	return "", ErrNoProgram
}

// checkProgram accepts the running program, and another build of it that the user installed.
// Anyone can make a file that claims to be such a build, so that claim counts only where no project can put a file.
func (o Origin) checkProgram(program, project string) error {
	file, err := filepath.EvalSymlinks(program)
	if err != nil {
		return ErrNoProgram
	}
	own, foreign := o.Machine.IsUserConfig(o.Config.Path), false
	for _, folder := range o.projectFolders(project, own) {
		resolved, _ := filepath.EvalSymlinks(folder) // nothing is in a folder that is missing
		for _, top := range []string{folder, resolved} {
			if rel, err := filepath.Rel(top, program); err == nil && filepath.IsLocal(rel) && filepath.Join(resolved, rel) != file {
				return errors.New("its program is reached through a link in the project") // which may lead each process elsewhere
			}
		}
		foreign = foreign || holds(resolved, file)
	}
	onPath := slices.ContainsFunc(filepath.SplitList(o.Machine.Getenv("PATH")), func(folder string) bool {
		return filepath.Clean(folder) == filepath.Dir(program)
	})
	switch {
	case isRunning(file):
		return nil
	case foreign:
		return errors.New("its program is a file of the project, and not the installed Toolward")
	case !IsBuild(file):
		return errors.New("its program is not Toolward")
	case !own && !onPath && !o.Recorded:
		return errors.New("its program is neither this Toolward nor one on PATH")
	}
	return nil
}

// projectFolders returns the folders that came with a config. One that holds the user's home is no project.
func (o Origin) projectFolders(project string, own bool) (folders []string) {
	starts := []string{project}
	if !own {
		starts = append(starts, filepath.Dir(o.Config.Path))
	}
	for _, dir := range starts {
		if dir != "" && !filepath.IsAbs(dir) { // standard input
			dir = o.Machine.Dir
		}
		folders = append(folders, clientconfig.RepositoryFolders(dir)...)
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return holds(folder, o.Machine.Home) })
}

func holds(folder, path string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}

func isRunning(file string) bool {
	self, _ := os.Executable() // Stat fails without it
	a, errA := os.Stat(self)
	b, errB := os.Stat(file)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// IsBuild reports whether a file says that it was built from the running program's package, in any release.
func IsBuild(file string) bool {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	theirs, err := buildinfo.ReadFile(file)
	ours, ok := debug.ReadBuildInfo()
	return err == nil && ok && theirs.Path == ours.Path
}
