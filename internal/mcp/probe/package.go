package probe

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/sandbox/install"
)

// A PackageSpec names a package to probe.
type PackageSpec struct {
	Package  catalog.Package // from npm or PyPI
	Registry string          // the base URL to install it from
	Secrets  []string        // names of variables that it wants, which get placeholders
	Args     []string
}

// probeLimits are enough to start a server and list its tools.
var probeLimits = sandbox.Limits{Memory: 1 << 30, Processes: 64, Scratch: 64 << 20, CPU: time.Minute}

const (
	maxStarts       = 4
	maxPlaceholders = 100
)

// Package installs a package without running any of it, lists its tools in the sandbox, and removes it.
// A server that exits naming variables that it lacks is started again with placeholders for them.
// Options.Timeout is for each start; installing has a limit of its own.
func Package(ctx context.Context, p PackageSpec, backend sandbox.Backend, o Options) (Result, error) {
	if backend == nil {
		return Result{}, sandbox.ErrUnavailable
	}
	dir, err := os.MkdirTemp("", "toolward-probe-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(dir)
	request := install.Request{Package: p.Package, Registry: p.Registry, Client: cmp.Or(o.Client, publicClient)}
	if err := install.Into(ctx, backend, dir, request); err != nil {
		return Result{}, err
	}
	program, err := install.Open(dir, p.Package, "")
	if err != nil {
		return Result{}, err
	}
	program.Spec.Command, program.Spec.Limits = append(program.Spec.Command, p.Args...), probeLimits
	result, err := askWithPlaceholders(ctx, backend, program.Spec, p.Secrets, o)
	if result.Snapshot != nil {
		result.Snapshot.Version = program.Version
	}
	if err != nil && strings.Contains(err.Error(), dir) {
		err = errors.New(strings.ReplaceAll(err.Error(), dir, "")) // failures are published
	}
	return result, err
}

func askWithPlaceholders(ctx context.Context, backend sandbox.Backend, spec sandbox.Spec, names []string, o Options) (Result, error) {
	own, names := spec.Env, withVariables(nil, names)
	for start := 1; ; start++ {
		spec.Env = slices.Concat(placeholders(names), own)
		result, stderr, err := askSandboxed(ctx, backend, spec, o)
		_, exited := errors.AsType[*transport.ExitError](err)
		more := withVariables(names, mentionedVariable.FindAllString(stderr, -1))
		if !exited || result.Snapshot != nil || len(more) == len(names) || start == maxStarts {
			return result, withTail(err, stderr)
		}
		names = more
	}
}

func askSandboxed(ctx context.Context, backend sandbox.Backend, spec sandbox.Spec, o Options) (Result, string, error) {
	var launches []sandbox.Launch
	defer func() {
		for _, launch := range launches {
			launch.Close()
		}
	}()
	return askChild(ctx, func() (*exec.Cmd, error) {
		launch, err := backend.Prepare(spec)
		if err != nil {
			return nil, err
		}
		launches = append(launches, launch)
		return launch.Cmd(context.WithoutCancel(ctx)), nil
	}, catalog.Sandbox, o)
}

var (
	mentionedVariable = regexp.MustCompile(`\b[A-Z][A-Z0-9]*(_[A-Z0-9]+)+\b`)
	variableName      = regexp.MustCompile(`^[A-Za-z_]\w{0,127}$`)
	// Error codes that look like variables, and variables that steer the runtime rather than the server.
	notASetting = regexp.MustCompile(`^(ERR_|LD_|NODE_|PYTHON|XDG_|LC_)|^(PATH|HOME|LANG|TMPDIR|MODULE_NOT_FOUND)$`)
)

// withVariables returns names with those of the candidates that are new and can be given a placeholder.
func withVariables(names, candidates []string) []string {
	names = slices.Clone(names)
	for _, name := range candidates {
		if len(names) < maxPlaceholders && variableName.MatchString(name) && !notASetting.MatchString(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// placeholders gives each variable a value of the form that its name suggests.
func placeholders(names []string) (env []string) {
	for _, name := range names {
		value := "placeholder"
		switch name[strings.LastIndex(name, "_")+1:] {
		case "URL", "URI", "ENDPOINT":
			value = "https://placeholder.invalid"
		case "EMAIL":
			value = "placeholder@placeholder.invalid"
		case "ID", "PORT":
			value = "1234"
		case "DIR", "PATH":
			value = "/tmp"
		}
		env = append(env, name+"="+value)
	}
	return env
}
