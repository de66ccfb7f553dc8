package install

import (
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/sandbox"
)

// An Invocation is what a command such as "npx -y NAME ARG" means. Such a launcher cannot
// do its work in a sandbox, which has no home and may have no network, so it is done beforehand.
type Invocation struct {
	Package catalog.Package
	Program string // which of the package's programs; "" for its usual one
	Args    []string
	NPM     bool // the launcher is npm's own
}

// ParseLauncher reads a command of npx or its kin. It returns nil for a command that
// is no launcher, and an error that says what to do for one that cannot be sandboxed.
func ParseLauncher(command []string) (*Invocation, error) {
	if len(command) > 2 && programName(command[0]) == "cmd" && strings.EqualFold(command[1], "/c") {
		command = command[2:]
	}
	if len(command) < 2 {
		return nil, nil
	}
	name := programName(command[0])
	switch name + " " + command[1] {
	case "npm exec", "npm x", "pnpm dlx", "yarn dlx", "bun x":
		return parseNPX(command[2:], name == "npm")
	}
	switch name {
	case "npx", "pnpx", "bunx":
		return parseNPX(command[1:], name == "npx")
	case "uvx", "uv", "pipx":
		return nil, fmt.Errorf("%s downloads and builds code as it starts, which it cannot do in a sandbox; "+
			"install the server first (uv tool install NAME, or pipx install NAME) and give its own command", name)
	case "docker", "podman":
		return nil, fmt.Errorf("%s cannot run in a sandbox; this server has a container already, so confine it with that command's own options", name)
	}
	return nil, nil
}

func programName(path string) string {
	name := strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:])
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

func parseNPX(args []string, npm bool) (*Invocation, error) {
	in := Invocation{NPM: npm}
	var named string
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		option, value, joined := strings.Cut(args[0], "=")
		switch option {
		case "-y", "--yes", "-q", "--quiet", "--silent", "--":
		case "-p", "--package":
			if !joined && len(args) > 1 {
				args, value = args[1:], args[1]
			}
			if named != "" {
				return nil, errors.New("only one package can be installed for the sandbox")
			}
			named = value
		default:
			return nil, fmt.Errorf("npx's option %s is not supported in a sandbox; leave it out, or install the server and give its own command", option)
		}
	}
	if len(args) == 0 {
		return nil, errors.New("the npx command names nothing to run")
	}
	if in.Program, in.Args = args[0], args[1:]; named == "" {
		named, in.Program = in.Program, ""
	}
	if len(in.Args) > 0 && in.Args[0] == "--" {
		in.Args = in.Args[1:]
	}
	in.Package = catalog.Package{Registry: "npm", Identifier: named}
	if at := strings.LastIndex(named, "@"); at > 0 {
		in.Package.Identifier, in.Package.Version = named[:at], named[at+1:]
	}
	if !npmName.MatchString(in.Package.Identifier) || !npmVersion.MatchString(in.Package.Version) {
		return nil, fmt.Errorf("%q is not a package in the npm registry; install the server and give its own command", named)
	}
	return &in, nil
}

// Cached returns the folder under cache that holds the requested package, and installs it there
// the first time. A tag or a range is resolved that once: what runs does not change by itself.
func Cached(ctx context.Context, backend sandbox.Backend, cache string, req Request) (string, error) {
	sum := sha256.Sum256(fmt.Appendln(nil, req.Package.Identifier, req.Package.Version, req.Registry, backend.Native()))
	dir := filepath.Join(cache, fmt.Sprintf("%s-%x", normalName(filepath.Base(req.Package.Identifier)), sum[:8]))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(cache, ".installing-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := Into(ctx, backend, partial, req); err != nil {
		return "", err
	}
	// The rename fails if another process has finished first, which is as good.
	renameErr := os.Rename(partial, dir)
	if _, err := os.Stat(dir); err != nil {
		return "", errors.Join(renameErr, err)
	}
	return dir, nil
}

// NPXFolder returns the folder of npm's cache in which npx installs the package.
func (in Invocation) NPXFolder(npmCache string) string {
	spec := strings.TrimSuffix(in.Package.Identifier+"@"+in.Package.Version, "@")
	return filepath.Join(npmCache, "_npx", fmt.Sprintf("%x", sha512.Sum512([]byte(spec)))[:16])
}

// Holds reports whether the package is installed in a folder.
func (in Invocation) Holds(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "node_modules", in.Package.Identifier, "package.json"))
	return err == nil
}

// CopyTo puts a copy of an installation at a path that holds none, all at once.
func (in Invocation) CopyTo(path, installation string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(path), ".installing-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := errors.Join(os.CopyFS(partial, os.DirFS(installation)), os.Chmod(partial, 0o755)); err != nil {
		return err
	}
	_ = os.Remove(path) // npx may have left it empty
	// The rename fails if another process has finished first, which is as good.
	if err := os.Rename(partial, path); err != nil && !in.Holds(path) {
		return err
	}
	return nil
}
