package teamdb

import (
	"context"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
)

// A capacity bounds what one account can make the installation store.
type capacity struct {
	most  int
	count string // a query that takes the holder
	full  string // what to say, given most
}

var (
	organizationsOfUser = capacity{100, "SELECT count(*) FROM members WHERE user_id = $1 AND role = 'admin'", "One person may be the admin of %s organizations, and make no more."}
	serversOfTeam       = capacity{1000, "SELECT count(*) FROM team_servers WHERE organization = $1", "An organization may have %s servers. Delete one first."}
	policiesOfServer    = capacity{200, "SELECT count(DISTINCT name) FROM policy_versions WHERE server = $1", "A server may have %s policies. Delete one first."}
	grantsOfServer      = capacity{10_000, "SELECT count(*) FROM grants WHERE server = $1 AND revoked = 0", "A server may have %s grants. Revoke one first."}
)

// checkCapacity returns a [*team.InputError] if the holder may have no more. Within [Store.Change] it is exact.
func (t *Store) checkCapacity(ctx context.Context, c capacity, holder string) error {
	n, err := db.Column[int](t.q.QueryRow(ctx, c.count, holder))
	if err == nil && n >= c.most {
		return team.Invalid("", c.full, plain.Number(c.most))
	}
	return err
}
