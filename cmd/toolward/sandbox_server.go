package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/adrg/xdg"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/sandbox/install"
	"github.com/toolward/toolward/internal/sandbox/needs"
	"github.com/toolward/toolward/internal/sandbox/npmrc"
	"github.com/toolward/toolward/internal/text/plain"
)

// A confinedServer is a local server, with the code that its sandbox will run.
type confinedServer struct {
	spec     sandbox.Spec
	backend  sandbox.Backend
	code     needs.Code
	settings []needs.Setting
	// beside says that it keeps its data in its package. That must then be the copy which runs without a sandbox.
	beside bool

	invocation *install.Invocation
	installed  string // the folder that has the invocation's package
	npxFolder  string // where to copy that first, since npx will look there
}

// confine finds the code of a command that is started on m with the variables env, and installs it if need be.
func (s *sandboxFlags) confine(ctx context.Context, command, env []string, m clientconfig.Machine) (c *confinedServer, err error) {
	c = new(confinedServer)
	if c.spec, c.backend, c.invocation, err = s.plan(ctx, command); err != nil {
		return nil, err
	} else if c.invocation == nil {
		c.code, c.settings = needs.Read(command), needs.Settings(command[1:], env)
		c.beside = c.storesBeside(m)
		return c, nil
	}
	in := c.invocation
	c.settings = needs.Settings(in.Args, env)
	for _, dir := range npxPlaces(*in, m) {
		if in.Holds(dir) && c.open(dir, m) == nil && c.beside {
			return c, nil
		}
	}
	dir, err := installForSandbox(ctx, c.backend, *in)
	if err == nil {
		err = c.open(dir, m)
	}
	if err != nil || !c.beside {
		return c, err
	} else if !in.NPM {
		return nil, errors.New("it keeps its data beside its code, in its launcher's cache; start it with npx, or name a file for its data")
	}
	c.npxFolder = in.NPXFolder(npmCache(m))
	return c, nil
}

func (c *confinedServer) storesBeside(m clientconfig.Machine) bool {
	return !needs.NamesData(c.settings, m.Home) && c.code.StoresBeside()
}

// open takes the invocation's program from the installation in dir.
func (c *confinedServer) open(dir string, m clientconfig.Machine) error {
	program, err := install.Open(dir, c.invocation.Package, c.invocation.Program)
	if err != nil {
		return err
	}
	c.installed, c.spec.Command, c.code = dir, slices.Concat(program.Spec.Command, c.invocation.Args), needs.Read(program.Spec.Command)
	c.beside = c.storesBeside(m)
	return nil
}

// npxPlaces returns the folders in whose node_modules npx looks for a package, in its order.
func npxPlaces(in install.Invocation, m clientconfig.Machine) (dirs []string) {
	if !in.NPM {
		return nil
	} else if in.Package.Version == "" {
		dirs = clientconfig.RepositoryFolders(m.Dir)
		if node, err := exec.LookPath("node"); err == nil {
			dirs = append(dirs, filepath.Join(filepath.Dir(filepath.Dir(node)), "lib"))
		}
	}
	return append(dirs, in.NPXFolder(npmCache(m)))
}

// withCode returns the spec with the server's code in it, read-only.
func (c *confinedServer) withCode() sandbox.Spec {
	spec := c.spec
	spec.ReadOnly, spec.Writable = slices.Clone(spec.ReadOnly), slices.Clone(spec.Writable)
	if c.installed != "" {
		spec.ReadOnly = append(spec.ReadOnly, filepath.Join(c.installed, "node_modules"))
	}
	return spec.WithScript()
}

// launch returns how to start the server with its data. The caller closes it once its processes have been stopped.
func (c *confinedServer) launch(store sandbox.Store, own ownfiles.Installation) (sandbox.Launch, error) {
	m := own.Machine
	if c.npxFolder != "" {
		if err := c.invocation.CopyTo(c.npxFolder, c.installed); err != nil {
			return sandbox.Launch{}, fmt.Errorf("install it where npx will find its data: %w", err)
		} else if err := c.open(c.npxFolder, m); err != nil {
			return sandbox.Launch{}, err
		}
		for _, folder := range c.code.DataFolders() {
			if err := sandbox.Entrust(folder); err != nil {
				return sandbox.Launch{}, err
			}
		}
	}
	spec := c.withCode()
	if c.beside && c.code.Package != "" {
		var err error
		if spec, err = c.code.Beside(spec); err != nil {
			return sandbox.Launch{}, fmt.Errorf("it keeps its data beside its code: %w", err)
		}
	}
	spec.Guarded = guardedPlaces(own)
	return c.backend.Prepare(spec.WithStore(store, m.Home, m.Dir))
}

// guardedPlaces returns Toolward's own files, as the sandbox takes them.
func guardedPlaces(own ownfiles.Installation) (guarded []sandbox.Guarded) {
	shared := applicationFolders(own.Machine)
	for _, p := range own.Places() {
		folder := filepath.Base(p.Path) == "toolward" && slices.Contains(shared, filepath.Dir(p.Path))
		guarded = append(guarded, sandbox.Guarded{Path: p.Path, What: p.What, Secret: p.Secret, Folder: folder})
	}
	return guarded
}

// xdgVariables name the folders in which applications keep their files.
var xdgVariables = []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"}

func applicationFolders(m clientconfig.Machine) (folders []string) {
	for _, name := range []string{".config", ".local/share", ".local/state", ".cache", "Library/Application Support", "AppData/Roaming", "AppData/Local"} {
		folders = append(folders, filepath.Join(m.Home, name))
	}
	for _, name := range xdgVariables {
		if folder := m.Getenv(name); filepath.IsAbs(folder) {
			folders = append(folders, filepath.Clean(folder))
		}
	}
	return folders
}

// installForSandbox does what npx would, from the same registry, and returns the folder that has the package.
func installForSandbox(ctx context.Context, backend sandbox.Backend, in install.Invocation) (string, error) {
	config, err := npmrc.Load(ctx, os.Getenv("TOOLWARD_NPM_REGISTRY"))
	if err != nil {
		return "", err
	}
	guard, err := netguard.New(config.Registries()...)
	if err != nil {
		return "", err
	}
	client := guard.Client(0)
	client.Transport = config.SignIn(client.Transport)
	route := func(name string) string {
		base, _ := config.Registry(name)
		return base
	}
	request := install.Request{Package: in.Package, Registry: route(in.Package.Identifier), Route: route, Client: client}
	cache := filepath.Join(xdg.CacheHome, "toolward", "packages")
	dir, err := install.Cached(ctx, backend, cache, request)
	if err != nil {
		return "", err
	}
	program, err := install.Open(dir, in.Package, in.Program)
	if err == nil && program.Version != in.Package.Version {
		fmt.Fprintf(os.Stderr, "toolward: running %s %s; for another version, name it or delete %s\n",
			in.Package.Identifier, plain.Line(program.Version), dir)
	}
	return dir, err
}

var cacheSetting = regexp.MustCompile(`(?m)^\s*cache\s*=\s*"?([^"\r\n]*[^"\s])`)

// npmCache returns npm's cache folder, as the user has set it. A project's settings do not count.
func npmCache(m clientconfig.Machine) string {
	setting := func(name string) string { return cmp.Or(m.Getenv(name), m.Getenv(strings.ToUpper(name))) }
	dir := setting("npm_config_cache")
	text, _ := os.ReadFile(cmp.Or(setting("npm_config_userconfig"), filepath.Join(m.Home, ".npmrc"))) // most users have none
	if found := cacheSetting.FindSubmatch(text); dir == "" && found != nil {
		dir = os.Expand(string(found[1]), m.Getenv)
	}
	if dir == "" && m.OS == "windows" {
		dir = filepath.Join(m.Getenv("LOCALAPPDATA"), "npm-cache")
	}
	return (&clientconfig.Expander{Machine: m}).Absolute(cmp.Or(dir, "~/.npm"))
}
