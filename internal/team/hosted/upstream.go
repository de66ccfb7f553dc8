package hosted

import (
	"net/http"
	"net/url"
	"path/filepath"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/localfs/realpath"
	"github.com/toolward/toolward/internal/mcp/oauth"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/netguard/addr"
	"github.com/toolward/toolward/internal/team"
)

// connect tells a target how its server is reached, and keeps a server on this machine away from Toolward's own files.
// For a command it returns what to close once the processes have ended.
func (h *Hub) connect(target *gateway.Target, s team.Server, a Access) *local {
	machine := h.Installation.Machine
	if s.Kind == team.Remote {
		target.Upstream = transport.Remote{URL: a.URL, Header: a.Header, Client: h.clientFor(s), MaxSize: h.Limits.MaxSize, Listen: true}
		if u, err := url.Parse(a.URL); err == nil && addr.IsLoopback(u.Host) {
			view := realpath.View{Home: machine.Home, Bases: []string{string(filepath.Separator)}} // its working folder could be any
			target.OwnFiles = &ownfiles.Guard{Installation: h.Installation, View: view}
		}
		return nil
	}
	l := &local{hub: h, server: s, access: a}
	machine.Dir = a.Dir
	target.Upstream, target.Resolve = transport.Child{MaxSize: h.Limits.MaxSize, Command: l.command}, realpath.Resolve
	target.OwnFiles = &ownfiles.Guard{Installation: h.Installation, View: launch.View(a.Argv, machine)}
	return l
}

func (h *Hub) clientFor(s team.Server) *http.Client {
	if s.OAuth {
		return &http.Client{Transport: oauth.NewTransport(loginStore{h, s.ID}, h.streams, h.client)}
	}
	return &http.Client{Transport: h.streams}
}
