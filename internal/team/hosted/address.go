package hosted

import (
	"context"
	"strings"

	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/team"
)

// Hidden stands in a shown address for a part of its path that may be a key.
const Hidden = clientconfig.Mask

// minKey is the length below which a part of a path is taken for a word or a version.
const minKey = 12

// Endpoint returns a remote server's URL without its query.
func (a Access) Endpoint() string {
	endpoint, _, _ := strings.Cut(a.URL, "?")
	return endpoint
}

// shown returns an endpoint as members may see it, and what it leaves out. Many services put the key in the path.
func shown(endpoint string) (address string, keys []string) {
	const afterHost = 3
	parts := strings.Split(endpoint, "/")
	for i := afterHost; i < len(parts); i++ {
		if len(parts[i]) >= minKey && clientconfig.Word(parts[i]) == Hidden {
			keys, parts[i] = append(keys, parts[i]), Hidden
		}
	}
	return strings.Join(parts, "/"), keys
}

// HideAddresses takes keys out of the addresses that are stored in the clear. Call [statedb.Store.Scrub] after it.
func HideAddresses(ctx context.Context, teams *teamdb.Store) error {
	servers, err := teams.SealedServers(ctx)
	for i := 0; i < len(servers) && err == nil; i++ {
		if address, keys := shown(servers[i].Address); len(keys) > 0 && servers[i].Kind == team.Remote {
			err = teams.HideAddress(ctx, servers[i], address)
		}
	}
	return err
}
