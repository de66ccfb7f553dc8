package needs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/sandbox"
)

// A Setting is an argument or a variable of a server. An argument has the name of the option before it, if any.
type Setting struct {
	Name, Value string
	Variable    bool
}

// Settings pairs up a server's own arguments, and its variables, which are given as NAME=value.
func Settings(args, env []string) (all []Setting) {
	for i, arg := range args {
		if name, value, joined := strings.Cut(arg, "="); strings.HasPrefix(arg, "-") && joined {
			all = append(all, Setting{Name: name, Value: value})
		} else if strings.HasPrefix(arg, "-") {
			continue
		} else if i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") {
			all = append(all, Setting{Name: args[i-1], Value: arg})
		} else {
			all = append(all, Setting{Value: arg})
		}
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		all = append(all, Setting{name, value, true})
	}
	return all
}

// A Use says what a server does with a path that a setting names.
type Use int

// The uses.
const (
	NoPath   Use = iota
	Reads        // a key, a certificate, a config or a program
	Folder       // it works in it
	DataFile     // it needs the folder around it too, for journals and atomic writes
)

var (
	fileScheme  = regexp.MustCompile(`^(?:sqlite\d?(?:\+\w+)?:(?:///)?|file:(?://)?)`)
	readOnly    = regexp.MustCompile(`(?i)key|cert|cred|token|secret|config|bundle|(python|node_)path|\.(pem|crt|env|toml|ini|conf|[cm]?[jt]s|py)\b`)
	notAPath    = regexp.MustCompile(`^(PATH|HOME|PWD|SHELL|TMPDIR)$`)
	pathSetting = regexp.MustCompile(`(?i)(path|file|dir|directory|folder|root|home|db|database|store|storage)$`)
	address     = regexp.MustCompile(`^[a-z][a-z\d+]+://|^[\w.-]+:\d{2,5}$`)
	remoteName  = regexp.MustCompile(`(?i)(^|[-_])(host|endpoint|api[-_]?key|(access|api|auth|bot)[-_]?token)$`)
)

// Path returns the file or folder that a setting names, and its use. A relative one is taken from dir, and stays relative without it.
func (s Setting) Path(home, dir string) (string, Use) {
	path, uri := s.Value, fileScheme.MatchString(s.Value)
	if uri {
		path, _, _ = strings.Cut(fileScheme.ReplaceAllString(path, ""), "?")
	}
	if path == "" || notAPath.MatchString(s.Name) || address.MatchString(path) || strings.Contains(path, ":memory:") || strings.ContainsAny(path, "\n{") {
		return "", NoPath
	}
	rest, inHome := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/")
	dotted := path == "." || path == ".." || strings.HasPrefix(path, "./") || strings.HasPrefix(path, "../")
	likely := uri || dotted || dataName.MatchString(path) && strings.Contains(path, ".")
	switch {
	case inHome:
		path = filepath.Join(home, rest)
	case filepath.IsAbs(path):
		path = filepath.Clean(path)
	case dir == "" && likely:
		return path, DataFile
	case dir == "" || !likely && s.Name != "" && !pathSetting.MatchString(s.Name):
		return "", NoPath
	default:
		path = filepath.Join(dir, path)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil && !likely && !inHome && (!filepath.IsAbs(s.Value) || !pathSetting.MatchString(s.Name)):
		return "", NoPath
	case err != nil:
		return path, DataFile
	case sandbox.IsSystem(path) && filepath.Dir(path) != path, !info.IsDir() && !likely && info.Mode()&0o111 != 0,
		readOnly.MatchString(s.Name+" "+filepath.Base(path)) && (!info.IsDir() || strings.HasSuffix(s.Name, "PATH")):
		return path, Reads
	case info.IsDir():
		return path, Folder
	}
	return path, DataFile
}

// Remote reports whether a setting is the address of a service, or a key to one.
func (s Setting) Remote() bool {
	return address.MatchString(s.Value) && !fileScheme.MatchString(s.Value) || remoteName.MatchString(s.Name)
}

// NamesData reports whether the settings say in full where the server keeps its data.
func NamesData(settings []Setting, home string) bool {
	return slices.ContainsFunc(settings, func(s Setting) bool {
		path, use := s.Path(home, "")
		return use == DataFile && filepath.IsAbs(path)
	})
}
