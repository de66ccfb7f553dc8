package backup

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
)

func TestARestoreBringsBackNoRemovedMachineOrApproval(t *testing.T) {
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
	teams, ann := state.Teams(), team.User{Email: "ann@example.com"}
	check(teams.AddUser(ctx, &ann))
	_, err = teams.AddOrganization(ctx, "acme", ann.ID)
	kept, _, keptErr := teams.Enrol(ctx, "acme", ann.ID, "kept")
	lost, _, lostErr := teams.Enrol(ctx, "acme", ann.ID, "lost")
	list := func(identifier string, status team.ListStatus) error {
		return teams.List(ctx, "acme", &team.Listed{Identifier: identifier, Status: status})
	}
	check(err, keptErr, lostErr, list("npm:kept", team.Approved), list("npm:withdrawn", team.Approved),
		teams.SaveInventory(ctx, lost.ID, team.Inventory{Servers: []team.Installed{{Identifier: "npm:kept"}}}))
	check(vacuumInto(ctx, db.Beside(later, stateSuffix), db.Beside(restored, stateSuffix)))

	check(teams.DeleteToken(ctx, lost.ID), list("npm:withdrawn", team.Declined), teams.SetBlockUnapproved(ctx, "acme", true))
	_, err = CarryRevocations(ctx, later, restored)
	check(err)
	after, err := statedb.Open(ctx, restored)
	check(err)
	defer after.Close()
	machines, err := after.Teams().Machines(ctx, teamdb.MachineFilter{Organization: "acme", Limit: 10})
	standing, listErr := after.Teams().ServerList(ctx, "acme")
	if check(err, listErr); len(machines) != 1 || machines[0].ID != kept.ID || standing.Blocks("npm:kept") || !standing.Blocks("npm:withdrawn") {
		t.Errorf("got %+v and %+v", machines, standing)
	}
}
