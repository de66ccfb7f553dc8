package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	runtimeName = regexp.MustCompile(`^(node|python)(js|[0-9.]*)(\.exe)?$`)
	scriptName  = regexp.MustCompile(`\.([cm]?[jt]s|py)$`)
)

// IsScript reports whether a path is named like a Node or Python program.
func IsScript(path string) bool { return scriptName.MatchString(path) }

// runtimeOf returns "node" or "python" if program is one of them, and otherwise "".
func runtimeOf(program string) string {
	if match := runtimeName.FindStringSubmatch(filepath.Base(program)); match != nil {
		return match[1]
	}
	return ""
}

// WithScript lets a command such as "node dist/index.js" read its own code: the
// script, and if it is part of a Node package, its package.json, its node_modules
// and the subfolder that holds the script. The rest of the project, such as .env, stays out.
func (s Spec) WithScript() Spec {
	if len(s.Command) < 2 || runtimeOf(s.Command[0]) == "" {
		return s
	}
	i := slices.IndexFunc(s.Command[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }) + 1
	if i == 0 {
		return s
	}
	script, err := filepath.Abs(s.Command[i])
	if err == nil {
		script, err = filepath.EvalSymlinks(script)
	}
	if err != nil || !scriptName.MatchString(script) && outermostModules(script) == "" {
		return s
	}
	s.Command = slices.Clone(s.Command)
	s.Command[i] = script
	for _, path := range codeOf(script) {
		if !withinAny(slices.Concat(s.ReadOnly, s.Writable), path) {
			s.ReadOnly = append(slices.Clip(s.ReadOnly), path)
		}
	}
	return s
}

func codeOf(script string) []string {
	if modules := outermostModules(script); modules != "" {
		return []string{modules}
	}
	userHome, _ := os.UserHomeDir()
	for child, dir := script, filepath.Dir(script); child != dir && dir != userHome; child, dir = dir, filepath.Dir(dir) {
		if exists(filepath.Join(dir, "package.json")) && filepath.Ext(script) != ".py" {
			return append(present(dir, "package.json", "node_modules"), child)
		}
	}
	return []string{script}
}

// outermostModules returns the first node_modules folder on the way to path, or "".
func outermostModules(path string) string {
	const name = string(filepath.Separator) + "node_modules"
	if before, _, found := strings.Cut(path, name+string(filepath.Separator)); found {
		return before + name
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// present returns the paths of those names that exist in dir. It leaves out links that lead
// elsewhere: dir holds the untrusted code, which must not choose what else it is shown.
func present(dir string, names ...string) (paths []string) {
	resolved, _ := filepath.EvalSymlinks(dir) // if this fails, so do the names
	for _, name := range names {
		path := filepath.Join(dir, name)
		if target, err := filepath.EvalSymlinks(path); err == nil && target != resolved && Within(resolved, target) {
			paths = append(paths, path)
		}
	}
	return paths
}
