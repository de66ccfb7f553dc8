package main

import (
	"context"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/mcp/oauth"
	"github.com/toolward/toolward/internal/netguard"
)

// noteSignIns marks the remote servers that gave their tools to a stranger and yet publish how to sign in.
// Such a server may ask for the sign-in only when a tool is called.
func noteSignIns(ctx context.Context, servers []*scan.Server, m clientconfig.Machine) {
	for _, s := range servers {
		if s.Entry.URL == "" || s.Auth != catalog.AuthNone || s.Status != scan.Assessed || !s.Askable() {
			continue
		}
		address := s.Expander(m).Text(s.Entry.URL)
		if guard, err := netguard.New(address); err == nil && oauth.Offered(ctx, guard.Client(10*time.Second), address, nil) {
			s.Auth = catalog.AuthOAuth
		}
	}
}
