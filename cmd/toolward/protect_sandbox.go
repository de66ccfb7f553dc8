package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/protect"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/sandbox/needs"
	"github.com/toolward/toolward/policy/recommend"
)

// An isolation is the sandbox that protect is working out for one entry.
type isolation struct {
	sandboxFlags // with what this entry adds
	server       *scan.Server
	entry        clientconfig.Entry   // expanded
	machine      clientconfig.Machine // as the entry's command will see it; Dir is empty if only the client knows it
	readOnly     bool                 // the profile
	*confinedServer
}

// isolate returns the gateway's flags under which an entry's server works in a sandbox and keeps its data, or says why there are none.
func (f *protectFlags) isolate(ctx context.Context, o protect.Options, s *scan.Server, variables, folders []string) (flags, notes []string, err error) {
	x := s.Expander(o.Machine)
	i := &isolation{sandboxFlags: f.sandbox, server: s, machine: o.Machine, readOnly: o.Recommend.Profile == recommend.ReadOnly}
	i.entry, _ = x.Entry(s.Entry) // what only the client knows stays as it is written
	i.read, i.write = slices.Clone(i.read), slices.Clone(i.write)
	if i.machine.Dir = ""; s.Project != "" || i.entry.Dir != "" {
		i.machine.Dir = x.Absolute(i.entry.Dir)
	}
	var env []string
	for _, v := range i.entry.Env {
		env = append(env, v.Name+"="+v.Value)
	}
	i.machine.Getenv = func(name string) string {
		if value := clientconfig.Lookup(i.entry.Env, name); value != "" {
			return value
		}
		return o.Machine.Getenv(name)
	}
	if i.confinedServer, err = i.confine(ctx, i.command(), env, i.machine); err != nil {
		return nil, nil, err
	}
	for _, folder := range folders {
		i.grantFolder(folder)
	}
	own := ownfiles.Installation{Machine: o.Machine, Database: o.DB, Policies: []string{filepath.Join(o.PolicyDir, "policy.json"), s.Config}}
	for _, step := range []func() error{
		i.checkNetwork, func() error { return i.grantNamed(o.Recommend.Roots) }, i.checkData,
		func() error { return i.tryOut(ctx, own, env, variables, f.yes || f.live) },
	} {
		if err := step(); err != nil {
			return nil, nil, fmt.Errorf("it cannot work isolated: %w", err)
		}
	}
	for _, name := range xdgVariables { // or it would look for a folder that it was given in another place
		folder := o.Machine.Getenv(name)
		if !slices.Contains(variables, name) && slices.ContainsFunc(i.granted(), func(path string) bool { return sandbox.Within(folder, path) }) {
			variables = append(variables, name)
		}
	}
	flags, err = i.forward(ctx, i.command(), variables)
	return flags, i.explain(), err
}

// command returns the entry's command line with its program and script found from its working folder.
func (i *isolation) command() []string {
	argv := slices.Clone(i.entry.Argv)
	for n, arg := range argv {
		isCode := n == 0 && strings.ContainsAny(arg, `/\`) || sandbox.IsScript(arg)
		if path := filepath.Join(i.machine.Dir, arg); isCode && filepath.IsAbs(path) && !filepath.IsAbs(arg) && isPresent(path) {
			argv[n] = path
		}
	}
	return argv
}

func isPresent(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (i *isolation) granted() []string { return slices.Concat(i.read, i.write) }

func covered(by []string, path string) bool {
	return slices.ContainsFunc(by, func(folder string) bool { return sandbox.Within(folder, path) })
}

// grantFolder lets the server work in a folder, unless a flag says how.
func (i *isolation) grantFolder(folder string) {
	switch {
	case slices.Contains(i.read, folder) || covered(i.write, folder):
	case i.readOnly:
		i.read = append(i.read, folder)
	default:
		i.write = append(i.write, folder)
	}
}

func (i *isolation) checkNetwork() error {
	const advice = "; --sandbox-network gives it the network, and --sandbox-network=false says that it needs none"
	if i.options.Changed("sandbox-network") {
		return nil
	}
	for _, e := range i.server.Entries {
		takesURL := slices.ContainsFunc(e.Signals, func(s catalog.Signal) bool { return s.ID == catalog.SignalURL })
		if openWorld := e.Tool.Annotations.OpenWorld; takesURL || e.Has(catalog.Outbound) || openWorld != nil && *openWorld {
			return fmt.Errorf("it needs the network, going by its tool %s%s", e.Name, advice)
		}
	}
	if slices.ContainsFunc(i.settings, needs.Setting.Remote) {
		return errors.New("it needs the network, going by an address or a key in its entry" + advice)
	} else if call := i.code.NetworkCall(); call != "" {
		return fmt.Errorf("it needs the network, going by %q in its code%s", call, advice)
	} else if !i.code.Known() {
		return errors.New("its code cannot be read, to tell whether it needs the network" + advice)
	}
	return nil
}

// grantNamed gives the server the paths that its entry names, where they are, so that nothing has to be moved or moved back.
func (i *isolation) grantNamed(roots []string) error {
	for _, setting := range i.settings {
		path, use := setting.Path(i.machine.Home, i.machine.Dir)
		switch {
		case use == needs.NoPath || path == i.code.Script || sandbox.IsScript(path):
		case i.beside && setting.Variable && !filepath.IsAbs(setting.Value) && filepath.IsLocal(setting.Value) && use == needs.DataFile:
		case !filepath.IsAbs(path):
			return errors.New(`its entry has a relative path, and only its client knows the working folder; write the path in full`)
		case use == needs.Reads && !covered(i.granted(), path):
			i.read = append(i.read, path)
		case use == needs.Folder && (len(roots) == 0 || setting.Name != ""):
			i.grantFolder(path)
		case use == needs.DataFile && !covered(i.write, filepath.Dir(path)) && !slices.Contains(i.read, path):
			folder := filepath.Dir(path)
			if !isPresent(folder) {
				return fmt.Errorf("the folder for its data, %s, does not exist; make it", folder)
			} else if i.shared(folder) {
				return fmt.Errorf("to keep %s it would have to write to all of %s; move that file to a folder of its own, or give the folder with --sandbox-write", filepath.Base(path), folder)
			}
			i.write = append(i.write, folder)
		}
	}
	return nil
}

// shared reports whether a folder is known to hold much besides one server's data.
func (i *isolation) shared(folder string) bool {
	home := i.machine.Home
	common := append(applicationFolders(i.machine), os.TempDir(), "/tmp", "/var/tmp")
	for _, name := range []string{"Desktop", "Documents", "Downloads", ".ssh", ".aws", ".gnupg"} {
		common = append(common, filepath.Join(home, name))
	}
	return sandbox.IsSystem(folder) || sandbox.Within(folder, home) || slices.Contains(common, folder) || isPresent(filepath.Join(folder, ".git"))
}

// checkData fails if the server may have data that it would no longer see.
func (i *isolation) checkData() error {
	if i.beside && i.code.Package == "" && !covered(i.write, i.code.Script) {
		return fmt.Errorf("it keeps its data beside its code; give it %s with --sandbox-write", filepath.Dir(i.code.Script))
	} else if i.beside && i.code.Package != "" && i.npxFolder == "" {
		if err := sandbox.CheckWritable(i.code.DataFolders()); err != nil {
			return fmt.Errorf("it keeps its data beside its code, and %w", err)
		}
	}
	if err := i.checkSeen(i.code.Stored(i.machine.Home, applicationFolders(i.machine), i.machine.Dir)); err != nil {
		return err
	}
	stores := slices.IndexFunc(i.server.Entries, func(e catalog.Entry) bool { return e.Category == catalog.Write || e.Category == catalog.Destructive })
	if stores >= 0 && !i.beside && !i.network && len(i.write) == 0 && (!i.readOnly || len(i.read) == 0) {
		return fmt.Errorf("its tool %s changes data, and where it keeps that cannot be told; give it the folder with --sandbox-write", i.server.Entries[stores].Name)
	}
	return nil
}

// checkSeen fails if one of the paths that the server uses exists, and is not in its sandbox.
func (i *isolation) checkSeen(paths []string) error {
	for _, path := range paths {
		partly := slices.ContainsFunc(i.granted(), func(given string) bool { return sandbox.Within(path, given) })
		if isPresent(path) && !partly && !covered(i.granted(), path) {
			return fmt.Errorf("it seems to use %s, which it would no longer see; if that is its own, give it with --sandbox-write", path)
		}
	}
	return nil
}

// tryOut starts the server in its sandbox and asks for its tools. Nobody has agreed to the entry yet, so it can
// change no real file, and has the network only if online is set.
func (i *isolation) tryOut(ctx context.Context, own ownfiles.Installation, env, variables []string, online bool) error {
	i.spec.ReadOnly, i.spec.Writable = i.read, i.write
	spec := i.withCode()
	spec.Guarded = guardedPlaces(own)
	if g, hampered := spec.Hampered(); hampered {
		return fmt.Errorf("a folder that it writes to holds %s, which it must not change; move that, or give it only subfolders", g.Path)
	} else if err := sandbox.CheckWritable(i.write); err != nil {
		return err
	}
	spec.Network, spec.Environ, spec.PassEnv = i.network && online, append(os.Environ(), env...), slices.Concat(spec.PassEnv, variables)
	writable := spec.Writable
	spec.Writable = nil
	// First it sees its real data, read-only. If it must write in order to start, it gets empty folders instead.
	seeing, empty := spec, spec.WithScript()
	seeing.ReadOnly, empty.Private = slices.Concat(spec.ReadOnly, writable), writable
	written, err := i.start(ctx, seeing)
	if err != nil && len(writable) > 0 {
		written, err = i.start(ctx, empty)
	}
	if err != nil && i.network && !online {
		return fmt.Errorf("it did not start without the network, and is tried with it only under --yes or --live: %w", err)
	} else if err != nil {
		return fmt.Errorf("it did not start in the sandbox: %w", err)
	}
	return i.checkSeen(written)
}

// start returns the paths that the server wrote to as it started.
func (i *isolation) start(ctx context.Context, spec sandbox.Spec) ([]string, error) {
	scratch, err := os.MkdirTemp("", "toolward-trial-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	launch, err := i.confinedServer.backend.Prepare(spec.WithStore(sandbox.Store(scratch), i.machine.Home, i.machine.Dir))
	if err != nil {
		return nil, err
	}
	defer launch.Close()
	if _, err := probe.Sandboxed(ctx, launch, probe.Options{}); err != nil {
		return nil, errors.New(scan.Masked(err, i.entry.Redactor()))
	}
	return sandbox.Store(scratch).Files()
}

func (i *isolation) explain() []string {
	notes := []string{"It started in its sandbox, where it has no network."}
	if i.network {
		notes[0] = "It started in its sandbox, where it has the network."
	}
	if len(i.read) > 0 {
		notes = append(notes, "It can read "+strings.Join(i.read, ", ")+".")
	}
	if len(i.write) > 0 {
		notes = append(notes, "It can read and write "+strings.Join(i.write, ", ")+".")
	}
	if i.beside {
		notes = append(notes, "Its data stays beside its code.")
	}
	return notes
}
