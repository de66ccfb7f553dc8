package hosted

import (
	"context"
	"net/http"
	"net/url"
	"path/filepath"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/localfs/realpath"
	"github.com/toolward/toolward/internal/mcp/oauth"
	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/netguard/addr"
	"github.com/toolward/toolward/internal/team"
)

// A route is how a server is reached with one credential.
type route struct {
	Access
	client *http.Client // nil for a command
}

// sharedRoute is that of a server whose callers all use the account that an admin gave it.
func (h *Hub) sharedRoute(s team.Server, a Access) route {
	if s.OAuth {
		return route{a, &http.Client{Transport: oauth.NewTransport(loginStore{h, s.ID}, h.streams, h.client)}}
	}
	return route{a, &http.Client{Transport: h.streams}}
}

// dialer also returns, for a command, what to close once the processes have ended.
func (h *Hub) dialer(s team.Server, r route) (transport.Dialer, *local) {
	if s.Kind == team.Remote {
		return transport.Remote{URL: r.URL, Header: r.Header, Client: r.client, MaxSize: h.Limits.MaxSize, Listen: true}, nil
	}
	l := &local{hub: h, server: s, access: r.Access}
	return transport.Child{MaxSize: h.Limits.MaxSize, Command: l.command}, l
}

func (h *Hub) probe(ctx context.Context, s team.Server, r route) (probe.Result, error) {
	if s.Kind == team.Remote {
		return probe.Remote(ctx, r.URL, probe.Options{Timeout: listTimeout, Client: r.client, Header: r.Header})
	}
	return (&local{hub: h, server: s, access: r.Access}).list(ctx)
}

// guardFiles keeps a server on this machine away from Toolward's own files.
func (h *Hub) guardFiles(target *gateway.Target, s team.Server, a Access) {
	machine := h.Installation.Machine
	if s.Kind != team.Remote {
		machine.Dir, target.Resolve = a.Dir, realpath.Resolve
		target.OwnFiles = &ownfiles.Guard{Installation: h.Installation, View: launch.View(a.Argv, machine)}
	} else if u, err := url.Parse(a.URL); err == nil && addr.IsLoopback(u.Host) {
		view := realpath.View{Home: machine.Home, Bases: []string{string(filepath.Separator)}} // its working folder could be any
		target.OwnFiles = &ownfiles.Guard{Installation: h.Installation, View: view}
	}
}
