package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/adrg/xdg"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/sandbox/install"
	"github.com/toolward/toolward/internal/sandbox/npmrc"
	"github.com/toolward/toolward/internal/text/plain"
)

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
