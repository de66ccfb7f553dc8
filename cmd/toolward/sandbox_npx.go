package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/adrg/xdg"

	"github.com/toolward/toolward/internal/crawler/npmrc"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/plain"
	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/sandbox/install"
)

// installForSandbox does what npx would, from the same registry, and returns how to run the result.
func installForSandbox(ctx context.Context, backend sandbox.Backend, in install.Invocation) (sandbox.Spec, error) {
	config, err := npmrc.Load(ctx, os.Getenv("TOOLWARD_NPM_REGISTRY"))
	if err != nil {
		return sandbox.Spec{}, err
	}
	guard, err := netguard.New(config.Registries()...)
	if err != nil {
		return sandbox.Spec{}, err
	}
	client := guard.Client(0)
	client.Transport = npmCredentials{config, client.Transport}
	route := func(name string) string {
		base, _ := config.Registry(name)
		return base
	}
	request := install.Request{Package: in.Package, Registry: route(in.Package.Identifier), Route: route, Client: client}
	cache := filepath.Join(xdg.CacheHome, "toolward", "packages")
	dir, err := install.Cached(ctx, backend, cache, request)
	if err != nil {
		return sandbox.Spec{}, err
	}
	program, err := install.Open(dir, in.Package, in.Program)
	if err == nil && program.Version != in.Package.Version {
		fmt.Fprintf(os.Stderr, "toolward: running %s %s; for another version, name it or delete %s\n",
			in.Package.Identifier, plain.Line(program.Version), dir)
	}
	return program.Spec, err
}

// npmCredentials adds to each request what npm would send to that address.
type npmCredentials struct {
	config *npmrc.Config
	next   http.RoundTripper
}

func (n npmCredentials) RoundTrip(req *http.Request) (*http.Response, error) {
	if value := n.config.Authorization(req.URL.String()); value != "" {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", value)
	}
	return n.next.RoundTrip(req)
}
