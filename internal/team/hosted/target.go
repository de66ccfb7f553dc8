package hosted

import (
	"context"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/gateway"
)

// targetFor says how a pass's server is reached. It does not contact the server. The target serves only passes
// with the same gatewayKey and settings. Call release once its connections are closed.
func (h *Hub) targetFor(_ context.Context, pass *Pass) (target gateway.Target, release func(), err error) {
	s := pass.Server
	access, err := h.Access(s)
	if err != nil {
		return target, nil, err
	}
	target = gateway.Target{Server: s.Name, RecordValues: s.RecordValues, Reviewer: h.reviewer(s)}
	h.guardFiles(&target, s, access)
	note := func(tools []catalog.Tool) error { return h.noteTools(h.life, s.ID, tools) }
	if s.Personal {
		p := &person{requester: requesterOf(pass.Grant, s), hub: h, server: s, access: access}
		note = func(tools []catalog.Tool) error { return h.notePersonal(h.life, s.ID, p.name, tools) }
		target.Upstream, release = p, p.close
	} else {
		dialer, local := h.dialer(s, h.sharedRoute(s, access))
		target.Upstream, release = dialer, local.close
	}
	target.ToolsListed = func(tools []catalog.Tool) { h.warn("could not store a list of tools", note(tools), "server", s.Name) }
	return target, release, nil
}
