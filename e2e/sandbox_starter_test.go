//go:build e2e && linux

package e2e

import (
	"testing"
	"time"

	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/sandbox/npmrc"
)

func TestSandboxListsTheStarterPackages(t *testing.T) {
	backend := bubblewrapBackend(t)
	config, err := npmrc.Load(t.Context(), "")
	sandboxOK(t, err)
	for _, pkg := range source.StarterPackages()[:10] { // to install them all would take too long
		t.Run(pkg.Identifier, func(t *testing.T) {
			t.Parallel()
			registry, _ := config.Registry(pkg.Identifier)
			r, err := probeFrom(t, backend, probe.PackageSpec{Package: pkg, Registry: registry}, 3*time.Minute)
			sandboxOK(t, err)
			if !r.Snapshot.Complete || len(r.Snapshot.Tools) == 0 || r.Snapshot.Version != pkg.Version {
				t.Errorf("got %+v", r.Snapshot.Sighting)
			}
			t.Logf("%d tools", len(r.Snapshot.Tools))
		})
	}
}
