package console

import (
	"github.com/toolward/toolward/internal/client/snippet"
	"github.com/toolward/toolward/internal/team"
	screens "github.com/toolward/toolward/templates/console"
)

func directions(r *request) (screens.Directions, error) {
	site := r.Hub.Issuer(r.Request())
	address := site + string(team.AllServers)
	return screens.Directions{URL: address, Protect: "toolward protect --console " + site, Clients: snippet.Remote(r.org.ID, address, "")}, nil
}
