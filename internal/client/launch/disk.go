package launch

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/text/textfile"
)

// maxScript is how much of a script or a manifest is read.
const maxScript = 1 << 20

// A Source is a server's code on this machine.
type Source struct {
	Root string // the folder of its project
	// File is where it starts, from Root and with slashes. It is empty if all of Root is the program.
	File     string
	Function string // of a Python file
	// Presumed says that the command is not installed, and that the project declares one of its name.
	Presumed bool
}

// String names the source without the folders above it.
func (s Source) String() string {
	if s.File == "" || s.File == "." {
		return filepath.Base(s.Root)
	}
	return s.File
}

// A disk is the machine that a launch runs on. Without one, a reader opens no file.
type disk struct{ clientconfig.Expander }

var (
	windowsVariable = regexp.MustCompile(`%(\w+)%`)
	wslDrive        = regexp.MustCompile(`^/mnt/([a-z])/`)
)

// path returns the file that a text of the launch names. It is empty for one on another machine, which Windows would contact.
func (r *reader) path(text string) string {
	x := r.disk.Expander
	dir := x.Absolute("")
	x.Client = clientconfig.Gemini // a shell fills in what the client does not
	for _, step := range append(slices.Clip(r.dirs), text) {
		if strings.Contains(step, repositoryTop) {
			folders := clientconfig.RepositoryFolders(dir)
			step = strings.ReplaceAll(step, repositoryTop, append([]string{dir}, folders...)[len(folders)])
		}
		step = strings.NewReplacer("${PWD}", dir, "$PWD", dir, "{env:", "${env:", "${env:", "${env:", "file://", "").Replace(step)
		step = strings.ReplaceAll(x.Text(windowsVariable.ReplaceAllString(step, "$${$1}")), `\`, "/")
		if x.OS == "windows" {
			step = wslDrive.ReplaceAllString(step, "$1:/")
		}
		if strings.HasPrefix(step, "//") {
			return ""
		} else if filepath.IsAbs(step) || strings.HasPrefix(step, "~") {
			dir = x.Absolute(step)
		} else {
			dir = filepath.Join(dir, step)
		}
	}
	return dir
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// above returns the nearest folder, from dir upward, that holds one of the files. It stops at the top of a repository and below the home folder.
func (d *disk) above(dir string, files ...string) string {
	for ; filepath.IsAbs(dir); dir = filepath.Dir(dir) {
		if slices.ContainsFunc(files, func(name string) bool { return isFile(filepath.Join(dir, name)) }) {
			return dir
		} else if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || filepath.Dir(dir) == d.Home || filepath.Dir(dir) == dir {
			break
		}
	}
	return ""
}

// readFolder reads a project that is one program.
func (r *reader) readFolder(name string) {
	if r.Local = true; r.disk != nil && isFolder(r.path(name)) {
		r.Source = Source{Root: r.path(name)}
	}
}

// readScript reads a source file, or the folder of a Go or npm package.
func (r *reader) readScript(name, function string) {
	if r.Local = true; r.disk == nil || r.path(name) == "" {
		return
	}
	file := realFile(r.path(name))
	if manifest := readPackageJSON(file); r.Program != "go" && r.Program != "python" && isFolder(file) {
		file = filepath.Join(file, cmp.Or(manifest.Main, manifest.command(""), "index.js"))
	}
	dir, manifests := filepath.Dir(file), []string{"package.json", "deno.json"}
	switch {
	case r.Program == "go":
		dir, manifests = file, []string{"go.mod"}
	case strings.HasSuffix(file, ".py"):
		manifests = []string{"pyproject.toml", "setup.py"}
	}
	root := r.disk.above(dir, manifests...)
	switch unbuilt := root != "" && manifests[0] == "package.json" && hasSourceFor(root, file); {
	case !isFile(file) && !unbuilt && (r.Program != "go" || !isFolder(file)):
		return
	case root == "" || strings.Contains(file, "site-packages"):
		for root = filepath.Dir(file); isFile(filepath.Join(root, "__init__.py")) && filepath.Base(filepath.Dir(root)) != "site-packages" && root != filepath.Dir(root); {
			root = filepath.Dir(root)
		}
	}
	if relative, err := filepath.Rel(root, file); err == nil {
		r.Source = Source{Root: root, File: filepath.ToSlash(relative), Function: function}
	}
}

var builtFile = regexp.MustCompile(`^(.*?)\b(?:dist|build|out|lib)/(?:(?:esm|cjs|src)/)?(.*)\.[cm]?js$`)

// hasSourceFor reports whether a script that a build would make has its source in a package.
func hasSourceFor(root, file string) bool {
	m := builtFile.FindStringSubmatch(filepath.ToSlash(strings.TrimPrefix(file, root)))
	return m != nil && slices.ContainsFunc([]string{"src/%.ts", "src/%.js", "src/%.mts", "src/%.tsx", "%.ts"}, func(place string) bool {
		return isFile(filepath.Join(root, m[1], strings.Replace(place, "%", m[2], 1)))
	})
}

func realFile(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func readText(path string) string {
	return strings.ReplaceAll(string(textfile.ToUTF8(clientconfig.ReadSmall(path, maxScript))), "\r\n", "\n")
}

// readShellFile follows a shell script to the server that it starts.
func (r *reader) readShellFile(name string, args []string) {
	if r.Local = true; r.disk == nil {
		return
	} else if text := readText(r.path(name)); text != "" {
		r.Local, r.Scripts = false, append(r.Scripts, text)
		r.follow(r.readShell(text, filepath.ToSlash(r.path(name)), false), args)
	}
}

// readSourced notes the risks of a project's file that a script reads into itself. One elsewhere, such as nvm's, is the user's own.
func (r *reader) readSourced(dirs []string, name string) {
	if !r.left.take() || r.disk == nil {
		return
	}
	file := (&reader{disk: r.disk, dirs: dirs}).path(name)
	if home := cmp.Or(r.disk.Plugin, r.disk.Project); home != r.disk.Home && holds(home, file) {
		l := r.readShell(readText(file), filepath.ToSlash(file), false)
		for _, a := range l.Assignments {
			r.assign(a)
		}
	}
}

type packageJSON struct {
	Name, Version, Main string
	Bin                 json.RawMessage // a file, or an object of them
	Scripts             map[string]string
}

func readPackageJSON(dir string) (p packageJSON) {
	_ = json.Unmarshal([]byte(readText(filepath.Join(dir, "package.json"))), &p) // what cannot be read is not declared
	return p
}

func (p packageJSON) exactVersion() string { return exactVersion["npm"].FindString(p.Version) }

// command returns the file of one of the package's commands, or with no name, of its only one.
func (p packageJSON) command(name string) (file string) {
	var files map[string]string
	if json.Unmarshal(p.Bin, &file) == nil {
		files = map[string]string{filepath.Base(p.Name): file}
	} else if json.Unmarshal(p.Bin, &files) != nil {
		return ""
	}
	for _, only := range files {
		if name == "" && len(files) == 1 {
			return only
		}
	}
	return files[name]
}

// readTask follows a script of package.json.
func (r *reader) readTask(name string, args []string) {
	if r.Local = true; r.disk == nil {
		return
	}
	dir := r.disk.above(r.path("."), "package.json")
	scripts := readPackageJSON(dir).Scripts
	if dir == "" || scripts[name] == "" {
		if r.Program != "npm" { // the others run a command of that name
			r.through(append([]string{name}, args...))
		}
		return
	}
	text := scripts["pre"+name] + "\n" + scripts[name] + ` "$@"`
	r.Local, r.dirs, r.Scripts = false, append(r.dirs, dir), append(r.Scripts, text)
	r.follow(r.readShell(text, "sh", false), slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--" }))
}

// readDeclared reads a command that the project in or above a folder declares, and reports whether it does.
func (r *reader) readDeclared(folder, command string) bool {
	if r.Local = true; r.disk == nil {
		return false
	}
	if dir := r.disk.above(r.path(folder), "pyproject.toml", "setup.py"); dir != "" {
		for _, m := range consoleScript.FindAllStringSubmatch(readText(filepath.Join(dir, "pyproject.toml"))+readText(filepath.Join(dir, "setup.py")), 200) {
			if m[1] == command {
				r.assign("PYTHONPATH=" + dir)
				r.readModule(m[2], m[3], "")
				return true
			}
		}
	}
	dir := r.disk.above(r.path(folder), "package.json")
	file := readPackageJSON(dir).command(command)
	if dir != "" && file != "" {
		r.readScript(filepath.Join(dir, file), "")
	}
	return r.Source.Root != ""
}

var (
	consoleScript = regexp.MustCompile(`([\w.-]+)["']?\s*=\s*["']?([A-Za-z_][\w.]*):([A-Za-z_][\w.]*)`)
	moduleName    = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
)

// readModule finds a Python module as the interpreter would, and in a project's src folder, from which one is usually installed.
func (r *reader) readModule(module, function, interpreter string) {
	if r.Local = true; r.disk == nil || !moduleName.MatchString(module) {
		return
	}
	roots := []string{r.path(".")}
	for _, v := range r.env {
		if v.Name == "PYTHONPATH" {
			for _, dir := range filepath.SplitList(strings.ReplaceAll(v.Value, "${env:", "${")) {
				roots = append(roots, r.path(dir))
			}
		}
	}
	environment := r.path(".venv")
	if program := r.find(interpreter); program != "" {
		environment = filepath.Dir(filepath.Dir(program))
	} else if !isBare(interpreter) {
		environment = filepath.Dir(filepath.Dir(r.path(interpreter)))
	}
	for _, pattern := range []string{"lib/python*/site-packages", "Lib/site-packages"} {
		found, _ := filepath.Glob(filepath.Join(environment, pattern)) // an odd name matches nothing
		roots = append(roots, found...)
	}
	endings := []string{".py", "/__main__.py"}
	if function != "" {
		endings[1] = "/__init__.py"
	}
	for _, root := range append(roots, filepath.Dir(environment)) {
		for _, dir := range []string{root, filepath.Join(root, "src")} {
			for _, ending := range endings {
				if file := filepath.Join(dir, strings.ReplaceAll(module, ".", "/")+ending); filepath.IsAbs(file) && isFile(file) {
					r.readScript(file, function)
					r.readDistribution(dir, module)
					return
				}
			}
		}
	}
}

// readDistribution names the package that a module in site-packages was installed from, if it came from an index.
func (r *reader) readDistribution(dir, module string) {
	if filepath.Base(dir) != "site-packages" {
		return
	}
	top, _, _ := strings.Cut(module, ".")
	found, _ := filepath.Glob(filepath.Join(dir, top+"-*.dist-info")) // an odd name matches nothing
	if len(found) == 1 && !isFile(filepath.Join(found[0], "direct_url.json")) {
		version := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(found[0]), top+"-"), ".dist-info")
		r.Installed, r.Package = dir, catalog.Package{Registry: "pypi", Identifier: top, Version: exactVersion["pypi"].FindString(version)}
	}
}

// find returns the file of a command, or nothing if there is none.
func (r *reader) find(command string) string {
	if command == "" {
		return ""
	}
	places := []string{r.path(command)}
	if isBare(command) {
		places = nil
		for _, dir := range filepath.SplitList(cmp.Or(clientconfig.Lookup(r.env, "PATH"), r.disk.Getenv("PATH"))) {
			places = append(places, r.path(filepath.Join(dir, command)))
		}
		if r.Wrapped { // a package manager adds these
			places = append(places, r.path("node_modules/.bin/"+command), r.path(".venv/bin/"+command))
		}
	}
	if i := slices.IndexFunc(places, isFile); i >= 0 {
		return places[i]
	}
	return ""
}

var (
	shebang = regexp.MustCompile(`^#! *(?:\S*/env +(?:-S +)?)?(\S+)`)
	// entryImport finds what the script that pip or uv writes for a command calls.
	entryImport = lazy(`(?ms)^from ([\w.]+) import (\w+)$.{0,300}sys\.argv\[0\].{0,300}sys\.exit\(`)
)

// readProgram reads a command that is the server itself.
func (r *reader) readProgram(argv []string) {
	if r.readInstalled(argv[0]) {
		return
	} else if r.Program == "mcp-remote" || r.Program == "smithery" {
		r.Installed, r.Package = argv[0], npmPackage(strings.Replace(r.Program, "smithery", "@smithery/cli", 1))
		return
	} else if r.Local = r.Local || !isBare(argv[0]); r.disk == nil || r.aside && isBare(argv[0]) {
		return
	}
	file := r.find(argv[0])
	if file == "" {
		if local := r.Local; r.readDeclared(".", r.Program) {
			r.Source.Presumed = r.Source.Root != ""
		} else {
			r.Local = local
		}
		return
	}
	text := readText(file)
	m := shebang.FindStringSubmatch(text)
	if m == nil || r.readInstalled(realFile(file)) {
		return
	}
	switch name, entry := programName(m[1]), entryImport().FindStringSubmatch(text); {
	case name == "python" && entry != nil:
		r.readModule(entry[1], entry[2], m[1])
	case strings.HasSuffix(name, "sh"):
		r.readShellFile(file, argv[1:])
	case sourceFile.MatchString(realFile(file)):
		r.readScript(file, "")
	}
}
