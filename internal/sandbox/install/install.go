// Package install puts a package from npm or PyPI in a folder, ready for the
// sandbox, without running any of its code.
package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/text/plain"
)

// The limits on one installation, dependencies included.
const (
	maxTime     = 10 * time.Minute
	maxDownload = 1 << 30
	maxOnDisk   = 4 << 30
	maxFiles    = 500_000
)

// installerLimits are for npm and pip, which need more resources than most servers.
var installerLimits = sandbox.Limits{Memory: 4 << 30, Scratch: 1 << 30}

// A Request names a package and where to get it.
type Request struct {
	Package  catalog.Package // of the registry type "npm" or "pypi"; no version means the latest
	Registry string          // the base URL; for PyPI, with or without /simple
	// Route, if set, gives the base URL, ending in a slash, for each npm package: for scopes with a registry of their own.
	Route  func(name string) string
	Client *http.Client // makes every request; it should be guarded, and may add credentials
}

// Into installs the package in dir, an empty folder, which the caller removes.
func Into(ctx context.Context, backend sandbox.Backend, dir string, req Request) error {
	ctx, stop := context.WithTimeoutCause(ctx, maxTime, fmt.Errorf("it took more than %s", maxTime))
	defer stop()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go watchSize(ctx, dir, fail)

	err := sandbox.Entrust(dir)
	if err == nil {
		switch req.Package.Registry {
		case "npm":
			err = installNPM(ctx, backend, dir, req)
		case "pypi":
			err = installWheels(ctx, backend, dir, req)
		default:
			err = fmt.Errorf("%q packages cannot be installed; npm and pypi ones can", req.Package.Registry)
		}
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("install %s: %w", plain.Line(req.Package.Identifier), err)
	}
	return nil
}

// A Program is an installed package's server.
type Program struct {
	Spec    sandbox.Spec // runs it with its files read-only, and with nothing else
	Version string
}

// Open finds the program of a package that [Into] put in dir. With no name it picks among several as npx does.
func Open(dir string, pkg catalog.Package, name string) (Program, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Program{}, err
	}
	defer root.Close()
	open := openNPM
	if pkg.Registry == "pypi" {
		open = openWheel
	}
	program, err := open(root, pkg.Identifier, name)
	if err != nil {
		return Program{}, fmt.Errorf("package %s: %w", plain.Line(pkg.Identifier), err)
	}
	program.Spec.ReadOnly = []string{dir}
	return program, nil
}

// choose picks the program that was asked for, else the package's namesake, else the likeliest server.
func choose(programs []string, pkg, asked string) (string, error) {
	slices.Sort(programs)
	if asked != "" {
		if !slices.Contains(programs, asked) {
			return "", fmt.Errorf("it has no program named %q, only %q", asked, programs)
		}
		return asked, nil
	}
	if len(programs) == 0 {
		return "", errors.New("it has no program to run")
	}
	namesake := slices.Index(programs, pkg[strings.LastIndex(pkg, "/")+1:])
	if namesake >= 0 {
		return programs[namesake], nil
	}
	return programs[max(0, slices.IndexFunc(programs, func(p string) bool { return strings.Contains(p, "mcp") }))], nil
}

// run runs an installer, and explains a failure by what the relay refused, or else by the installer's last words.
func run(ctx context.Context, launch sandbox.Launch, dir string, via *relay) error {
	defer launch.Close()
	cmd := launch.Cmd(ctx)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err == nil {
		return nil
	}
	if refusal := via.firstRefusal(); refusal != nil {
		return refusal
	}
	text := strings.ReplaceAll(string(out), "npm error", "")
	text, _, _ = strings.Cut(text, "A complete log of this run")
	return fmt.Errorf("%s (%w)", plain.Clip(plain.Line(strings.ReplaceAll(text, via.origin, "REGISTRY")), 600), err)
}

// watchSize ends an installation that unpacks to more than the limits.
func watchSize(ctx context.Context, dir string, fail context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(3 * time.Second):
		}
		var size, files int64
		_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil { // files come and go during the walk
				if info, err := entry.Info(); err == nil {
					size, files = size+info.Size(), files+1
				}
			}
			return ctx.Err()
		})
		if size > maxOnDisk || files > maxFiles {
			fail(fmt.Errorf("it unpacks to more than %d GiB or %s files", maxOnDisk>>30, plain.Number(maxFiles)))
		}
	}
}
