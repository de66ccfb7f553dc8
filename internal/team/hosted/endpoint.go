package hosted

import (
	"context"
	"errors"
	"net/http"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/ops/service"
	"github.com/toolward/toolward/internal/team"
)

var errNotRunning = errors.New("the gateway for this server is not running; its page in the console may say why")

// newRouter returns the gateway at /mcp, which leads each token to the gateways of its servers.
func (h *Hub) newRouter() *gateway.Gateway {
	return gateway.NewRouter(gateway.Config{
		Ledger: h.Ledger, Authenticate: h.routerCaller, Hosts: []string{"*"}, // as for each server's gateway
		Unrecorded: h.Unrecorded, Limits: h.Limits, Log: h.Log,
	})
}

// serveAll serves /mcp.
func (h *Hub) serveAll(w http.ResponseWriter, r *http.Request) {
	switch _, err := h.Passes(r.Context(), service.BearerToken(r)); {
	case errors.Is(err, gateway.ErrUnauthenticated):
		h.challenge(w, r)
	case err != nil:
		h.noteRefusal(r, "could not check a token", err)
		gateway.Unavailable(w, gateway.TokenUnchecked)
	default:
		h.router.ServeHTTP(w, r)
	}
}

// routerCaller binds sessions to a grant, or to one client's sign-in, so that no other client of the person's shares or ends them.
func (h *Hub) routerCaller(ctx context.Context, token string) (gateway.Caller, error) {
	passes, err := h.heldPasses(ctx, token)
	if err != nil {
		return gateway.Caller{}, err
	}
	routes := h.routesOf(passes)
	if team.ForGrant.Marks(token) {
		p := passes[0]
		return gateway.Caller{Organization: p.Server.Organization, Grant: p.Grant.Name, Serials: audit.Serials{Grant: p.Grant.ID}, Routes: routes}, nil
	}
	s, err := h.signInAt(ctx, token, team.AllServers, underWay)
	if err != nil {
		return gateway.Caller{}, err
	}
	return gateway.Caller{Organization: s.Organization, Grant: s.user.Email, Serials: audit.Serials{Grant: s.ID}, Routes: routes}, nil
}

// routesOf answers from the cache. Passes are made anew together, so the first stands for them all.
func (h *Hub) routesOf(passes []*Pass) *gateway.Routes {
	var first *Pass
	if len(passes) > 0 {
		first = passes[0]
	}
	c := h.cache.Load()
	if known, ok := c.routes.Load(first); ok {
		return known.(*gateway.Routes)
	}
	var list []gateway.Route
	for _, pass := range passes {
		if pass.Server.Kind != team.Laptop {
			list = append(list, h.routeTo(pass))
		}
	}
	routes := gateway.NewRoutes(list)
	c.routes.Store(first, routes)
	return routes
}

func (h *Hub) routeTo(pass *Pass) gateway.Route {
	s := pass.Server
	route := gateway.Route{Server: s.Name, Caller: pass.Caller(), Open: func(ctx context.Context) (*gateway.Gateway, error) {
		r, err := h.gatewayFor(ctx, pass)
		if err == nil {
			return r.Gateway, nil
		} else if errors.Is(err, errClosed) || ctx.Err() != nil {
			return nil, err
		}
		h.warn("could not start a gateway", err, "organization", s.Organization, "server", s.Name)
		return nil, errNotRunning
	}}
	if s.Personal {
		route.Connect = h.connectAdvice(pass)
	}
	return route
}
