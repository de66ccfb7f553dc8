package main

import (
	"context"
	"os/exec"

	"github.com/spf13/pflag"
)

// sandboxPart starts the server in a sandbox when --sandbox is given.
func sandboxPart(flags *pflag.FlagSet) func(context.Context, *standalone) error {
	var f sandboxFlags
	f.add(flags)
	return func(ctx context.Context, s *standalone) error {
		if err := f.check(s.argv); err != nil || !f.enabled {
			return err
		}
		launch, err := f.launch(ctx, s.argv)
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
