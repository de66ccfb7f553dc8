package backup

import (
	"errors"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/team"
)

func TestARestoreKeepsWhatGroupsHaveEndedSince(t *testing.T) {
	check := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	ctx, later, restored := t.Context(), filepath.Join(t.TempDir(), "later.db"), filepath.Join(t.TempDir(), "restored.db")
	state, err := statedb.Open(ctx, later)
	check(err)
	defer state.Close()
	teams, ann, bob := state.Teams(), team.User{Email: "ann@example.com"}, team.User{Email: "bob@example.com"}
	check(teams.AddUser(ctx, &ann), teams.AddUser(ctx, &bob))
	_, err = teams.AddOrganization(ctx, "acme", ann.ID)
	assign := func(group, policy string) error {
		return teams.Assign(ctx, "acme", team.Assignment{Group: group, ServerID: "s", Policy: policy})
	}
	until := time.Now().Add(time.Hour)
	check(err, teams.AddMember(ctx, "acme", bob.ID, team.Viewer), teams.AddServer(ctx, team.Server{ID: "s", Organization: "acme", Name: "notes"}),
		teams.AddVersion(ctx, "s", &team.Version{Policy: "open", Number: 1}), teams.AddGroup(ctx, "acme", team.Group{Name: "gone"}),
		teams.AddGroup(ctx, "acme", team.Group{Name: "staff", ProviderGroup: "staff", Admits: true}), assign("gone", "open"), assign("staff", "open"), assign(team.Everyone, "open"),
		teams.AddToGroup(ctx, "acme", "staff", ann.ID), teams.AddToGroup(ctx, "acme", "staff", bob.ID), teams.SetClaim(ctx, "acme", ann.ID, team.Claim{Groups: []string{"staff"}, Complete: true, Expires: until}))
	check(vacuumInto(ctx, db.Beside(later, stateSuffix), db.Beside(restored, stateSuffix)))

	check(teams.DeleteGroup(ctx, "acme", "gone"), teams.UpdateGroup(ctx, "acme", team.Group{Name: "staff", ProviderGroup: "staff"}), teams.RemoveFromGroup(ctx, "acme", "staff", ann.ID),
		teams.AddGroup(ctx, "acme", team.Group{Name: "guests"}), teams.AddToGroup(ctx, "acme", "guests", ann.ID), teams.AddVersion(ctx, "s", &team.Version{Policy: "strict", Number: 1}),
		assign("guests", "strict"), teams.RemoveMember(ctx, "acme", bob.ID), teams.SetClaim(ctx, "acme", ann.ID, team.Claim{Complete: true, Expires: until.Add(time.Minute)}))
	_, err = CarryRevocations(ctx, later, restored)
	check(err, assign("guests", "")) // the backup lacks that policy
	after, err := statedb.Open(ctx, restored)
	check(err)
	defer after.Close()
	person, groups, err := after.Teams().Standing(ctx, "acme", ann.ID)
	wantPerson, wantGroups, wantErr := teams.Standing(ctx, "acme", ann.ID)
	removed, removedErr := after.Teams().WasRemoved(ctx, "acme", bob)
	if check(err, wantErr, removedErr); !reflect.DeepEqual(person, wantPerson) || !reflect.DeepEqual(groups, wantGroups) || !removed {
		t.Errorf("got %+v in %+v, want %+v in %+v; the removal is kept: %v", person, groups, wantPerson, wantGroups, removed)
	}
}
