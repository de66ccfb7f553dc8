package hosted

import (
	"errors"
	"testing"

	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/team"
)

func TestAMembersPassesFollowTheirGroups(t *testing.T) {
	f := newFixture(t)
	ctx, bob := t.Context(), team.User{Name: "Bob", Email: "bob@example.com"}
	laptop := team.Server{ID: team.NewID(), Organization: "acme", Name: "editor", Kind: team.Laptop}
	f.change(func(teams *teamdb.Store) error {
		return errors.Join(teams.AddUser(ctx, &bob), teams.AddMember(ctx, "acme", bob.ID, team.Viewer), teams.AddServer(ctx, laptop),
			teams.AddVersion(ctx, laptop.ID, &team.Version{Policy: "shut", Number: 1, Text: `{"version":"1","default":"deny"}`}),
			teams.AddGroup(ctx, "acme", team.Group{Name: "guests"}), teams.Assign(ctx, "acme", team.Assignment{Group: "guests", ServerID: f.server.ID}),
			teams.Assign(ctx, "acme", team.Assignment{Group: team.Everyone, ServerID: f.server.ID, Policy: "open"}),
			teams.Assign(ctx, "acme", team.Assignment{Group: team.Everyone, ServerID: laptop.ID, Policy: "shut", Observe: true}))
	})
	passes, err := f.hub.memberPasses(ctx, "acme", bob.ID)
	if err != nil || len(passes) != 2 || passes[0].Server.Kind != team.Laptop || !passes[0].Caller().Observe {
		t.Fatalf("passes %+v, error %v", passes, err)
	}
	if c := passes[1].Caller(); c.Grant != bob.Email || c.Agent != (team.Grant{Holder: bob.Email}).Agent() || c.Serials.Grant == "" || c.Policy == nil || c.Observe {
		t.Errorf("the caller is %+v", c)
	}
	if again, _ := f.hub.memberPasses(ctx, "acme", bob.ID); again[1] != passes[1] {
		t.Error("the passes were read again with no change")
	}

	f.change(func(teams *teamdb.Store) error { return teams.AddToGroup(ctx, "acme", "guests", bob.ID) })
	if passes, err = f.hub.memberPasses(ctx, "acme", bob.ID); err != nil || len(passes) != 1 || passes[0].Server.Name != "editor" {
		t.Errorf("in a group that the server is kept from: %+v, %v", passes, err)
	}
	f.change(func(teams *teamdb.Store) error { return teams.RemoveMember(ctx, "acme", bob.ID) })
	if _, err = f.hub.memberPasses(ctx, "acme", bob.ID); !errors.Is(err, gateway.ErrUnauthenticated) {
		t.Errorf("after removal: %v", err)
	}
}
