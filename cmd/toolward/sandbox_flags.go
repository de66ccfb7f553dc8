package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/sandbox/install"
)

// backendFlags choose how to isolate a program.
type backendFlags struct{ options sandbox.Options }

func (b *backendFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&b.options.Backend, "sandbox-backend", "auto", "isolate with `engine`: bubblewrap, podman, docker, or auto for the first that works")
	flags.StringVar(&b.options.Image, "sandbox-image", "", "container `image` for podman or docker; it is never pulled (default "+sandbox.DefaultImage+")")
}

func (b *backendFlags) find(ctx context.Context) (sandbox.Backend, error) {
	if !slices.Contains([]string{"auto", "bubblewrap", "podman", "docker"}, b.options.Backend) {
		return nil, usageErrorf("--sandbox-backend must be auto, bubblewrap, podman or docker, not %q", b.options.Backend)
	}
	return sandbox.Find(ctx, b.options)
}

// sandboxFlags are --sandbox and its options, for the commands that start a local server or write a line that will.
type sandboxFlags struct {
	enabled          bool
	backend          backendFlags
	read, write, env []string
	network          bool
	memoryMiB        int64
	processes        int
	cpu              time.Duration
	options          *pflag.FlagSet // all but --sandbox itself
}

func (s *sandboxFlags) add(flags *pflag.FlagSet) {
	flags.BoolVar(&s.enabled, "sandbox", false, "run the local server isolated, with only what the --sandbox-* flags give it")
	s.options = pflag.NewFlagSet("sandbox", pflag.ContinueOnError)
	s.backend.add(s.options)
	s.options.StringArrayVar(&s.read, "sandbox-read", nil, "let it read this `path` (repeatable)")
	s.options.StringArrayVar(&s.write, "sandbox-write", nil, "let it read and write this `path` (repeatable)")
	s.options.StringArrayVar(&s.env, "sandbox-env", nil, "hand it the variable `NAME`, or set NAME=value (repeatable)")
	s.options.BoolVar(&s.network, "sandbox-network", false, "let it use the network")
	s.options.Int64Var(&s.memoryMiB, "sandbox-memory", sandbox.DefaultLimits.Memory>>20, "its memory, in `MiB`")
	s.options.IntVar(&s.processes, "sandbox-processes", sandbox.DefaultLimits.Processes, "the `number` of processes and threads that it may have")
	s.options.DurationVar(&s.cpu, "sandbox-cpu", 0, "processor `time` after which a process of it is ended (default: no limit)")
	flags.AddFlagSet(s.options)
}

// check refuses options that would be ignored, since their user believes the server to be confined.
func (s *sandboxFlags) check(command []string) (err error) {
	s.options.VisitAll(func(f *pflag.Flag) {
		// The back end may be set in the environment, for every command.
		if f.Changed && !s.enabled && f.Name != "sandbox-backend" && f.Name != "sandbox-image" {
			err = usageErrorf("--%s needs --sandbox", f.Name)
		}
	})
	switch {
	case s.enabled && len(command) == 0:
		return usageErrorf("--sandbox is for a local server, given after --")
	case s.memoryMiB < 1 || s.memoryMiB > 1<<24 || s.processes < 1 || s.cpu < 0:
		return usageErrorf("--sandbox-memory (MiB, at most 16 TiB), --sandbox-processes and --sandbox-cpu must be positive")
	case slices.ContainsFunc(s.env, func(entry string) bool { return entry == "" || entry[0] == '=' }):
		return usageErrorf("--sandbox-env takes NAME or NAME=value")
	}
	return err
}

// forward returns the flags that make a gateway, started from any folder, confine command in this way
// and hand it the named variables. It fails if that gateway would. Without --sandbox it returns none.
func (s *sandboxFlags) forward(ctx context.Context, command, variables []string) ([]string, error) {
	if err := s.check(command); err != nil || !s.enabled {
		return nil, err
	}
	spec, backend, _, err := s.plan(ctx, command)
	if err != nil {
		return nil, err
	}
	// The program itself may be on a PATH that only the client has.
	if _, err := backend.Prepare(sandbox.Spec{Command: []string{"/bin/sh"}, ReadOnly: spec.ReadOnly, Writable: spec.Writable}); err != nil {
		return nil, err
	}
	args := []string{"--sandbox"}
	s.options.VisitAll(func(f *pflag.Flag) {
		if list, ok := map[string][]string{"sandbox-read": s.read, "sandbox-write": s.write, "sandbox-env": s.env}[f.Name]; ok {
			for _, value := range list {
				args = append(args, "--"+f.Name+"="+value)
			}
		} else if f.Changed {
			args = append(args, "--"+f.Name+"="+f.Value.String())
		}
	})
	for _, name := range slices.Sorted(slices.Values(variables)) {
		args = append(args, "--sandbox-env="+name)
	}
	return args, nil
}

// plan makes the named paths absolute, and works out what to run and with what.
func (s *sandboxFlags) plan(ctx context.Context, command []string) (sandbox.Spec, sandbox.Backend, *install.Invocation, error) {
	invocation, err := install.ParseLauncher(command)
	if err != nil {
		return sandbox.Spec{}, nil, nil, err
	}
	spec := sandbox.Spec{
		Command: command, Network: s.network,
		Limits: sandbox.Limits{Memory: s.memoryMiB << 20, Processes: s.processes, CPU: s.cpu},
	}
	for _, paths := range [][]string{s.read, s.write} {
		for i, path := range paths {
			if paths[i], err = sandboxPath(path); err != nil {
				return sandbox.Spec{}, nil, nil, err
			}
		}
	}
	spec.ReadOnly, spec.Writable = slices.Clone(s.read), slices.Clone(s.write)
	for _, entry := range s.env {
		if strings.Contains(entry, "=") {
			spec.Env = append(spec.Env, entry)
		} else {
			spec.PassEnv = append(spec.PassEnv, entry)
		}
	}
	backend, err := s.backend.find(ctx)
	return spec, backend, invocation, err
}

// sandboxPath makes a path absolute. It expands ~, since a client starts its servers with no shell.
func sandboxPath(path string) (string, error) {
	if path == "" {
		return "", usageErrorf("a path for the sandbox is empty")
	}
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("expand %s: %w", path, err)
		}
		path = home + path[1:]
	}
	return filepath.Abs(path)
}
