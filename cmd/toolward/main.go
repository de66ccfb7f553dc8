// Command toolward tells what an MCP server's tools can do, and stops the part that you don't want.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/toolward/toolward/internal/text/plain"
)

// Exit statuses.
const (
	exitFailed    = 1
	exitUsage     = 2
	exitThreshold = 3 // a risk at or above --fail-on
)

// An exitError ends the program with a status other than exitFailed.
type exitError struct {
	status int
	error
}

func (e exitError) Unwrap() error { return e.error }

// usageErrorf reports a mistake on the command line.
func usageErrorf(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the program at once

	restoreHome()
	root, started := newRootCommand()
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	status := exitFailed
	if exit, ok := errors.AsType[exitError](err); ok {
		status = exit.status
	} else if !*started {
		status = exitUsage
	}
	fmt.Fprintln(os.Stderr, "toolward:", plain.Text(err.Error()))
	if status == exitUsage {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	return status
}
