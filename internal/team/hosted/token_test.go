package hosted

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/team"
)

// connectAt gives everyone the server, and has Ann connect a client to it some time ago.
func (f *fixture) connectAt(ago time.Duration) (team.Connection, teamdb.ClientTokens) {
	ctx := f.Context()
	f.change(func(teams *teamdb.Store) error {
		return teams.Assign(ctx, "acme", team.Assignment{Group: team.Everyone, ServerID: f.server.ID, Policy: "open"})
	})
	then := teamdb.New(f.hub.State.DB(), func() time.Time { return time.Now().Add(-ago) })
	ann, err := then.UserByEmail(ctx, "ann@example.com")
	f.must(err)
	c := team.Connection{User: ann.ID, Organization: "acme", Resource: team.ServerResource(f.server.ID)}
	_, err = then.ConnectClient(ctx, &c)
	f.must(err)
	tokens, err := then.RenewConnection(ctx, c, "")
	f.must(err)
	return c, tokens
}

func TestWhatIsUnderWayOutlastsItsTokenButNotItsConnection(t *testing.T) {
	f := newFixture(t)
	c, old := f.connectAt(team.AccessLifetime)
	_, idle := f.connectAt(team.ConnectionIdle)
	authenticate := f.hub.configure(f.server).Authenticate
	f.want(f.call(old.Access, "notes"), http.StatusText(http.StatusUnauthorized))
	_, err := authenticate(t.Context(), old.Access)
	f.must(err)
	renewed, err := f.hub.teams.RenewConnection(t.Context(), c, old.Refresh)
	f.must(err)
	f.want(f.call(renewed.Access, "notes"), "ran")
	f.change(func(teams *teamdb.Store) error { return teams.EndConnection(t.Context(), c.ID) })
	for _, token := range []string{old.Access, renewed.Access, idle.Access} {
		if _, err := authenticate(t.Context(), token); !errors.Is(err, gateway.ErrUnauthenticated) {
			t.Errorf("a token of a connection that has ended gave %v", err)
		}
	}
}

func TestOnlyOneConnectionsTokensShareTheirApprovals(t *testing.T) {
	f := newFixture(t)
	c, first := f.connectAt(0)
	_, other := f.connectAt(0)
	second, err := f.hub.teams.RenewConnection(t.Context(), c, first.Refresh)
	f.must(err)
	lineage, grant := f.hub.configure(f.server).Lineage, f.issue(new(team.Grant))
	if got := lineage(first.Access); got != lineage(second.Access) || got == lineage(other.Access) || lineage(grant) != grant {
		t.Errorf("the lineages are %q, %q and %q", got, lineage(second.Access), lineage(other.Access))
	}
}

func TestAKnownAccessTokenCostsNoRead(t *testing.T) {
	f := newFixture(t)
	_, tokens := f.connectAt(0)
	first, err := f.hub.passFor(t.Context(), tokens.Access, f.server.ID)
	f.must(err)
	_, err = f.hub.State.DB().Exec(t.Context(), "DROP TABLE access_tokens")
	f.must(err)
	if again, err := f.hub.passFor(t.Context(), tokens.Access, f.server.ID); again != first {
		t.Errorf("the second look gave %v, %v", again, err)
	}
}
