package sandbox

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// systemDirs hold the system's programs and libraries, which every sandbox can read.
var systemDirs = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"}

// withProgram finds the spec's program, and adds what it needs in order to start when it
// is installed outside the system's folders. It also returns the PATH to use inside.
func withProgram(s Spec) (Spec, string, error) {
	if len(s.Command) == 0 {
		return s, "", nil
	}
	var p programFiles
	program, err := p.add(s.Command[0], 0)
	if err != nil {
		return s, "", err
	}
	s.Command = slices.Concat([]string{program}, s.Command[1:])
	named := slices.Concat(systemDirs, s.ReadOnly, s.Writable)
	s.ReadOnly = slices.Clone(s.ReadOnly)
	slices.Sort(p.paths)
	for _, path := range p.paths {
		if !withinAny(named, path) {
			s.ReadOnly, named = append(s.ReadOnly, path), append(named, path)
		}
	}
	return s, strings.Join(append(p.search, "/usr/local/bin", "/usr/bin", "/bin"), ":"), nil
}

// programFiles gathers the files of a program and of its interpreter. It never takes
// the whole folder above bin, which may be ~/.local or ~/.cargo, with their secrets.
type programFiles struct {
	paths  []string
	search []string // folders for PATH
}

// add takes in the named program and returns the path to start it by.
func (p *programFiles) add(name string, depth int) (string, error) {
	path, err := locate(name)
	if err != nil {
		return "", err
	}
	file, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	if prefix := filepath.Dir(filepath.Dir(path)); exists(filepath.Join(prefix, "pyvenv.cfg")) {
		p.paths = append(p.paths, venvFiles(prefix)...) // its python must be started by the link
		p.paths = append(p.paths, linkTargets(path, prefix)...)
	} else if !withinAny(systemDirs, path) || !withinAny(systemDirs, file) {
		path = file
	}
	p.paths = append(p.paths, installedWith(file)...)
	if dir := filepath.Dir(path); !withinAny(systemDirs, dir) {
		p.search = append(p.search, dir)
	}
	if interpreter := interpreterOf(file); interpreter != "" && depth < 4 {
		if _, err := p.add(interpreter, depth+1); err != nil {
			return "", fmt.Errorf("the interpreter of %s: %w", name, err)
		}
	}
	return path, nil
}

// installedWith returns a program's file and the folder of its libraries.
func installedWith(file string) []string {
	if modules := outermostModules(file); modules != "" {
		return []string{modules}
	}
	prefix := filepath.Dir(filepath.Dir(file))
	if exists(filepath.Join(prefix, "pyvenv.cfg")) {
		return venvFiles(prefix)
	}
	if runtimeOf(file) != "" {
		return append(present(prefix, "lib"), file)
	}
	return []string{file}
}

func venvFiles(prefix string) []string {
	return present(prefix, "pyvenv.cfg", "bin", "lib", "lib64")
}

// linkTargets returns the first path outside the virtual environment that its link to Python leads to.
func linkTargets(path, venv string) []string {
	for Within(venv, path) {
		link, err := os.Readlink(path)
		if err != nil {
			return nil
		}
		if !filepath.IsAbs(link) {
			link = filepath.Join(filepath.Dir(path), link)
		}
		path = link
	}
	if runtimeOf(path) == "" {
		return nil
	}
	return append(present(filepath.Dir(filepath.Dir(path)), "lib"), path)
}

// locate finds a program as a shell would, but sees through a version manager's stand-in for node or python.
func locate(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	if !strings.Contains(path, "/shims/") && !strings.Contains(path, "/.volta/bin/") {
		return filepath.Abs(path)
	}
	if name == "npm" {
		node, err := locate("node")
		return filepath.Join(filepath.Dir(node), "npm"), err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	switch runtimeOf(path) {
	case "node":
		return output(exec.CommandContext(ctx, path, "-p", "process.execPath"))
	case "python":
		return output(exec.CommandContext(ctx, path, "-I", "-c", "import sys; print(sys.executable)"))
	}
	return "", fmt.Errorf("%s is a version manager's shim, which cannot work in a sandbox; give the path of the real program", path)
}

// interpreterOf returns the program that the first line of a script names, or "".
func interpreterOf(file string) string {
	f, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	line, _ := bufio.NewReader(io.LimitReader(f, 256)).ReadString('\n')
	line, isScript := strings.CutPrefix(line, "#!")
	for _, word := range strings.Fields(line) {
		if isScript && filepath.Base(word) != "env" && word[0] != '-' && !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}
