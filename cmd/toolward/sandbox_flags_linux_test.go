package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/spf13/pflag"
)

func TestForwardedSandboxFlagsWorkFromAnyFolder(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	t.Setenv("PATH", dir)
	var s sandboxFlags
	flags := pflag.NewFlagSet("protect", pflag.ContinueOnError)
	s.add(flags)
	err := errors.Join(
		os.WriteFile("docker", []byte("#!/bin/sh\n"), 0o755), // an engine that agrees to everything, and runs nothing
		os.Mkdir("my notes", 0o777), os.Chmod("my notes", 0o777),
		flags.Parse([]string{"--sandbox", "--sandbox-write", "my notes", "--sandbox-read", "~/docker", "--sandbox-network", "--sandbox-cpu", "90s"}),
	)
	if err != nil {
		t.Fatal(err)
	}
	got, err := s.forward(t.Context(), []string{"npx", "-y", "server"}, []string{"TOKEN", "HOST"})
	want := []string{
		"--sandbox", "--sandbox-cpu=1m30s", "--sandbox-network=true", "--sandbox-read=" + filepath.Join(dir, "docker"),
		"--sandbox-write=" + filepath.Join(dir, "my notes"), "--sandbox-env=HOST", "--sandbox-env=TOKEN",
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	s.read = []string{"missing"}
	if _, err := s.forward(t.Context(), []string{"npx", "server"}, nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing folder: got %v", err)
	}
}
