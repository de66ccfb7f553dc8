package statedb

import (
	"testing"
	"time"

	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/testenv/dbtest"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// SQLite syncs a commit to its write-ahead log only at the level FULL. Triggers note the level of each write.
func TestDecisionsOfPeopleAreSyncedAndCallsAreNot(t *testing.T) {
	const normal, full = 1, 2
	ctx := t.Context()
	s, err := Open(ctx, dbtest.SQLite(t))
	ok(t, err)
	defer s.Close()
	_, err = s.db.Exec(ctx, "CREATE TEMP TABLE levels (level)")
	ok(t, err)
	for _, write := range []string{"INSERT ON team_events", "DELETE ON tokens", "UPDATE ON approvals", "INSERT ON licence_keys", "UPDATE ON licence_keys", "INSERT ON audit"} {
		_, err = s.db.Exec(ctx, `CREATE TEMP TRIGGER "`+write+`" AFTER `+write+" BEGIN INSERT INTO levels SELECT synchronous FROM pragma_synchronous; END")
		ok(t, err)
	}
	wrote := func(what string, want int, err error) {
		t.Helper()
		ok(t, err)
		var level int
		if ok(t, s.db.Writer().QueryRowContext(ctx, "DELETE FROM levels RETURNING level").Scan(&level)); level != want {
			t.Errorf("%s was committed at the level %d, want %d", what, level, want)
		}
	}
	session := &team.Token{Purpose: team.ForSession}
	_, err = s.Teams().IssueToken(ctx, session)
	ok(t, err)
	_, err = s.Request(ctx, audit.Approval{ID: "a", Expires: time.Now().Add(time.Hour)})
	ok(t, err)

	wrote("a change", full, s.Teams().Change(ctx, new(team.Event), func(*teamdb.Store) error { return nil }))
	wrote("a sign-out", full, s.Teams().DeleteToken(ctx, session.ID))
	wrote("an answer", full, s.Answer(ctx, "", "a", audit.Answer{Status: audit.Refused}))
	key, _, err := s.Licences().Issue(ctx, licence.Plans()[0].Terms("Example Ltd"), time.Now())
	wrote("a new key", full, err)
	wrote("a key's revocation", full, s.Licences().Revoke(ctx, key.ID, time.Now()))
	if s.Teams().Change(ctx, new(team.Event), func(*teamdb.Store) error { return team.ErrTaken }) == nil {
		t.Error("a change that failed was committed")
	}
	wrote("a call", normal, s.Admit(ctx, []*audit.Entry{{Record: audit.Record{Decision: audit.Allowed}}}))
}
