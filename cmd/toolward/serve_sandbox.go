package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/localfs/realpath"
	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
)

// A confiner puts the hosted gateway's local servers in sandboxes that show them none of Toolward's own files.
type confiner struct {
	database, key, tlsKey string
	stores                string // holds what each server writes to its home and its working folder
}

func newConfiner(cmd *cobra.Command) confiner {
	c := confiner{database: databaseLocation(cmd), key: secretKeyOf(cmd).path(cmd), stores: besideDatabase(cmd, "-servers")}
	if flag := cmd.Flag("tls-key"); flag != nil && flag.Value.String() != "" {
		c.tlsKey = absolutePath(flag.Value.String())
	}
	for _, path := range []*string{&c.database, &c.key, &c.stores} {
		if absolute, err := filepath.Abs(*path); err == nil && !db.IsURL(*path) {
			*path = absolute
		}
	}
	return c
}

// homes holds the stores of the servers that run with people's own accounts, one for each account.
func (c confiner) homes() string { return filepath.Join(c.stores, "accounts") }

func (c confiner) installation() ownfiles.Installation {
	return ownfiles.Installation{Machine: clientconfig.ThisMachine(), Database: c.database, Keys: []string{c.key, c.stores, c.tlsKey}}
}

// steersLauncher matches the variables that must reach the server alone, and not the programs that make its sandbox.
var steersLauncher = regexp.MustCompile(`^(HOME|PATH|LD_\w+|DOCKER_(HOST|CONFIG|CONTEXT)|XDG_\w+)=`)

// confine is hosted.Options.Confine.
func (c confiner) confine(ctx context.Context, s team.Server, a hosted.Access) (sandbox.Launch, error) {
	var options sandboxFlags
	flags := pflag.NewFlagSet("sandbox", pflag.ContinueOnError)
	options.add(flags)
	if err := cmp.Or(flags.Parse(a.Sandbox), c.checkPlaces()); err != nil {
		return sandbox.Launch{}, err
	}
	own := c.installation()
	own.Machine.Dir = a.Dir
	command, named := pathsIn(a.Argv, a.Dir)
	server, err := options.confine(ctx, command, a.Env, own.Machine)
	if err != nil {
		return sandbox.Launch{}, err
	}
	spec := &server.spec
	for _, path := range named {
		if !slices.ContainsFunc(slices.Concat(spec.ReadOnly, spec.Writable), func(shown string) bool { return sandbox.Within(shown, path) }) {
			spec.ReadOnly = append(spec.ReadOnly, path)
		}
	}
	for _, variable := range a.Env {
		if name, _, _ := strings.Cut(variable, "="); steersLauncher.MatchString(variable) {
			spec.Env = append(spec.Env, variable)
		} else { // kept off the command line, which other users can see
			spec.PassEnv, spec.Environ = append(spec.PassEnv, name), append(spec.Environ, variable)
		}
	}
	if a.Account != "" {
		return server.launch(sandbox.Store(filepath.Join(c.homes(), a.Account)), own)
	}
	return server.launch(sandbox.Store(filepath.Join(c.stores, s.ID)), own)
}

// checkPlaces refuses a key or a database among the system's programs, which every sandbox shows.
func (c confiner) checkPlaces() error {
	for _, path := range []string{c.key, c.database} {
		resolved, err := realpath.Resolve(path)
		if _, missing := os.Stat(resolved); err == nil && missing == nil && sandbox.IsSystem(resolved) && !sandbox.Within("/etc", resolved) {
			return fmt.Errorf("%s is among the system's files, which a sandboxed server can read; move it, such as to /var/lib/toolward", path)
		}
	}
	return nil
}

// pathsIn makes a command that was typed in dir work from anywhere. It also returns what the
// command plainly gives the server to read: its script, and the folders among its arguments.
func pathsIn(argv []string, dir string) (command, named []string) {
	command = slices.Clone(argv)
	script := slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }) + 1
	for i, arg := range argv {
		path := filepath.Clean(arg)
		if !filepath.IsAbs(arg) {
			path = filepath.Join(dir, arg)
		}
		switch info, err := os.Stat(path); {
		case err != nil:
		case i == 0:
			if filepath.Base(arg) != arg {
				command[i] = path
			}
		case i == script && info.Mode().IsRegular(), info.IsDir() && (filepath.IsAbs(arg) || strings.HasPrefix(arg, ".")):
			command[i], named = path, append(named, path)
		}
	}
	return command, named
}
