package console

import (
	"fmt"
	"testing"

	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
)

func TestWhatAnAccountCanMakeIsBounded(t *testing.T) {
	s := newSite(t, Options{})
	boss, ctx := s.setUp(), t.Context()
	server := boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop").field("id")
	members, err := s.state.Teams().Members(ctx, "acme")
	must(t, err)
	for _, c := range []struct {
		path, want string
		missing    int // of the most, but one
		add        func(t *teamdb.Store, name string) error
		fields     []any
	}{
		{"/orgs", "100 organizations", 98, func(t *teamdb.Store, name string) error {
			_, err := t.AddOrganization(ctx, name, members[0].ID)
			return err
		}, nil},
		{"/orgs/acme/servers", "1,000 servers", 998, func(t *teamdb.Store, name string) error {
			return t.AddServer(ctx, team.Server{ID: team.NewID(), Organization: "acme", Name: name, Kind: team.Laptop})
		}, []any{"kind", "laptop"}},
		{notes + "/policies", "200 policies", 199, func(t *teamdb.Store, name string) error {
			return t.AddVersion(ctx, server, &team.Version{Policy: name, Number: 1})
		}, []any{"text", `{"version": "1", "default": "deny"}`}},
	} {
		must(t, s.state.Teams().Change(ctx, new(team.Event), func(teams *teamdb.Store) error {
			for i := range c.missing {
				must(t, c.add(teams, fmt.Sprint("filler-", i)))
			}
			return nil
		}))
		boss.post(200, c.path, append(c.fields, "name", "last")...)
		contains(t, boss.post(422, c.path, append(c.fields, "name", "extra")...).body, c.want)
	}
	boss.post(200, notes+"/policies", "name", "last", "base", 1, "text", `{"version": "1", "default": "allow"}`)
}
