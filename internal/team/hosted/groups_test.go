package hosted

import (
	"errors"
	"testing"
	"time"

	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/testenv/wait"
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

func TestCachedPassesEndWithTheProvidersWord(t *testing.T) {
	f := newFixture(t)
	ctx, bob := t.Context(), team.User{Email: "bob@example.com", Subject: "bob"}
	claim := team.Claim{Groups: []string{"staff"}, Complete: true, Expires: time.Now().Add(time.Hour)}
	var token string
	f.change(func(teams *teamdb.Store) (err error) {
		token, err = teams.IssueGrant(ctx, &team.Grant{Server: f.server.ID, Name: "bobs", Policy: "open", Holder: bob.Email})
		return errors.Join(err, teams.AddUser(ctx, &bob), teams.Admit(ctx, "acme", bob.ID), teams.SetClaim(ctx, "acme", bob.ID, claim),
			teams.AddGroup(ctx, "acme", team.Group{Name: "staff", ProviderGroup: "staff", Admits: true}))
	})
	refusals := func() (byGroups, byGrant error) {
		_, byGroups = f.hub.memberPasses(ctx, "acme", bob.ID)
		_, byGrant = f.hub.Identify(ctx, token)
		return byGroups, byGrant
	}
	f.must(errors.Join(refusals()))
	claim.Expires = time.Now().Add(time.Second)
	f.change(func(teams *teamdb.Store) error { return teams.SetClaim(ctx, "acme", bob.ID, claim) })
	wait.Until(t, "both are refused, with no further change", func() bool {
		byGroups, byGrant := refusals()
		return errors.Is(byGroups, gateway.ErrUnauthenticated) && errors.Is(byGrant, gateway.ErrUnauthenticated)
	})
}
