package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
	"github.com/spf13/pflag"

	"github.com/toolward/toolward/internal/client/protect"
)

// sandboxPart starts the server in a sandbox when --sandbox is given.
func sandboxPart(flags *pflag.FlagSet) func(context.Context, *standalone) error {
	var f sandboxFlags
	f.add(flags)
	return func(ctx context.Context, s *standalone) error {
		if err := f.check(s.argv); err != nil || !f.enabled {
			return err
		}
		server, err := f.confine(ctx, s.argv, f.environment(), s.own.Machine)
		if err != nil {
			return err
		}
		launch, err := server.launch(protect.StoreOf(filepath.Join(xdg.DataHome, "toolward"), s.config.Server, s.argv), s.own)
		if err != nil {
			return err
		}
		s.closers = append(s.closers, func() error { launch.Close(); return nil })
		s.command = func() (*exec.Cmd, error) {
			child := launch.Cmd(context.WithoutCancel(ctx)) // the gateway stops it, gently at first
			child.Stderr = s.cmd.ErrOrStderr()
			return child, child.Err
		}
		return nil
	}
}

// environment returns the variables that the server gets, as NAME=value.
func (s *sandboxFlags) environment() (env []string) {
	for _, entry := range s.env {
		if !strings.Contains(entry, "=") {
			entry += "=" + os.Getenv(entry)
		}
		env = append(env, entry)
	}
	return env
}
