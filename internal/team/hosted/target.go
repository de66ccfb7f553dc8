package hosted

import (
	"context"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/gateway"
)

// A targetKey is equal for passes that may share a target, and changes when a target has to be made anew.
type targetKey struct {
	server string
	settings
}

func (p *Pass) targetKey() targetKey {
	return targetKey{server: p.Server.ID, settings: settingsOf(p.Server)}
}

// targetFor says how a pass's server is reached. It does not contact the server. The target serves only passes
// with the same [Pass.targetKey]. Call release once its connections are closed.
func (h *Hub) targetFor(_ context.Context, pass *Pass) (target gateway.Target, release func(), err error) {
	s := pass.Server
	access, err := h.Access(s)
	if err != nil {
		return target, nil, err
	}
	target = gateway.Target{
		Server: s.Name, RecordValues: s.RecordValues, Reviewer: h.reviewer(s),
		ToolsListed: func(tools []catalog.Tool) {
			h.warn("could not store a list of tools", h.noteTools(h.life, s.ID, tools), "server", s.Name)
		},
	}
	local := h.connect(&target, s, access)
	return target, local.close, nil
}
